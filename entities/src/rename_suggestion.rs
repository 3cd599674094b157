//! A deleted table or column, and the new one that it may have become.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AssetId, RenameEvidence, TenantId, Timestamp};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "rename_suggestion")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub from_id: AssetId,
    pub into_id: AssetId,
    pub evidence: RenameEvidence,
    pub created_at: Timestamp,
}

entity!(tenanted);
