//! That a rule's stored results, alerts or notifications may quote values of something that had no
//! mask at the time. It outlives the rule, as alerts do.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{RuleId, TenantId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "quote")]
pub struct Model {
    pub tenant_id: TenantId,
    /// A column, a table or a source. No two of those have one number.
    #[sea_orm(primary_key, auto_increment = false)]
    pub subject_id: i64,
    #[sea_orm(primary_key, auto_increment = false)]
    pub rule_id: RuleId,
    /// Whether the values would be in an error, and not in a measure.
    #[sea_orm(primary_key, auto_increment = false)]
    pub is_error: bool,
    /// Whether another tool ran the rule, and so chose all the words of its errors.
    pub is_reported: bool,
}

entity!(tenanted);
