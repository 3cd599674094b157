//! The `FROM` clause: what each table brings into scope, and what joins do to it.

use std::rc::Rc;

use itertools::Itertools;
use veinway_model::{ColumnUse, DiagnosticKind, SqlDialect};

use super::Tracer;
use super::columns::{Columns, Field};
use super::scope::{Binding, Frame, Scope};
use crate::limits::with_stack;
use crate::name::Name;
use crate::syntax::tree::*;

impl<'a> Tracer<'a> {
    pub fn from(&mut self, joins: &'a [Join], outer: Option<&Scope>) -> Frame {
        let mut frame = Frame::default();
        // Where the tables since the last comma start, since a join binds tighter than a comma.
        let mut group = 0;
        for join in joins {
            if !self.graph.spend(16) {
                break;
            }
            let right = with_stack(|| self.factor(&join.factor, &Scope::of(&frame, outer)));
            if join.kind == JoinKind::Comma {
                group = frame.visible.len();
            }
            let left = (frame.bindings.len(), frame.visible.len());
            frame.bindings.extend(right.bindings);
            frame.visible.extend(right.visible);
            for condition in &join.on {
                self.condition(ColumnUse::Join, condition, &Scope::of(&frame, outer));
            }
            let shared = self.shared_columns(join, &frame, group, left.1);
            match join.kind {
                JoinKind::LeftSemi => {
                    frame.bindings.truncate(left.0);
                    frame.visible.truncate(left.1);
                }
                JoinKind::RightSemi => {
                    frame.bindings.drain(..left.0);
                    frame.visible.drain(..left.1);
                    group = 0;
                }
                JoinKind::Array => {
                    let names = frame.visible[left.1..]
                        .iter()
                        .flat_map(|columns| columns.names())
                        .cloned()
                        .collect_vec();
                    let others = self.fields_without(&frame.visible[..left.1], &names);
                    frame.visible.splice(..left.1, [Columns::new(others)]);
                    group = 0;
                }
                _ if shared.is_empty() => {}
                _ => {
                    let mut sides = frame.visible.split_off(group);
                    // MySQL turns a right join into a left one, columns and all.
                    if join.kind == JoinKind::Right && self.dialect == SqlDialect::Mysql {
                        sides.rotate_left(left.1.saturating_sub(group));
                    }
                    let names = shared.iter().filter_map(Field::name).cloned().collect_vec();
                    let fields =
                        shared.into_iter().chain(self.fields_without(&sides, &names)).collect();
                    frame.visible.push(Columns::with_fallback(
                        fields,
                        sides.iter().find_map(|side| side.fallback),
                    ));
                }
            }
        }
        frame
    }

    pub fn fields_without(&mut self, segments: &[Rc<Columns>], names: &[Name]) -> Vec<Field> {
        let fields = segments.iter().flat_map(|columns| columns.fields());
        if !self.graph.spend(fields.clone().map(Field::weight).sum::<usize>() * (8 + names.len())) {
            return Vec::new();
        }
        fields.filter_map(|field| field.without(names)).collect()
    }

    /// The columns that `USING` or `NATURAL` merges. The sides are `frame.visible[group..split]` and
    /// what follows.
    fn shared_columns(
        &mut self,
        join: &Join,
        frame: &Frame,
        group: usize,
        split: usize,
    ) -> Vec<Field> {
        let (left, right) = (&frame.visible[group.min(split)..split], &frame.visible[split..]);
        let mut names = join.using.clone();
        if join.natural
            && self
                .graph
                .spend(left.iter().map(|columns| 8 * columns.fields().len() * right.len()).sum())
        {
            let is_shared =
                |name: &&Name| right.iter().any(|columns| columns.find(name).next().is_some());
            let shared = left.iter().flat_map(|columns| columns.names()).filter(is_shared).unique();
            names.extend(shared.map(|name| Ident {
                name: name.clone(),
                quoted: false,
                at: self.at,
            }));
            if !left.iter().chain(right).all(|columns| columns.is_closed()) {
                let message = "a NATURAL JOIN has a side whose columns are unknown";
                self.diagnose(DiagnosticKind::Unresolved, self.at, message.into());
            }
        }
        let mut fields = Vec::new();
        for name in &names {
            if self.graph.is_exhausted() {
                break;
            }
            let sides = [left, right].map(|side| {
                self.within(name, side).unwrap_or_else(|| {
                    let behind =
                        side.iter().flat_map(|columns| columns.nodes().take(1)).collect_vec();
                    self.report_missing(name, &behind);
                    self.unknown(name)
                })
            });
            self.report.references.extend(sides);
            self.decide_rows(ColumnUse::Join, sides.to_vec());
            let node = match join.kind {
                JoinKind::Full => self.graph.merge("FULL JOIN", sides.to_vec()),
                JoinKind::Right => sides[1],
                _ => sides[0],
            };
            fields.push(Field::named(name.name.clone(), node));
        }
        fields
    }

