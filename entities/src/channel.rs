//! Where notifications go.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{ChannelId, ChannelKind, TenantId, input::AlertFilter};

use crate::Json;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "channel")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: ChannelId,
    pub name: String,
    pub name_key: Vec<u8>,
    pub kind: ChannelKind,
    /// Safe to show: the addresses, or a URL's origin.
    pub target: String,
    /// The whole URL and the signing secret, encrypted.
    pub sealed: String,
    pub filter: Json<AlertFilter>,
    pub wants_alerts: bool,
    pub wants_digest: bool,
}

entity!(tenanted);
