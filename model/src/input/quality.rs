use async_graphql::InputObject;

use crate::{
    AssetId, Patch,
    quality::{Check, Severity},
};

/// A new quality rule. It is checked now, not when it first runs.
#[derive(InputObject)]
pub struct CreateQualityRuleInput {
    /// Unique on its table, whatever its letter case.
    pub name: String,
    /// A table in a source.
    pub table_id: AssetId,
    /// The name of the column that it checks.
    pub column: Option<String>,
    /// How much a failure matters.
    #[graphql(default)]
    pub severity: Severity,
    /// What it checks.
    pub check: Check,
    /// Why it matters.
    pub description: Option<String>,
    /// A SQL condition that chooses the rows to check.
    pub row_filter: Option<String>,
    /// When to run it, as a cron expression in UTC. Without one it runs only on request.
    pub schedule: Option<String>,
    /// A rule that is off runs only when asked for by id, and raises no alerts.
    #[graphql(default = true)]
    pub is_enabled: bool,
}

/// Changes to a rule. A field that is left out stays as it is.
#[derive(Default, InputObject)]
pub struct UpdateQualityRuleInput {
    /// Unique on its table, whatever its letter case.
    pub name: Option<String>,
    /// The name of the column that it checks.
    pub column: Patch<String>,
    /// How much a failure matters.
    pub severity: Option<Severity>,
    /// What it checks.
    pub check: Option<Check>,
    /// Why it matters.
    pub description: Patch<String>,
    /// A SQL condition that chooses the rows to check.
    pub row_filter: Patch<String>,
    /// When to run it, as a cron expression in UTC.
    pub schedule: Patch<String>,
    /// Switching it off resolves its alerts.
    pub is_enabled: Option<bool>,
}

impl From<CreateQualityRuleInput> for UpdateQualityRuleInput {
    fn from(rule: CreateQualityRuleInput) -> Self {
        Self {
            name: Some(rule.name),
            column: Patch::Set(rule.column),
            severity: Some(rule.severity),
            check: Some(rule.check),
            description: Patch::Set(rule.description),
            row_filter: Patch::Set(rule.row_filter),
            schedule: Patch::Set(rule.schedule),
            is_enabled: Some(rule.is_enabled),
        }
    }
}
