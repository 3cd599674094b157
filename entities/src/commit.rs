//! One entry of the change log.

use sea_orm::entity::prelude::*;
use veinway_model::{Changes, Revision, TenantId, Timestamp};

use crate::Json;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "change_log")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub revision: Revision,
    /// Random, so that a commit is told from one that took its number after a restore.
    pub nonce: i64,
    pub committed_at: Timestamp,
    pub actor: String,
    pub changes: Json<Changes>,
}

entity!(tenanted);
