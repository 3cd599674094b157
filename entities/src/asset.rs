//! Anything in the catalog, columns included.
//!
//! A column's type and keys are here and not in a side table: columns are nineteen rows in twenty,
//! and are hardly ever read without them.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{
    AssetId, AssetKind, AssetStatus, CasePolicy, Origin, SourceId, TableType, TenantId, Timestamp,
};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "asset")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: AssetId,
    pub kind: AssetKind,
    pub status: AssetStatus,
    /// Who decides its name and columns.
    pub origin: Origin,
    pub source_id: Option<SourceId>,
    /// A column's dataset, or a table's database.
    pub parent_id: Option<AssetId>,
    pub name: String,
    pub qualified_name: String,
    /// Orders lists. Columns have none.
    pub sort_key: Option<Vec<u8>>,
    pub is_case_sensitive: bool,
    /// That of the highest origin that has one.
    pub description: Option<String>,
    pub description_origin: Option<Origin>,
    pub table_type: Option<TableType>,
    /// Whether its columns are all known, and not just those that some SQL mentions.
    pub has_schema: bool,
    pub position: i32,
    pub data_type: Option<String>,
    pub is_nullable: Option<bool>,
    pub default_value: Option<String>,
    pub is_primary_key: bool,
    pub is_partition_key: bool,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

entity!(tenanted);

impl Model {
    pub fn is_live(&self) -> bool {
        self.status != AssetStatus::Deleted
    }

    pub fn case(&self) -> CasePolicy {
        if self.is_case_sensitive { CasePolicy::Sensitive } else { CasePolicy::Insensitive }
    }
}
