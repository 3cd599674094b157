//! A piece of what a task was given to work on. It is kept until the task ends.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{TaskId, TenantId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "task_input")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub task_id: TaskId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub position: i32,
    pub text: String,
}

entity!(tenanted);
