//! Builds the [`Analysis`]: its edges and its derivation trees.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_model::{ColumnUse, Diagnostic};

use super::Tracer;

use super::graph::{Node, NodeId, Step};
use super::tables::Place;
use crate::limits::{MAX_DIAGNOSTICS, MAX_EXPRESSION_BYTES, excerpt};
use crate::name::Name;
use crate::syntax::tree::{RoutineId, TableId, Text};
use crate::*;

/// The work that an entry of the result counts as, besides its text.
pub const ENTRY_STEPS: usize = 32;

#[derive(Default)]
pub struct Report {
    pub analysis: Analysis,
    pub references: FxHashSet<NodeId>,
    pub ignores_unknown_stars: bool,
    /// The routines that use `NEW` or `OLD` with no trigger to say what that is.
    pub uses_trigger_rows: FxHashSet<RoutineId>,
    pub output_names: FxHashSet<Name>,
    /// Each step of DDL so far: its table, its line, its kind and its column.
    pub ddl_lines: FxHashSet<(TableId, u32, std::mem::Discriminant<DdlChange>, Option<Name>)>,
    /// The tables that DDL has touched.
    pub defined: BTreeSet<TableId>,
    sources: BTreeSet<TableId>,
    targets: BTreeSet<TableId>,
    table_edges: FxHashSet<(TableId, Place)>,
    column_edges: FxHashSet<(NodeId, Place, Option<String>, ColumnUse)>,
    /// Where each node is in `analysis.derivations`.
    derivations: FxHashMap<NodeId, usize>,
}

/// Keeps the first diagnostics of each kind, and one that counts the others.
fn first_of_each_kind(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let totals = diagnostics.iter().counts_by(|diagnostic| diagnostic.kind);
    let mut counts = FxHashMap::<_, usize>::default();
    diagnostics.retain_mut(|diagnostic| {
        let count = counts.entry(diagnostic.kind).or_default();
        *count += 1;
        if *count == MAX_DIAGNOSTICS + 1 {
            let others = totals[&diagnostic.kind] - MAX_DIAGNOSTICS;
            diagnostic.message = format!("{others} more of this kind, from here on, are left out");
        }
        *count <= MAX_DIAGNOSTICS + 1
    });
    diagnostics
}

