//! API keys, and what any credential grants.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use sha2::{Digest, Sha256};
use veinway_entities::api_key::{Column, Entity};
use veinway_model::{Action, ApiKeyId, Role, TenantId, Timestamp, input::CreateApiKeyInput};

use crate::{ApiKey, Caller, Catalog, Code, Error, Result, check, store::Store};

/// What a valid credential allows.
#[derive(Clone, Debug)]
pub struct Grant {
    pub actor: Arc<str>,
    pub role: Role,
    pub tenants: Tenants,
}

/// The tenants that a credential is for. An operator's is also for every other.
#[derive(Clone, Debug)]
pub enum Tenants {
    One(TenantId),
    /// The first is meant unless another is chosen.
    Named(Vec<String>),
    /// It names none, which leaves no doubt only while there is just one.
    Unnamed,
}

/// A key is 256 random bits, so a plain digest is as safe as a slow one.
fn digest(token: &str) -> Vec<u8> {
    Sha256::digest(token).to_vec()
}

impl Store {
    /// Whether a key was ever made, in any tenant.
    pub async fn has_keys(&self) -> Result<bool> {
        Ok(Entity::find().one(self.all_tenants()).await?.is_some())
    }
}

impl Catalog {
    /// What every key starts with, which tells it from a JWT and lets secret scanners find it.
    pub const KEY_PREFIX: &str = "vw_";

    /// The key, and the token that stands for it. The token can't be had again.
    pub async fn create_key(
        &self,
        caller: &Caller,
        input: CreateApiKeyInput,
    ) -> Result<(ApiKey, String)> {
        let mut tx = self.store.write(caller, Action::CreateKey).await?;
        let name = check::label("name", &input.name)?;
        if input.role > caller.role {
            return Err(
                Error::new(Code::Forbidden, "a key's role may not be above your own").at("role")
            );
        }
        if input.expires_at.is_some_and(|end| end <= tx.now()) {
            return Err(Error::bad_input("expiresAt", "must lie in the future"));
        }
        let token = format!(
            "{}{}",
            Self::KEY_PREFIX,
            BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>())
        );
        let key = ApiKey {
            tenant_id: caller.tenant,
            id: tx.new_id(),
            name_key: check::key(&name),
            name,
            digest: digest(&token),
            role: input.role,
            created_by: caller.actor.to_string(),
            created_at: tx.now(),
            expires_at: input.expires_at,
            revoked_at: None,
        };
        tx.save(&key).await?;
        tx.commit_with((key, token)).await
    }

    /// It stays in the list, so that its name in the audit trail keeps its meaning.
    pub async fn revoke_key(&self, caller: &Caller, id: ApiKeyId) -> Result<ApiKey> {
        let mut tx = self.store.write(caller, Action::RevokeKey).await?;
        let key: ApiKey = tx.read().require("id", id).await?;
        if key.role > caller.role {
            return Err(Error::new(Code::Forbidden, "the key's role is above your own").at("id"));
        }
        let key = ApiKey { revoked_at: key.revoked_at.or(Some(tx.now())), ..key };
        tx.save(&key).await?;
        tx.commit_with(key).await
    }

    /// Asks the record every time, so that a revoked key stops working at once on every replica.
    pub async fn check_key(&self, token: &str) -> Result<Grant> {
        let key = Box::pin(
            Entity::find().filter(Column::Digest.eq(digest(token))).one(self.store.all_tenants()),
        )
        .await?;
        let refuse = |cause| Err(Error::new(Code::Unauthenticated, cause));
        match key {
            None => refuse("the API key is not known"),
            Some(ApiKey { revoked_at: Some(_), .. }) => refuse("the API key has been revoked"),
            Some(ApiKey { expires_at: Some(end), .. }) if end <= Timestamp::now() => {
                refuse("the API key has expired")
            }
            Some(key) => Ok(Grant {
                actor: format!("key:{}", key.name).into(),
                role: key.role,
                tenants: Tenants::One(key.tenant_id),
            }),
        }
    }
}
