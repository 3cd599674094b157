//! Diagnostics, and the problems that known schemas prove.

use std::rc::Rc;

use itertools::Itertools;
use veinway_model::DiagnosticKind;

use super::Tracer;
use super::columns::Columns;
use super::graph::{Node, NodeId};
use super::report::ENTRY_STEPS;
use super::tables::Place;
use crate::name::Name;
use crate::syntax::tree::{Ident, Position, TableId};
use crate::{Problem, ProblemKind};

impl Tracer<'_> {
    pub fn diagnose(&mut self, kind: DiagnosticKind, at: Position, message: String) {
        if self.graph.spend(ENTRY_STEPS + message.len() / 4) {
            self.report.analysis.diagnostics.push(at.diagnostic(kind, message));
        }
    }

    fn report_problem(&mut self, kind: ProblemKind, at: Position, message: String) {
        let is_ambiguity = matches!(
            kind,
            ProblemKind::AmbiguousColumn { .. } | ProblemKind::RepeatedColumn { .. }
        );
        self.diagnose(
            if is_ambiguity { DiagnosticKind::Ambiguous } else { DiagnosticKind::Unresolved },
            at,
            message,
        );
        if !self.graph.is_exhausted() {
            self.report.analysis.problems.push(Problem { kind, line: at.line });
        }
    }

    /// The lasting tables that `nodes` lead to.
    pub fn tables_behind(&mut self, nodes: &[NodeId]) -> Vec<TableId> {
        let root = self.graph.merge("", nodes.to_vec());
        let sources = self.graph.sources(root);
        let tables = sources.iter().filter_map(|source| match self.graph.nodes()[source.node] {
            Node::Column { table, .. } | Node::Table(table) => Some(table),
            _ => None,
        });
        let tables = tables.unique().collect_vec();
        self.graph
            .spend(tables.iter().map(|&table| ENTRY_STEPS + self.path_bytes(table) / 4).sum());
        tables
    }

    /// The first few of `tables`, for a message.
    pub fn list_tables(&self, tables: impl IntoIterator<Item = TableId>) -> String {
        let mut names = tables.into_iter().unique().map(|table| format!("`{}`", self.path(table)));
        let listed = names.by_ref().take(5).join(", ");
        match names.next() {
            Some(_) => format!("{listed} and others"),
            None if listed.is_empty() => "what the query reads".to_owned(),
            None => listed,
        }
    }

    pub fn report_missing(&mut self, name: &Ident, behind: &[NodeId]) {
        let tables = self.tables_behind(behind);
        let message = format!(
            "there is no column `{}` in {}",
            name.name,
            self.list_tables(tables.iter().copied())
        );
        let tables = tables.into_iter().map(|table| self.path(table).clone()).collect();
        self.report_problem(
            ProblemKind::MissingColumn { tables, column: name.name.to_string() },
            name.at,
            message,
        );
    }

    pub fn report_ambiguous(&mut self, name: &Ident, candidates: &[NodeId]) {
        self.report.references.extend(candidates);
        let tables = self.tables_behind(candidates);
        let message = format!(
            "`{}` names {} columns, from {}",
            name.name,
            candidates.len(),
            self.list_tables(tables.iter().copied())
        );
        let tables = tables.into_iter().map(|table| self.path(table).clone()).collect();
        self.report_problem(
            ProblemKind::AmbiguousColumn { tables, column: name.name.to_string() },
            name.at,
            message,
        );
    }

    pub fn report_if_in_several<'c>(
        &mut self,
        name: &Ident,
        tables: impl Iterator<Item = &'c Columns>,
    ) {
        let found = tables.flat_map(|columns| columns.find(&name.name)).map(|column| column.node);
        if let candidates @ [_, _, ..] = &found.collect_vec()[..] {
            self.report_ambiguous(name, candidates);
        }
    }

    pub fn report_repeated(&mut self, name: &Name) {
        let message = format!("the new table or view has two columns called `{name}`");
        self.report_problem(
            ProblemKind::RepeatedColumn { column: name.to_string() },
            self.at,
            message,
        );
    }

    /// Notes a number of columns on which the statement around them relies.
    pub fn rely_on_width(&mut self, columns: &Columns) {
        if self.graph.spend(1) {
            self.report.analysis.widths.push((self.at.line, columns.fields().len()));
        }
    }

    pub fn check_count(
        &mut self,
        place: Option<&Place>,
        expected: usize,
        found: usize,
        at: Position,
    ) {
        if expected != found {
            let target = place.and_then(|place| self.dataset(place));
            let message = format!("the query gives {found} columns where {expected} are needed");
            self.report_problem(ProblemKind::ColumnCount { target, expected, found }, at, message);
        }
    }

    pub fn report_unknown_table(&mut self, name: &Ident) {
        self.diagnose(
            DiagnosticKind::Unresolved,
            name.at,
            format!("the query has no table or alias `{}`", name.name),
        );
    }

    pub fn report_unknown_star(&mut self, segments: &[Rc<Columns>], at: Position) {
        let rests = segments.iter().flat_map(|columns| columns.rests()).collect_vec();
        if rests.is_empty() || self.report.ignores_unknown_stars {
            return;
        }
        self.graph.spend(rests.len());
        let message = if rests.iter().all(|rest| rest.tables.is_empty()) {
            "`*` covers fields or generated columns whose names are unknown".to_owned()
        } else {
            let tables =
                self.list_tables(rests.iter().flat_map(|rest| rest.tables.iter().copied()));
            format!("`*` covers {tables}, whose columns are unknown")
        };
        self.diagnose(DiagnosticKind::Unresolved, at, message);
    }
}
