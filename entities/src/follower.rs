//! How far a reader of the change log has come, and which replica may move it on.

use sea_orm::entity::prelude::*;
use veinway_model::{Revision, TenantId, Timestamp};

#[derive(Clone, Debug, Default, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "follower")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub name: String,
    /// Rises whenever the lease changes hands, so that a former holder's updates match nothing.
    pub epoch: i64,
    pub holder: Option<String>,
    pub lease_until: Timestamp,
    /// The copy that is being served, if there is a sound one.
    pub generation: Option<i64>,
    pub revision: Revision,
    pub nonce: i64,
    pub full_sync_at: Option<Timestamp>,
    pub incremental_sync_at: Option<Timestamp>,
    pub last_error: Option<String>,
}

entity!(tenanted);
