//! A credential. Only its digest is kept.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{ApiKeyId, Role, TenantId, Timestamp};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "api_key")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: ApiKeyId,
    pub name: String,
    pub name_key: Vec<u8>,
    pub digest: Vec<u8>,
    pub role: Role,
    pub created_by: String,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub revoked_at: Option<Timestamp>,
}

entity!(tenanted);
