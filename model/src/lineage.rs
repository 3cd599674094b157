//! The words that lineage is described in.

use async_graphql::SimpleObject;
use serde::{Deserialize, Serialize};

use crate::{AssetId, AssetKind, EdgeId};

vocabulary! {
    /// A variety of SQL, with its own quoting and case rules.
    #[derive(Default)]
    pub enum SqlDialect {
        /// Accepts most of what the others do.
        #[default]
        Generic,
        /// PostgreSQL.
        Postgres,
        /// MySQL and MariaDB.
        Mysql,
        /// SQLite.
        Sqlite,
        /// Apache Hive.
        Hive,
        /// Spark SQL.
        Spark,
        /// Flink SQL.
        Flink,
        /// Trino and Presto.
        Trino,
        /// Snowflake.
        Snowflake,
        /// Google BigQuery.
        Bigquery,
        /// Amazon Redshift.
        Redshift,
        /// Databricks SQL.
        Databricks,
        /// DuckDB.
        Duckdb,
        /// ClickHouse.
        Clickhouse,
        /// Microsoft SQL Server.
        Tsql,
        /// Oracle Database.
        Oracle,
        /// Teradata.
        Teradata,
    }

    /// What a statement does with a source column.
    pub enum ColumnUse {
        /// The value flows into the target column.
        Direct,
        /// It decides which rows are kept.
        Filter,
        /// It decides which rows are matched.
        Join,
        /// It decides which rows are merged.
        Group,
        /// It decides the order of rows.
        Sort,
    }

    /// What answered a question about lineage. All give the same answers.
    pub enum GraphBackend {
        /// The graph inside the gateway.
        Memory,
        /// Neo4j.
        #[graphql(name = "NEO4J")]
        #[strum(serialize = "NEO4J")]
        Neo4j,
        /// The catalog's own database: for a past time, or while the graph is down or behind.
        Database,
    }

    /// What a proposed change would do, from best to worst.
    pub enum Verdict {
        /// Nothing that reads the changed assets is affected.
        Safe,
        /// A consumer still runs, but its columns or values change.
        Changes,
        /// We cannot tell; a proposed script that does not parse is UNKNOWN too.
        Unknown,
        /// A consumer would fail.
        Breaks,
    }

    /// Why part of a script gave no lineage.
    pub enum DiagnosticKind {
        /// The statement does not parse.
        Syntax,
        /// The statement parses, but its lineage is not traced.
        Unsupported,
        /// A name, or the columns behind a `*`, is unknown.
        Unresolved,
        /// A name could mean several things.
        Ambiguous,
        /// It uses the former name of a table or column, so it would fail. Its lineage is still traced.
        Broken,
    }
}

/// Something in a script that could not be parsed or resolved.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, SimpleObject)]
pub struct Diagnostic {
    /// What sort of trouble it is.
    pub kind: DiagnosticKind,
    /// The cause, for people.
    pub message: String,
    /// The line in the script, from 1.
    pub line: Option<u32>,
    /// The character in that line, from 1.
    pub column: Option<u32>,
}

impl Diagnostic {
    /// One that belongs to no line.
    pub fn unplaced(kind: DiagnosticKind, message: String) -> Self {
        Self { kind, message, line: None, column: None }
    }
}

/// One step of lineage. Several jobs may each have an edge between the same two assets.
///
/// | `usage`  | `from`    | `to`                               |
/// | -------- | --------- | ---------------------------------- |
/// | none     | a dataset | a dataset                          |
/// | `Direct` | a column  | a column                           |
/// | another  | a column  | the dataset whose rows it decides  |
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    pub id: EdgeId,
    pub from: AssetId,
    pub to: AssetId,
    /// The job, view or dashboard whose work this is.
    pub job: Option<AssetId>,
    pub usage: Option<ColumnUse>,
    /// `to` itself or, when that is a column, the dataset that holds it.
    pub to_dataset: AssetId,
    /// The kind of `to_dataset`.
    pub to_kind: AssetKind,
}
