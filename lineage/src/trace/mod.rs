//! Statements and schemas to lineage. Nothing here reads SQL text.
//!
//! Each query becomes a [`Relation`] whose columns are nodes of one [`Graph`]. A CTE or temporary
//! table is traced once and shared by its readers, and only a write walks back to the sources.

mod change;
mod columns;
mod ddl;
mod from;
mod generator;
mod graph;
mod insert;
mod problems;
mod query;
mod report;
mod reshape;
mod resolve;
mod scope;
mod select;
mod star;
mod tables;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use veinway_model::{DiagnosticKind, SqlDialect};

use self::columns::{Columns, Relation};
use self::graph::{Graph, NodeId};
use self::report::Report;
use self::scope::{Frame, Scope};
use self::tables::{Place, Temporary};
use crate::name::Name;
use crate::syntax::tree::{Expr, Position, Statement, StatementKind, TableId};
use crate::{Analysis, Schemas, Script, Sink};

struct Tracer<'a> {
    script: &'a Script,
    dialect: SqlDialect,
    schemas: &'a Schemas,
    sink: Option<&'a Sink>,
    graph: Graph,
    report: Report,
    /// Where the current statement starts.
    at: Position,
    /// What decides the rows of each query that is being traced, outermost first.
    rows: Vec<NodeId>,
    /// The CTEs in scope under each name, innermost last.
    ctes: FxHashMap<Name, Vec<Relation>>,
    /// ClickHouse's `WITH expression AS name`, traced where it is used.
    named_expressions: FxHashMap<Name, &'a Expr>,
    temporaries: FxHashMap<Name, Temporary>,
    /// Each variable's value and rows.
    variables: FxHashMap<Name, (NodeId, NodeId)>,
    /// Each lasting table's columns at this point of the script, once asked for.
    tables: FxHashMap<TableId, Rc<Columns>>,
    /// The columns that an `INSERT` by position passes over, in the tables that the script makes.
    unfilled: FxHashMap<Place, &'a [Name]>,
    /// The tables of the `SELECT` that ended last, which MySQL's upsert can read.
    last_frame: Frame,
}

/// The analysis, and whether `max_steps` were enough to finish it.
pub fn trace(
    script: &Script,
    schemas: &Schemas,
    sink: Option<&Sink>,
    max_steps: usize,
) -> (Analysis, bool) {
    let mut tracer = Tracer {
        script,
        dialect: script.dialect,
        schemas,
        sink,
        graph: Graph::new(crate::column_case(script.dialect), max_steps),
        report: Report::default(),
        at: Position::default(),
        rows: Vec::new(),
        ctes: FxHashMap::default(),
        named_expressions: FxHashMap::default(),
        temporaries: FxHashMap::default(),
        variables: FxHashMap::default(),
        tables: FxHashMap::default(),
        unfilled: FxHashMap::default(),
        last_frame: Frame::default(),
    };
    for statement in &script.statements {
        tracer.statement(statement);
        if tracer.graph.is_exhausted() {
            let message =
                "the script expands too far; its lineage from this statement on is incomplete";
            tracer
                .report
                .analysis
                .diagnostics
                .push(statement.at.diagnostic(DiagnosticKind::Unsupported, message.into()));
            break;
        }
    }
    (tracer.finish(), !tracer.graph.is_exhausted())
}

impl<'a> Tracer<'a> {
    fn statement(&mut self, statement: &'a Statement) {
        self.at = statement.at;
        self.rows.clear();
        self.last_frame = Frame::default();
        match &statement.kind {
            StatementKind::Query(query) => self.bare_query(query),
            StatementKind::Create(create) => self.create(create),
            StatementKind::Alter(table, alterations) => self.alter(table, alterations),
            StatementKind::Assign(name, value) => {
                let value =
                    self.step(Some(name.clone()), value, &Scope::of(&Frame::default(), None));
                let rows = self.take_rows(0);
                self.assign(name, value, rows);
            }
        }
    }

    /// A variable keeps its earlier sources, since the assignment may be in a branch not taken.
    fn assign(&mut self, name: &Name, mut value: NodeId, mut rows: NodeId) {
        if let Some(&(old_value, old_rows)) = self.variables.get(name) {
            value = self.graph.merge("SET", vec![old_value, value]);
            rows = self.graph.merge("", vec![old_rows, rows]);
        }
        self.graph.summarize(value);
        self.graph.summarize(rows);
        self.variables.insert(name.clone(), (value, rows));
    }

    /// One node for all that has decided rows since `self.rows` had `start` entries.
    fn take_rows(&mut self, start: usize) -> NodeId {
        let rows = self.rows.split_off(start);
        self.graph.merge("", rows)
    }
}
