//! TLS to a database, as `psql` and `mysql` have it: a given authority is the only one trusted.

mod record;
mod tunnel;
mod verifier;

use std::sync::Arc;

pub use record::{mysql_record, postgres_record};
use rustls::{
    ClientConfig,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
pub(crate) use tunnel::Route;
pub use tunnel::Tunnel;
use verifier::Verifier;

use crate::{Error, source_url::invalid};

type Failure = Box<dyn std::error::Error + Send + Sync>;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Tls {
    Disable,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl Tls {
    /// Takes the spellings of both Postgres and MySQL.
    pub fn parse(text: &str) -> Result<Self, Error> {
        match text.to_ascii_lowercase().replace('_', "-").as_str() {
            "disable" | "disabled" => Ok(Self::Disable),
            "prefer" | "preferred" => Ok(Self::Prefer),
            "require" | "required" => Ok(Self::Require),
            "verify-ca" => Ok(Self::VerifyCa),
            "verify-full" | "verify-identity" => Ok(Self::VerifyFull),
            _ => Err(invalid(
                "has an sslmode other than disable, prefer, require, verify-ca or verify-full",
            )),
        }
    }

    /// Whoever names an authority wants the server's certificate checked against it.
    pub fn given_authority(self) -> Self {
        match self {
            Self::Prefer | Self::Require => Self::VerifyCa,
            other => other,
        }
    }

    /// Any public authority signs for anyone, so their signature means nothing without the name.
    pub fn ensure_meaningful(self, has_authority: bool) -> Result<(), &'static str> {
        if self == Self::VerifyCa && !has_authority {
            return Err(
                "sslmode=verify-ca needs the authority's certificate as sslrootcert; for a \
                        public authority, use verify-full",
            );
        }
        Ok(())
    }
}

/// A client's certificates and key, as PEM text.
pub(crate) struct Identity {
    certificates: String,
    key: String,
}

/// `authority` is PEM text. Without it, `verify-full` trusts the public authorities.
pub(crate) fn client_config(
    mode: Tls,
    authority: Option<&str>,
    identity: Option<&Identity>,
) -> Result<Arc<ClientConfig>, Failure> {
    mode.ensure_meaningful(authority.is_some())?;
    let given = authority.map(certificates).transpose();
    let given = given.map_err(|cause| format!("sslrootcert: {cause}"))?;
    let config = ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Verifier::new(mode, given)?));
    Ok(Arc::new(match identity {
        Some(identity) => config.with_client_auth_cert(
            certificates(&identity.certificates)?,
            PrivateKeyDer::from_pem_slice(identity.key.as_bytes())?,
        )?,
        None => config.with_no_client_auth(),
    }))
}

pub(crate) fn certificates(pem: &str) -> Result<Vec<CertificateDer<'static>>, Failure> {
    let all = CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<Vec<_>, _>>();
    // The parser's own words would quote the text.
    all.ok().filter(|all| !all.is_empty()).ok_or_else(|| "it is not a PEM certificate".into())
}

fn provider() -> Arc<CryptoProvider> {
    #[allow(deprecated, reason = "the other drivers use ring, and the binary needs only one")]
    rustls::crypto::ring::default_provider().into()
}
