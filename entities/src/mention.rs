//! That a script names a placeholder in a way that none of its edges shows, as `CREATE TABLE` does.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AssetId, TenantId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "mention")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub job_id: AssetId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub table_id: AssetId,
}

entity!(tenanted);
