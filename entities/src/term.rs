//! An entry of the glossary.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{OwnerId, TenantId, TermId, TermStatus};

use crate::Json;

#[derive(Clone, Debug, Default, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "term")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: TermId,
    pub name: String,
    pub name_key: Vec<u8>,
    pub definition: Option<String>,
    pub category: Option<String>,
    pub category_key: Option<Vec<u8>>,
    pub synonyms: Json<Vec<String>>,
    pub status: TermStatus,
    pub owner_id: Option<OwnerId>,
}

entity!(tenanted);
