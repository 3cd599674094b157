//! The SQL of a job, view or dashboard.

use std::collections::BTreeMap;

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AssetId, Diagnostic, Revision, SourceId, SqlDialect, TenantId, Timestamp};

use crate::Json;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "script")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub asset_id: AssetId,
    pub text: String,
    /// When the text last changed.
    pub changed_at: Timestamp,
    pub dialect: SqlDialect,
    pub source_id: Option<SourceId>,
    pub default_database: Option<String>,
    /// The values that it was recorded with.
    pub variables: Option<Json<BTreeMap<String, String>>>,
    #[serde(default)]
    pub is_shell: bool,
    /// Names the jobs that were recorded together with it.
    pub collection: Option<String>,
    pub diagnostics: Json<Vec<Diagnostic>>,
    /// Of the tables that it creates, so that a new analysis repeats only DDL that has changed.
    pub ddl_digest: i64,
    /// The revision at which a table that it uses changed, until it is analysed again.
    pub stale_since: Option<Revision>,
}

entity!(tenanted);
