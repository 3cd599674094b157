use async_graphql::{ID, InputObject};

use crate::{Action, Role, Timestamp};

/// A new API key, for the tenant of this request.
#[derive(InputObject)]
pub struct CreateApiKeyInput {
    /// Unique, whatever its letter case. The audit trail shows it as `key:NAME`.
    pub name: String,
    /// At most your own.
    pub role: Role,
    /// By default it lasts until it is revoked.
    pub expires_at: Option<Timestamp>,
}

/// Which audit entries are wanted. All conditions must hold.
#[derive(Default, InputObject)]
pub struct AuditFilter {
    /// About the thing with this id.
    pub subject_id: Option<ID>,
    /// Made by this actor.
    pub actor: Option<String>,
    /// Of any of these actions.
    pub actions: Option<Vec<Action>>,
    /// Made at this time or later.
    pub since: Option<Timestamp>,
}
