//! What one run of one rule found.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{ResultId, RuleId, TaskId, TenantId, Timestamp, quality::CheckOutcome};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "quality_result")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: ResultId,
    pub rule_id: RuleId,
    pub task_id: TaskId,
    pub outcome: CheckOutcome,
    pub actual: Option<String>,
    pub expected: Option<String>,
    pub message: String,
    pub duration_ms: i64,
    pub failing_rows_sql: Option<String>,
    pub checked_at: Timestamp,
}

entity!(tenanted);
