//! One run of a job: the sum of its events.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AssetId, RunError, RunState, TenantId, Timestamp};
use veinway_openlineage::{Part, Stamp};

use crate::Json;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "job_run")]
pub struct Model {
    pub tenant_id: TenantId,
    /// Of `run_id`.
    #[sea_orm(primary_key, auto_increment = false)]
    pub digest: i64,
    #[sea_orm(primary_key, auto_increment = false)]
    pub job_id: AssetId,
    /// The row without one is no run, but the lineage that the latest job event declared.
    pub run_id: Option<String>,
    pub state: RunState,
    /// The time of its first event.
    pub first_at: Timestamp,
    pub started_at: Option<Timestamp>,
    /// When it ended or, until then, the time of its last event.
    pub latest_at: Timestamp,
    /// When an event last changed it, by our clock.
    pub received_at: Timestamp,
    pub parent_run_id: Option<String>,
    pub parent_digest: Option<i64>,
    /// With the time of the event that told it.
    pub error: Option<Json<(Timestamp, RunError)>>,
    /// The digest of its row in `run_flows`.
    pub flows: Option<i64>,
    /// Without any, it has no bearing on its job's edges.
    pub has_datasets: bool,
    /// When each part of its flows was stated, in order of the parts.
    pub stamps: Json<Vec<(Part, Stamp)>>,
}

entity!(tenanted);
