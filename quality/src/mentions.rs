//! The names in the SQL that a rule's author wrote, from which to tell what it may reveal.

use std::ops::ControlFlow::{self, Continue};

use sqlparser::ast::{
    Expr, Ident, ObjectName, Query, Select, SelectItem, SetExpr, TableFactor, Visit, Visitor,
};
use veinway_model::{SourceKind, quality::Check};

use crate::{Rule, user_sql};

#[derive(Default)]
pub(crate) struct Mentions {
    /// The last part of each table's name.
    pub tables: Vec<String>,
    /// Every name, of whatever.
    pub words: Vec<String>,
    /// The names of outputs that are not simply the column of that name.
    pub aliases: Vec<String>,
    /// Whether UNION or a list of column names may put a value under another's name.
    pub names_by_position: bool,
    /// For each output named `result`, whether it is a call of `count`.
    results: Vec<bool>,
}

impl Mentions {
    /// SQL that does not parse never runs, and so mentions nothing.
    pub fn of(engine: SourceKind, rule: &Rule) -> Self {
        let mut mentions = Self::default();
        let mut filters = vec![(engine, &rule.row_filter)];
        match (&rule.check, &rule.other) {
            (Check::CustomSql(check), _) => {
                _ = user_sql::parse_query(engine, &check.sql).ok().visit(&mut mentions);
            }
            (Check::Compare(check), Some(other)) => {
                filters.push((other.engine, &check.other_row_filter));
            }
            _ => {}
        }
        for (engine, filter) in filters {
            let filter =
                filter.as_ref().and_then(|text| user_sql::parse_condition(engine, text).ok());
            _ = filter.visit(&mut mentions);
        }
        mentions
    }

    pub fn result_is_a_count(&self) -> bool {
        self.results == [true] && !self.names_by_position
    }
}

fn last_part(name: &ObjectName) -> Option<String> {
    Some(name.0.last()?.as_ident()?.value.clone())
}

fn function_name(expression: &Expr) -> Option<String> {
    let Expr::Function(function) = expression else { return None };
    last_part(&function.name)
}

impl Visitor for Mentions {
    type Break = ();

    fn pre_visit_ident(&mut self, name: &Ident) -> ControlFlow<()> {
        self.words.push(name.value.clone());
        Continue(())
    }

    fn pre_visit_relation(&mut self, name: &ObjectName) -> ControlFlow<()> {
        self.tables.extend(last_part(name));
        Continue(())
    }

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        let mut ctes = query.with.iter().flat_map(|with| &with.cte_tables);
        self.names_by_position |= matches!(*query.body, SetExpr::SetOperation { .. })
            || ctes.any(|cte| !cte.alias.columns.is_empty());
        Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<()> {
        self.names_by_position |= match factor {
            TableFactor::Table { alias, args: None, .. } | TableFactor::Derived { alias, .. } => {
                alias.as_ref().is_some_and(|alias| !alias.columns.is_empty())
            }
            _ => true,
        };
        Continue(())
    }

    fn pre_visit_select(&mut self, select: &Select) -> ControlFlow<()> {
        self.names_by_position |= !select.lateral_views.is_empty();
        for item in &select.projection {
            match item {
                SelectItem::ExprWithAlias { expr, alias } => {
                    if alias.value.eq_ignore_ascii_case("result") {
                        let function = function_name(expr).unwrap_or_default();
                        self.results.push(function.eq_ignore_ascii_case("count"));
                    }
                    self.aliases.push(alias.value.clone());
                }
                // Postgres names such an output after its function.
                SelectItem::UnnamedExpr(expr) => self.aliases.extend(function_name(expr)),
                _ => {}
            }
        }
        Continue(())
    }
}
