//! Where a source looks for a table whose name has no schema.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{Path, SourceId, TenantId};

use crate::Json;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "search_path")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub source_id: SourceId,
    pub databases: Json<Vec<Path>>,
}

entity!(tenanted);
