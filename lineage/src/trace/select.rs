//! One `SELECT`: its items and its clauses.

use std::rc::Rc;

use veinway_model::{ColumnUse, SqlDialect};

use super::Tracer;
use super::columns::{Column, Columns, Field, Relation};
use super::graph::{Node, NodeId, Step};
use super::scope::{Aliases, Frame, Scope};
use crate::dialect::{has_aliases_in_where, has_lateral_aliases};
use crate::name::Name;
use crate::syntax::tree::*;

impl<'a> Tracer<'a> {
    pub fn select(&mut self, select: &'a Select, outer: Option<&Scope>) -> Relation {
        let start = self.rows.len();
        let mut frame = self.from(&select.from, outer);
        frame.is_hierarchical =
            select.clauses.iter().any(|(clause, _)| *clause == Clause::ConnectBy);
        for (name, _) in &select.windows {
            frame.windows.insert(name.name.clone(), self.graph.open_merge("WINDOW"));
        }
        if matches!(self.dialect, SqlDialect::Spark | SqlDialect::Databricks) {
            self.name_time_windows(&select.clauses, &mut frame, outer);
        }
        let columns = self.items(&select.items, &mut frame, outer);
        if select.clauses.iter().any(|(clause, _)| *clause == Clause::GroupBy) {
            self.rely_on_width(&columns);
        }
        if select.is_distinct {
            self.compare_rows(&columns);
        }
        let scope = Scope::of(&frame, outer);
        for (name, definition) in &select.windows {
            let keys = self.inputs(definition, &Scope { aliases: Aliases::Second, ..scope });
            self.graph.connect(frame.windows[&name.name], keys);
        }
        self.clauses(&select.clauses, &columns, &scope);
        if select.groups_by_all {
            let is_key = |node: &NodeId| {
                !matches!(self.graph.nodes()[*node], Node::Step(Step { computes: true, .. }))
            };
            let keys = columns.nodes().filter(is_key).collect();
            self.decide_rows(ColumnUse::Group, keys);
        }
        let rows = self.take_rows(start);
        self.last_frame = frame;
        Relation { columns, rows }
    }

    /// `GROUP BY window(…)` gives the select list a struct of that name.
    fn name_time_windows(
        &mut self,
        clauses: &'a [(Clause, Expr)],
        frame: &mut Frame,
        outer: Option<&Scope>,
    ) {
        for (_, key) in clauses.iter().filter(|(clause, _)| *clause == Clause::GroupBy) {
            if let Form::Call(name) = &key.form
                && (name.is("window") || name.is("session_window"))
            {
                let window = self.step(Some(name.clone()), key, &Scope::of(frame, outer));
                frame.aliases.insert(name.clone(), window);
            }
        }
    }

    pub fn clauses(&mut self, clauses: &'a [(Clause, Expr)], outputs: &Rc<Columns>, scope: &Scope) {
        for (clause, expr) in clauses {
            let (usage, aliases) = match clause {
                Clause::Where if has_aliases_in_where(self.dialect) => {
                    (ColumnUse::Filter, Aliases::Lateral)
                }
                Clause::Where => (ColumnUse::Filter, Aliases::Hidden),
                Clause::ConnectBy => (ColumnUse::Join, Aliases::Hidden),
                Clause::GroupBy | Clause::DistinctOn => (ColumnUse::Group, Aliases::Second),
                Clause::Having => (ColumnUse::Filter, Aliases::Second),
                Clause::OrderBy => (ColumnUse::Sort, Aliases::Second),
            };
            let aliases =
                if self.dialect == SqlDialect::Clickhouse { Aliases::First } else { aliases };
            let output = match (&expr.form, &expr.leaves[..]) {
                (Form::Integer(ordinal), _)
                    if matches!(usage, ColumnUse::Group | ColumnUse::Sort) =>
                {
                    let width = outputs.fields().len();
                    if *ordinal > width && outputs.is_closed() && outputs.fallback.is_none() {
                        self.check_count(None, *ordinal, width, self.at);
                    }
                    outputs.at(ordinal.wrapping_sub(1))
                }
                (Form::Column(name), [Leaf::Column(parts)])
                    if parts.len() == 1
                        && matches!(clause, Clause::OrderBy | Clause::DistinctOn) =>
                {
                    outputs.find(name).next()
                }
                _ => None,
            };
            let inputs = match output {
                Some(column) => vec![column.node],
                None => self.inputs_or_outputs(expr, outputs, &Scope { aliases, ..*scope }),
            };
            self.decide_rows(usage, inputs);
        }
    }

