//! The lineage of a script, against the catalog's schemas or given ones. It stores nothing.

use std::{borrow::Cow, collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tokio::task::{coop::consume_budget, spawn_blocking};
use veinway_lineage::{
    Analysis, Dataset, MAX_BYTES, Options, RoutineDefinition, Routines, Schemas, Script, Sink,
    table_case,
};
use veinway_model::{
    Path, SqlDialect,
    input::{AnalyzeSqlInput, RoutineInput, SqlVariableInput},
};

use super::{
    binding::{Vicinity, bind_script},
    routines::parse_with_routines,
};
use crate::{
    Caller, Catalog, Error, Result,
    assets::{columns_of, names},
    check,
    sources::dialect_of,
};

/// SQL up to this size is read on the caller's thread, since handing it over would take as long as
/// the work.
const SHORT_BYTES: usize = 16 * 1024;

pub(super) type Variables = BTreeMap<String, String>;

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
    parse_with(sql, options(dialect, default_database)?).await
}

/// Reads a stored script as it was recorded.
pub(super) async fn parse_stored(row: &crate::Script) -> Result<Arc<Script>> {
    parse_with(&row.text, options_of(row)?).await
}

pub(super) fn options_of(row: &crate::Script) -> Result<Options> {
    let variables = row.variables.as_deref().cloned().unwrap_or_default();
    let options = options(row.dialect, row.default_database.as_deref())?;
    Ok(Options { variables, is_shell: row.is_shell, ..options })
}

pub(super) fn options(dialect: SqlDialect, default_database: Option<&str>) -> Result<Options> {
    let database = default_database.filter(|name| !name.is_empty());
    let default_database = database.map(|name| check::path("defaultDatabase", name)).transpose()?;
    Ok(Options { dialect, default_database, ..Options::default() })
}

pub(super) fn variables(given: Option<Vec<SqlVariableInput>>) -> Result<Variables> {
    let (given, mut variables) = (given.unwrap_or_default(), Variables::new());
    check::list("variables", &given)?;
    let bytes = given.iter().map(|variable| variable.value.len()).sum();
    check::at_most("variables", bytes, MAX_BYTES, "bytes")?;
    for SqlVariableInput { name, value } in given {
        check::name("variables.name", &name)?;
        check::storable("variables.value", &value)?;
        if variables.insert(name.clone(), value).is_some() {
            return Err(Error::bad_input("variables", format!("`{name}` is given twice")));
        }
    }
    Ok(variables)
}

fn routines(given: Option<Vec<RoutineInput>>) -> Result<Routines> {
    let given = given.unwrap_or_default();
    check::list("routines", &given)?;
    let definition = |RoutineInput { name, definition }| {
        check::at_most("routines.definition", definition.len(), MAX_BYTES, "bytes")?;
        let name = check::path("routines.name", &name)?;
        Ok(RoutineDefinition { name, sql: definition.into(), default_database: None })
    };
    given.into_iter().map(definition).collect()
}

pub(super) async fn parse_with(sql: &str, options: Options) -> Result<Arc<Script>> {
    consume_budget().await;
    if sql.len() <= SHORT_BYTES
        && let Some(script) = Script::parse_briefly(sql, &options)
    {
        return Ok(script.into());
    }
    let sql = sql.to_owned();
    let parsed = spawn_blocking(move || Script::parse_with(&sql, &options)).await?;
    parsed.map(Arc::new).map_err(|cause| Error::bad_input("sql", cause))
}

pub(crate) async fn analyze(
    script: Arc<Script>,
    schemas: Schemas,
    sink: Option<Sink>,
) -> Result<Analysis> {
    consume_budget().await;
    if script.size() <= SHORT_BYTES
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
        let options = Options {
            variables: variables(input.variables)?,
            is_shell: input.is_shell,
            routines: routines(input.routines)?,
            ..options(dialect, input.default_database.as_deref())?
        };
        let script = if input.tables.is_none() && options.routines.is_empty() {
            let caller = (None, source.as_ref().map(|source| source.id));
            Box::pin(parse_with_routines(scope, &input.sql, options, caller)).await?.0
        } else {
            parse_with(&input.sql, options).await?
        };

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
            let bindings = bind_script(scope, &matches, &script, near).await?;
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
