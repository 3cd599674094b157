//! A person or team that answers for assets.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{OwnerId, OwnerKind, TenantId};

#[derive(Clone, Debug, Default, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "owner")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: OwnerId,
    pub name: String,
    pub name_key: Vec<u8>,
    pub kind: OwnerKind,
    pub display_name: Option<String>,
    pub email: Option<String>,
}

entity!(tenanted);
