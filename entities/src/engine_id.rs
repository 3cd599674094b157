//! The ids by which a source knows a crawled table and its columns, whatever they are called.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AssetId, SourceId, TenantId};

use crate::Json;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "engine_id")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub asset_id: AssetId,
    pub source_id: SourceId,
    pub table_id: i64,
    pub columns: Json<Vec<(AssetId, i32)>>,
}

entity!(tenanted);
