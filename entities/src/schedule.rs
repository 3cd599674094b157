//! Work that recurs.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{TenantId, Timestamp, Work};

use crate::Json;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "schedule")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub subject: i64,
    pub cron: String,
    pub work: Json<Work>,
    pub next_at: Timestamp,
}

entity!(tenanted);