    /// After the select list, a bare name that several tables have means the one that was selected.
    fn inputs_or_outputs(
        &mut self,
        expr: &'a Expr,
        outputs: &Rc<Columns>,
        scope: &Scope,
    ) -> Vec<NodeId> {
        let mut inputs = Vec::new();
        for leaf in &expr.leaves {
            if let Leaf::Column(parts) = leaf
                && let [name] = &parts[..]
                && matches!(scope.aliases, Aliases::Second | Aliases::First)
                && let Some(output) = outputs.find(&name.name).next()
                && self.graph.spend(scope.frame.visible.len())
                && scope
                    .frame
                    .visible
                    .iter()
                    .flat_map(|columns| columns.find(&name.name))
                    .nth(1)
                    .is_some()
            {
                inputs.push(output.node);
            } else {
                self.leaf(leaf, scope, &mut inputs);
            }
        }
        inputs
    }

    pub fn compare_rows(&mut self, columns: &Columns) {
        if self.graph.spend(columns.names().map(|name| 1 + name.text().len() / 4).sum()) {
            self.report.analysis.compared.extend(columns.names().map(Name::to_string));
        }
    }

    pub fn decide_rows(&mut self, usage: ColumnUse, inputs: Vec<NodeId>) {
        let node = self.graph.add(Node::Use { usage, inputs });
        self.rows.push(node);
    }

    pub fn condition(&mut self, usage: ColumnUse, expr: &'a Expr, scope: &Scope) {
        let inputs = self.inputs(expr, scope);
        self.decide_rows(usage, inputs);
    }

    /// Traces a select list, and adds its aliases to `frame`.
    pub fn items(
        &mut self,
        items: &'a [Item],
        frame: &mut Frame,
        outer: Option<&Scope>,
    ) -> Rc<Columns> {
        let aliases = match self.dialect {
            SqlDialect::Clickhouse => Aliases::First,
            dialect if has_lateral_aliases(dialect) => Aliases::Lateral,
            _ => Aliases::Hidden,
        };
        if aliases == Aliases::First {
            // An alias can be used before the item that defines it.
            for item in items {
                if let Item::Value(_, names) = item
                    && let [name] = &names[..]
                {
                    frame.aliases.insert(name.name.clone(), self.graph.open_merge("alias"));
                }
            }
        }
        let (mut fields, mut fallback) = (Vec::with_capacity(items.len()), None);
        for item in items {
            match item {
                Item::Unknown => fields.push(Field::rest_of_value(self.graph.open_merge(""))),
                Item::Star(star) => self.star(star, &Scope::of(frame, outer), &mut fields),
                Item::Value(expr, names) if names.is_empty() => {
                    let name = self.implicit_name(&expr.form);
                    let node = self.step(name.clone(), expr, &Scope { frame, aliases, outer });
                    if !self.spread_generator(&expr.form, node, &mut fields, &mut fallback) {
                        fields.push(Field::Column(Column { name, node }));
                    }
                }
                Item::Value(expr, names) => {
                    let early =
                        frame.aliases.remove(&names[0].name).filter(|_| aliases == Aliases::First);
                    let own_name = (names.len() == 1).then(|| names[0].name.clone());
                    let node = self.step(own_name, expr, &Scope { frame, aliases, outer });
                    early.into_iter().for_each(|early| self.graph.connect(early, [node]));
                    for Ident { name, .. } in names {
                        frame.aliases.insert(name.clone(), node);
                        fields.push(Field::named(name.clone(), node));
                    }
                }
            }
        }
        Columns::with_fallback(fields, fallback)
    }

    pub fn implicit_name(&self, form: &Form) -> Option<Name> {
        match form {
            Form::Column(name) | Form::Derived(name) => Some(name.clone()),
            Form::Call(name)
                if matches!(self.dialect, SqlDialect::Postgres | SqlDialect::Redshift) =>
            {
                Some(name.clone())
            }
            _ => None,
        }
    }
}
