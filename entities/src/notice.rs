//! An alert's opening or end that is waiting to be grouped into notifications.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AlertId, AlertState, TenantId, Timestamp};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "notice")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: i64,
    pub alert_id: AlertId,
    pub state: AlertState,
    pub created_at: Timestamp,
}

entity!(tenanted);
