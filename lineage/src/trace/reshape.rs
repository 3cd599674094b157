//! `PIVOT`, `UNPIVOT` and `MATCH_RECOGNIZE`.

use itertools::Itertools;
use veinway_model::{ColumnUse, DiagnosticKind, SqlDialect};

use super::Tracer;
use super::columns::{Columns, Field};
use super::graph::{Hole, Node, Step};
use super::scope::{Binding, Frame, Scope};
use crate::limits::with_stack;
use crate::name::Name;
use crate::syntax::tree::*;

/// The names in `exprs` that may be columns, which a reshaping uses up.
fn consumed<'e>(exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Name> {
    let parts = exprs.into_iter().flat_map(|expr| &expr.leaves).filter_map(|leaf| match leaf {
        Leaf::Column(parts) => parts.last(),
        _ => None,
    });
    parts.map(|part| part.name.clone()).unique().collect()
}

impl<'a> Tracer<'a> {
    pub fn reshape(
        &mut self,
        input: &'a Factor,
        reshape: &'a Reshape,
        siblings: &Scope,
    ) -> Binding {
        let start = self.rows.len();
        let mut frame = with_stack(|| self.factor(input, siblings));
        let scope = Scope::of(&frame, siblings.outer);
        let fields = match reshape {
            Reshape::Pivot { aggregates, key, values } => {
                self.pivot(aggregates, key, values, &scope)
            }
            Reshape::Unpivot { values, label, groups } => {
                self.unpivot(values, label, groups, &scope)
            }
            Reshape::Model(rules) => self.model(rules, &scope),
            Reshape::Match { clauses, measures, variables, all_rows } => {
                let columns = Columns::new(self.fields_without(&frame.visible, &[]));
                let rows = frame
                    .bindings
                    .first()
                    .map_or_else(|| self.graph.open_merge(""), |binding| binding.rows);
                frame.bindings.extend(
                    variables
                        .iter()
                        .map(|name| Binding::new(Some(name.name.clone()), columns.clone(), rows)),
                );
                self.matched(clauses, measures, *all_rows, &mut frame, siblings.outer)
            }
        };
        let own_name = frame.bindings.first().and_then(|binding| binding.name().cloned());
        Binding { own_name, ..Binding::new(None, Columns::new(fields), self.take_rows(start)) }
    }

    fn pivot(
        &mut self,
        aggregates: &'a [(Expr, Option<Ident>)],
        key: &'a Expr,
        values: &[Name],
        scope: &Scope,
    ) -> Vec<Field> {
        let used = consumed(aggregates.iter().map(|(aggregate, _)| aggregate).chain([key]));
        let mut fields = self.fields_without(&scope.frame.visible, &used);
        self.decide_rows(
            ColumnUse::Group,
            fields.iter().filter_map(|field| Some(field.column()?.node)).collect(),
        );
        let key = self.step(None, key, scope);
        let cells = aggregates.iter().map(|(aggregate, _)| {
            let cell = self.step(None, aggregate, scope);
            let holes = vec![Hole { bytes: aggregate.text.bytes, node: cell }];
            self.graph
                .add(Node::Step(Step { holes, ..Step::computed(aggregate.text, vec![cell, key]) }))
        });
        let cells = cells.collect_vec();
        if values.is_empty() {
            self.diagnose(
                DiagnosticKind::Unresolved,
                self.at,
                "the columns of a PIVOT depend on its data".into(),
            );
            fields.push(Field::rest_of_value(self.graph.merge("PIVOT", cells)));
            return fields;
        }
        if !self.graph.spend(256 * values.len() * aggregates.len()) {
            return fields;
        }
        let only_several = matches!(self.dialect, SqlDialect::Spark | SqlDialect::Databricks);
        for (value, ((aggregate, alias), &cell)) in
            values.iter().cartesian_product(aggregates.iter().zip(&cells))
        {
            let text = (aggregates.len() > 1).then(|| self.expression(aggregate.text));
            let name = match alias.as_ref().map(|alias| alias.name.to_string()).or(text) {
                Some(_) if only_several && aggregates.len() == 1 => value.clone(),
                Some(alias) if self.dialect == SqlDialect::Bigquery => {
                    Name::new(&format!("{alias}_{value}"))
                }
                Some(alias) => Name::new(&format!("{value}_{alias}")),
                None => value.clone(),
            };
            fields.push(Field::named(name, cell));
        }
        fields
    }

    /// The label column holds names, not values, so it has no source.
    fn unpivot(
        &mut self,
        values: &[Ident],
        label: &Ident,
        groups: &'a [Vec<Expr>],
        scope: &Scope,
    ) -> Vec<Field> {
        let mut fields =
            self.fields_without(&scope.frame.visible, &consumed(groups.iter().flatten()));
        let nodes = values.iter().map(|_| self.graph.open_merge("UNPIVOT")).collect_vec();
        for (column, &node) in groups.iter().flat_map(|group| group.iter().zip(&nodes)) {
            let inputs = self.inputs(column, scope);
            self.graph.connect(node, inputs);
        }
        let label = Field::named(label.name.clone(), self.graph.open_merge("UNPIVOT"));
        let values =
            values.iter().zip(nodes).map(|(name, node)| Field::named(name.name.clone(), node));
        if matches!(self.dialect, SqlDialect::Tsql | SqlDialect::Bigquery) {
            fields.extend(values.chain([label]));
        } else {
            fields.extend([label].into_iter().chain(values));
        }
        fields
    }

    /// A rule gives a measure new values, from any cells.
    fn model(&mut self, rules: &'a [(Ident, Expr)], scope: &Scope) -> Vec<Field> {
        let mut fields = self.fields_without(&scope.frame.visible, &[]);
        for (measure, rule) in rules {
            let value = self.step(None, rule, scope);
            self.graph.spend(fields.len());
            if let Some(Field::Column(column)) =
                fields.iter_mut().find(|field| field.name() == Some(&measure.name))
            {
                column.node = self.graph.merge("MODEL", vec![column.node, value]);
            }
        }
        fields
    }

    fn matched(
        &mut self,
        clauses: &'a [(Clause, Expr)],
        measures: &'a [Item],
        all_rows: bool,
        frame: &mut Frame,
        outer: Option<&Scope>,
    ) -> Vec<Field> {
        let scope = Scope::of(frame, outer);
        self.clauses(clauses, &Columns::new(Vec::new()), &scope);
        let mut fields =
            if all_rows { self.fields_without(&frame.visible, &[]) } else { Vec::new() };
        for (clause, key) in clauses {
            if let (Clause::GroupBy, Form::Column(name), false) = (clause, &key.form, all_rows) {
                fields.push(Field::named(name.clone(), self.step(Some(name.clone()), key, &scope)));
            }
        }
        fields.extend_from_slice(self.items(measures, frame, outer).fields());
        fields
    }
}
