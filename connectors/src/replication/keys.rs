//! Whether the target tells apart every two keys that the source does. If it takes `a` and `A` for
//! one, the sink's upsert writes one row over the other.

use std::collections::BTreeMap;

use itertools::Itertools;
use veinway_model::{Path, PipelineEngine, PipelineSpec, PipelineTable, ReplicatedColumn};

use super::{
    check::{Kind, is_mysql},
    invalid,
    spell::ensure_plain,
};
use crate::{Error, Rows};

/// Stands for the lack of a collation: bytes and numbers are compared exactly.
const BINARY: &str = "binary";

/// How one table compares text, as far as that is known.
#[derive(Default)]
pub struct Collations {
    /// By the column's name. Both are in lower case.
    columns: BTreeMap<String, String>,
    /// What a new table in its database gets.
    default: Option<String>,
}

impl Collations {
    /// From types like `varchar(20) COLLATE utf8mb4_0900_bin`.
    pub fn declared(columns: &[ReplicatedColumn]) -> Self {
        let collation = |column: &ReplicatedColumn| {
            let spelled = column.data_type.as_deref()?.to_lowercase();
            let named = spelled.split_whitespace().skip_while(|word| *word != "collate").nth(1);
            let collation = named.or((!may_be_text(column)).then_some(BINARY))?;
            Some((column.name.to_lowercase(), collation.into()))
        };
        Self { columns: columns.iter().filter_map(collation).collect(), default: None }
    }

    /// Asks MySQL or MariaDB. [`Self::answered`] reads the result.
    pub fn query(table: &Path) -> Result<String, Error> {
        table.parts().iter().try_for_each(|part| ensure_plain(part, ""))?;
        let database = table.parent().map(|parent| parent.name().to_owned()).unwrap_or_default();
        Ok(format!(
            "SELECT column_name, coalesce(collation_name, '{BINARY}') FROM information_schema.columns
             WHERE table_schema = '{database}' AND table_name = '{}'
             UNION ALL SELECT NULL, default_collation_name FROM information_schema.schemata
             WHERE schema_name = '{database}'",
            table.name()
        ))
    }

    pub fn answered(found: Rows) -> Self {
        let mut all = Self::default();
        let values = found.rows.into_iter().flatten().map(|value| Some(value?.to_lowercase()));
        for (column, collation) in values.tuples() {
            match column {
                Some(column) => all.columns.extend(collation.map(|collation| (column, collation))),
                None => all.default = collation,
            }
        }
        all
    }
}

/// A type of the user's own is named with its schema, and may be a domain over text.
fn may_be_text(column: &ReplicatedColumn) -> bool {
    let spelled = column.data_type.as_deref().unwrap_or_default().to_lowercase();
    matches!(Kind::of(column), Kind::Text | Kind::PaddedText | Kind::Unknown)
        || spelled.contains('.')
        || spelled.starts_with("enum")
        || spelled == "name"
}

/// The key's columns that the target's engine would by default compare without regard to case.
pub fn keys_at_risk<'a>(
    spec: &PipelineSpec,
    table: &'a PipelineTable,
) -> Vec<&'a ReplicatedColumn> {
    let folds = is_mysql(spec.target.engine) || spec.target.engine == PipelineEngine::SqlServer;
    table.schema.iter().filter(|column| folds && column.is_key && may_be_text(column)).collect()
}

pub fn check_collations(
    spec: &PipelineSpec,
    table: &PipelineTable,
    [source, target]: &[Collations; 2],
) -> Result<(), Error> {
    // For other engines' text, the sink may name a character set, which brings its own collation.
    let takes_default = spec.source.engine == PipelineEngine::Postgres;
    let is_new = target.columns.is_empty();
    for column in keys_at_risk(spec, table) {
        let name = table.target_of(&column.name).unwrap_or(&column.name);
        let default = target.default.as_ref().filter(|_| is_new && takes_default);
        let collation = target.columns.get(&name.to_lowercase()).or(default);
        let own = source.columns.get(&column.name.to_lowercase());
        if collation.is_some_and(|it| Some(it) == own || is_exact(spec.target.engine, column, it)) {
            continue;
        }
        let exact = match spec.target.engine {
            PipelineEngine::Mariadb => "utf8mb4_nopad_bin",
            PipelineEngine::Mysql => "utf8mb4_0900_bin",
            _ => "Latin1_General_100_BIN2",
        };
        let compared = collation.map_or("a collation that is not known", String::as_str);
        let remedy = match target.default {
            None => {
                format!("create the table, and declare that column's type with `COLLATE {exact}`")
            }
            Some(_) if !is_new => format!("give that column `COLLATE {exact}`"),
            Some(_) if takes_default => {
                format!("give `COLLATE {exact}` to its database, or create the table with it")
            }
            Some(_) => format!("create the table, with `COLLATE {exact}` on that column"),
        };
        return invalid(format!(
            "`{}` compares the key `{name}` by {compared}, so rows whose keys differ only in case, \
             accents or trailing spaces could be merged; {remedy}",
            table.to
        ));
    }
    Ok(())
}

fn is_exact(engine: PipelineEngine, column: &ReplicatedColumn, collation: &str) -> bool {
    // SQL Server has no collation that minds trailing spaces, and padded text has none to mind.
    let may_pad = engine == PipelineEngine::SqlServer || Kind::of(column) == Kind::PaddedText;
    [BINARY, "_nopad_bin", "_0900_bin"].iter().any(|end| collation.ends_with(end))
        || may_pad && collation.contains("_bin")
}
