//! A description that a higher origin's hides for now.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AssetId, Origin, TenantId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "outranked_description")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub asset_id: AssetId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub origin: Origin,
    pub description: String,
}

entity!(tenanted);
