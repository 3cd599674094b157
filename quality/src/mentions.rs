//! The names in the SQL that a rule's author wrote, from which to tell what it may reveal.

use std::ops::ControlFlow::{self, Continue};

use sqlparser::ast::{
    Expr, FunctionArg, FunctionArgExpr, FunctionArguments, Ident, ObjectName, Query, Select,
    SelectItem, SetExpr, TableFactor, Visit, Visitor,
};
use veinway_model::{Path, SourceKind, quality::Check};

use crate::{Author, Calls, Rule, user_sql};

/// What the SQL that a rule's author wrote reads.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reads {
    /// The tables that it names, as it spells them.
    pub tables: Vec<Path>,
    /// The names that it also gives to a query of its own, and that need not be tables.
    pub ctes: Vec<String>,
    /// Whether it could read other tables too, as through a user's function.
    pub is_open_ended: bool,
}

impl Reads {
    pub fn of(engine: SourceKind, rule: &Rule) -> Self {
        let Mentions { tables, ctes, calls_unknown_function, has_unnamed_input, .. } =
            Mentions::of(engine, rule);
        Self { tables, ctes, is_open_ended: calls_unknown_function || has_unnamed_input }
    }
}

#[derive(Default)]
pub(crate) struct Mentions {
    tables: Vec<Path>,
    ctes: Vec<String>,
    /// The aliases of tables and subqueries.
    table_aliases: Vec<String>,
    /// The last part of each name in an expression.
    pub columns: Vec<String>,
    /// The names in outputs that are computed and have no alias. Postgres names such an output after
    /// a function or a column in it.
    pub computed: Vec<String>,
    pub calls_unknown_function: bool,
    /// Whether it reads rows by `TABLE name`, which the parser does not take for a table's name.
    pub has_unnamed_input: bool,
    /// Whether an expression takes a `*`, other than in `count(*)`.
    has_star_argument: bool,
    /// The aliases of outputs.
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
                mentions.note_calls(engine, &check.sql);
            }
            (Check::Compare(check), Some(other)) => {
                filters.push((other.engine, &check.other_row_filter));
            }
            _ => {}
        }
        for (engine, filter) in filters {
            let Some(text) = filter else { continue };
            _ = user_sql::parse_condition(engine, text).ok().visit(&mut mentions);
            mentions.note_calls(engine, text);
        }
        mentions
    }

    fn note_calls(&mut self, engine: SourceKind, sql: &str) {
        self.calls_unknown_function |= Calls::of(engine, sql, Author::Person).has_unknown_function;
    }

    pub fn result_is_a_count(&self) -> bool {
        self.results == [true] && !self.names_by_position
    }

    /// Whether an expression takes a row as one value, as `row_to_json(people)` does.
    pub fn takes_whole_rows(&self) -> bool {
        let aliases = self.table_aliases.iter().chain(&self.ctes).map(String::as_str);
        let mut rows = self.tables.iter().map(Path::name).chain(aliases);
        self.has_star_argument
            || rows.any(|row| self.columns.iter().any(|name| name.eq_ignore_ascii_case(row)))
    }
}

fn parts(name: &ObjectName) -> impl Iterator<Item = &str> {
    name.0.iter().filter_map(|part| Some(part.as_ident()?.value.as_str()))
}

fn is_count(expression: &Expr) -> bool {
    let Expr::Function(function) = expression else { return false };
    function.name.to_string().eq_ignore_ascii_case("count")
}

fn takes_a_star(expression: &Expr) -> bool {
    let is_star = |argument: &FunctionArg| matches!(argument, FunctionArg::Unnamed(it) if !matches!(it, FunctionArgExpr::Expr(_)));
    match expression {
        Expr::Function(function) if !is_count(expression) => {
            matches!(&function.args, FunctionArguments::List(list) if list.args.iter().any(is_star))
        }
        other => matches!(other, Expr::QualifiedWildcard(..) | Expr::Wildcard(_)),
    }
}

fn has_table_query(body: &SetExpr) -> bool {
    match body {
        SetExpr::SetOperation { left, right, .. } => {
            has_table_query(left) || has_table_query(right)
        }
        other => matches!(other, SetExpr::Table(_)),
    }
}

/// Gathers every name, of whatever.
struct Words<'a>(&'a mut Vec<String>);

impl Visitor for Words<'_> {
    type Break = ();

    fn pre_visit_ident(&mut self, name: &Ident) -> ControlFlow<()> {
        self.0.push(name.value.clone());
        Continue(())
    }
}

impl Visitor for Mentions {
    type Break = ();

    fn pre_visit_expr(&mut self, expression: &Expr) -> ControlFlow<()> {
        let name = match expression {
            Expr::Identifier(name) => Some(name),
            Expr::CompoundIdentifier(parts) => parts.last(),
            _ => None,
        };
        self.columns.extend(name.map(|name| name.value.clone()));
        self.has_star_argument |= takes_a_star(expression);
        Continue(())
    }

    fn pre_visit_relation(&mut self, name: &ObjectName) -> ControlFlow<()> {
        self.tables.extend(parts(name).next().map(|_| Path::new(parts(name))));
        Continue(())
    }

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        for cte in query.with.iter().flat_map(|with| &with.cte_tables) {
            self.ctes.push(cte.alias.name.value.clone());
            self.names_by_position |= !cte.alias.columns.is_empty();
        }
        self.names_by_position |= matches!(*query.body, SetExpr::SetOperation { .. });
        self.has_unnamed_input |= has_table_query(&query.body);
        Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<()> {
        self.names_by_position |= match factor {
            TableFactor::Table { alias, args: None, .. } | TableFactor::Derived { alias, .. } => {
                self.table_aliases.extend(alias.iter().map(|alias| alias.name.value.clone()));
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
                        self.results.push(is_count(expr));
                    }
                    self.aliases.push(alias.value.clone());
                }
                SelectItem::UnnamedExpr(Expr::Identifier(_) | Expr::CompoundIdentifier(_)) => {}
                SelectItem::UnnamedExpr(expr) => _ = expr.visit(&mut Words(&mut self.computed)),
                _ => {}
            }
        }
        Continue(())
    }
}
