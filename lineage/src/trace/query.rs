//! Queries: CTEs, set operations and `VALUES`.

use std::rc::Rc;

use itertools::Itertools;
use veinway_model::{ColumnUse, DiagnosticKind, SqlDialect};

use super::Tracer;
use super::columns::{Column, Columns, Field, Relation, Rest};
use super::graph::{Node, NodeId};
use super::scope::{Binding, Frame, Scope};
use crate::dialect::has_implicit_recursion;
use crate::limits::with_stack;
use crate::name::Name;
use crate::syntax::tree::*;

impl<'a> Tracer<'a> {
    pub fn query(&mut self, query: &'a Query, outer: Option<&Scope>) -> Relation {
        with_stack(|| self.query_as(query, outer, None))
    }

    /// With `itself`, the terms after the first can read the whole query under that name.
    fn query_as(
        &mut self,
        query: &'a Query,
        outer: Option<&Scope>,
        itself: Option<&Alias>,
    ) -> Relation {
        for cte in &query.ctes {
            self.define(cte, query.recursive, outer);
        }
        let start = self.rows.len();
        let first = self.term(&query.first, outer, itself.filter(|_| query.rest.is_empty()));
        let mut result = if query.rest.is_empty() {
            first
        } else {
            self.combine(first, &query.rest, outer, itself)
        };
        if !query.clauses.is_empty() {
            self.rows.push(result.rows);
            let frame = Frame::of(Binding::new(None, result.columns.clone(), result.rows));
            // Some engines let these clauses name the tables of the last `SELECT`.
            let last = std::mem::take(&mut self.last_frame);
            self.clauses(
                &query.clauses,
                &result.columns,
                &Scope::of(&frame, Some(&Scope::of(&last, outer))),
            );
            result.rows = self.take_rows(start);
        }
        for cte in &query.ctes {
            match cte {
                Cte::Query(alias, _) => self.undefine(alias),
                Cte::Value(name, _) => {
                    self.named_expressions.remove(&name.name);
                }
            }
        }
        result
    }

    fn define(&mut self, cte: &'a Cte, recursive: bool, outer: Option<&Scope>) {
        match cte {
            Cte::Query(alias, query) => {
                let itself = (recursive || has_implicit_recursion(self.dialect)).then_some(alias);
                let was_quiet = std::mem::take(&mut self.report.ignores_unknown_stars);
                let relation = with_stack(|| self.query_as(query, outer, itself));
                self.report.ignores_unknown_stars = was_quiet;
                self.define_as(alias, &relation);
            }
            Cte::Value(name, value) => {
                self.named_expressions.insert(name.name.clone(), value);
            }
        }
    }

    fn define_as(&mut self, alias: &Alias, relation: &Relation) {
        let columns = self.renamed(&relation.columns, &alias.columns);
        self.ctes
            .entry(alias.name.name.clone())
            .or_default()
            .push(Relation { columns, rows: relation.rows });
    }

    fn undefine(&mut self, alias: &Alias) {
        self.ctes.get_mut(&alias.name.name).and_then(Vec::pop);
    }

    fn term(&mut self, term: &'a Term, outer: Option<&Scope>, itself: Option<&Alias>) -> Relation {
        match term {
            Term::Select(select) => self.select(select, outer),
            Term::Values(rows) => self.values(rows, outer),
            Term::Query(query) => with_stack(|| self.query_as(query, outer, itself)),
            Term::Writes(writes) => {
                let returned = writes.iter().map(|write| self.write(write, outer)).last();
                returned.unwrap_or_else(|| Relation {
                    columns: Rc::default(),
                    rows: self.graph.open_merge(""),
                })
            }
        }
    }

    fn values(&mut self, rows: &'a [Vec<Expr>], outer: Option<&Scope>) -> Relation {
        let start = self.rows.len();
        let frame = Frame::default();
        let scope = outer.copied().unwrap_or(Scope::of(&frame, None));
        let mut columns = vec![Vec::new(); rows.iter().map(Vec::len).max().unwrap_or_default()];
        for row in rows {
            row.iter()
                .zip(&mut columns)
                .for_each(|(value, column)| column.push(self.step(None, value, &scope)));
        }
        let field =
            |values| Field::Column(Column { name: None, node: self.graph.merge("VALUES", values) });
        Relation {
            columns: Columns::new(columns.into_iter().map(field).collect()),
            rows: self.take_rows(start),
        }
    }

    fn combine(
        &mut self,
        first: Relation,
        rest: &'a [SetOperation],
        outer: Option<&Scope>,
        itself: Option<&Alias>,
    ) -> Relation {
        let rows = self.graph.open_merge("");
        self.graph.connect(rows, [first.rows]);
        let fields = first.columns.fields().iter().map(|field| match field {
            Field::Column(column) => self.merging(column.name.clone(), column.node),
            rest => rest.clone(),
        });
        let mut result = Relation { columns: Columns::new(fields.collect()), rows };
        self.expressions.unions.push(rows + 1..self.graph.nodes().len());
        itself.inspect(|alias| self.define_as(alias, &result));
        for operation in rest {
            let term = self.term(&operation.term, outer, None);
            let (left, right) = (&result.columns, &term.columns);
            self.graph.connect(rows, [term.rows]);
            if !self.graph.spend(16 * (left.fields().len() + right.fields().len())) {
                break;
            }
            if operation.compares_rows {
                self.compare_rows(left);
            }
            let is_positional = !operation.by_name && left.is_closed() && right.is_closed();
            if is_positional && left.fallback.or(right.fallback).is_none() {
                self.check_count(None, left.fields().len(), right.fields().len(), operation.at);
            }
            if operation.subtracts {
                let filter = self
                    .graph
                    .add(Node::Use { usage: ColumnUse::Filter, inputs: right.nodes().collect() });
                self.graph.connect(rows, [filter]);
            } else if !operation.by_name && (left.is_closed() || right.is_closed()) {
                let values = if left.is_closed() {
                    self.place(left.fields().len(), right)
                } else {
                    right.leading().map(|column| Some(column.node)).collect()
                };
                left.leading().zip(values).for_each(|(to, from)| self.graph.connect(to.node, from));
            } else {
                result.columns = self.combine_by_name(left, right, operation);
            }
        }
        if let Some(alias) = itself {
            self.undefine(alias);
            // What was seen of these columns from inside lacks the later branches.
            if result.columns.nodes().any(|node| self.fields.contains_key(&node)) {
                self.fields = Default::default();
            }
        }
        result
    }

