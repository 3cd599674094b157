//! A pipeline, its ends and its tables.

use std::sync::Arc;

use async_graphql::{Context, Object};
use veinway_catalog::{self as catalog, Result, TableEnds};
use veinway_model::{
    self as model, Action, PipelineEngine, PipelineId, PipelineMode, PipelineState, PipelineStatus,
    Timestamp,
    input::{ColumnMapping, RowCondition},
};

use crate::{
    assets::{Job, Table},
    many::{Many, many},
    quality::Alert,
    session::{HasSession, Nullable, Session, nullable},
    sources::Source,
};

impl Session {
    async fn pipeline_status(&self, id: PipelineId) -> Result<Arc<PipelineStatus>> {
        let status = self.load(id, |catalog, caller, ids| {
            Box::pin(async move {
                let statuses = catalog.pipeline_statuses(caller, ids).await?;
                Ok(statuses.into_iter().map(|(id, status)| (id, Arc::new(status))).collect())
            })
        });
        Ok(status.await?.unwrap_or_default())
    }
}

pub(crate) struct Pipeline(pub catalog::Pipeline);

impl Pipeline {
    async fn status(&self, ctx: &Context<'_>) -> Result<Arc<PipelineStatus>> {
        ctx.session().pipeline_status(self.0.id).await
    }
}

/// Tables that Kafka Connect and Debezium copy from one database to another.
#[Object]
impl Pipeline {
    /// Opaque and permanent.
    pub async fn id(&self) -> PipelineId {
        self.0.id
    }

    /// Unique, and fixed.
    async fn name(&self) -> &str {
        &self.0.name
    }

    /// What it is for.
    async fn description(&self) -> Option<&str> {
        self.0.description.as_deref()
    }

    /// Which rows it copies.
    async fn mode(&self) -> PipelineMode {
        self.0.spec.mode
    }

    /// The database that it reads.
    async fn source(&self) -> PipelineEndpoint<'_> {
        PipelineEndpoint(&self.0.spec.source)
    }

    /// The database that it writes.
    async fn target(&self) -> PipelineEndpoint<'_> {
        PipelineEndpoint(&self.0.spec.target)
    }

    /// What it copies.
    async fn tables(&self, ctx: &Context<'_>) -> Result<Many<PipelineTable<'_>>> {
        let id = self.0.id;
        let ends = ctx
            .session()
            .load(id, |catalog, caller, ids| Box::pin(catalog.pipeline_tables(caller, ids)));
        let mut ends = ends.await?.unwrap_or_default().into_iter();
        let table =
            |table| PipelineTable { pipeline: id, table, ends: ends.next().unwrap_or_default() };
        Ok(self.0.spec.tables.iter().map(table).collect())
    }

    /// Debezium's signaling table in the source.
    async fn signal_table(&self) -> Option<String> {
        self.0.spec.signal_table.as_ref().map(ToString::to_string)
    }

    /// What the names of its topics and connectors begin with.
    async fn namespace(&self) -> &str {
        &self.0.spec.namespace
    }

    /// The job that carries its lineage.
    async fn job(&self, ctx: &Context<'_>) -> Result<Job> {
        ctx.session().asset(self.0.job_id).await
    }

    /// Whether it is meant to be paused. `state` follows within a round.
    async fn is_paused(&self) -> bool {
        self.0.is_paused
    }

    /// What it was last seen doing.
    async fn state(&self, ctx: &Context<'_>) -> Result<PipelineState> {
        Ok(if self.0.is_deleting { PipelineState::Deleting } else { self.status(ctx).await?.state })
    }

    /// When it was last looked at.
    async fn checked_at(&self, ctx: &Context<'_>) -> Nullable<Timestamp> {
        self.status(ctx).await.map(|status| status.checked_at).transpose()
    }

    /// What went wrong, until it has run well for a while. Editors also get the connector's own
    /// words, which may quote a row, unless the pipeline copies masked data.
    async fn last_error(&self, ctx: &Context<'_>) -> Nullable<String> {
        nullable(async {
            let (session, status) = (ctx.session(), self.status(ctx).await?);
            let Some(fault) = &status.fault else { return Ok(None) };
            let may_see_rows = session.caller.may(Action::SampleRows)
                && !session.handles_masked_data(self.0.job_id).await?;
            Ok(Some(match fault.detail.as_ref().filter(|_| may_see_rows) {
                Some(detail) => format!("{}\n{detail}", fault.summary),
                None => fault.summary.clone(),
            }))
        })
        .await
    }

    /// How far the target is behind the source, at most. Null unless it follows changes.
    async fn lag_seconds(&self, ctx: &Context<'_>) -> Nullable<i32> {
        let lag = |lag: i64| lag.try_into().unwrap_or(i32::MAX);
        self.status(ctx).await.map(|status| status.lag_seconds.map(lag)).transpose()
    }

    /// Lag beyond this raises an alert.
    async fn max_lag_seconds(&self) -> i32 {
        self.0.max_lag_seconds
    }

    /// The inserts, updates and deletes that the target has taken.
    async fn records_written(&self, ctx: &Context<'_>) -> Nullable<f64> {
        let sum =
            |status: Arc<PipelineStatus>| status.written.values().copied().reduce(|a, b| a + b);
        self.status(ctx).await.map(|status| sum(status).map(|count| count as f64)).transpose()
    }

    /// Those that are waiting in Kafka.
    async fn records_pending(&self, ctx: &Context<'_>) -> Nullable<f64> {
        self.status(ctx).await.map(|status| status.pending.map(|count| count as f64)).transpose()
    }

    /// Its alerts that have not resolved, worst first.
    async fn open_alerts(&self, ctx: &Context<'_>) -> Result<Many<Alert>> {
        let alerts = ctx
            .session()
            .load(self.0.id, |catalog, caller, ids| Box::pin(catalog.pipeline_alerts(caller, ids)));
        Ok(many(alerts.await?, Alert))
    }
}

