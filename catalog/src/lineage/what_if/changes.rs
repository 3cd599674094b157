//! How the results of a consumer that still runs would differ.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use veinway_lineage::{Analysis, ColumnEdge, Dataset};
use veinway_model::{ColumnUse, Path, SqlDialect};

use super::{
    consumers::Role,
    failures::verb_of,
    hearing::{Effects, Hearing, Reason, describe},
    shape::{Column, Presence, Shape},
    tables::{Outlook, Rows, TableKey},
};

/// An edge's table and column, its target and column, and its use. An added column has no name.
type Wire<'a> = (&'a Path, Option<String>, &'a Dataset, Option<Option<String>>, ColumnUse);

#[derive(Default)]
struct Changes {
    reasons: Vec<Reason>,
    effects: Effects,
}

impl Changes {
    /// A column's values change or, without a column, the rows do.
    fn touch(&mut self, table: Option<TableKey>, column: Option<&String>, rows: Rows) {
        let Some(effect) = table.map(|key| self.effects.entry(key).or_default()) else { return };
        match column {
            Some(column) => _ = effect.values.insert(column.to_lowercase()),
            None => effect.rows = effect.rows.max(Some(rows)),
        }
    }
}

impl Outlook<'_> {
    /// How a column's values would differ, as the end of a sentence.
    pub fn change_of(&self, column: &str) -> Option<String> {
        let retyped = self.new_type(column).map(|new| format!("whose type would become `{new}`"));
        let is_changed = self.values.contains(column.to_lowercase().as_str());
        retyped.or(is_changed.then(|| "whose values would change".into()))
    }
}

impl Rows {
    pub fn clause(self) -> &'static str {
        match self {
            Self::Differ => "whose rows may change",
            Self::Stale | Self::Unreadable => "which would no longer be kept up to date",
        }
    }
}

