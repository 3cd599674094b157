//! Who changed what, and when. Unlike the change log, these are kept for good.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{Action, AuditId, AuditSubject, TenantId, Timestamp};

use crate::Json;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "audit_entry")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: AuditId,
    pub actor: String,
    pub action: Action,
    pub at: Timestamp,
    /// The id and name of each thing changed, as they were then.
    pub subjects: Json<Vec<AuditSubject>>,
}

entity!(tenanted);
