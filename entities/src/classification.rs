//! A group of tags.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{ClassificationId, TenantId};

#[derive(Clone, Debug, Default, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "classification")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: ClassificationId,
    pub name: String,
    pub name_key: Vec<u8>,
    pub description: Option<String>,
    pub is_exclusive: bool,
}

entity!(tenanted);
