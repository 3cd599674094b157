//! A table's columns as a plain value, and what DDL does to them.

use rustc_hash::FxHashSet;
use veinway_lineage::{ColumnPosition, DdlChange};
use veinway_model::{CasePolicy, ObservedColumn, Path};

use super::columns::Columns;
use crate::Asset;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Shape {
    pub presence: Presence,
    /// A table that has gone keeps them, so that its readers fail for that one reason.
    pub columns: Columns,
    /// Whether `columns` are all, and not just those that some SQL mentions.
    pub is_complete: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Presence {
    #[default]
    Absent,
    Present,
    Dropped,
    Renamed(Path),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Column {
    pub name: String,
    /// Its name before the change; none if it is added.
    pub was: Option<String>,
    pub data_type: Option<String>,
    /// It is added as NOT NULL, with no default.
    pub is_required: bool,
    is_partition_key: bool,
}

impl Column {
    pub fn named(name: &str) -> Self {
        Self::defined(&ObservedColumn { name: name.into(), ..Default::default() })
    }

    /// The column of `earlier` that this one is, whatever it is called now.
    pub fn predecessor<'a>(&self, earlier: &'a Shape) -> Option<&'a Self> {
        earlier.column(self.was.as_ref()?)
    }

    pub fn new_type(&self, earlier: &Self) -> Option<&str> {
        let is_new = |new: &&str| {
            earlier.data_type.as_ref().is_none_or(|old| !old.eq_ignore_ascii_case(new))
        };
        self.data_type.as_deref().filter(is_new)
    }

    fn defined(column: &ObservedColumn) -> Self {
        Self {
            name: column.name.clone(),
            was: Some(column.name.clone()),
            data_type: column.data_type.clone(),
            is_required: false,
            is_partition_key: column.is_partition_key,
        }
    }
}

pub(super) fn needs_value(column: &ObservedColumn) -> bool {
    column.is_nullable == Some(false) && column.default_value.is_none()
}

/// How one column would differ.
pub(super) enum Difference<'a> {
    Dropped(&'a str),
    Added(&'a str),
    Renamed(&'a str, &'a str),
    Retyped(&'a str, &'a str),
}

impl std::fmt::Display for Difference<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Dropped(name) => write!(f, "lose `{name}`"),
            Self::Added(name) => write!(f, "gain `{name}`"),
            Self::Renamed(from, to) => write!(f, "have `{from}` as `{to}`"),
            Self::Retyped(name, to) => write!(f, "have `{name}` of the type `{to}`"),
        }
    }
}

impl Shape {
    pub fn of(dataset: &Asset, columns: &[Asset]) -> Self {
        let column = |column: &Asset| Column {
            data_type: column.data_type.clone(),
            is_partition_key: column.is_partition_key,
            ..Column::named(&column.name)
        };
        Self {
            presence: if dataset.is_live() { Presence::Present } else { Presence::Absent },
            columns: columns.iter().map(column).collect(),
            is_complete: dataset.has_schema && dataset.is_live(),
        }
    }

    pub fn exists(&self) -> bool {
        self.presence == Presence::Present
    }

    /// What the analyser is told, which is nothing unless it is all.
    pub fn schema(&self) -> Vec<String> {
        self.columns.iter().filter(|_| self.is_complete).map(|column| column.name.clone()).collect()
    }

    /// Postgres finds a column that is renamed to capitals only in quotes, while the analyser
    /// ignores case. With the quotes in the name, SQL that has the old one misses it there too.
    pub fn quote_recased(&mut self) {
        for Column { name, was, .. } in self.columns.iter_mut() {
            let is_recased = was
                .as_ref()
                .is_some_and(|was| was != name && CasePolicy::Insensitive.same(was, name));
            if is_recased && *name != name.to_lowercase() {
                *name = format!("\"{name}\"");
            }
        }
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.position(name).map(|index| &self.columns[index])
    }

    /// What has become of the columns of `earlier`.
    pub fn differences<'a>(&'a self, earlier: &'a Self) -> Vec<Difference<'a>> {
        if self.columns == earlier.columns {
            return Vec::new();
        }
        let mut differences = Vec::new();
        let mut kept = FxHashSet::default();
        for column in self.columns.iter() {
            let Some(old) = column.predecessor(earlier) else {
                differences.push(Difference::Added(&column.name));
                continue;
            };
            kept.insert(&old.name);
            if !CasePolicy::Insensitive.same(&old.name, &column.name) {
                differences.push(Difference::Renamed(&old.name, &column.name));
            }
            differences
                .extend(column.new_type(old).map(|new| Difference::Retyped(&column.name, new)));
        }
        let dropped = earlier.columns.iter().filter(|old| !kept.contains(&old.name));
        dropped.map(|old| Difference::Dropped(&old.name)).chain(differences).collect()
    }

