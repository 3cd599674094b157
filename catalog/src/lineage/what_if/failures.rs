//! Why a consumer would fail.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use veinway_lineage::{Dataset, Problem, ProblemKind, TableColumn};
use veinway_model::{CasePolicy, ColumnUse, Path, SqlDialect};

use super::{
    consumers::Role,
    hearing::{Hearing, Reason},
    shape::Presence,
    tables::{Outlook, Rows},
};

impl Outlook<'_> {
    /// Why it could not be read at all, as the end of a sentence.
    pub fn loss(&self) -> Option<String> {
        match &self.then.presence {
            Presence::Dropped => Some("would be dropped".into()),
            Presence::Renamed(to) => Some(format!("would be renamed to `{to}`")),
            _ => (self.rows == Some(Rows::Unreadable)).then(|| "would fail".into()),
        }
    }

    /// Why a column that it has now could not be read by that name.
    pub fn loss_of(&self, column: &str) -> Option<String> {
        let is_told = self.then.is_complete || !self.now.is_complete;
        let name = &self.now.column(column).filter(|_| is_told)?.name;
        // One that differs only in case stands in for it, unless the table has both now.
        let stand_in = self.then.column(name).map(|kept| &kept.name);
        if stand_in.is_some_and(|kept| {
            kept == name || self.now.columns.iter().all(|own| own.name != *kept)
        }) {
            return None;
        }
        Some(match self.then.columns.iter().find(|kept| kept.was.as_ref() == Some(name)) {
            Some(renamed) => format!("would be renamed to `{}`", renamed.name),
            None => "would be dropped".into(),
        })
    }

    pub fn new_type(&self, column: &str) -> Option<&str> {
        let column = self.then.column(column)?;
        column.new_type(column.predecessor(self.now)?)
    }
}

