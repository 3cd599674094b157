//! A project in the catalog's terms. It is stored as JSON while its import waits or runs.

use serde::{Deserialize, Serialize};
use veinway_model::{
    Notes, Path, SqlDialect, TableType, Timestamp,
    quality::{CheckOutcome, RuleType, Severity},
};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Project {
    pub name: String,
    pub dialect: SqlDialect,
    /// Each relation once, after those that it is built from.
    pub tables: Vec<Table>,
    pub exposures: Vec<Exposure>,
    /// What the artifacts hold, for people.
    pub summary: String,
}

/// A model, snapshot, seed or source.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// dbt's id for it, like `model.shop.orders`.
    pub id: String,
    pub path: Path,
    /// Whether the project makes it, and does not only read it.
    pub is_built: bool,
    pub table_type: Option<TableType>,
    pub listing: Option<Listing>,
    /// The names and types of the columns for which the project gives a type.
    pub declared_types: Vec<(String, String)>,
    pub notes: Notes,
    pub job: Option<Job>,
    pub tests: Vec<Test>,
}

/// A table as dbt found it in the warehouse.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    /// False if dbt has run since, and the model's SQL says better which columns there are now.
    pub outranks_sql: bool,
    pub comment: Option<String>,
    pub columns: Vec<Column>,
    pub row_count: Option<i64>,
    pub size_bytes: Option<i64>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub data_type: Option<String>,
    pub comment: Option<String>,
}

/// The work of a model or snapshot.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub name: String,
    /// A statement that creates the table. `None` if the model was not compiled, or is not SQL.
    pub sql: Option<String>,
    /// What it declares that it reads, as indexes into [`Project::tables`].
    pub inputs: Vec<usize>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Exposure {
    pub id: String,
    pub name: String,
    pub url: Option<String>,
    pub notes: Notes,
    /// Indexes into [`Project::tables`].
    pub inputs: Vec<usize>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Test {
    pub id: String,
    pub name: String,
    pub description: Option<String>,
    pub column: Option<String>,
    pub rule_type: RuleType,
    pub severity: Severity,
    /// `None` if the last command did not run it.
    pub result: Option<TestResult>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct TestResult {
    pub outcome: CheckOutcome,
    pub failures: Option<i64>,
    pub message: String,
    pub duration_ms: i64,
    pub failing_rows_sql: Option<String>,
    pub at: Timestamp,
}
