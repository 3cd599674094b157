//! How each dialect treats names.

use std::borrow::Cow;

use veinway_model::CasePolicy;
use veinway_model::SqlDialect::{self, *};

/// Whether two table names, once folded, are different tables if they differ only in case.
pub fn table_case(dialect: SqlDialect) -> CasePolicy {
    match dialect {
        Mysql | Bigquery => CasePolicy::Sensitive,
        _ => column_case(dialect),
    }
}

/// Whether two column names, once folded, are different columns if they differ only in case.
pub fn column_case(dialect: SqlDialect) -> CasePolicy {
    match dialect {
        Postgres | Snowflake | Oracle | Clickhouse | Flink => CasePolicy::Sensitive,
        _ => CasePolicy::Insensitive,
    }
}

/// One part of a name, in the quotes that make it a name and not a string.
pub fn quote(dialect: SqlDialect, name: &str) -> String {
    let mark = match dialect {
        Mysql | Bigquery | Hive | Spark | Databricks | Flink => "`",
        _ => "\"",
    };
    format!("{mark}{}{mark}", name.replace(mark, &mark.repeat(2)))
}

/// A column's or alias's name as the engine stores it.
pub(crate) fn fold_column(dialect: SqlDialect, name: &str, quoted: bool) -> Cow<'_, str> {
    match dialect {
        Snowflake | Oracle if !quoted => name.to_uppercase().into(),
        Postgres if !quoted => CasePolicy::Insensitive.fold(name),
        Hive | Trino | Redshift => CasePolicy::Insensitive.fold(name),
        _ => name.into(),
    }
}

/// One part of a table's name as the engine stores it.
pub(crate) fn fold_table(dialect: SqlDialect, name: &str, quoted: bool) -> Cow<'_, str> {
    match dialect {
        Spark | Databricks => CasePolicy::Insensitive.fold(name),
        _ => fold_column(dialect, name, quoted),
    }
}

/// Whether a select item can name an earlier item's alias.
pub(crate) fn has_lateral_aliases(dialect: SqlDialect) -> bool {
    matches!(dialect, Spark | Databricks) || dialect != Sqlite && has_aliases_in_where(dialect)
}

pub(crate) fn has_aliases_in_where(dialect: SqlDialect) -> bool {
    matches!(dialect, Generic | Snowflake | Redshift | Duckdb | Clickhouse | Teradata | Sqlite)
}

/// Whether `a.b` can be the field `b` of the column `a`.
pub(crate) fn has_struct_fields(dialect: SqlDialect) -> bool {
    !matches!(dialect, Postgres | Mysql | Sqlite | Snowflake | Oracle | Teradata | Tsql)
}

/// Whether a table's alias, used as a value, means its whole row.
pub(crate) fn has_row_values(dialect: SqlDialect) -> bool {
    matches!(dialect, Postgres | Bigquery | Duckdb)
}

/// Whether a CTE can read itself without the word `RECURSIVE`.
pub(crate) fn has_implicit_recursion(dialect: SqlDialect) -> bool {
    matches!(dialect, Generic | Tsql | Oracle | Snowflake | Sqlite)
}

/// Whether `x -> y` is a lambda, rather than a JSON operator.
pub(crate) fn has_lambdas(dialect: SqlDialect) -> bool {
    !matches!(dialect, Postgres | Mysql | Sqlite | Redshift)
}

/// Whether a backslash in a string escapes the character after it.
pub(crate) fn has_backslash_escapes(dialect: SqlDialect) -> bool {
    matches!(
        dialect,
        Mysql | Hive | Spark | Databricks | Snowflake | Bigquery | Redshift | Clickhouse
    )
}
