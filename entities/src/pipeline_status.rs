//! How a pipeline is faring, and whose turn it is to look. It moves by compare-and-set.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{PipelineId, PipelineStatus, TenantId, Timestamp};

use crate::Json;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "pipeline_status")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub pipeline_id: PipelineId,
    pub next_at: Timestamp,
    pub lease_until: Timestamp,
    pub status: Json<PipelineStatus>,
}

entity!(tenanted);
