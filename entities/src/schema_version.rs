//! A dataset's columns as they stood from some time on.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AssetId, SchemaChange, SchemaColumn, TenantId, Timestamp};

use crate::Json;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "schema_version")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub asset_id: AssetId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub version: i64,
    pub created_at: Timestamp,
    pub columns: Json<Vec<SchemaColumn>>,
    pub changes: Json<Vec<SchemaChange>>,
}

entity!(tenanted);
