//! What a connector saw in a source, before the catalog gives it ids.

use std::collections::{BTreeMap, HashMap};

use async_graphql::{InputObject, SimpleObject};

use crate::{CasePolicy, Path, TableType, Timestamp};

/// Free-form facts about an asset.
pub type Properties = BTreeMap<String, String>;

/// A complete listing of a source, within its include and exclude patterns.
#[derive(Clone, Debug, PartialEq)]
pub struct Listing {
    pub table_case: CasePolicy,
    pub column_case: CasePolicy,
    /// What directly holds tables: `pagila.public`, `sakila`, or a SQLite source's name.
    pub databases: Vec<ObservedDatabase>,
    pub tables: Vec<ObservedTable>,
    /// Tables or whole databases that exist but could not be read. The catalog keeps what it knew
    /// of them, and of everything under them.
    pub unreadable: Vec<Unreadable>,
    pub routines: Vec<ObservedRoutine>,
    /// For each table, if the engine has ids that outlive a rename.
    pub engine_ids: HashMap<Path, EngineIds>,
    /// The databases in which the engine looks for a bare name, in order.
    pub search_path: Vec<Path>,
    /// Whether a bare name in a view's SQL is in the view's own database. Postgres prints every name
    /// with its schema, but those of its own catalog.
    pub views_have_local_names: bool,
}

impl Listing {
    /// One that holds nothing yet.
    pub fn new(table_case: CasePolicy, column_case: CasePolicy) -> Self {
        Self {
            table_case,
            column_case,
            databases: Vec::new(),
            tables: Vec::new(),
            unreadable: Vec::new(),
            routines: Vec::new(),
            engine_ids: HashMap::new(),
            search_path: Vec::new(),
            views_have_local_names: true,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct EngineIds {
    /// No table of another server or database has it, nor one that is restored from a dump.
    pub table: i64,
    /// In the order of the columns. They count only within that table.
    pub columns: Vec<i32>,
}

/// A procedure, function or trigger.
#[derive(Clone, Debug, PartialEq)]
pub struct ObservedRoutine {
    /// What its job is called.
    pub name: String,
    /// The statements that create it.
    pub sql: String,
    /// Where its bare names are, if that does not depend on who calls it.
    pub default_database: Option<Path>,
    pub comment: Option<String>,
}

impl ObservedRoutine {
    /// The name of a procedure or function, which may be overloaded.
    pub fn callable(path: &Path, argument_types: &str) -> String {
        format!("{path}({argument_types})")
    }

    pub fn trigger(name: &str, table: &Path) -> String {
        format!("{name} on {table}")
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ObservedDatabase {
    pub path: Path,
    pub comment: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Unreadable {
    pub path: Path,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ObservedTable {
    /// Its database's path, then its own name.
    pub path: Path,
    pub table_type: TableType,
    pub comment: Option<String>,
    /// In the source's order.
    pub columns: Vec<ObservedColumn>,
    /// A view's query, in the source's dialect: a bare `SELECT`, or a whole `CREATE VIEW`. Its
    /// outputs are `columns`, by position.
    pub view_sql: Option<String>,
    /// The tables that it `INHERITS` from, whose queries return its rows too.
    pub parents: Vec<Path>,
    /// The columns that the engine computes from others, each with its expression if that is known.
    pub generated: Vec<(String, Option<String>)>,
    pub properties: Properties,
    pub facts: TableFacts,
}

/// What an engine's own catalog says of a table. Whatever it does not know is `None`, never 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TableFacts {
    pub storage: Storage,
    pub row_count: Option<i64>,
    pub size_bytes: Option<i64>,
    pub created_at: Option<Timestamp>,
    pub accessed_at: Option<Timestamp>,
    pub foreign_keys: Vec<ForeignKey>,
    /// At every level, parents before their children.
    pub partitions: Vec<Partition>,
    /// By column name.
    pub column_statistics: BTreeMap<String, ColumnStatistics>,
    /// By column name, what a user's type is made of: `json` for a domain over that, or `enum`,
    /// `record` or `range` before the type's name.
    pub base_types: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ObservedColumn {
    pub name: String,
    /// As the source spells it.
    pub data_type: Option<String>,
    pub comment: Option<String>,
    pub is_nullable: Option<bool>,
    pub default_value: Option<String>,
    pub is_primary_key: bool,
    pub is_partition_key: bool,
}

/// Where and how a table's data is kept.
#[derive(Clone, Debug, Default, PartialEq, Eq, SimpleObject, InputObject)]
#[graphql(input_name = "StorageInput")]
pub struct Storage {
    /// A path, URI or tablespace.
    pub location: Option<String>,
    /// The file format or storage engine: `parquet`, `heap`, `InnoDB`.
    pub format: Option<String>,
    /// The class that reads the files, in Hive.
    pub input_format: Option<String>,
    /// The class that writes the files, in Hive.
    pub output_format: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ForeignKey {
    pub name: Option<String>,
    pub columns: Vec<String>,
    pub referenced_table: Path,
    /// Matches `columns` by position.
    pub referenced_columns: Vec<String>,
}

/// A part of a table that its engine also knows by a name of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partition {
    pub name: String,
    /// The name by which SQL can read it as a table, in engines that allow that.
    pub path: Option<Path>,
    /// The name of the partition that it subdivides.
    pub parent: Option<String>,
    /// Which rows it holds, as the source spells it.
    pub bound: Option<String>,
    pub row_count: Option<i64>,
    pub size_bytes: Option<i64>,
    pub foreign_keys: Vec<ForeignKey>,
}

/// The engine's own estimates for a column, as of its last analysis.
#[derive(Clone, Debug, Default, PartialEq, SimpleObject)]
pub struct ColumnStatistics {
    /// The share of rows that are NULL, from 0 to 1.
    pub null_fraction: Option<f64>,
    /// The number of different values.
    pub distinct_count: Option<f64>,
    /// The average size of a value, in bytes.
    pub average_bytes: Option<f64>,
}
