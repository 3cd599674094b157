//! One step of lineage, and the interval during which it held.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AssetId, AssetKind, ColumnUse, EdgeId, Origin, Revision, TenantId, Timestamp};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "edge")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: EdgeId,
    pub from_id: AssetId,
    pub to_id: AssetId,
    pub to_dataset_id: AssetId,
    pub to_kind: AssetKind,
    pub job_id: Option<AssetId>,
    pub origin: Origin,
    pub column_use: Option<ColumnUse>,
    pub expression: Option<String>,
    pub opened_revision: Revision,
    pub opened_at: Timestamp,
    pub closed_revision: Option<Revision>,
    pub closed_at: Option<Timestamp>,
}

entity!(tenanted);
