//! One origin's free-form facts about an asset.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AssetId, Origin, Properties, TenantId};

use crate::Json;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "asset_properties")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub asset_id: AssetId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub origin: Origin,
    pub properties: Json<Properties>,
}

entity!(tenanted);
