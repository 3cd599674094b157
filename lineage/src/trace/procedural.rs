//! Variables, blocks, branches and loops. Every branch counts, and after it a variable may hold
//! any value that it was given there.

use std::mem::replace;
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use veinway_model::SqlDialect;

use super::Tracer;
use super::columns::{Columns, Field, Relation};
use super::graph::NodeId;
use super::scope::{Frame, Scope};
use crate::limits::with_stack;
use crate::name::Name;
use crate::syntax::tree::*;

#[derive(Clone)]
pub struct Variable {
    pub value: NodeId,
    pub rows: NodeId,
    /// Whether its name alone, with no mark before it, can mean it in a query.
    pub is_bare: bool,
    /// One that has no value yet is less likely to be meant than a column of the same name.
    pub is_set: bool,
    /// The fields of its type, to which a row's columns go by position.
    pub fields: Option<Rc<[Name]>>,
}

impl<'a> Tracer<'a> {
    pub fn statements(&mut self, statements: &'a [Statement]) {
        with_stack(|| statements.iter().for_each(|statement| self.statement(statement)));
    }

    pub fn variable(&self, value: NodeId, rows: NodeId) -> Variable {
        let is_bare = self.dialect != SqlDialect::Snowflake;
        Variable { value, rows, is_bare, is_set: true, fields: None }
    }

    pub fn empty_variable(&mut self) -> Variable {
        let nothing = self.graph.open_merge("");
        self.variable(nothing, nothing)
    }

    /// The value of a variable, whose rows then decide those of the query that reads it.
    pub fn read_variable(&mut self, name: &Name) -> Option<NodeId> {
        let Variable { value, rows, .. } = *self.variables.get(name)?;
        self.rows.push(rows);
        Some(value)
    }

    /// The value and the rows of an expression that stands outside any query.
    pub fn evaluate(&mut self, name: Option<&Name>, expr: &'a Expr) -> Variable {
        let start = self.rows.len();
        let frame = Frame { is_procedural: true, ..Frame::default() };
        let value = self.step(name.cloned(), expr, &Scope::of(&frame, None));
        let rows = self.take_rows(start);
        self.variable(value, rows)
    }

    pub fn evaluate_rows(&mut self, query: &'a Query) -> Variable {
        let relation = self.query(query, None);
        self.row_of(&relation)
    }

    pub fn row_of(&mut self, relation: &Relation) -> Variable {
        let row = self.graph.add_struct(relation.columns.clone());
        self.variable(row, relation.rows)
    }

    pub fn value(&mut self, name: Option<&Name>, value: &'a Value) -> Variable {
        match value {
            Value::Expr(expr) => self.evaluate(name, expr),
            Value::Rows(query) => self.evaluate_rows(query),
        }
    }

    pub fn declare(&mut self, name: &Name, row_type: Option<&RowType>) {
        let fields = row_type.and_then(|row_type| match row_type {
            RowType::Table(table) => self.column_names(&self.place_of(table)).map(Rc::from),
            RowType::Fields(names) => self.graph.spend(names.len()).then(|| Rc::from(&names[..])),
        });
        let variable = Variable { is_set: false, fields, ..self.empty_variable() };
        self.variables.set(name.clone(), variable);
    }

    /// One target takes the whole value, and several take a field each.
    pub fn assign(&mut self, targets: &[Target], new: &Variable) {
        let columns = self.fields_of(new.value);
        // Outside MySQL, one variable may be a record.
        if let Some(columns) =
            columns.as_ref().filter(|columns| columns.is_closed() && columns.fallback.is_none())
            && targets.len() > usize::from(self.dialect != SqlDialect::Mysql)
        {
            self.check_count(None, targets.len(), columns.fields().len(), self.at);
        }
        let values = match columns.filter(|_| targets.len() > 1) {
            Some(columns) => self.place(targets.len(), &columns),
            None => vec![Some(new.value); targets.len()],
        };
        for (target, value) in targets.iter().zip(values) {
            let value = value.unwrap_or_else(|| self.graph.open_merge(""));
            self.assign_one(target, value, new.rows);
        }
    }

