//! The queries and mutations on pipelines.

use async_graphql::{Context, Object, SimpleObject};
use veinway_catalog::{self as catalog, Result};
use veinway_model::{
    input::{CreatePipelineInput, UpdatePipelineInput},
    quality::Decimal,
};

use super::Pipeline;
use crate::{
    assets::Job,
    connection::{Connection, paging},
    many::Many,
    quality::QualityRule,
    session::{HasSession, Nullable, services},
};

#[derive(Default)]
pub struct PipelineQuery;

#[Object]
impl PipelineQuery {
    /// Whether this server has a Kafka Connect cluster to run pipelines on.
    async fn pipelines_enabled(&self, ctx: &Context<'_>) -> bool {
        ctx.session().catalog.has_pipelines()
    }

    /// The pipeline with this name.
    async fn pipeline(&self, ctx: &Context<'_>, name: String) -> Nullable<Pipeline> {
        let (catalog, caller) = services(ctx);
        catalog
            .named::<catalog::Pipeline>(caller, &name)
            .await
            .map(|row| row.map(Pipeline))
            .transpose()
    }

    /// All pipelines, by name.
    async fn pipelines(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Pipeline>> {
        let (catalog, caller) = services(ctx);
        let page = catalog.list::<catalog::Pipeline>(caller, &paging(ctx, first, after)?).await?;
        Ok(Connection(page.map(Pipeline)))
    }
}

/// A pipeline that is on its way out.
#[derive(SimpleObject)]
struct PipelineDeletion {
    /// It is listed until its connectors and its replication slot are gone.
    pipeline: Pipeline,
    /// What stays, for people.
    left_behind: Vec<String>,
}

/// The lineage that was read from other people's connectors.
#[derive(SimpleObject)]
struct ImportedConnectors {
    /// One for each JDBC sink that a Debezium source feeds.
    jobs: Many<Job>,
    /// What could not be followed.
    notes: Vec<String>,
}

#[derive(Default)]
pub struct PipelineMutation;

#[Object]
impl PipelineMutation {
    /// Saves a pipeline and records its lineage. Its connectors start moments later.
    async fn create_pipeline(
        &self,
        ctx: &Context<'_>,
        input: CreatePipelineInput,
    ) -> Result<Pipeline> {
        let (catalog, caller) = services(ctx);
        Box::pin(catalog.create_pipeline(caller, input)).await.map(Pipeline)
    }

    /// Changes a pipeline. A table that is new or mapped anew is copied again.
    async fn update_pipeline(
        &self,
        ctx: &Context<'_>,
        name: String,
        input: UpdatePipelineInput,
    ) -> Result<Pipeline> {
        let (catalog, caller) = services(ctx);
        Box::pin(catalog.update_pipeline(caller, &name, input)).await.map(Pipeline)
    }

    /// Stops copying. A Postgres source keeps its log until the pipeline resumes.
    async fn pause_pipeline(&self, ctx: &Context<'_>, name: String) -> Result<Pipeline> {
        let (catalog, caller) = services(ctx);
        Box::pin(catalog.pause_pipeline(caller, &name)).await.map(Pipeline)
    }

    /// Goes on from where it was paused.
    async fn resume_pipeline(&self, ctx: &Context<'_>, name: String) -> Result<Pipeline> {
        let (catalog, caller) = services(ctx);
        Box::pin(catalog.resume_pipeline(caller, &name)).await.map(Pipeline)
    }

    /// Restarts its connectors and their tasks, which go on from where they were.
    async fn restart_pipeline(&self, ctx: &Context<'_>, name: String) -> Result<Pipeline> {
        let (catalog, caller) = services(ctx);
        Box::pin(catalog.restart_pipeline(caller, &name)).await.map(Pipeline)
    }

    /// Copies one of its source's tables again, while changes keep flowing.
    async fn snapshot_pipeline(
        &self,
        ctx: &Context<'_>,
        name: String,
        table: String,
    ) -> Result<Pipeline> {
        let (catalog, caller) = services(ctx);
        Box::pin(catalog.snapshot_pipeline(caller, &name, &table)).await.map(Pipeline)
    }

    /// Removes its connectors and its replication slot, and then the pipeline. If that is stuck, a
    /// second call with `force` forgets the pipeline at once.
    async fn delete_pipeline(
        &self,
        ctx: &Context<'_>,
        name: String,
        #[graphql(default)] force: bool,
    ) -> Result<PipelineDeletion> {
        let (catalog, caller) = services(ctx);
        let deletion = Box::pin(catalog.delete_pipeline(caller, &name, force)).await?;
        Ok(PipelineDeletion {
            pipeline: Pipeline(deletion.pipeline),
            left_behind: deletion.left_behind,
        })
    }

    /// Gives each target table a COMPARE rule on its row count and its source's, within the row
    /// filter. The rules run hourly, or only on request if `schedule` is null.
    async fn compare_pipeline(
        &self,
        ctx: &Context<'_>,
        name: String,
        #[graphql(default_with = "Some(\"0 * * * *\".into())")] schedule: Option<String>,
        max_difference_ratio: Option<Decimal>,
    ) -> Result<Many<QualityRule>> {
        let (catalog, caller) = services(ctx);
        let rules =
            Box::pin(catalog.compare_pipeline(caller, &name, schedule, max_difference_ratio));
        Ok(rules.await?.into_iter().map(Into::into).collect())
    }

    /// Reads the cluster's other connectors for lineage, and changes none. It is for operators,
    /// since all tenants share the cluster.
    async fn import_connectors(&self, ctx: &Context<'_>) -> Result<ImportedConnectors> {
        let (catalog, caller) = services(ctx);
        let read = Box::pin(catalog.import_connectors(caller)).await?;
        Ok(ImportedConnectors { jobs: ctx.session().assets(read.jobs).await?, notes: read.notes })
    }
}
