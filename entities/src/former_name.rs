//! A name that a column or a crawled table had before it was renamed.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AssetId, TenantId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "former_name")]
pub struct Model {
    pub tenant_id: TenantId,
    /// The table itself, or the column's dataset.
    #[sea_orm(primary_key, auto_increment = false)]
    pub dataset_id: AssetId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub asset_id: AssetId,
    /// Of `name`.
    #[sea_orm(primary_key, auto_increment = false)]
    pub digest: i64,
    /// A column's own name, or a table's qualified one.
    pub name: String,
    /// It is the name that recorded SQL gives a crawled column, which no crawl has seen yet.
    pub is_announced: bool,
}

entity!(tenanted);
