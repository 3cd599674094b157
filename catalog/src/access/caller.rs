//! Who is asking.

use std::sync::Arc;

use veinway_model::{Action, Role, TenantId};

use crate::{Code, Error, Result};

/// Every service call takes one, and sees only its tenant. Authorisation happens in the services,
/// so no interface can differ from another; and a write can't begin without naming its action.
#[derive(Clone, Debug)]
pub struct Caller {
    pub tenant: TenantId,
    /// The name under which its changes are recorded.
    pub actor: Arc<str>,
    pub role: Role,
}

impl Caller {
    /// The one user of a server that has no authentication, or someone with the store in hand.
    pub fn local() -> Self {
        Self::on_behalf_of(TenantId::DEFAULT, "local")
    }

    /// The server itself, doing scheduled or derived work.
    pub fn system(tenant: TenantId) -> Self {
        Self::on_behalf_of(tenant, "veinway")
    }

    /// The server, doing work that was authorised when `actor` asked for it.
    pub fn on_behalf_of(tenant: TenantId, actor: &str) -> Self {
        Self { tenant, actor: actor.into(), role: Role::Operator }
    }

    pub fn may(&self, action: Action) -> bool {
        self.role >= action.least_role()
    }

    pub fn authorize(&self, action: Action) -> Result<()> {
        if self.may(action) {
            return Ok(());
        }
        let (needed, role) = (action.least_role(), self.role);
        Err(Error::new(
            Code::Forbidden,
            format!("{action} needs the role {needed}, and you have {role}"),
        ))
    }
}
