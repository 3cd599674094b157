//! A table's storage, statistics, foreign keys and partitions.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AssetId, TableFacts, TenantId};

use crate::Json;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "table_detail")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub asset_id: AssetId,
    pub facts: Json<TableFacts>,
}

entity!(tenanted);
