//! How a project's warehouse names and holds its relations.

use itertools::Itertools;
use veinway_lineage::{Script, column_case, quote};
use veinway_model::{
    Path,
    SqlDialect::{self, *},
    TableType,
};

use crate::{
    Column, Listing,
    artifacts::Relation,
    manifest::Node,
    notes::{text, unquoted},
};

pub(crate) fn dialect_of(adapter: &str) -> SqlDialect {
    match adapter {
        "alloydb" | "greenplum" | "materialize" | "risingwave" | "timescaledb" => Postgres,
        "mariadb" | "mysql5" | "doris" | "singlestore" | "starrocks" | "tidb" => Mysql,
        "sqlserver" | "fabric" | "synapse" => Tsql,
        "athena" | "presto" => Trino,
        "glue" | "fabricspark" => Spark,
        "impala" => Hive,
        same => same.parse().unwrap_or_default(),
    }
}

/// A relation's name as the project's SQL means it: `relation_name`, read as any SQL is.
pub(crate) fn path_of(node: &Node, dialect: SqlDialect) -> Path {
    let name = node.identifier.as_ref().or(node.alias.as_ref()).unwrap_or(&node.name);
    let script = Script::parse(&format!("SELECT 1 FROM {}", node.relation_name), dialect, None);
    // Some adapters put a file, or a call that reads one, in a source's `relation_name`.
    if let Ok([path]) = script.as_ref().map(Script::tables)
        && path.parts().len() > 1
    {
        return path.clone();
    }
    let has_databases = !matches!(dialect, Mysql | Sqlite | Hive | Spark | Clickhouse | Teradata);
    let outer = [&node.database, &node.schema].into_iter().skip(usize::from(!has_databases));
    let parts = outer.filter(|part| !part.is_empty()).chain([name]);
    Path::new(parts.map(|part| match dialect {
        // dbt leaves names unquoted for these.
        Snowflake | Oracle => part.to_uppercase(),
        Hive | Spark | Databricks | Trino | Redshift => part.to_lowercase(),
        _ => part.clone(),
    }))
}

pub(crate) fn table_type(node: &Node, relation: Option<&Relation>) -> Option<TableType> {
    let kind = match relation {
        _ if node.is_built() => node.config.materialized.clone(),
        Some(relation) => relation.metadata.r#type.to_lowercase(),
        None => return None,
    };
    Some(match kind.replace(' ', "_").as_str() {
        "view" => TableType::View,
        "materialized_view" | "materializedview" | "dynamic_table" => TableType::MaterializedView,
        "external" | "external_table" | "foreign" => TableType::External,
        _ => TableType::Managed,
    })
}

/// A statement with the lineage of what dbt runs. The query keeps the lines of its compiled file.
pub(crate) fn statement(node: &Node, target: &Path, dialect: SqlDialect) -> Option<String> {
    let what = match table_type(node, None) {
        // A snapshot's table has columns of dbt's own, besides those of its query.
        _ if node.is("snapshot") => "TABLE IF NOT EXISTS",
        Some(TableType::View) => "OR REPLACE VIEW",
        Some(TableType::MaterializedView) => "MATERIALIZED VIEW",
        _ => "TABLE",
    };
    let target = target.parts().iter().map(|part| quote(dialect, part)).join(".");
    Some(format!("CREATE {what} {target} AS {}", node.sql()?.replace('\0', "\\0")))
}

impl Listing {
    pub(crate) fn of(relation: &Relation, outranks_sql: bool, dialect: SqlDialect) -> Option<Self> {
        let columns = relation.columns.values().sorted_by(|a, b| a.index.total_cmp(&b.index));
        let columns = columns.unique_by(|column| column_case(dialect).fold(&column.name));
        let columns = columns.map(|column| Column {
            name: column.name.clone(),
            data_type: column.r#type.as_deref().and_then(text),
            comment: column.comment.as_deref().and_then(text),
        });
        let statistic = |names: [&str; 3]| {
            let value = names.iter().find_map(|name| relation.stats.get(*name)?.value.as_f64());
            value.map(|value| value as i64)
        };
        let listing = Self {
            outranks_sql,
            comment: relation.metadata.comment.as_deref().and_then(text),
            columns: columns.collect(),
            row_count: statistic(["row_count", "num_rows", "rows"]),
            size_bytes: statistic(["bytes", "num_bytes", "size_bytes"]),
        };
        (!listing.columns.is_empty()).then_some(listing)
    }
}

/// The columns whose types a project declares.
pub(crate) fn declared_types(node: &Node) -> Vec<(String, String)> {
    let typed = node.columns.values().filter_map(|column| {
        Some((unquoted(&column.name).into(), text(column.data_type.as_deref()?)?))
    });
    typed.collect()
}
