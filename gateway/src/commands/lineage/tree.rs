//! A file's lineage as a tree: each target with its columns' sources, and each output of a report
//! with its derivation.

use std::collections::HashSet;

use itertools::Itertools;
use veinway_lineage::{Analysis, ColumnEdge, Dataset, Derivation};
use veinway_model::{Path, column_name};

use super::Traced;
use crate::commands::output::plain;

/// Deeper steps are drawn at this depth, so that a long chain's text grows no faster than it.
const MAX_DEPTH: usize = 60;

/// A node's depth, from 1, and its text. Its children follow it.
type Line = (usize, String);

pub(super) fn draw(Traced { file, analysis }: &Traced) -> String {
    let mut lines = Vec::new();
    let flows = analysis.column_edges.iter().into_group_map_by(|edge| &edge.to);
    let feeds = analysis.table_edges.iter().map(|(from, to)| (to, from)).into_group_map();
    for table in &analysis.targets {
        let target = Dataset::Table(table.clone());
        lines.push(match feeds.get(&target) {
            Some(sources) => (1, format!("{table} ← {}", sources.iter().join(", "))),
            None => (1, table.to_string()),
        });
        let flows = flows.get(&target).map_or(&[][..], Vec::as_slice);
        lines.extend(columns(flows));
        lines.extend(other_uses(flows, 2));
    }
    lines.extend(derivations(analysis));
    lines.extend(flows.get(&Dataset::Sink).into_iter().flat_map(|flows| other_uses(flows, 1)));
    lines.extend(unmentioned(analysis).map(|table| (1, format!("reads {table}"))));
    [plain(&file.to_string_lossy())].into_iter().chain(with_branches(&lines)).join("\n")
}

/// The tables that are read, but would appear nowhere else in the tree.
fn unmentioned(analysis: &Analysis) -> impl Iterator<Item = &Path> {
    let feeding = analysis.table_edges.iter().filter(|(_, to)| *to != Dataset::Sink);
    let with_columns = analysis.column_edges.iter().map(|edge| &edge.from_table);
    let mentioned: HashSet<_> = feeding.map(|(from, _)| from).chain(with_columns).collect();
    analysis.sources.iter().filter(move |table| !mentioned.contains(table))
}

fn source(edge: &ColumnEdge) -> String {
    column_name(&edge.from_table.to_string(), &edge.from_column)
}

fn columns(flows: &[&ColumnEdge]) -> Vec<Line> {
    let mut by_column = flows.iter().into_group_map_by(|edge| &edge.to_column);
    let mut lines = Vec::new();
    for column in flows.iter().map(|edge| &edge.to_column) {
        let (Some(name), Some(edges)) = (column, by_column.remove(column)) else { continue };
        lines.push(
            match edges.iter().filter_map(|edge| edge.expression.as_ref()).unique().join(" | ") {
                expression if expression.is_empty() => (2, name.clone()),
                expression => (2, format!("{name} = {expression}")),
            },
        );
        lines.extend(edges.iter().map(|edge| (3, source(edge))));
    }
    lines
}

fn other_uses(flows: &[&ColumnEdge], depth: usize) -> impl Iterator<Item = Line> {
    let uses = flows.iter().filter(|edge| edge.to_column.is_none());
    let uses = uses.map(|edge| (edge.usage, source(edge))).into_group_map();
    uses.into_iter()
        .sorted()
        .map(move |(usage, columns)| (depth, format!("{usage} {}", columns.join(", "))))
}

/// Trees share steps, so each step's inputs are drawn only once.
fn derivations(analysis: &Analysis) -> Vec<Line> {
    let (mut lines, mut drawn) = (Vec::new(), HashSet::new());
    for output in &analysis.outputs {
        let root = &analysis.derivations[output.derivation];
        let is_named =
            matches!(root, Derivation::Step { name: Some(own), .. } if *own == output.name);
        lines.extend((!is_named).then(|| (1, output.name.clone())));
        let mut stack = vec![(if is_named { 1 } else { 2 }, output.derivation)];
        while let Some((depth, index)) = stack.pop() {
            let text = match &analysis.derivations[index] {
                Derivation::Column(from) => column_name(&from.table.to_string(), &from.column),
                Derivation::Constant(text) => text.clone(),
                Derivation::Unknown(name) => format!("{name} (unknown)"),
                Derivation::Step { name, expression, inputs } => {
                    let step = name.iter().chain([expression]).dedup().join(" = ");
                    if drawn.insert(index) || inputs.is_empty() {
                        stack.extend(inputs.iter().rev().map(|input| (depth + 1, *input)));
                        step
                    } else {
                        format!("{step} (as above)")
                    }
                }
            };
            lines.push((depth.min(MAX_DEPTH), text));
        }
    }
    lines
}

/// Works upwards, as a branch goes on only if a sibling follows.
fn with_branches(lines: &[Line]) -> Vec<String> {
    let (mut drawn, mut goes_on) = (Vec::new(), Vec::new());
    for (depth, text) in lines.iter().rev() {
        goes_on.resize(*depth, false);
        let trunks =
            goes_on[..depth - 1].iter().map(|goes_on| if *goes_on { "│  " } else { "   " });
        let trunks: String = trunks.collect();
        let twig =
            if std::mem::replace(&mut goes_on[depth - 1], true) { "├─ " } else { "└─ " };
        drawn.push(format!("{trunks}{twig}{}", plain(text)));
    }
    drawn.reverse();
    drawn
}
