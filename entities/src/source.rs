//! An outside database that is crawled and checked.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{SourceId, SourceKind, TenantId, Timestamp};

use crate::Json;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "source")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: SourceId,
    pub name: String,
    pub name_key: Vec<u8>,
    pub kind: SourceKind,
    /// Without its password.
    pub url: String,
    /// The whole URL, encrypted.
    pub sealed_url: String,
    pub include: Json<Vec<String>>,
    pub exclude: Json<Vec<String>>,
    pub description: Option<String>,
    pub schedule: Option<String>,
    /// When the last complete crawl listed it.
    pub crawled_at: Option<Timestamp>,
    /// A deleted source keeps its row, so that adding it again brings its assets back.
    pub is_deleted: bool,
}

entity!(tenanted);
