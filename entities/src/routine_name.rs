//! That a script defines a procedure or function of some name, or may call one.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AssetId, TenantId};

#[derive(Clone, Debug, PartialEq, Eq, Hash, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "routine_name")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub job_id: AssetId,
    /// Of the name's last part, in lower case.
    #[sea_orm(primary_key, auto_increment = false)]
    pub digest: i64,
    #[sea_orm(primary_key, auto_increment = false)]
    pub is_definition: bool,
    /// Of a definition's SQL, to tell when its callers must be analysed again.
    pub sql_digest: i64,
}

entity!(tenanted);