    fn assign_one(&mut self, target: &Target, mut value: NodeId, mut rows: NodeId) {
        let old =
            self.variables.get(&target.variable).cloned().unwrap_or_else(|| self.empty_variable());
        if let Some(field) = &target.field {
            self.write_trigger_row(&target.variable, field, value, rows);
            value = self.with_field(old.value, field, value, target.adds);
        } else if let Some(names) = &old.fields
            && let Some(columns) = self.fields_of(value)
            && columns.is_closed()
        {
            let fields = names
                .iter()
                .zip(columns.known())
                .map(|(name, column)| Field::named(name.clone(), column.node));
            value = self.graph.add_struct(Columns::new(fields.collect()));
        }
        if target.adds && target.field.is_none() && old.is_set {
            value = self.graph.merge("SET", vec![old.value, value]);
        }
        if target.adds || target.field.is_some() {
            rows = self.graph.merge("", vec![old.rows, rows]);
        }
        self.set_variable(target.variable.clone(), Variable { value, rows, is_set: true, ..old });
    }

    pub fn set_variable(&mut self, name: Name, variable: Variable) {
        self.graph.summarize(variable.value);
        self.graph.summarize(variable.rows);
        self.variables.set(name, variable);
    }

    /// A cursor's query is traced where it is declared, and again when it is opened.
    pub fn open_cursor(&mut self, name: &Name, arguments: &'a [(Option<Name>, Expr)]) {
        let Some(&(parameters, query)) = self.cursors.get(name) else { return };
        let bound = self.bind(parameters, arguments, None);
        let mark = self.variables.mark();
        for (parameter, value) in parameters.iter().zip(bound) {
            let value = value.unwrap_or_else(|| self.empty_variable());
            self.variables.set(parameter.name.clone(), value);
        }
        let rows = self.evaluate_rows(query);
        self.variables.undo(mark);
        self.set_variable(name.clone(), Variable { is_bare: false, ..rows });
    }

    pub fn block(&mut self, statements: &'a [Statement]) {
        let mark = self.variables.mark();
        self.statements(statements);
        let declared = statements.iter().filter_map(|statement| match &statement.kind {
            StatementKind::Declare(name, _) | StatementKind::Bind(name, _) => Some(name),
            _ => None,
        });
        let declared: FxHashSet<_> = declared.collect();
        if !declared.is_empty() {
            let assigned = self.variables.undo(mark);
            self.graph.spend(assigned.len());
            let outer = assigned.into_iter().rev().filter(|(name, _)| !declared.contains(name));
            outer.for_each(|(name, variable)| self.variables.set(name, variable));
        }
    }

    pub fn branches(&mut self, arms: &'a [Vec<Statement>], is_exhaustive: bool) {
        if let ([only], true) = (arms, is_exhaustive) {
            return self.statements(only);
        }
        let mut assigned = Vec::new();
        for arm in arms {
            let mark = self.variables.mark();
            self.statements(arm);
            assigned.push(self.variables.undo(mark));
        }
        self.join(assigned, is_exhaustive);
    }

    /// A loop is traced twice, since one round can read what the round before it has set.
    pub fn repeat(&mut self, body: &'a [Statement]) {
        let (was_in_loop, was_repeat) = (replace(&mut self.is_in_loop, true), self.is_repeat);
        for _ in 0..if was_in_loop { 1 } else { 2 } {
            let mark = self.variables.mark();
            self.block(body);
            let assigned = self.variables.undo(mark);
            self.join(vec![assigned], false);
            self.is_repeat = true;
        }
        (self.is_in_loop, self.is_repeat) = (was_in_loop, was_repeat);
    }

    fn join(&mut self, arms: Vec<Vec<(Name, Variable)>>, is_exhaustive: bool) {
        self.graph.spend(8 * arms.iter().map(Vec::len).sum::<usize>());
        for (name, outcomes) in self.variables.outcomes(arms, is_exhaustive) {
            let joined = self.any_of(&outcomes);
            self.set_variable(name, joined);
        }
    }

    /// `variables` is not empty.
    pub fn any_of(&mut self, variables: &[Variable]) -> Variable {
        let set = variables.iter().filter(|one| one.is_set);
        let value = self.graph.merge("SET", set.clone().map(|one| one.value).unique().collect());
        let rows = self.graph.merge("", set.clone().map(|one| one.rows).unique().collect());
        Variable { value, rows, is_set: set.count() > 0, ..variables[0].clone() }
    }
}
