//! An OpenLineage namespace and name, and the asset that they mean.

use std::collections::BTreeSet;

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{AssetId, TenantId};

use crate::Json;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "report_name")]
pub struct Model {
    /// The identifier's key.
    #[sea_orm(primary_key, auto_increment = false)]
    pub digest: i64,
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant_id: TenantId,
    pub asset_id: AssetId,
    pub identifier: Json<veinway_openlineage::Identifier>,
    pub host_key: Option<i64>,
    /// The keys of the better names that events have given together with this one.
    pub claimants: Json<BTreeSet<i64>>,
    /// Its own asset was merged into this one, which is not to be named after it.
    pub is_alias: bool,
}

entity!(tenanted);
