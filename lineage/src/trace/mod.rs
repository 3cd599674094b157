//! Statements and schemas to lineage. Nothing here reads SQL text.
//!
//! Each query becomes a [`Relation`] whose columns are nodes of one [`Graph`]. A CTE or temporary
//! table is traced once and shared by its readers, and only a write walks back to the sources.

mod change;
mod columns;
mod ddl;
mod expression;
mod fields;
mod from;
mod generator;
mod graph;
mod insert;
mod problems;
mod procedural;
mod query;
mod report;
mod reshape;
mod resolve;
mod routines;
mod scope;
mod select;
mod star;
mod tables;
mod value;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use veinway_model::{DiagnosticKind, SqlDialect};

use self::columns::{Columns, Relation};
use self::expression::Expressions;
use self::graph::{Graph, Hole, NodeId};
use self::procedural::Variable;
use self::report::Report;
use self::routines::Calls;
use self::scope::Frame;
use self::tables::{Place, Temporary};
use crate::name::Name;
use crate::syntax::tree::{Expr, Parameter, Position, Query, Statement, StatementKind, TableId};
use crate::variables::Variables;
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
    variables: Variables<Name, Variable>,
    cursors: FxHashMap<Name, (&'a [Parameter], &'a Query)>,
    calls: Calls,
    /// A trigger's tables of the rows that change, such as `inserted`.
    trigger_tables: Vec<(Name, Relation)>,
    is_in_loop: bool,
    /// These statements may have been traced before, so their DDL and outputs may be known.
    is_repeat: bool,
    /// The fields of each node that has been asked for them.
    fields: FxHashMap<NodeId, Option<Rc<Columns>>>,
    /// Those of the current statement so far.
    holes: Vec<Hole>,
    expressions: Expressions<'a>,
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
        variables: Variables::default(),
        cursors: FxHashMap::default(),
        calls: Calls::new(&script.shared.routines),
        trigger_tables: Vec::new(),
        is_in_loop: false,
        is_repeat: false,
        fields: FxHashMap::default(),
        holes: Vec::new(),
        expressions: Expressions::new(&script.shared),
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
    tracer.report_functions_without_triggers();
    (tracer.finish(), !tracer.graph.is_exhausted())
}

impl<'a> Tracer<'a> {
    fn statement(&mut self, statement: &'a Statement) {
        if !self.graph.spend(1) {
            return;
        }
        self.at = statement.at;
        self.holes.clear();
        self.rows.clear();
        self.last_frame = Frame::default();
        match &statement.kind {
            StatementKind::Query(query) => self.bare_query(query),
            StatementKind::Create(create) => self.create(create),
            StatementKind::Alter(table, alterations) => self.alter(table, alterations),
            StatementKind::Evaluate(expr) => drop(self.evaluate(None, expr)),
            StatementKind::Declare(name, row_type) => self.declare(name, row_type.as_ref()),
            StatementKind::Bind(name, value) => {
                let value = Variable { is_bare: false, ..self.evaluate(Some(name), value) };
                self.set_variable(name.clone(), value);
            }
            StatementKind::Assign(targets, value) => {
                let value = self.value(targets.first().map(|target| &target.variable), value);
                self.assign(targets, &value);
            }
            StatementKind::Cursor { name, parameters, query } => {
                self.cursors.insert(name.clone(), (parameters, query));
                self.open_cursor(name, &[]);
            }
            StatementKind::Open(name, arguments) => self.open_cursor(name, arguments),
            StatementKind::Block(statements) => self.block(statements),
            StatementKind::Branches { arms, is_exhaustive } => self.branches(arms, *is_exhaustive),
            StatementKind::Loop(body) => self.repeat(body),
            StatementKind::Define(routine) => self.define_routine(*routine),
            StatementKind::Call(call, target) => {
                let (result, _) = self.call(call, None);
                self.assign(target.as_slice(), &result);
            }
            StatementKind::Return(value) => {
                let value = value.as_ref().map(|value| self.value(None, value));
                self.give_back(value);
            }
            StatementKind::Connect { is_variant } => {
                (self.variables, self.is_repeat) = (Variables::default(), *is_variant);
                self.temporaries.clear();
            }
        }
    }

    /// One node for all that has decided rows since `self.rows` had `start` entries.
    fn take_rows(&mut self, start: usize) -> NodeId {
        let rows = self.rows.split_off(start);
        self.graph.merge("", rows)
    }
}
