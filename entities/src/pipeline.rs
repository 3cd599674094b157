//! A replication pipeline, as it is meant to be.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AssetId, PipelineId, PipelineSpec, TenantId, Timestamp};

use crate::Json;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "pipeline")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: PipelineId,
    pub name: String,
    pub name_key: Vec<u8>,
    pub description: Option<String>,
    pub job_id: AssetId,
    pub spec: Json<PipelineSpec>,
    /// Each end's whole URL, encrypted; empty where the login is a source's.
    pub sealed_source: String,
    pub sealed_target: String,
    pub max_lag_seconds: i32,
    pub is_paused: bool,
    /// The row goes once its connectors and its replication slot have.
    pub is_deleting: bool,
    pub changed_at: Timestamp,
    /// When a restart was last asked for.
    pub restarted_at: Option<Timestamp>,
    pub muted_until: Option<Timestamp>,
}

entity!(tenanted);
