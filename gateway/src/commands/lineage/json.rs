//! A file's lineage, in the shape that `analyzeSql` gives.

use serde::Serialize;
use veinway_lineage::{ColumnEdge, Derivation};
use veinway_model::{ColumnUse, Diagnostic, Path, column_name};

use super::Traced;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct File<'a> {
    file: String,
    source_tables: &'a [Path],
    target_tables: &'a [Path],
    table_edges: Vec<TableEdge<'a>>,
    column_edges: Vec<Edge<'a>>,
    outputs: Vec<Output<'a>>,
    derivations: Vec<Node<'a>>,
    diagnostics: &'a [Diagnostic],
}

#[derive(Serialize)]
struct TableEdge<'a> {
    from: &'a Path,
    to: String,
}

#[derive(Serialize)]
struct Edge<'a> {
    from: String,
    to: String,
    r#use: ColumnUse,
    expression: Option<&'a str>,
}

#[derive(Serialize)]
struct Output<'a> {
    name: &'a str,
    derivation: usize,
}

#[derive(Serialize)]
struct Node<'a> {
    kind: &'static str,
    name: Option<&'a str>,
    expression: String,
    inputs: &'a [usize],
}

pub(super) fn of(traced: &Traced) -> File<'_> {
    let analysis = &traced.analysis;
    let (table_edges, outputs) = (analysis.table_edges.iter(), analysis.outputs.iter());
    File {
        file: traced.file.display().to_string(),
        source_tables: &analysis.sources,
        target_tables: &analysis.targets,
        table_edges: table_edges
            .map(|(from, to)| TableEdge { from, to: traced.name(to) })
            .collect(),
        column_edges: analysis.column_edges.iter().map(|flow| edge(traced, flow)).collect(),
        outputs: outputs.map(|to| Output { name: &to.name, derivation: to.derivation }).collect(),
        derivations: analysis.derivations.iter().map(node).collect(),
        diagnostics: &analysis.diagnostics,
    }
}

fn edge<'a>(traced: &Traced, edge: &'a ColumnEdge) -> Edge<'a> {
    let dataset = traced.name(&edge.to);
    Edge {
        from: column_name(&edge.from_table.to_string(), &edge.from_column),
        to: edge.to_column.as_ref().map(|to| column_name(&dataset, to)).unwrap_or(dataset),
        r#use: edge.usage,
        expression: edge.expression.as_deref(),
    }
}

fn node(node: &Derivation) -> Node<'_> {
    let leaf = |kind, expression| Node { kind, name: None, expression, inputs: &[] };
    match node {
        Derivation::Column(from) => {
            leaf("COLUMN", column_name(&from.table.to_string(), &from.column))
        }
        Derivation::Constant(text) => leaf("CONSTANT", text.clone()),
        Derivation::Unknown(name) => leaf("UNKNOWN", name.clone()),
        Derivation::Step { name, expression, inputs } => {
            Node { kind: "STEP", name: name.as_deref(), expression: expression.clone(), inputs }
        }
    }
}
