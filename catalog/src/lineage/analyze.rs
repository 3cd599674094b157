//! The lineage of a script, against the catalog's schemas or given ones. It stores nothing.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use veinway_lineage::{Analysis, Dataset, Schemas, Script, Sink, table_case};
use veinway_model::{Path, SqlDialect, input::AnalyzeSqlInput, quote_part};

use super::binding::{Vicinity, bind};
use crate::{
    Caller, Catalog, Error, Result,
    assets::{columns_of, names},
    check,
    sources::dialect_of,
};

const SHORT_BYTES: usize = 16 * 1024;

/// An analysis, and the catalog's name for each dataset in it that the catalog has.
pub struct SqlAnalysis {
    pub analysis: Analysis,
    pub(super) names: FxHashMap<Dataset, String>,
}

impl SqlAnalysis {
    pub fn table_name(&self, table: &Path) -> String {
        self.name(&Dataset::Table(table.clone()), None)
    }

    /// The qualified name of a dataset, or of a column of it.
    pub fn name(&self, dataset: &Dataset, column: Option<&str>) -> String {
        let dataset = match (self.names.get(dataset), dataset) {
            (Some(name), _) => name.clone(),
            (None, Dataset::Table(path)) => path.to_string(),
            (None, Dataset::Sink) => String::new(),
        };
        match column {
            Some(column) => format!("{dataset}.{}", quote_part(column)),
            None => dataset,
        }
    }
}

/// Keeps work on SQL of this length from holding up other tasks. For short SQL it is they that move
/// to another thread, since waking one and being woken takes as long as the work.
async fn aside<T: Send + 'static>(
    sql_bytes: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    if sql_bytes <= SHORT_BYTES {
        return Ok(tokio::task::block_in_place(work));
    }
    Ok(tokio::task::spawn_blocking(work).await?)
}

pub(crate) async fn parse(
    sql: &str,
    dialect: SqlDialect,
    default_database: Option<&str>,
) -> Result<Arc<Script>> {
    let database = default_database.filter(|name| !name.is_empty());
    let database = database.map(|name| check::path("defaultDatabase", name)).transpose()?;
    let sql = sql.to_owned();
    let parsed = aside(sql.len(), move || Script::parse(&sql, dialect, database.as_ref()));
    parsed.await?.map(Arc::new).map_err(|cause| Error::bad_input("sql", cause))
}

pub(super) async fn analyze(
    script: Arc<Script>,
    schemas: Schemas,
    sink: Option<Sink>,
) -> Result<Analysis> {
    aside(script.sql().len(), move || script.analyze(&schemas, sink.as_ref())).await
}

impl Catalog {
    pub async fn analyze_sql(
        &self,
        caller: &Caller,
        input: AnalyzeSqlInput,
    ) -> Result<SqlAnalysis> {
        let scope = self.store.read(caller.tenant);
        let source = scope.source_called(input.source.as_deref()).await?;
        let dialect = input.dialect.or(source.as_ref().map(dialect_of)).unwrap_or_default();
        let script = parse(&input.sql, dialect, input.default_database.as_deref()).await?;

        let (mut schemas, mut names, mut diagnostics) =
            (Schemas::default(), FxHashMap::default(), Vec::new());
        if let Some(tables) = input.tables {
            for table in tables {
                schemas.insert(check::path("tables.name", &table.name)?, table.columns);
            }
        } else {
            let near = Vicinity {
                source: source.map(|source| source.id),
                is_confined: false,
                case: table_case(dialect),
            };
            let matches = names::ending_in(scope, script.tables()).await?;
            let bindings = bind(scope, &matches, script.tables(), near).await?;
            let known = bindings.iter().filter_map(|binding| binding.table.as_ref());
            let columns = columns_of(
                scope,
                &known.filter(|table| table.has_schema).map(|table| table.id).collect_vec(),
            )
            .await?;
            for binding in bindings {
                diagnostics.extend(binding.diagnostic);
                let Some(table) = binding.table else { continue };
                if let Some(columns) = columns.get(&table.id) {
                    schemas.insert(
                        binding.name.clone(),
                        columns.iter().map(|column| column.name.clone()).collect(),
                    );
                }
                names.insert(Dataset::Table(binding.name), table.qualified_name);
            }
        }
        let mut analysis = analyze(script, schemas, None).await?;
        analysis.diagnostics.extend(diagnostics);
        Ok(SqlAnalysis { analysis, names })
    }
}
