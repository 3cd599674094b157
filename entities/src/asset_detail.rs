//! What is particular to a job, file, topic, dashboard, API or application.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AssetId, Lifecycle, TenantId};

#[derive(Clone, Debug, Default, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "asset_detail")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub asset_id: AssetId,
    /// Where it is: a link, a file's location, or an API's path.
    pub url: Option<String>,
    pub format: Option<String>,
    pub method: Option<String>,
    pub version: Option<String>,
    pub code: Option<String>,
    pub lifecycle: Option<Lifecycle>,
}

entity!(tenanted);
