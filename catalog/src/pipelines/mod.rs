//! Replication pipelines. Kafka Connect and Debezium move the rows, and none passes through here.
//!
//! A mutation only writes what is wanted. The reconciler then makes the cluster agree, so an outage
//! or a restart in between loses nothing.

mod alerts;
mod compare;
mod control;
mod define;
mod drift;
mod import;
mod lineage;
mod logins;
mod mappings;
mod measure;
mod reconcile;
mod remove;
mod steer;
mod survey;
mod targets;

use std::time::Duration;

pub use import::ImportedConnectors;
use itertools::Itertools;
pub use remove::PipelineDeletion;
pub(crate) use remove::{refuse_if_piped, refuse_move_if_piped};
use rustc_hash::FxHashMap;
pub use veinway_connectors::{KafkaConnect, replication::Cluster};
use veinway_entities::pipeline_status;
pub use veinway_entities::{pipeline::Model as Pipeline, pipeline_status::Model as PipelineTurn};
use veinway_model::{AssetId, PipelineId, PipelineState, PipelineStatus, Timestamp};

use crate::{
    Caller, Catalog, Code, Error, Result,
    store::{Scope, WriteTx},
};

/// The cluster that pipelines run on.
pub struct Replication {
    pub connect: KafkaConnect,
    pub cluster: Cluster,
    /// Begins the names of topics and connectors, before the tenant's.
    pub prefix: String,
    /// How often each pipeline is looked at. Back-off is counted in these too.
    pub interval: Duration,
}

/// The two tables of one mapping, where the catalog has them.
pub type TableEnds = [Option<AssetId>; 2];

impl From<veinway_connectors::ConnectError> for Error {
    fn from(error: veinway_connectors::ConnectError) -> Self {
        match error {
            veinway_connectors::ConnectError::Refused(_) => Self::new(Code::BadInput, error),
            _ => Self::unavailable(error),
        }
    }
}

impl Scope<'_> {
    async fn pipeline(self, name: &str) -> Result<Pipeline> {
        let pipeline = self.named::<Pipeline>(name).await?;
        pipeline.ok_or_else(|| Error::not_found("name", format!("pipeline named `{name}`")))
    }

    async fn live_pipeline(self, name: &str) -> Result<Pipeline> {
        let pipeline = self.pipeline(name).await?;
        if pipeline.is_deleting {
            return Err(Error::conflict(format!("`{name}` is being deleted")).at("name"));
        }
        Ok(pipeline)
    }
}

impl WriteTx<'_> {
    /// Saves a change, if there is one, and has the reconciler look at it next.
    async fn change_pipeline(
        &mut self,
        before: &Pipeline,
        mut after: Pipeline,
    ) -> Result<Pipeline> {
        if after != *before {
            after.changed_at = self.now();
            self.save(&after).await?;
            let at_once = [(pipeline_status::Column::NextAt, Timestamp(0).into())];
            self.set::<pipeline_status::Entity>([after.id], &at_once).await?;
        }
        Ok(after)
    }
}

impl Catalog {
    pub fn has_pipelines(&self) -> bool {
        self.replication.is_some()
    }

    fn replication(&self) -> Result<&Replication> {
        self.replication.as_ref().ok_or_else(|| {
            Error::conflict(
                "pipelines are off, since this server was started without --kafka-connect",
            )
        })
    }

    pub async fn pipeline_statuses(
        &self,
        caller: &Caller,
        ids: &[PipelineId],
    ) -> Result<FxHashMap<PipelineId, PipelineStatus>> {
        let rows = self.rows_of::<pipeline_status::Entity, _>(caller, ids, |row| row.pipeline_id);
        let seen = |status: PipelineStatus| match self.has_pipelines() {
            true => status,
            false => PipelineStatus { state: PipelineState::Unknown, ..Default::default() },
        };
        Ok(rows.await?.into_iter().map(|(id, row)| (id, seen(row.status.0))).collect())
    }

    /// For each pipeline, in the order of its mappings.
    pub async fn pipeline_tables(
        &self,
        caller: &Caller,
        ids: &[PipelineId],
    ) -> Result<FxHashMap<PipelineId, Vec<TableEnds>>> {
        let pipelines = self.get::<Pipeline>(caller, ids).await?.into_values().collect_vec();
        let routes = pipelines.iter().flat_map(|each| survey::routes(&each.spec)).collect_vec();
        let mut found = survey::locate(self.store.read(caller.tenant), &routes).await?.into_iter();
        let ends = |pipeline: &Pipeline| {
            let own = found.by_ref().take(pipeline.spec.tables.len());
            (pipeline.id, own.map(|ends| ends.map(|table| table.map(|table| table.id))).collect())
        };
        Ok(pipelines.iter().map(ends).collect())
    }
}