impl Hearing<'_> {
    pub fn failures(&self) -> Vec<Reason> {
        let mut reasons = self.lost_tables();
        let known: FxHashSet<_> = self.before.problems.iter().collect();
        let problems = self.after.problems.iter();
        let problems =
            problems.filter(|problem| self.consumer.is_proposed || !known.contains(problem));
        reasons.extend(problems.filter_map(|problem| self.explain(problem)));
        reasons.extend(self.unproven_losses());
        reasons.extend(self.losses_in_upkeep());
        reasons
            .extend(self.writes_to_views().filter(|_| !has_writable_views(self.consumer.dialect)));
        reasons.extend(self.refused_retypes());
        reasons.extend(self.failed_schema_check());
        reasons
    }

    fn lost_tables(&self) -> Vec<Reason> {
        let lost = self.used().filter_map(|(name, table)| {
            let text = format!("{} `{}`, which {}", self.verb(name), table.name, table.loss()?);
            Some(Reason::new(text, Some(table)).at(self.consumer.script.line_of(name)))
        });
        lost.collect()
    }

    /// A column that never existed may be misspelt, and is left to the doubts.
    fn explain(&self, Problem { kind, line }: &Problem) -> Option<Reason> {
        let reason = match kind {
            ProblemKind::MissingColumn { tables, column } => {
                let candidates = tables.iter().chain(&self.after.sources);
                let lost = candidates.filter_map(|table| self.lost_column(table, column)).next();
                let unexplained =
                    || Reason::new(format!("would not find `{column}`"), self.reshaped());
                lost.or_else(|| (!self.consumer.is_proposed).then(unexplained))?
            }
            ProblemKind::AmbiguousColumn { tables, column } => {
                let tables = tables.iter().map(|name| self.table(name)).collect_vec();
                let listed = tables.iter().map(|table| format!("`{}`", table.name)).join(" or ");
                let text = format!(
                    "names `{column}` without its table, and it could then come from {listed}"
                );
                Reason::new(text, tables.into_iter().find(|table| table.is_reshaped()))
            }
            ProblemKind::RepeatedColumn { column } => {
                Reason::new(format!("would make two columns called `{column}`"), self.reshaped())
            }
            ProblemKind::ColumnCount { target, expected, found } => {
                let place = match target {
                    Some(Dataset::Table(name)) => format!("`{}` takes", self.table(name).name),
                    _ => "its statement needs".into(),
                };
                let cause = self.reshaped();
                let why =
                    cause.map(|table| format!(", as `{}` would {}", table.name, table.reshaping()));
                let (why, plural) = (why.unwrap_or_default(), if *found == 1 { "" } else { "s" });
                Reason::new(
                    format!("would give {found} column{plural} where {place} {expected}{why}"),
                    cause,
                )
            }
        };
        Some(reason.at(*line))
    }

    fn lost_column(&self, name: &Path, column: &str) -> Option<Reason> {
        let table = self.table(name);
        let loss = table.loss_of(column)?;
        let edges = self.before.column_edges.iter();
        let edges = edges.filter(|edge| {
            edge.from_table == *name && CasePolicy::Insensitive.same(&edge.from_column, column)
        });
        let verb = edges.map(|edge| edge.usage).min().map_or(self.verb(name), verb_of);
        Some(Reason::new(format!("{verb} {}, which {loss}", table.quoted(column)), Some(table)))
    }

    /// Lost columns that the analyser does not miss, as it takes the name for another: a column of
    /// a table whose columns are unknown, or one that differs only in case.
    fn unproven_losses(&self) -> Vec<Reason> {
        let known: FxHashSet<_> = self.before.references.iter().collect();
        let is_mistaken = |lost: &TableColumn| {
            self.after.references.iter().any(|other| {
                let is_open = !self.table(&other.table).then.is_complete
                    && !self.created.contains(&other.table);
                let is_found = match other.table == lost.table {
                    true => is_open || !known.contains(other),
                    false => is_open && !known.contains(other),
                };
                is_found && CasePolicy::Insensitive.same(&other.column, &lost.column)
            })
        };
        let references =
            self.before.references.iter().filter(|used| !self.created.contains(&used.table));
        let lost = references
            .filter_map(|used| Some((used, self.lost_column(&used.table, &used.column)?)));
        lost.filter(|(used, _)| is_mistaken(used)).map(|(_, reason)| reason).collect()
    }

    fn losses_in_upkeep(&self) -> Vec<Reason> {
        let mut reasons = Vec::new();
        for step in self.consumer.script.omissions() {
            let Some(table) = step.table.as_ref().filter(|name| !self.created.contains(name))
            else {
                continue;
            };
            let lost = step.columns.iter().filter_map(|column| self.lost_column(table, column));
            reasons.extend(lost.map(|reason| reason.at(step.line)));
        }
        reasons
    }

    pub fn writes_to_views(&self) -> impl Iterator<Item = Reason> {
        self.targets().filter(|(_, table)| table.becomes_view).map(|(name, table)| {
            let text = format!("writes `{}`, which would be a view", table.name);
            Reason::new(text, Some(table)).at(self.consumer.script.line_of(name))
        })
    }

    fn refused_retypes(&self) -> Vec<Reason> {
        let is_held = matches!(self.consumer.role, Role::View { is_crawled: true, .. })
            && self.consumer.dialect == SqlDialect::Postgres;
        let references = self.after.references.iter().filter(|_| is_held);
        let refused = references.filter_map(|TableColumn { table, column }| {
            let table = self.table(table);
            let (name, new) = (table.quoted(column), table.new_type(column)?);
            let text = format!(
                "uses {name}, so Postgres would refuse to make that `{new}`; drop the view first, and create it again"
            );
            Some(Reason::new(text, Some(table)))
        });
        refused.collect()
    }
}

/// Whether the engine can write through some views.
fn has_writable_views(dialect: SqlDialect) -> bool {
    use SqlDialect::*;
    matches!(dialect, Generic | Postgres | Mysql | Sqlite | Tsql | Oracle | Teradata | Clickhouse)
}

pub(super) fn verb_of(usage: ColumnUse) -> &'static str {
    match usage {
        ColumnUse::Direct => "reads",
        ColumnUse::Filter => "filters on",
        ColumnUse::Join => "joins on",
        ColumnUse::Group => "groups by",
        ColumnUse::Sort => "sorts by",
    }
}
