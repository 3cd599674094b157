//! Tokens from an identity provider.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, ensure};
use clap::Args;
use jsonwebtoken::{
    Algorithm, AlgorithmFamily, DecodingKey, Validation,
    jwk::{Jwk, PublicKeyUse},
};
use serde_json::Value;
use tokio::{sync::Mutex, time::Instant};
use url::Url;
use veinway_catalog::{Code, Error, Grant, Result, Tenants};
use veinway_model::Role;

/// How soon a key that the provider has withdrawn stops working.
const KEYS_LAST: Duration = Duration::from_secs(300);
/// A token with an unknown key id makes us ask the provider, but no more often than this.
const LEAST_PAUSE: Duration = Duration::from_secs(5);
const FETCH_TIMEOUT: Duration = Duration::from_secs(5);
const CLOCK_SKEW_SECONDS: u64 = 30;
const MIN_SECRET_BYTES: usize = 32;

#[derive(Args)]
#[command(next_help_heading = "Tokens from an identity provider")]
pub struct JwtOptions {
    /// Where the provider publishes its keys
    #[arg(long, env = "VEINWAY_JWKS_URL", value_name = "URL", conflicts_with = "jwt_secret")]
    jwks_url: Option<Url>,
    /// A shared secret of at least 32 bytes, for HS256, HS384 and HS512
    #[arg(long, env = "VEINWAY_JWT_SECRET", hide_env_values = true, value_name = "SECRET")]
    jwt_secret: Option<String>,
    /// What a token's `iss` must be
    #[arg(long, env = "VEINWAY_JWT_ISSUER", value_name = "ISSUER")]
    jwt_issuer: Option<String>,
    /// What a token's `aud` must name
    #[arg(long, env = "VEINWAY_JWT_AUDIENCE", value_name = "AUDIENCE")]
    jwt_audience: Option<String>,
    /// The claim that holds a role or a list of them, or a JSON pointer to it
    #[arg(
        long,
        env = "VEINWAY_JWT_ROLE_CLAIM",
        value_name = "CLAIM",
        default_value = "veinway_role"
    )]
    jwt_role_claim: String,
    /// The claim that holds a tenant's name or a list of them
    #[arg(long, env = "VEINWAY_JWT_TENANT_CLAIM", value_name = "CLAIM")]
    jwt_tenant_claim: Option<String>,
    /// The tenant of tokens that name none [default: they are refused once there is a second tenant]
    #[arg(long, env = "VEINWAY_JWT_DEFAULT_TENANT", value_name = "NAME")]
    jwt_default_tenant: Option<String>,
}

pub struct Jwt {
    keys: Keys,
    validation: Validation,
    role_claim: String,
    tenant_claim: Option<String>,
    default_tenant: Option<String>,
}

enum Keys {
    Shared(DecodingKey),
    Published(Box<Provider>),
}

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::Unauthenticated, format!("the token is not valid: {cause}"))
}

impl Jwt {
    pub fn new(options: &JwtOptions) -> anyhow::Result<Option<Self>> {
        let keys = match (&options.jwks_url, &options.jwt_secret) {
            (Some(url), _) => {
                let is_safe = url.scheme() == "https"
                    || crate::http::is_loopback(url.host_str().unwrap_or_default());
                ensure!(
                    is_safe,
                    "--jwks-url: must start with https://, or anyone on the way could forge a key"
                );
                let http = reqwest::Client::builder()
                    .timeout(FETCH_TIMEOUT)
                    .https_only(url.scheme() == "https")
                    .build()?;
                Keys::Published(Box::new(Provider {
                    url: url.clone(),
                    http,
                    known: Default::default(),
                    asked_at: Default::default(),
                }))
            }
            (None, Some(secret)) => {
                ensure!(
                    secret.len() >= MIN_SECRET_BYTES,
                    "--jwt-secret: must be at least {MIN_SECRET_BYTES} bytes"
                );
                Keys::Shared(DecodingKey::from_secret(secret.as_bytes())?)
            }
            (None, None) => {
                ensure!(
                    options.jwt_issuer.is_none(),
                    "--jwt-issuer: needs --jwks-url or --jwt-secret"
                );
                return Ok(None);
            }
        };
        let mut validation = Validation::default();
        validation.set_issuer(&[options
            .jwt_issuer
            .as_ref()
            .context("--jwt-issuer: is needed to take tokens")?]);
        validation.set_audience(&[options
            .jwt_audience
            .as_ref()
            .context("--jwt-audience: is needed to take tokens")?]);
        validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        (validation.validate_nbf, validation.leeway) = (true, CLOCK_SKEW_SECONDS);
        Ok(Some(Self {
            keys,
            validation,
            role_claim: options.jwt_role_claim.clone(),
            tenant_claim: options.jwt_tenant_claim.clone(),
            default_tenant: options.jwt_default_tenant.clone(),
        }))
    }

