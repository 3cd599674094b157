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
    /// The procedures and functions that it may call without defining them; at most 500.
    pub routines: Option<Vec<RoutineInput>>,
    /// The values of its variables, such as `{{ name }}` and `${name}`; at most 500.
    pub variables: Option<Vec<SqlVariableInput>>,
    /// `sql` is a shell script that passes SQL to a client. One that starts with `#!` is in any case.
    #[graphql(default)]
    pub is_shell: bool,
}

/// The value of a variable in a script.
#[derive(InputObject)]
pub struct SqlVariableInput {
    /// As the script writes it, without braces or marks: `day`, or `params.day`.
    pub name: String,
    /// Text. A template also reads `true`, `false`, whole numbers, `[…]` and `{…}` as what they spell.
    pub value: String,
}

/// The definition of a procedure or function.
#[derive(InputObject)]
pub struct RoutineInput {
    /// The qualified name.
    pub name: String,
    /// The statement that creates it, or the package that holds it.
    pub definition: String,
}

/// The columns of one table.
#[derive(InputObject)]
pub struct TableSchemaInput {
    /// The qualified name.
    pub name: String,
    /// In the order that `SELECT *` gives them.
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
    /// The values of its variables, such as `{{ name }}` and `${name}`; at most 500.
    pub variables: Option<Vec<SqlVariableInput>>,
    /// `sql` is a shell script that passes SQL to a client. One that starts with `#!` is in any case.
    #[graphql(default)]
    pub is_shell: bool,
    /// A name for the jobs that are recorded together, by which `veinway record --prune` knows them.
    pub collection: Option<String>,
}

/// A proposed change: DDL, and new SQL for jobs, which are judged together.
#[derive(InputObject)]
pub struct ChangeImpactInput {
    /// Statements that would run once, in this order. It may be empty if only jobs change.
    pub sql: String,
    /// The source's dialect if left out, or else GENERIC.
    pub dialect: Option<SqlDialect>,
    /// The name of the source in which table names are looked for first.
    pub source: Option<String>,
    /// What qualifies a bare table name: the database or, in Postgres and T-SQL, the schema.
    pub default_database: Option<String>,
    /// Jobs and dashboards whose SQL would be replaced; at most 500.
    pub jobs: Option<Vec<ProposedJobInput>>,
    /// The values of the variables in all of its SQL. They are added to those that a job was recorded with.
    pub variables: Option<Vec<SqlVariableInput>>,
}

/// New SQL for a job or dashboard. A setting that is left out is the recorded one or, for a new
/// job, that of the whole change.
#[derive(InputObject)]
pub struct ProposedJobInput {
    /// The name under which it was recorded.
    pub job: String,
    /// All of its statements.
    pub sql: String,
    /// Its dialect.
    pub dialect: Option<SqlDialect>,
    /// The name of the source in which table names are looked for first.
    pub source: Option<String>,
    /// What qualifies a bare table name.
    pub default_database: Option<String>,
    /// `sql` is a shell script.
    pub is_shell: Option<bool>,
    /// Without this, a name that the catalog lacks is taken as misspelt, and is UNKNOWN.
    #[graphql(default)]
    pub may_be_new: bool,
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