struct PipelineEndpoint<'a>(&'a model::PipelineEndpoint);

/// One end of a pipeline.
#[Object]
impl PipelineEndpoint<'_> {
    /// Its engine.
    async fn engine(&self) -> PipelineEngine {
        self.0.engine
    }

    /// How Kafka Connect logs in, without the password.
    async fn url(&self, ctx: &Context<'_>) -> Result<String> {
        let source = ctx.session().source(self.0.source).await?;
        Ok(self.0.url.clone().or(source.map(|source| source.0.url)).unwrap_or_default())
    }

    /// The password's name in the workers' config provider.
    async fn secret(&self) -> Option<&str> {
        self.0.secret.as_deref()
    }

    /// The source that holds its tables.
    async fn source(&self, ctx: &Context<'_>) -> Nullable<Source> {
        ctx.session().source(self.0.source).await.transpose()
    }
}

struct PipelineTable<'a> {
    pipeline: PipelineId,
    table: &'a model::PipelineTable,
    ends: TableEnds,
}

/// One table that a pipeline copies.
#[Object]
impl PipelineTable<'_> {
    /// The qualified name of the table that is read.
    #[graphql(name = "fromName")]
    async fn source_name(&self) -> String {
        self.table.from.to_string()
    }

    /// The qualified name of its copy.
    #[graphql(name = "toName")]
    async fn target_name(&self) -> String {
        self.table.to.to_string()
    }

    /// The table that is read.
    async fn from(&self, ctx: &Context<'_>) -> Nullable<Table> {
        nullable(ctx.session().asset_if(self.ends[0])).await
    }

    /// Its copy, which is INFERRED until a crawl has seen it.
    async fn to(&self, ctx: &Context<'_>) -> Nullable<Table> {
        nullable(ctx.session().asset_if(self.ends[1])).await
    }

    /// The columns that change on the way.
    async fn columns(&self) -> Many<&ColumnMapping> {
        self.table.columns.iter().collect()
    }

    /// A row is copied while all of these hold.
    async fn row_filter(&self) -> Many<&RowCondition> {
        self.table.row_filter.iter().collect()
    }

    /// When it was last asked to be copied again.
    async fn snapshot_at(&self) -> Option<Timestamp> {
        self.table.snapshot_at
    }

    /// The inserts, updates and deletes that its copy has taken.
    async fn records_written(&self, ctx: &Context<'_>) -> Nullable<f64> {
        let (status, name) =
            (ctx.session().pipeline_status(self.pipeline).await, self.table.from.to_string());
        status.map(|status| status.written.get(&name).map(|count| *count as f64)).transpose()
    }
}
