//! The latest that events have said of a job or dataset.

use std::collections::BTreeMap;

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AssetId, TenantId};
use veinway_openlineage::Facts;

use crate::Json;

#[derive(Clone, Debug, Default, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "report_facts")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub asset_id: AssetId,
    pub facts: Json<Facts>,
    /// How to spell each column that lineage has named with capitals, by its name in lower case.
    pub spellings: Json<BTreeMap<String, String>>,
}

entity!(tenanted);
