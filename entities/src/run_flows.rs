//! What some runs of a job read and wrote. Runs that did the same share a row.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AssetId, TenantId};
use veinway_openlineage::Flows;

use crate::Json;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "run_flows")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub digest: i64,
    #[sea_orm(primary_key, auto_increment = false)]
    pub job_id: AssetId,
    pub flows: Json<Flows>,
}

entity!(tenanted);
