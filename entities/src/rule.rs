//! A quality rule, and what its next run must remember.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{
    AssetId, ResultId, RuleId, TenantId, Timestamp,
    quality::{Check, Severity},
};

use crate::Json;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "quality_rule")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: RuleId,
    pub table_id: AssetId,
    /// By id, so that the rule follows a renamed column.
    pub column_id: Option<AssetId>,
    pub name: String,
    pub name_key: Vec<u8>,
    pub description: Option<String>,
    pub check: Json<Check>,
    pub row_filter: Option<String>,
    pub severity: Severity,
    pub is_enabled: bool,
    pub schedule: Option<String>,
    pub muted_until: Option<Timestamp>,
    /// The columns that SCHEMA_CHANGE compares with: each one's name and type.
    pub baseline: Json<Vec<(String, Option<String>)>>,
    /// What VOLUME_CHANGE compares with: the rows of the last run that passed or was accepted.
    pub last_row_count: Option<i64>,
    /// The rows of the last run that counted them, whatever came of it.
    #[serde(default)]
    pub seen_row_count: Option<i64>,
    pub last_result_id: Option<ResultId>,
    /// When the run that gave the last result began.
    pub last_run_at: Option<Timestamp>,
    /// When it last passed or, if never, was created.
    pub sound_at: Timestamp,
}

entity!(tenanted);