    /// A token that names no role is a viewer's.
    pub(super) async fn check(&self, token: &str) -> Result<Grant> {
        let header = jsonwebtoken::decode_header(token).map_err(invalid)?;
        let key = match &self.keys {
            Keys::Shared(key) => key.clone(),
            Keys::Published(provider) => provider.key(header.kid.as_deref(), header.alg).await?,
        };
        // The key decides the family, never the token: else a public key could pass for a secret.
        let validation =
            Validation { algorithms: key.family().algorithms().into(), ..self.validation.clone() };
        let claims =
            jsonwebtoken::decode::<Value>(token, &key, &validation).map_err(invalid)?.claims;

        let subject = claims["sub"].as_str().filter(|subject| !subject.contains(char::is_control));
        let roles = texts(&claims, &self.role_claim).filter_map(|role| role.parse().ok());
        let tenants = self.tenants(&claims);
        let actor =
            format!("user:{}", subject.ok_or_else(|| invalid("its `sub` is not a name"))?).into();
        Ok(Grant { actor, role: roles.max().unwrap_or(Role::Viewer), tenants })
    }

    /// A claim that is there but lists nothing grants nothing, whatever the default is.
    fn tenants(&self, claims: &Value) -> Tenants {
        match (&self.tenant_claim, &self.default_tenant) {
            (Some(claim), default) if default.is_none() || !value(claims, claim).is_null() => {
                Tenants::Named(texts(claims, claim).map(Into::into).collect())
            }
            (_, Some(default)) => Tenants::Named(vec![default.clone()]),
            (_, None) => Tenants::Unnamed,
        }
    }
}

fn value<'a>(claims: &'a Value, claim: &str) -> &'a Value {
    claims.get(claim).or_else(|| claims.pointer(claim)).unwrap_or(&Value::Null)
}

fn texts<'a>(claims: &'a Value, claim: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let value = value(claims, claim);
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
        .iter()
        .filter_map(Value::as_str)
}

struct Provider {
    url: Url,
    http: reqwest::Client,
    known: parking_lot::Mutex<Option<(Instant, Arc<[Jwk]>)>>,
    /// Held while asking, so that requests that need a new key share one fetch.
    asked_at: Mutex<Option<Instant>>,
}

impl Provider {
    async fn key(&self, id: Option<&str>, algorithm: Algorithm) -> Result<DecodingKey> {
        let fits = |jwk: &&Jwk| {
            let about = &jwk.common;
            id.is_none_or(|id| about.key_id.as_deref() == Some(id))
                && about.public_key_use != Some(PublicKeyUse::Encryption)
                && about.key_algorithm.is_none_or(|only| only.to_string().parse() == Ok(algorithm))
        };
        let find = || {
            let (fetched_at, keys) = self.known.lock().clone()?;
            let mut keys =
                keys.iter().filter(fits).filter_map(|jwk| DecodingKey::from_jwk(jwk).ok());
            Some((fetched_at, keys.find(|key| key.family() != AlgorithmFamily::Hmac)))
        };
        match find() {
            Some((fetched_at, Some(key))) if fetched_at.elapsed() < KEYS_LAST => return Ok(key),
            // While the provider is down, or another request is asking it, the last keys serve.
            Some((_, Some(key))) if self.asked_at.try_lock().is_err() => return Ok(key),
            _ => self.refresh().await,
        }
        let (_, key) = find().ok_or_else(|| {
            Error::unavailable("the identity provider's keys could not be fetched")
        })?;
        key.ok_or_else(|| invalid("the identity provider has no such signing key"))
    }

    async fn refresh(&self) {
        let mut asked_at = self.asked_at.lock().await;
        if asked_at.is_some_and(|time| time.elapsed() < LEAST_PAUSE) {
            return;
        }
        let fetch = async {
            self.http.get(self.url.clone()).send().await?.error_for_status()?.json::<Value>().await
        };
        match fetch.await {
            Ok(set) => {
                // One key of a kind that we can't read must not spoil the others.
                let keys = set["keys"].as_array().into_iter().flatten();
                let keys = keys.filter_map(|key| serde_json::from_value(key.clone()).ok());
                *self.known.lock() = Some((Instant::now(), keys.collect()));
            }
            Err(cause) => tracing::warn!("--jwks-url: {:#}", anyhow::Error::from(cause)),
        }
        *asked_at = Some(Instant::now());
    }
}
