//! That an asset may hold another's values, although no lineage edge says so.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AssetId, TenantId, Timestamp, quality::MaskReason};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "value_source")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub asset_id: AssetId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub from_id: AssetId,
    /// For LINEAGE, values go from the one asset to the other. For UNTRACED, both are datasets, and
    /// any column may hold any other's. For the rest, their columns are matched by name.
    pub reason: MaskReason,
    pub created_at: Timestamp,
}

entity!(tenanted);
