//! The little that every event must know of a job or dataset, to tell whether it brings news.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AssetId, TenantId, Timestamp};
use veinway_openlineage::Stamps;

use crate::Json;

#[derive(Clone, Debug, Default, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "report_state")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub asset_id: AssetId,
    pub stamps: Json<Stamps>,
    /// The asset was deleted, so the next event that names it is news.
    pub is_stale: bool,
    /// Of a job's latest completed run that names a dataset: its end, and the digests of itself,
    /// its parent and its flows.
    pub completed_at: Option<Timestamp>,
    pub completed_run: Option<i64>,
    pub completed_parent: Option<i64>,
    pub completed_flows: Option<i64>,
    /// No run that could count has said more than that one.
    pub is_steady: bool,
    /// The digests of the flows that the job's edges are drawn from.
    pub drawn: Json<Vec<i64>>,
}

entity!(tenanted);