    /// Whether it has as many columns as `earlier`, but not the same one or type in each place.
    pub fn has_shifted(&self, earlier: &Self) -> bool {
        let differs = |(new, old): (&Column, &Column)| {
            new.was.as_ref() != Some(&old.name) || new.new_type(old).is_some()
        };
        self.columns.len() == earlier.columns.len()
            && self.columns.iter().zip(earlier.columns.iter()).any(differs)
    }

    /// Whether it is known to be partitioned by other columns than `earlier`.
    pub fn is_repartitioned(&self, earlier: &Self) -> bool {
        let keys = |shape: &Self| {
            let keys = shape.columns.iter().filter(|column| column.is_partition_key);
            keys.map(|key| Some(key.was.as_ref()?.to_lowercase())).collect::<Vec<_>>()
        };
        self.is_complete && earlier.is_complete && keys(self) != keys(earlier)
    }

    pub fn partition_like(&mut self, original: &Self) {
        for column in self.columns.iter_mut() {
            let same = original.column(&column.name);
            column.is_partition_key |= same.is_some_and(|same| same.is_partition_key);
        }
    }

    /// Applies any change but a table's rename, or says why that can't be done with certainty.
    pub fn apply(&mut self, change: &DdlChange) -> Result<(), String> {
        match change {
            DdlChange::Create(table) if table.if_not_exists && self.exists() => {}
            DdlChange::Create(table) => {
                let columns = table.columns.iter().flatten().map(Column::defined).collect();
                let is_complete = table.columns.is_some();
                *self = Self { presence: Presence::Present, columns, is_complete };
            }
            DdlChange::Drop { .. } if self.exists() => self.presence = Presence::Dropped,
            // A name that the script has freed is no misspelling, but IF EXISTS may hide one.
            DdlChange::Drop { if_exists: true } if self.presence != Presence::Absent => {}
            _ if !self.exists() => return Err("is no table that the catalog has".into()),
            DdlChange::AddColumn { column, position } => self.add(column, position)?,
            DdlChange::DropColumn { name, .. } => {
                let index = self.require(name)?;
                self.columns.remove(index);
            }
            DdlChange::RenameColumn { from, to } => {
                let index = self.require(from)?;
                if self.columns.iter().any(|other| other.name == *to && to != from) {
                    return Err(format!("has a column `{to}` already"));
                }
                self.columns[index].name = to.clone();
            }
            DdlChange::RetypeColumn { name, data_type } => {
                let index = self.require(name)?;
                self.columns[index].data_type = Some(data_type.clone());
            }
            DdlChange::MoveColumn { name, position } => {
                let (from, to) = (self.require(name)?, self.index_for(position)?);
                let moved = self.columns[from].clone();
                self.columns.remove(from);
                self.columns.insert(to - usize::from(from < to), moved);
            }
            DdlChange::ReplaceColumns(columns) => {
                self.columns.retain(|column| column.is_partition_key);
                self.columns.splice(..0, columns.iter().map(Column::defined));
            }
            DdlChange::Drop { .. } | DdlChange::Rename { .. } => {}
        }
        Ok(())
    }

    fn require(&self, name: &str) -> Result<usize, String> {
        self.columns.position(name).ok_or_else(|| match self.is_complete {
            true => format!("has no column `{name}`"),
            false => format!("is not known to have a column `{name}`; crawl or declare the table"),
        })
    }

    fn index_for(&self, position: &ColumnPosition) -> Result<usize, String> {
        let last = || self.columns.iter().rposition(|own| !own.is_partition_key);
        Ok(match position {
            ColumnPosition::First => 0,
            ColumnPosition::After(name) => self.require(name)? + 1,
            ColumnPosition::Last => last().map_or(0, |last| last + 1),
        })
    }

    fn add(&mut self, column: &ObservedColumn, position: &ColumnPosition) -> Result<(), String> {
        if self.columns.iter().any(|other| other.name == column.name) {
            return Err(format!("has a column `{}` already", column.name));
        }
        let index = self.index_for(position)?;
        let is_required = needs_value(column);
        self.columns.insert(index, Column { was: None, is_required, ..Column::defined(column) });
        Ok(())
    }
}
