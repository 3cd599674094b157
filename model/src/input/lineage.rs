use async_graphql::InputObject;

use crate::{AssetId, AssetKind, ColumnUse, SqlDialect};

/// A script to analyse.
#[derive(Default, InputObject)]
pub struct AnalyzeSqlInput {
    /// One or more statements.
    pub sql: String,
    /// The source's dialect if left out, or else GENERIC.
    pub dialect: Option<SqlDialect>,
    /// The name of the source in which table names are looked for first.
    pub source: Option<String>,
    /// What qualifies a bare table name: the database or, in Postgres and T-SQL, the schema.
    pub default_database: Option<String>,
    /// Columns of the tables involved, in order. When given, the catalog is not consulted.
    pub tables: Option<Vec<TableSchemaInput>>,
}

/// The columns of one table.
#[derive(InputObject)]
pub struct TableSchemaInput {
    /// The qualified name.
    pub name: String,
    /// In order, with partition columns last.
    pub columns: Vec<String>,
}

/// The SQL of a job or report.
#[derive(InputObject)]
pub struct RecordSqlInput {
    /// The job's name. Created if new.
    pub job: String,
    /// JOB, or DASHBOARD for a report whose SELECTs write nowhere.
    #[graphql(default_with = "AssetKind::Job")]
    pub kind: AssetKind,
    /// One or more statements.
    pub sql: String,
    /// The source's dialect if left out, or else GENERIC.
    pub dialect: Option<SqlDialect>,
    /// The name of the source in which table names are looked for first.
    pub source: Option<String>,
    /// What qualifies a bare table name: the database or, in Postgres and T-SQL, the schema.
    pub default_database: Option<String>,
}

/// An edge drawn by hand, between two datasets or from a column.
#[derive(InputObject)]
pub struct LineageEdgeInput {
    /// Where the data comes from.
    pub from: AssetId,
    /// Where it goes.
    pub to: AssetId,
    /// The job that moves it.
    pub job_id: Option<AssetId>,
    /// From a column: DIRECT (the default) leads to a column, any other use to a dataset.
    #[graphql(name = "use")]
    pub usage: Option<ColumnUse>,
    /// How the value is computed.
    pub expression: Option<String>,
}