impl Tracer<'_> {
    pub fn finish(&mut self) -> Analysis {
        let mut references = Vec::new();
        for (id, node) in self.graph.nodes().iter().enumerate() {
            match node {
                Node::Table(table) => self.report.sources.extend([*table]),
                Node::Column { .. } if self.report.references.contains(&id) => {
                    references.extend(self.table_column(id))
                }
                _ => {}
            }
        }
        for table in std::mem::take(&mut self.report.defined) {
            if let Some(names) = self.column_names(&Place::Table(table)) {
                let schema =
                    (self.path(table).clone(), names.iter().map(Name::to_string).collect());
                self.report.analysis.schemas.push(schema);
            }
        }
        let paths = |tables: &BTreeSet<TableId>| {
            tables.iter().map(|&table| self.path(table).clone()).collect()
        };
        let (sources, targets) = (paths(&self.report.sources), paths(&self.report.targets));
        let Analysis { diagnostics, problems, .. } = &mut self.report.analysis;
        let mut diagnostics = self
            .script
            .diagnostics
            .iter()
            .cloned()
            .chain(diagnostics.drain(..))
            .unique()
            .collect_vec();
        diagnostics.sort_by_key(|diagnostic| (diagnostic.line, diagnostic.column));
        let diagnostics = first_of_each_kind(diagnostics);
        let problems = problems.drain(..).unique().collect();
        let loaded = &mut self.report.analysis.loaded_by_position;
        *loaded = loaded.drain(..).unique().collect();
        let rest = std::mem::take(&mut self.report.analysis);
        let fragment_line = self.script.shared.fragment_line;
        Analysis { sources, targets, fragment_line, references, diagnostics, problems, ..rest }
    }

    pub fn expression(&self, text: Text) -> String {
        excerpt(text.of(&self.script.shared.sources[text.source as usize]), MAX_EXPRESSION_BYTES)
    }

    fn table_column(&self, node: NodeId) -> Option<TableColumn> {
        let Node::Column { table, name } = &self.graph.nodes()[node] else { return None };
        Some(TableColumn { table: self.path(*table).clone(), column: name.to_string() })
    }

    pub fn dataset(&self, place: &Place) -> Option<Dataset> {
        match place {
            Place::Table(table) => Some(Dataset::Table(self.path(*table).clone())),
            Place::Temporary(_) => None,
            Place::Sink => Some(Dataset::Sink),
        }
    }

    pub fn report_write(&mut self, place: &Place, values: &[(Name, NodeId)], rows: NodeId) {
        let Some(to) = self.dataset(place) else { return };
        let to_bytes = match place {
            Place::Table(table) => {
                self.report.targets.insert(*table);
                self.path_bytes(*table)
            }
            _ => 0,
        };
        let roots = values.iter().map(|(name, node)| (Some(name), *node)).chain([(None, rows)]);
        for (column, root) in roots {
            for source in self.graph.sources(root) {
                let (Node::Column { table, .. } | Node::Table(table)) =
                    self.graph.nodes()[source.node]
                else {
                    continue;
                };
                let from = self.table_column(source.node);
                // A statement's condition on its own target does not make the table its own source.
                let is_read = from.is_none() || column.is_some() || *place != Place::Table(table);
                if is_read && self.report.table_edges.insert((table, place.clone())) {
                    self.report.sources.insert(table);
                    self.report.analysis.table_edges.push((self.path(table).clone(), to.clone()));
                }
                let to_column = column.map(Name::to_string);
                let mut bytes = to_bytes + self.path_bytes(table);
                if let Some(from) = from
                    && self.report.column_edges.insert((
                        source.node,
                        place.clone(),
                        to_column.clone(),
                        source.usage,
                    ))
                {
                    let expression = column.and_then(|_| {
                        let whole = self.expressions.of(&self.graph, root, source.node);
                        whole.unwrap_or_else(|()| {
                            source.expression.map(|text| self.expression(text))
                        })
                    });
                    bytes += from.column.len()
                        + [&to_column, &expression]
                            .into_iter()
                            .flatten()
                            .map(String::len)
                            .sum::<usize>();
                    self.report.references.insert(source.node);
                    let (from_table, from_column, usage) = (from.table, from.column, source.usage);
                    let edge = ColumnEdge {
                        from_table,
                        from_column,
                        to: to.clone(),
                        to_column,
                        usage,
                        expression,
                    };
                    self.report.analysis.column_edges.push(edge);
                }
                if !self.graph.spend(ENTRY_STEPS + bytes / 4) {
                    return;
                }
            }
        }
    }

    pub fn path_bytes(&self, table: TableId) -> usize {
        self.path(table).parts().iter().map(String::len).sum()
    }

    pub fn report_output(&mut self, name: &Name, root: NodeId) {
        if !self.report.output_names.insert(name.clone()) && self.is_repeat {
            return;
        }
        let mut open = FxHashSet::default();
        let mut stack = vec![(root, false)];
        while let Some((node, has_inputs)) = stack.pop().filter(|_| !self.graph.is_exhausted()) {
            if has_inputs {
                let index = self.derivation(node);
                self.report.derivations.insert(node, index);
            } else if !self.report.derivations.contains_key(&node) && open.insert(node) {
                stack.push((node, true));
                stack.extend(
                    self.graph.nodes()[node].inputs().iter().rev().map(|&input| (input, false)),
                );
            }
        }
        if self.graph.spend(ENTRY_STEPS + name.text().len() / 4) {
            let output =
                Output { name: name.to_string(), derivation: self.report.derivations[&root] };
            self.report.analysis.outputs.push(output);
        }
    }

    /// Adds a node whose inputs are in place, except those that close a recursive CTE's cycle: for
    /// these, their source columns stand in.
    fn derivation(&mut self, node: NodeId) -> usize {
        let mut inputs = Vec::new();
        for input in self.graph.nodes()[node].inputs().iter().copied().unique().collect_vec() {
            if let Some(&index) = self.report.derivations.get(&input) {
                inputs.push(index);
                continue;
            }
            for source in self.graph.sources(input) {
                let index = self
                    .report
                    .derivations
                    .get(&source.node)
                    .copied()
                    .unwrap_or_else(|| self.derivation(source.node));
                self.report.derivations.insert(source.node, index);
                inputs.push(index);
            }
        }
        let inputs = inputs.into_iter().unique().collect_vec();
        let derivation = match &self.graph.nodes()[node] {
            _ if let Some(column) = self.table_column(node) => Derivation::Column(column),
            Node::Constant(text) => Derivation::Constant(self.expression(*text)),
            Node::Unknown(name) => Derivation::Unknown(name.to_string()),
            Node::Step(Step { name, text, .. }) => Derivation::Step {
                name: name.as_ref().map(Name::to_string),
                expression: self.expression(*text),
                inputs,
            },
            Node::Merge { .. } | Node::Struct { .. } if inputs.len() == 1 => return inputs[0],
            Node::Struct { .. } => Derivation::Step { name: None, expression: "*".into(), inputs },
            Node::Merge { label, .. } => {
                Derivation::Step { name: None, expression: (*label).to_owned(), inputs }
            }
            _ => Derivation::Step { name: None, expression: String::new(), inputs },
        };
        if let Derivation::Step { expression: text, .. } | Derivation::Constant(text) = &derivation
        {
            self.graph.spend(text.len() / 4);
        }
        self.report.references.insert(node);
        self.report.analysis.derivations.push(derivation);
        self.report.analysis.derivations.len() - 1
    }
}
