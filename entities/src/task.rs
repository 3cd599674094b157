//! Long work, which survives a restart.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{TaskId, TaskKind, TaskState, TenantId, Timestamp, Work};

use crate::Json;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "task")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: TaskId,
    pub kind: TaskKind,
    pub state: TaskState,
    pub actor: String,
    pub work: Json<Work>,
    /// What it works on. Two tasks with one subject don't run at once.
    pub subject: i64,
    pub done: i64,
    pub total: Option<i64>,
    pub message: Option<String>,
    /// How often it was claimed. A worker may update it only while this is the count it saw.
    pub attempts: i32,
    pub lease_until: Option<Timestamp>,
    pub created_at: Timestamp,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
}

entity!(tenanted);
