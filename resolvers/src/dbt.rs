//! Importing dbt projects.

use async_graphql::{Context, Object};
use veinway_catalog::Result;
use veinway_model::{JsonValue, input::DbtImportOptions};

use crate::{
    session::{HasSession, services},
    tasks::Task,
};

/// A dbt project's artifacts, and how to import them.
#[derive(async_graphql::InputObject)]
struct ImportDbtInput {
    /// The content of `manifest.json`, from v4.
    manifest: JsonValue,
    /// The content of `catalog.json`, which gives columns and their types.
    catalog: Option<JsonValue>,
    /// The content of `run_results.json`, which gives the tests' results.
    run_results: Option<JsonValue>,
    /// The name of the source that holds the project's tables. By default they may be in any.
    source: Option<String>,
    /// Stands in for the project's own name. An import replaces the last one of the same name.
    project: Option<String>,
    /// Lets the import remove most of the project's tables.
    #[graphql(default)]
    allow_mass_delete: bool,
}

#[derive(Default)]
pub struct DbtMutation;

#[Object]
impl DbtMutation {
    /// Makes the catalog agree with a dbt project. Artifacts that are too large for a GraphQL
    /// request go to `POST /v1/import/dbt`.
    async fn import_dbt(
        &self,
        ctx: &Context<'_>,
        input: ImportDbtInput,
        #[graphql(default)] wait: bool,
    ) -> Result<Task> {
        let ImportDbtInput { source, project, allow_mass_delete, .. } = input;
        let files = [
            ("manifest", Some(input.manifest)),
            ("catalog", input.catalog),
            ("runResults", input.run_results),
        ];
        let files = files.into_iter().filter_map(|(name, file)| Some((name, file?.0))).collect();
        let options = DbtImportOptions { source, project, allow_mass_delete };
        let (catalog, caller) = services(ctx);
        let task =
            catalog.request_dbt_import(caller, options, move || veinway_dbt::from_json(files));
        ctx.session().started(task.await?, wait).await
    }
}
