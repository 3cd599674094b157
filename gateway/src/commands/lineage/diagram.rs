//! The lineage of all files as one picture, for Graphviz or Mermaid.
//!
//! Nodes are numbered, and a name appears only in a quoted label.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::Traced;
use crate::commands::output::plain;

/// A dataset's number, and that of a column within it.
type Node = (usize, Option<usize>);

#[derive(Default)]
struct Diagram {
    /// Each dataset's number, and its columns with theirs.
    datasets: BTreeMap<String, (usize, BTreeMap<String, usize>)>,
    /// Each with its use, unless values flow along it.
    edges: BTreeSet<(Node, Node, Option<String>)>,
}

impl Diagram {
    fn of(files: &[Traced]) -> Self {
        let mut diagram = Self::default();
        for traced in files {
            let analysis = &traced.analysis;
            for table in analysis.sources.iter().chain(&analysis.targets) {
                diagram.node(table.to_string(), None);
            }
            let mut joined = BTreeSet::new();
            for edge in &analysis.column_edges {
                let from = diagram.node(edge.from_table.to_string(), Some(&edge.from_column));
                let to = diagram.node(traced.name(&edge.to), edge.to_column.as_ref());
                diagram.edges.insert((from, to, to.1.is_none().then(|| edge.usage.to_string())));
                joined.insert((from.0, to.0));
            }
            for (from, to) in &analysis.table_edges {
                let from = diagram.node(from.to_string(), None);
                let to = diagram.node(traced.name(to), None);
                diagram
                    .edges
                    .extend((!joined.contains(&(from.0, to.0))).then_some((from, to, None)));
            }
        }
        diagram
    }

    fn node(&mut self, dataset: String, column: Option<&String>) -> Node {
        let next = self.datasets.len();
        let (number, columns) = self.datasets.entry(dataset).or_insert((next, BTreeMap::new()));
        let next = columns.len();
        (*number, column.map(|name| *columns.entry(name.clone()).or_insert(next)))
    }
}

fn in_order(columns: &BTreeMap<String, usize>) -> impl Iterator<Item = (&String, &usize)> {
    columns.iter().sorted_by_key(|(_, number)| *number)
}

fn id((dataset, column): Node, separator: char) -> String {
    column.map_or(format!("t{dataset}"), |column| format!("t{dataset}{separator}c{column}"))
}

/// Writes all but letters, digits and a few harmless signs as `<start><code point>;`.
fn label(name: &str, start: &str) -> String {
    let escape = |c: char| match c {
        _ if c.is_alphanumeric() || " ._-/".contains(c) => c.to_string(),
        _ => format!("{start}{};", u32::from(c)),
    };
    plain(name).chars().map(escape).collect()
}

pub(super) fn dot(files: &[Traced]) -> String {
    let Diagram { datasets, edges } = Diagram::of(files);
    let mut lines = vec!["digraph lineage {\n  rankdir=LR\n  node [shape=plain]".to_owned()];
    for (name, (number, columns)) in &datasets {
        let name = label(name, "&#");
        let row = |(name, at): (&String, _)| {
            format!(r#"<tr><td port="c{at}">{}</td></tr>"#, label(name, "&#"))
        };
        let rows: String = in_order(columns).map(row).collect();
        let table = r#"<table border="0" cellborder="1" cellspacing="0">"#;
        lines.push(format!(
            "  t{number} [label=<{table}<tr><td><b>{name}</b></td></tr>{rows}</table>>]"
        ));
    }
    for (from, to, usage) in edges {
        let style =
            usage.map(|usage| format!(" [style=dashed, label={usage}]")).unwrap_or_default();
        lines.push(format!("  {} -> {}{style}", id(from, ':'), id(to, ':')));
    }
    lines.join("\n") + "\n}"
}

pub(super) fn mermaid(files: &[Traced]) -> String {
    let Diagram { datasets, edges } = Diagram::of(files);
    let mut lines = vec!["flowchart LR".to_owned()];
    for (name, (number, columns)) in &datasets {
        lines.push(format!("  subgraph t{number}[\"{}\"]", label(name, "#")));
        for (name, at) in in_order(columns) {
            lines.push(format!("    t{number}_c{at}[\"{}\"]", label(name, "#")));
        }
        lines.push("  end".into());
    }
    for (from, to, usage) in edges {
        let arrow = usage.map_or("-->".into(), |usage| format!("-. {usage} .->"));
        lines.push(format!("  {} {arrow} {}", id(from, '_'), id(to, '_')));
    }
    lines.join("\n")
}
