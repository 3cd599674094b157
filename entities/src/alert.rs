//! A spell during which a rule failed or could not run, or a pipeline was in trouble.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{
    AlertId, AlertKind, AlertState, AssetId, PipelineId, ResultId, RuleId, TenantId, Timestamp,
    quality::Severity,
};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "alert")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: AlertId,
    pub kind: AlertKind,
    pub state: AlertState,
    pub severity: Severity,
    pub title: String,
    pub message: String,
    pub asset_id: AssetId,
    pub column_id: Option<AssetId>,
    /// The rule may have been deleted since.
    pub rule_id: Option<RuleId>,
    /// The latest result that kept it open.
    pub result_id: Option<ResultId>,
    /// It too may have been deleted since.
    pub pipeline_id: Option<PipelineId>,
    /// When all was last well: its causes came after this.
    pub sound_at: Timestamp,
    pub opened_at: Timestamp,
    pub acknowledged_at: Option<Timestamp>,
    pub acknowledged_by: Option<String>,
    pub resolved_at: Option<Timestamp>,
}

entity!(tenanted);