impl Hearing<'_> {
    pub fn changes(&self) -> (Vec<Reason>, Effects) {
        let mut changes = Changes::default();
        let is_reshaped = self.reshape_targets(&mut changes);
        if self.consumer.is_proposed {
            self.rewrite(&mut changes);
        } else {
            self.carry_values(&mut changes);
            self.check_targets(&mut changes);
            self.carry_rows(&mut changes);
            self.rewire(&mut changes, is_reshaped);
            self.compare_rows(&mut changes);
        }
        (changes.reasons, changes.effects)
    }

    /// New SQL can differ in ways that lineage does not show, such as a constant in a filter.
    fn rewrite(&self, changes: &mut Changes) {
        let text = if self.consumer.asset.is_some() { "would run new SQL" } else { "is new" };
        let is_new_view =
            self.consumer.asset.is_none() && matches!(self.consumer.role, Role::View { .. });
        if changes.reasons.is_empty() && !is_new_view {
            changes.reasons.push(Reason::new(text.into(), None));
        }
        for target in &self.after.targets {
            changes.touch(self.written(&Dataset::Table(target.clone())), None, Rows::Differ);
        }
        let Role::Job { abandoned } = &self.consumer.role else { return };
        for key in abandoned {
            let text = format!("would no longer write `{}`", self.tables[key].name);
            changes.reasons.push(Reason::new(text, None));
            changes.touch(Some(*key), None, Rows::Stale);
        }
    }

    /// Follows `*` into the tables, views and reports that take their columns from a query.
    fn reshape_targets(&self, changes: &mut Changes) -> bool {
        let before = self.made(&self.before, |table| table.now.clone());
        let mut after = self.made(&self.after, |table| table.then.clone());
        self.follow_renames(&mut after);
        for (key, shape) in after {
            let table = key.map(|key| &self.tables[&key]);
            let earlier = match table {
                Some(table) if self.consumer.is_proposed => table.now,
                _ => before.get(&key).unwrap_or(&shape),
            };
            let is_own_doing =
                !self.consumer.is_proposed && table.is_some_and(|table| table.then == shape);
            if shape == *earlier || is_own_doing {
                continue;
            }
            let is_visible =
                !shape.differences(earlier).is_empty() || shape.schema() != earlier.schema();
            if is_visible && earlier.exists() && shape.exists() {
                let how = describe(&shape, earlier);
                let text =
                    match table.filter(|table| table.name.to_string() != self.consumer.subject) {
                        Some(table) => format!("would make `{}` {how}", table.name),
                        None => format!("would {how}"),
                    };
                changes.reasons.push(Reason::new(text, self.reshaped()));
            }
            if let Some(key) = key {
                changes.effects.entry(key).or_default().shape = Some(shape);
            }
        }
        !changes.reasons.is_empty()
    }

    /// The shapes that an analysis gives its tables and, under no key, a report.
    fn made(
        &self,
        analysis: &Analysis,
        start: fn(&Outlook) -> Shape,
    ) -> BTreeMap<Option<TableKey>, Shape> {
        let shapes =
            self.consumer.names.replay(&analysis.ddl, |key| start(&self.tables[&key])).shapes;
        let views = analysis
            .ddl
            .iter()
            .filter(|step| self.written(&Dataset::Table(step.table.clone())).is_none());
        let views: FxHashSet<_> = views.map(|step| self.consumer.names.keys[&step.table]).collect();
        let shapes = shapes.into_iter().filter(|(key, _)| !views.contains(key));
        let mut shapes: BTreeMap<_, _> = shapes.map(|(key, shape)| (Some(key), shape)).collect();
        if !analysis.outputs.is_empty() && !matches!(self.consumer.role, Role::Rule(_)) {
            let columns =
                analysis.outputs.iter().map(|output| Column::named(&output.name)).collect();
            let shape = Shape { presence: Presence::Present, columns, is_complete: true };
            shapes.insert(self.written(&Dataset::Sink), shape);
        }
        shapes
    }

    /// SQLite rewrites a view for a renamed column, which renames an output that has no alias.
    fn follow_renames(&self, shapes: &mut BTreeMap<Option<TableKey>, Shape>) {
        let copies = self.after.column_edges.iter().filter(|edge| {
            self.consumer.dialect == SqlDialect::Sqlite
                && edge.to_column.as_ref() == Some(&edge.from_column)
        });
        for edge in copies.filter(|edge| edge.expression.is_none()) {
            if let Some(new) = self.table(&edge.from_table).followed.get(&edge.from_column)
                && let Some(shape) = shapes.get_mut(&self.written(&edge.to))
                && let Some(column) =
                    shape.columns.iter_mut().find(|own| own.name == edge.from_column)
            {
                column.name = new.clone();
            }
        }
    }

    fn carry_values(&self, changes: &mut Changes) {
        for edge in self.after.column_edges.iter().filter(|edge| self.answers_for(&edge.to)) {
            let table = self.table(&edge.from_table);
            if let Some(change) = table.change_of(&edge.from_column) {
                let text = format!(
                    "{} {}, {change}",
                    verb_of(edge.usage),
                    table.quoted(&edge.from_column)
                );
                changes.reasons.push(Reason::new(text, Some(table)));
                changes.touch(self.written(&edge.to), edge.to_column.as_ref(), Rows::Differ);
            }
        }
    }

    /// What it writes may land in another column, or in one of another type.
    fn check_targets(&self, changes: &mut Changes) {
        for (name, table) in self.targets() {
            let target = Dataset::Table(name.clone());
            let filled = self.after.column_edges.iter().filter(|edge| edge.to == target);
            let named = self.after.references.iter().filter(|used| used.table == *name);
            let columns = filled
                .filter_map(|edge| edge.to_column.as_ref())
                .chain(named.map(|used| &used.column));
            let columns = columns.unique().collect_vec();
            // `INSERT … VALUES` leaves no trace of the columns that it fills.
            if columns.is_empty() && table.then.has_shifted(table.now) {
                let text = format!(
                    "may fill `{}` by position, and that would {}",
                    table.name,
                    table.reshaping()
                );
                changes.reasons.push(Reason::new(text, Some(table)));
                changes.touch(Some(table.key), None, Rows::Differ);
            }
            for column in columns {
                if let Some(new) = table.new_type(column) {
                    let text =
                        format!("writes {}, whose type would become `{new}`", table.quoted(column));
                    changes.reasons.push(Reason::new(text, Some(table)));
                }
            }
        }
    }

    fn carry_rows(&self, changes: &mut Changes) {
        for (from, to) in self.after.table_edges.iter().filter(|(_, to)| self.answers_for(to)) {
            let table = self.table(from);
            if let Some(rows) = table.rows {
                changes.reasons.push(Reason::new(
                    format!("reads `{}`, {}", table.name, rows.clause()),
                    Some(table),
                ));
                changes.touch(self.written(to), None, rows.min(Rows::Stale));
            }
        }
    }

    /// Columns that shift under a `*` or an `INSERT`, and names that come to mean other columns.
    fn rewire(&self, changes: &mut Changes, is_explained: bool) {
        let before: FxHashSet<_> =
            self.before.column_edges.iter().map(|edge| self.wire(edge, false)).collect();
        let after: FxHashSet<_> =
            self.after.column_edges.iter().map(|edge| self.wire(edge, true)).collect();
        let gained =
            self.after.column_edges.iter().filter(|edge| !before.contains(&self.wire(edge, true)));
        let lost =
            self.before.column_edges.iter().filter(|edge| !after.contains(&self.wire(edge, false)));
        let Some(cause) = self.reshaped() else { return };
        let why = format!("as `{}` would {}", cause.name, cause.reshaping());
        let [filled_before, filled_after] = [&self.before, &self.after].map(|analysis| {
            analysis
                .column_edges
                .iter()
                .map(|edge| (&edge.to, &edge.to_column))
                .collect::<FxHashSet<_>>()
        });
        for edge in gained.chain(lost).filter(|edge| self.answers_for(&edge.to)) {
            let target = (&edge.to, &edge.to_column);
            // That a column comes or goes is a change of shape, and not of values.
            if is_explained && !(filled_before.contains(&target) && filled_after.contains(&target))
            {
                continue;
            }
            changes.touch(self.written(&edge.to), edge.to_column.as_ref(), Rows::Differ);
            let what = match (&edge.to, &edge.to_column) {
                _ if is_explained => continue,
                (Dataset::Table(name), Some(column)) => {
                    format!("fill {}", self.table(name).quoted(column))
                }
                (Dataset::Sink, Some(column)) => format!("take `{column}`"),
                (_, None) => "choose its rows".into(),
            };
            let text = format!("would {what} from other columns, {why}");
            changes.reasons.push(Reason::new(text, Some(cause)));
        }
    }

    /// Under `DISTINCT` or a set operation, every column of a `*` decides which rows are the same.
    fn compare_rows(&self, changes: &mut Changes) {
        let is_different = self.before.compared != self.after.compared;
        let Some(cause) = self.reshaped().filter(|_| is_different) else { return };
        for (_, to) in self.after.table_edges.iter().filter(|(_, to)| self.answers_for(to)) {
            changes.touch(self.written(to), None, Rows::Differ);
            if changes.reasons.is_empty() {
                let text = format!(
                    "would compare rows by other columns, as `{}` would {}",
                    cause.name,
                    cause.reshaping()
                );
                changes.reasons.push(Reason::new(text, Some(cause)));
            }
        }
    }

    /// An edge with its columns under their present names, so that a rename alone is no change.
    fn wire<'e>(&self, edge: &'e ColumnEdge, is_after: bool) -> Wire<'e> {
        let present = |table, name: &String| match self.table(table).then.column(name) {
            Some(column) if is_after => column.was.as_ref().map(|was| was.to_lowercase()),
            _ => Some(name.to_lowercase()),
        };
        let to_column = edge.to_column.as_ref().map(|column| match &edge.to {
            Dataset::Table(table) => present(table, column),
            Dataset::Sink => Some(column.clone()),
        });
        (
            &edge.from_table,
            present(&edge.from_table, &edge.from_column),
            &edge.to,
            to_column,
            edge.usage,
        )
    }
}