    /// `siblings` holds the tables before this one, which only a lateral factor can read.
    pub fn factor(&mut self, factor: &'a Factor, siblings: &Scope) -> Frame {
        let alias = factor.alias.as_ref();
        let mut binding = match &factor.source {
            Source::Table(name) if self.is_nested_collection(name, siblings) => {
                let (array, _) = self.resolve(&name.parts, siblings);
                self.unnested(array, alias.map_or(name.last(), |alias| &alias.name))
            }
            Source::Table(name) => self.table(name),
            Source::Query { query, lateral } => {
                let relation =
                    self.query(query, if *lateral { Some(siblings) } else { siblings.outer });
                let columns = if matches!(query.first, Term::Values(_)) {
                    self.with_value_names(&relation.columns)
                } else {
                    relation.columns
                };
                Binding::new(None, columns, relation.rows)
            }
            Source::Joins(joins) => {
                let start = self.rows.len();
                let frame = self.from(joins, siblings.outer);
                if alias.is_none() {
                    return frame;
                }
                let fields = self.fields_without(&frame.visible, &[]);
                Binding::new(None, Columns::new(fields), self.take_rows(start))
            }
            Source::Generator(generator) => self.generator(generator, alias, siblings),
            Source::Call(call) => self.call_as_table(call, siblings),
            Source::Reshaped(input, reshape) => self.reshape(input, reshape, siblings),
        };
        self.rows.push(binding.rows);
        if let Some(alias) = alias {
            binding.alias = Some(alias.name.name.clone());
            // In Postgres, the alias of a function that gives one value also names that value.
            if matches!(factor.source, Source::Call(_)) && binding.columns.fields().len() == 1 {
                binding.is_generator = true;
            }
            if !matches!(factor.source, Source::Generator(_)) {
                binding.columns = self.renamed(&binding.columns, &alias.columns);
            }
        }
        Frame::of(binding)
    }

    /// Whether this is `FROM t, t.items`, where a column stands for the table of its elements.
    fn is_nested_collection(&mut self, name: &TableName, siblings: &Scope) -> bool {
        let is_alias = |binding: &Binding| {
            binding.is_called(&name.parts[0])
                && (binding.alias.is_some()
                    || binding.columns.find(&name.parts[1].name).next().is_some())
        };
        matches!(self.dialect, SqlDialect::Bigquery | SqlDialect::Redshift)
            && name.parts.len() > 1
            && siblings.outwards().any(|scope| {
                self.graph.spend(scope.frame.bindings.len())
                    && scope.frame.bindings.iter().any(is_alias)
            })
    }

    /// The names that an engine gives to the columns of `VALUES`.
    fn with_value_names(&mut self, columns: &Columns) -> Rc<Columns> {
        let (prefix, first) = match self.dialect {
            SqlDialect::Spark | SqlDialect::Databricks | SqlDialect::Hive => ("col", 1),
            SqlDialect::Duckdb => ("col", 0),
            SqlDialect::Mysql => ("column_", 0),
            _ => ("column", 1),
        };
        let name = |index: usize| Name::new(&format!("{prefix}{}", first + index));
        Columns::new(
            columns
                .known()
                .enumerate()
                .map(|(index, column)| Field::named(name(index), column.node))
                .collect(),
        )
    }
}
