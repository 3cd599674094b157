//! Where a column's inherited tag came from, or that the tag stops there.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AssetId, TagId, TenantId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "tag_flow")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub asset_id: AssetId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub tag_id: TagId,
    /// The column that was given the tag. `None` if a person stopped the tag at this one.
    pub source_id: Option<AssetId>,
}

entity!(tenanted);
