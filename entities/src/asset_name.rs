//! A name by which an asset other than a column is found.
//!
//! A name has one row for each way to shorten it, so that any look-up is an equality.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AssetId, TenantId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "asset_name")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub tail_digest: i64,
    #[sea_orm(primary_key, auto_increment = false)]
    pub asset_id: AssetId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub name_digest: i64,
    /// The whole name, as the text of a `Path`.
    pub name: String,
    /// Whether this is the row for the name unshortened.
    pub is_whole: bool,
    /// False for a former name, a partition's name, or another system's.
    pub is_current: bool,
}

entity!(tenanted);
