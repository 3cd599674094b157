//! A table and its rules, as plain values.

use serde::{Deserialize, Serialize};
use veinway_model::{CasePolicy, Path, RuleId, SourceId, SourceKind, quality::Check};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    pub source: SourceId,
    pub engine: SourceKind,
    /// As a crawl gives it.
    pub path: Path,
    pub columns: Vec<Column>,
    pub column_case: CasePolicy,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    /// As the source spells it.
    pub data_type: Option<String>,
    /// What a user's type is made of, as in [`TableFacts`](veinway_model::TableFacts).
    pub base_type: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    pub id: RuleId,
    pub check: Check,
    pub column: Option<String>,
    /// A SQL condition that chooses the rows to check.
    pub row_filter: Option<String>,
    /// The table that [`Check::other_table`] names.
    pub other: Option<Table>,
    /// The [`Finding::row_count`](crate::Finding::row_count) that VOLUME_CHANGE compares with.
    pub previous_row_count: Option<i64>,
    /// For SCHEMA_CHANGE, the columns as they were accepted.
    pub schema_baseline: Option<Vec<Column>>,
}

/// Why a rule cannot run on its table.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Invalid {
    /// As the API spells it: `column`, `rowFilter`, `check.range.min`.
    pub field: String,
    pub message: String,
}

impl Table {
    /// An exact spelling wins, since SQLite keeps `É` and `é` apart.
    pub(crate) fn column(&self, name: &str) -> Option<&Column> {
        let find = |case: CasePolicy| self.columns.iter().find(|own| case.same(&own.name, name));
        find(CasePolicy::Sensitive).or_else(|| find(self.column_case))
    }
}

impl Column {
    pub(crate) fn underlying_type(&self) -> &str {
        self.base_type.as_ref().or(self.data_type.as_ref()).map_or("", String::as_str)
    }
}

impl Invalid {
    pub(crate) fn new(field: impl Into<String>, message: impl Into<String>) -> Self {
        Self { field: field.into(), message: message.into() }
    }
}

pub(crate) fn ensure(holds: bool, field: &str, message: &str) -> Result<(), Invalid> {
    if holds { Ok(()) } else { Err(Invalid::new(field, message)) }
}
