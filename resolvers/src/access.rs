//! Who is asking, API keys, tenants and the audit trail.

use async_graphql::{Context, Object, SimpleObject};
use strum::VariantArray;
use veinway_catalog::{self as catalog, Result};
use veinway_model::{
    Action, ApiKeyId, AuditId, AuditSubject, Role, Timestamp,
    input::{AuditFilter, CreateApiKeyInput},
};

use crate::{
    connection::{Connection, paging},
    many::Many,
    session::{Session, services},
};

impl Session {
    pub(crate) async fn audit_entry(&self, id: AuditId) -> Result<Option<AuditEntry>> {
        Ok(self
            .load(id, |catalog, caller, ids| Box::pin(catalog.audit_entries(caller, ids)))
            .await?
            .map(AuditEntry))
    }
}

/// Whoever is making this request.
#[derive(SimpleObject)]
struct Viewer {
    /// As the audit trail records it: `key:NAME`, `user:SUBJECT`, or `local` with no authentication.
    name: String,
    /// Its role.
    role: Role,
    /// The tenant that this request is in.
    tenant: Tenant,
    /// All that it may do besides reading, so that a page can hide the rest.
    allowed_actions: Vec<Action>,
}

/// A company or unit whose catalog is invisible to every other.
#[derive(SimpleObject)]
struct Tenant {
    /// What `X-Tenant-Id` and a token's claim call it.
    name: String,
}

pub(crate) struct ApiKey(pub catalog::ApiKey);

/// A credential for one tenant or, with the role OPERATOR, for all.
#[Object]
impl ApiKey {
    /// Opaque and permanent.
    pub async fn id(&self) -> ApiKeyId {
        self.0.id
    }

    /// Unique, whatever its letter case.
    async fn name(&self) -> &str {
        &self.0.name
    }

    /// What it may do.
    async fn role(&self) -> Role {
        self.0.role
    }

    /// Who made it.
    async fn created_by(&self) -> &str {
        &self.0.created_by
    }

    /// When it was made.
    async fn created_at(&self) -> Timestamp {
        self.0.created_at
    }

    /// When it stops working.
    async fn expires_at(&self) -> Option<Timestamp> {
        self.0.expires_at
    }

    /// When it was revoked.
    async fn revoked_at(&self) -> Option<Timestamp> {
        self.0.revoked_at
    }
}

/// A key that has just been made.
#[derive(SimpleObject)]
struct NewApiKey {
    /// The key.
    key: ApiKey,
    /// Send it as `Authorization: Bearer TOKEN`. It is shown only this once.
    token: String,
}

pub(crate) struct AuditEntry(pub catalog::AuditEntry);

/// Who changed what, and when.
#[Object]
impl AuditEntry {
    /// Opaque and permanent.
    pub async fn id(&self) -> AuditId {
        self.0.id
    }

    /// Who; `veinway` for scheduled work.
    async fn actor(&self) -> &str {
        &self.0.actor
    }

    /// What they did.
    async fn action(&self) -> Action {
        self.0.action
    }

    /// What they did it to.
    async fn subjects(&self) -> Many<&AuditSubject> {
        self.0.subjects.iter().collect()
    }

    /// When.
    async fn at(&self) -> Timestamp {
        self.0.at
    }
}

#[derive(Default)]
pub struct AccessQuery;

#[Object]
impl AccessQuery {
    /// Whoever is making this request, and what they may do.
    async fn viewer(&self, ctx: &Context<'_>) -> Result<Viewer> {
        let (catalog, caller) = services(ctx);
        Ok(Viewer {
            name: caller.actor.to_string(),
            role: caller.role,
            tenant: Tenant { name: catalog.own_tenant(caller).await?.name },
            allowed_actions: Action::VARIANTS
                .iter()
                .copied()
                .filter(|action| caller.may(*action))
                .collect(),
        })
    }

    /// This tenant's API keys, by name. For admins.
    async fn api_keys(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<ApiKey>> {
        let (catalog, caller) = services(ctx);
        Ok(Connection(catalog.list(caller, &paging(ctx, first, after)?).await?.map(ApiKey)))
    }

    /// This tenant's changes, newest first. For admins.
    async fn audit_trail(
        &self,
        ctx: &Context<'_>,
        filter: Option<AuditFilter>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<AuditEntry>> {
        let (catalog, caller) = services(ctx);
        Ok(Connection(
            catalog
                .audit_trail(caller, filter.unwrap_or_default(), &paging(ctx, first, after)?)
                .await?
                .map(AuditEntry),
        ))
    }

    /// Every tenant, oldest first. For operators.
    async fn tenants(&self, ctx: &Context<'_>) -> Result<Many<Tenant>> {
        let (catalog, caller) = services(ctx);
        Ok(catalog
            .tenants(caller)
            .await?
            .into_iter()
            .map(|tenant| Tenant { name: tenant.name })
            .collect())
    }
}

#[derive(Default)]
pub struct AccessMutation;

#[Object]
impl AccessMutation {
    /// Makes a key. Once one exists, a server that starts asks every caller for a credential.
    async fn create_api_key(
        &self,
        ctx: &Context<'_>,
        input: CreateApiKeyInput,
    ) -> Result<NewApiKey> {
        let (catalog, caller) = services(ctx);
        catalog
            .create_key(caller, input)
            .await
            .map(|(key, token)| NewApiKey { key: ApiKey(key), token })
    }

    /// Stops a key from working, at once and on every replica. Its subscriptions end.
    async fn revoke_api_key(&self, ctx: &Context<'_>, id: ApiKeyId) -> Result<ApiKey> {
        let (catalog, caller) = services(ctx);
        catalog.revoke_key(caller, id).await.map(ApiKey)
    }

    /// Makes an empty tenant. Make its first key with the header `X-Tenant-Id: NAME`.
    async fn create_tenant(&self, ctx: &Context<'_>, name: String) -> Result<Tenant> {
        let (catalog, caller) = services(ctx);
        Ok(Tenant { name: catalog.create_tenant(caller, &name).await?.name })
    }
}
