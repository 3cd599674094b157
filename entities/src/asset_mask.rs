//! A mask that has reached a column, or a dataset and so each column that it has or will have.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AssetId, EdgeId, TagId, TenantId, Timestamp, quality::MaskReason};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "asset_mask")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub asset_id: AssetId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub tag_id: TagId,
    /// False if any step on its way was untraced. Then it hides values whole.
    #[sea_orm(primary_key, auto_increment = false)]
    pub is_traced: bool,
    /// The asset itself or, for a column, the dataset that holds it.
    pub dataset_id: AssetId,
    /// The asset that was given the tag.
    pub origin_id: AssetId,
    /// The asset one step back. `None` at the origin.
    pub via_id: Option<AssetId>,
    /// The edge of that step, if it was one.
    pub edge_id: Option<EdgeId>,
    pub reason: MaskReason,
    pub since: Timestamp,
    /// A lifted mask is remembered, so that only a later cause brings it back.
    pub lifted_at: Option<Timestamp>,
}

entity!(tenanted);
