//! Who is asking.

use std::sync::Arc;

use veinway_model::TenantId;

/// Every service call takes one, and sees only its tenant.
#[derive(Clone, Debug)]
pub struct Caller {
    pub tenant: TenantId,
    /// The name under which the change log records its writes.
    pub actor: Arc<str>,
}

impl Caller {
    /// The one user of a server that has no authentication.
    pub fn local() -> Self {
        Self { tenant: TenantId::DEFAULT, actor: "local".into() }
    }

    /// The server itself, doing scheduled or derived work.
    pub fn system(tenant: TenantId) -> Self {
        Self { tenant, actor: "veinway".into() }
    }
}
