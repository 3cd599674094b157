//! From a request's credential to its caller. What that caller may do is the services' business.

mod jwt;
mod rate;

use std::time::Duration;

use axum::http::{HeaderMap, header::AUTHORIZATION};
pub use jwt::{Jwt, JwtOptions};
pub use rate::RateLimit;
use veinway_catalog::{Caller, Catalog, Code, Error, Grant, Result, Tenants};

pub const TENANT_HEADER: &str = "x-tenant-id";
/// How soon an idle stream notices that its credential has ended.
const RECHECK: Duration = Duration::from_secs(5);

/// What a request says about who sends it.
#[derive(Clone, Default)]
pub struct Credentials {
    token: Option<String>,
    tenant: Option<String>,
}

impl Credentials {
    pub fn in_headers(headers: &HeaderMap) -> Self {
        Self::default().or_in(|name| headers.get(name).map(|value| value.to_str().unwrap_or("?")))
    }

    /// A browser can't set a WebSocket's headers, so they may come in its first message instead.
    pub fn or_in_payload(self, payload: &serde_json::Value) -> Self {
        let fields = payload.get("headers").unwrap_or(payload).as_object();
        self.or_in(|name| {
            fields?.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?.1.as_str()
        })
    }

    fn or_in<'a>(self, field: impl Fn(&str) -> Option<&'a str>) -> Self {
        let bearer = field(AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '));
        let token = bearer
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, token)| token.trim().into());
        Self {
            token: token.or(self.token),
            tenant: field(TENANT_HEADER).map(Into::into).or(self.tenant),
        }
    }
}

pub struct Gate {
    pub catalog: Catalog,
    pub jwt: Option<Jwt>,
    pub rate: RateLimit,
}

impl Gate {
    /// The caller of one request, which is counted against its credential's rate.
    pub async fn admit(&self, credentials: &Credentials) -> Result<Caller> {
        let caller = self.identify(credentials).await?;
        self.count(&caller)?;
        Ok(caller)
    }

    pub fn count(&self, caller: &Caller) -> Result<()> {
        if self.catalog.is_guarded() { self.rate.count(caller) } else { Ok(()) }
    }

    pub async fn identify(&self, Credentials { token, tenant }: &Credentials) -> Result<Caller> {
        let unknown = |cause| Err(Error::new(Code::Unauthenticated, cause));
        let grant = match (token, &self.jwt) {
            _ if !self.catalog.is_guarded() => {
                let Caller { tenant, actor, role } = Caller::local();
                Grant { actor, role, tenants: Tenants::One(tenant) }
            }
            (None, _) => {
                return unknown("send an API key or a token as `Authorization: Bearer ...`");
            }
            (Some(key), _) if key.starts_with(Catalog::KEY_PREFIX) => {
                self.catalog.check_key(key).await?
            }
            (Some(token), Some(jwt)) => jwt.check(token).await?,
            (Some(_), None) => {
                return unknown("that is not an API key, and this server takes no other token");
            }
        };
        self.catalog.admit(grant, tenant.as_deref()).await
    }

    /// Waits until the credential is revoked or expires.
    pub async fn lapse(&self, credentials: &Credentials) -> Error {
        loop {
            tokio::time::sleep(RECHECK).await;
            match self.identify(credentials).await {
                Err(error) if error.code != Code::Unavailable => return error,
                _ => {}
            }
        }
    }
}
