//! A label for assets.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{ClassificationId, TagId, TenantId, quality::Mask};

#[derive(Clone, Debug, Default, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "tag")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: TagId,
    pub name: String,
    pub name_key: Vec<u8>,
    pub description: Option<String>,
    pub color: Option<String>,
    /// Marks a column as sensitive, and says how samples hide it.
    pub mask: Option<Mask>,
    pub propagates: bool,
    pub classification_id: Option<ClassificationId>,
}

entity!(tenanted);
