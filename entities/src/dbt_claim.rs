//! One dbt project's part in an asset.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AssetId, DbtClaim, TenantId};

use crate::Json;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "dbt_claim")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub asset_id: AssetId,
    /// The digest of its name.
    #[sea_orm(primary_key, auto_increment = false)]
    pub project: i64,
    pub claim: Json<DbtClaim>,
}

entity!(tenanted);
