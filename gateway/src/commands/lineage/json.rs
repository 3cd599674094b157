//! A file's lineage, in the shape that `analyzeSql` gives.

use itertools::Itertools;
use serde_json::{Value, json};
use veinway_lineage::{ColumnEdge, Derivation};

use super::{Traced, column_name};

pub(super) fn of(traced: &Traced) -> Value {
    let Traced { file, analysis } = traced;
    let table_edges = analysis.table_edges.iter();
    let table_edges = table_edges.map(|(from, to)| json!({ "from": from, "to": traced.name(to) }));
    let outputs = analysis.outputs.iter();
    let outputs = outputs.map(|to| json!({ "name": to.name, "derivation": to.derivation }));
    json!({
        "file": file.to_string_lossy(),
        "sourceTables": analysis.sources,
        "targetTables": analysis.targets,
        "tableEdges": table_edges.collect_vec(),
        "columnEdges": analysis.column_edges.iter().map(|flow| edge(traced, flow)).collect_vec(),
        "outputs": outputs.collect_vec(),
        "derivations": analysis.derivations.iter().map(node).collect_vec(),
        "diagnostics": analysis.diagnostics,
    })
}

fn edge(traced: &Traced, edge: &ColumnEdge) -> Value {
    let dataset = traced.name(&edge.to);
    json!({
        "from": column_name(&edge.from_table, &edge.from_column),
        "to": edge.to_column.as_ref().map(|to| column_name(&dataset, to)).unwrap_or(dataset),
        "use": edge.usage,
        "expression": edge.expression,
    })
}

fn node(node: &Derivation) -> Value {
    let leaf =
        |kind, text: &str| json!({ "kind": kind, "name": null, "expression": text, "inputs": [] });
    match node {
        Derivation::Column(from) => leaf("COLUMN", &column_name(&from.table, &from.column)),
        Derivation::Constant(text) => leaf("CONSTANT", text),
        Derivation::Unknown(name) => leaf("UNKNOWN", name),
        Derivation::Step { name, expression, inputs } => {
            json!({ "kind": "STEP", "name": name, "expression": expression, "inputs": inputs })
        }
    }
}
