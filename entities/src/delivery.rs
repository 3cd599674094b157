//! One notification on its way to one channel.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{ChannelId, DeliveryId, Notification, TenantId, Timestamp};

use crate::Json;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "delivery")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: DeliveryId,
    pub channel_id: ChannelId,
    pub notification: Json<Notification>,
    pub attempts: i32,
    /// `None` once it has been delivered or given up.
    pub next_attempt_at: Option<Timestamp>,
    pub delivered_at: Option<Timestamp>,
    pub last_error: Option<String>,
    pub created_at: Timestamp,
}

entity!(tenanted);
