//! The lineage of a script, against the catalog's schemas or given ones. It stores nothing.

use std::{borrow::Cow, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tokio::task::{coop::consume_budget, spawn_blocking};
use veinway_lineage::{Analysis, Dataset, Schemas, Script, Sink, is_templated, table_case};
use veinway_model::{Path, SqlDialect, input::AnalyzeSqlInput};

use super::binding::{Vicinity, bind};
use crate::{
    Caller, Catalog, Error, Result,
    assets::{columns_of, names},
    check,
    sources::dialect_of,
};

/// Whether SQL is read on the caller's thread, since handing it over would take as long as the work.
/// Variables can make a short script a long one.
fn is_short(sql: &str) -> bool {
    sql.len() <= 16 * 1024 && !is_templated(sql)
}

/// An analysis, and the names of its datasets: the catalog's, for those that the catalog has.
pub struct SqlAnalysis {
    pub analysis: Analysis,
    pub(super) names: FxHashMap<Path, String>,
    /// The job or dashboard whose SQL it is, if it was recorded.
    pub(super) sink_name: String,
}

impl SqlAnalysis {
    pub fn table_name(&self, table: &Path) -> Cow<'_, str> {
        self.names.get(table).map_or_else(|| table.to_string().into(), Into::into)
    }

    pub fn dataset_name(&self, dataset: &Dataset) -> Cow<'_, str> {
        match dataset {
            Dataset::Table(table) => self.table_name(table),
            Dataset::Sink => self.sink_name.as_str().into(),
        }
    }
}

pub(crate) async fn parse(
    sql: &str,
    dialect: SqlDialect,
    default_database: Option<&str>,
) -> Result<Arc<Script>> {
    let database = default_database.filter(|name| !name.is_empty());
    let database = database.map(|name| check::path("defaultDatabase", name)).transpose()?;
    let parse = move |sql: &str| Script::parse(sql, dialect, database.as_ref());
    let parsed = if is_short(sql) {
        consume_budget().await;
        parse(sql)
    } else {
        let sql = sql.to_owned();
        spawn_blocking(move || parse(&sql)).await?
    };
    parsed.map(Arc::new).map_err(|cause| Error::bad_input("sql", cause))
}

pub(crate) async fn analyze(
    script: Arc<Script>,
    schemas: Schemas,
    sink: Option<Sink>,
) -> Result<Analysis> {
    consume_budget().await;
    if is_short(script.sql())
        && let Some(analysis) = script.analyze_briefly(&schemas, sink.as_ref())
    {
        return Ok(analysis);
    }
    Ok(spawn_blocking(move || script.analyze(&schemas, sink.as_ref())).await?)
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
                names.insert(binding.name, table.qualified_name);
            }
        }
        let mut analysis = analyze(script, schemas, None).await?;
        analysis.diagnostics.extend(diagnostics);
        for table in analysis.sources.iter().chain(&analysis.targets) {
            names.entry(table.clone()).or_insert_with(|| table.to_string());
        }
        Ok(SqlAnalysis { analysis, names, sink_name: String::new() })
    }
}
