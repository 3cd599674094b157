//! Whose turn it is to look at a pipeline, and one such round.

use std::time::Duration;

use sea_orm::{ActiveValue::Set, ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use veinway_entities::{
    Json, pipeline,
    pipeline_status::{ActiveModel, Column, Entity},
};
use veinway_model::Timestamp;

use super::{PipelineTurn, alerts, steer::Steering};
use crate::{Catalog, Result};

/// Kafka Connect's part of a round ends well before another replica may begin one.
const LEASE: Duration = Duration::from_secs(60);
const ROUND_LIMIT: Duration = Duration::from_secs(45);

impl Catalog {
    /// Takes the pipelines that are due, and that no replica is looking at.
    pub async fn claim_pipelines(&self, limit: u64) -> Result<Vec<PipelineTurn>> {
        let now = Timestamp::now();
        let due =
            Entity::find().filter(Column::NextAt.lte(now)).filter(Column::LeaseUntil.lte(now));
        let due =
            due.order_by_asc(Column::NextAt).limit(limit).all(self.store.all_tenants()).await?;
        let mut claimed = Vec::new();
        for turn in due {
            let lease_until = now + LEASE;
            let claim = ActiveModel { lease_until: Set(lease_until), ..Default::default() };
            if self.update_turn(&turn, claim).await? {
                claimed.push(PipelineTurn { lease_until, ..turn });
            }
        }
        Ok(claimed)
    }

    /// Lets another replica take it at once.
    pub async fn release_pipeline(&self, turn: &PipelineTurn) -> Result<()> {
        let free = ActiveModel { lease_until: Set(Timestamp::now()), ..Default::default() };
        self.update_turn(turn, free).await.map(drop)
    }

    /// Brings the connectors, the lineage and the alerts of a claimed pipeline up to date.
    pub async fn reconcile_pipeline(&self, turn: &PipelineTurn) -> Result<()> {
        let scope = self.store.read(turn.tenant_id);
        let Some(pipeline) = scope.get::<pipeline::Entity>(turn.pipeline_id).await? else {
            return Ok(());
        };
        let (replication, mut status) = (self.replication()?, turn.status.0.clone());
        let mut steering = Steering::new(self, replication, &pipeline, &mut status);
        let sight = tokio::time::timeout(ROUND_LIMIT, Box::pin(steering.steer())).await;
        steering.conclude(sight.ok());

        let followed = async {
            if !pipeline.is_deleting {
                Box::pin(self.follow_keys(&pipeline, &turn.status, &mut status)).await?;
                Box::pin(self.follow_tables(&pipeline, &mut status)).await?;
            }
            self.follow_troubles(&pipeline, alerts::troubles(&pipeline, &status)).await
        };
        let followed = followed.await;
        let now = Timestamp::now();
        let done = ActiveModel {
            next_at: Set(now + replication.interval),
            lease_until: Set(now),
            status: Set(Json(status)),
            ..Default::default()
        };
        self.update_turn(turn, done).await.and(followed)
    }

    async fn update_turn(&self, seen: &PipelineTurn, change: ActiveModel) -> Result<bool> {
        let update = Entity::update_many()
            .set(change)
            .filter(Column::PipelineId.eq(seen.pipeline_id))
            .filter(Column::LeaseUntil.eq(seen.lease_until));
        Ok(update.exec(self.store.bookkeeping()).await?.rows_affected == 1)
    }
}