    fn merging(&mut self, name: Option<Name>, first: NodeId) -> Field {
        let node = self.graph.open_merge("UNION");
        self.graph.connect(node, [first]);
        Field::Column(Column { name, node })
    }

    /// For `BY NAME`, and for two sides that both have unknown columns, which most likely match.
    fn combine_by_name(
        &mut self,
        left: &Columns,
        right: &Columns,
        operation: &SetOperation,
    ) -> Rc<Columns> {
        let placed =
            if operation.by_name { 0 } else { left.leading().count().min(right.leading().count()) };
        left.leading()
            .zip(right.leading())
            .take(placed)
            .for_each(|(to, from)| self.graph.connect(to.node, [from.node]));
        if !operation.by_name && !self.report.ignores_unknown_stars {
            let message = "some columns of this set operation have unknown positions, and are matched by name";
            self.diagnose(DiagnosticKind::Unresolved, operation.at, message.into());
        }
        let (left_rest, right_rest) = (self.one_rest(left.rests()), self.one_rest(right.rests()));
        let mut fields = left.fields().to_vec();
        for (name, node) in left
            .known()
            .skip(placed)
            .filter_map(|column| Some((column.name.as_ref()?, column.node)))
        {
            let other = right.find(name).next().map(|column| column.node);
            let other = other.or_else(|| right_rest.as_ref().map(|rest| self.of_rest(rest, name)));
            self.graph.connect(node, other);
        }
        for (name, node) in right
            .known()
            .skip(placed)
            .filter_map(|column| Some((column.name.as_ref()?, column.node)))
        {
            if left.find(name).next().is_none() {
                let inputs =
                    left_rest.iter().map(|rest| self.of_rest(rest, name)).chain([node]).collect();
                let node = self.graph.merge("UNION", inputs);
                fields.push(self.merging(Some(name.clone()), node));
            }
        }
        let rests = left_rest.iter().chain(&right_rest).cloned().collect_vec();
        if let Some(rest) = self.one_rest(&rests) {
            fields
                .iter_mut()
                .filter(|field| field.column().is_none())
                .for_each(|field| *field = Field::Rest(rest.clone()));
            fields.extend(left_rest.is_none().then_some(Field::Rest(rest)));
        }
        Columns::new(fields)
    }

    pub fn one_rest(&mut self, rests: &[Rc<Rest>]) -> Option<Rc<Rest>> {
        self.graph.spend(rests.iter().map(|rest| 4 * rest.weight()).sum());
        Some(Rc::new(Rest {
            except: rests.first()?.except.clone(),
            tables: rests.iter().flat_map(|rest| &rest.tables).copied().unique().collect(),
            values: rests.iter().flat_map(|rest| &rest.values).copied().unique().collect(),
        }))
    }

    /// `columns`, with the first ones called `names`.
    pub fn renamed(&mut self, columns: &Rc<Columns>, names: &[Ident]) -> Rc<Columns> {
        if names.is_empty() || !self.graph.spend(16 * columns.fields().len()) {
            return columns.clone();
        }

        let mut fields = self
            .place(names.len(), columns)
            .into_iter()
            .zip(names)
            .map(|(node, name)| {
                Field::named(name.name.clone(), node.unwrap_or_else(|| self.unknown(name)))
            })
            .collect_vec();
        if matches!(self.dialect, SqlDialect::Spark | SqlDialect::Databricks | SqlDialect::Mysql) {
            self.rely_on_width(columns);
        }
        if columns.is_closed() {
            fields.extend(columns.fields().iter().skip(names.len()).cloned());
            if names.len() > columns.fields().len() && columns.fallback.is_none() {
                self.check_count(None, names.len(), columns.fields().len(), names[0].at);
            }
        } else if columns.leading().count() < names.len() {
            self.report_unknown_star(std::slice::from_ref(columns), names[0].at);
        }
        Columns::new(fields)
    }

    /// The value for each of `count` positions, counting from both ends if the middle is unknown.
    pub fn place(&mut self, count: usize, columns: &Columns) -> Vec<Option<NodeId>> {
        let middle = match columns.rests() {
            [] => columns.fallback,
            [rest] if rest.tables.is_empty() => {
                Some(self.graph.merge("UNION", rest.values.clone()))
            }
            _ => None,
        };
        let mut nodes = vec![middle; count];
        if !columns.is_closed() {
            let trailing = columns.fields().iter().rev().map_while(Field::column);
            nodes
                .iter_mut()
                .rev()
                .zip(trailing)
                .for_each(|(node, column)| *node = Some(column.node));
        }
        nodes
            .iter_mut()
            .zip(columns.leading())
            .for_each(|(node, column)| *node = Some(column.node));
        nodes
    }
}
