//! A tenant, and the head of its change log. Updating this row is its write lock.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{Revision, TenantId, Timestamp};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "tenant")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: TenantId,
    pub name: String,
    pub revision: Revision,
    pub nonce: i64,
    pub committed_at: Timestamp,
    /// The last revision that opened or closed an edge.
    pub lineage_revision: Revision,
    pub last_id: i64,
}

entity!();
