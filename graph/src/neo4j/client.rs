//! The connection: its URL, its time-outs, and what its failures mean.

use std::{io, time::Duration};

use neo4rs::{ConfigBuilder, Graph, Neo4jClientErrorKind, Neo4jErrorKind, Query};
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, timeout};
use url::Url;

use crate::{Error, Result};

const SCHEMES: [&str; 6] = ["bolt", "bolt+s", "bolt+ssc", "neo4j", "neo4j+s", "neo4j+ssc"];
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
const REST: Duration = Duration::from_secs(30);

/// A call's time-out, in multiples of the configured one.
#[derive(Clone, Copy)]
pub(super) enum Patience {
    Short = 1,
    Long = 6,
}

pub(super) struct Client {
    graph: Graph,
    /// The URL without its credentials, for messages.
    address: String,
    timeout: Duration,
    /// When a call last timed out, unless one has been answered since.
    hung_at: Mutex<Option<Instant>>,
}

impl Client {
    pub fn new(url: &str) -> Result<Self> {
        // A mistyped URL may have its password in any part, so no message quotes one.
        let wrong = |cause: &str| Error::Config(format!("the Neo4j URL is wrong: {cause}"));
        let url = Url::parse(url).map_err(|error| wrong(&error.to_string()))?;
        let Some(host) = url.host_str().filter(|_| SCHEMES.contains(&url.scheme())) else {
            return Err(wrong("it must start with bolt://, or bolt+s:// for TLS, and a host"));
        };
        if url.fragment().is_some() || url[url::Position::BeforePath..].contains('@') {
            return Err(wrong("percent-encode any `/`, `?` or `#` in the password"));
        }
        // This client does no routing, so `neo4j://` means the one server that it names.
        let scheme = url.scheme().replace("neo4j", "bolt");
        let address = format!("{scheme}://{host}:{}", url.port().unwrap_or(7687));

        let decode = |part| percent_decode_str(part).decode_utf8_lossy();
        let mut config = (ConfigBuilder::new().uri(&address))
            .user(decode(url.username()))
            .password(decode(url.password().unwrap_or_default()));
        if let Some(database) = url.path().strip_prefix('/').filter(|name| !name.is_empty()) {
            config = config.db(&*decode(database));
        }
        let mut timeout = DEFAULT_TIMEOUT;
        for (option, value) in url.query_pairs() {
            match &*option {
                "ca" if scheme == "bolt+s" => config = config.with_client_certificate(&*value),
                "timeout" => match value.parse() {
                    Ok(seconds @ 0.001..=3600.0) => timeout = Duration::from_secs_f64(seconds),
                    _ => return Err(wrong("`timeout` must be seconds, from 0.001 to 3600")),
                },
                _ => return Err(wrong("its options are `timeout` and, with bolt+s://, `ca`")),
            }
        }
        let config = config.connection_timeout(timeout * Patience::Long as u32).build();
        let graph = config.and_then(Graph::connect).map_err(|error| {
            Error::Config(format!("cannot set up the connection to Neo4j at {address}: {error}"))
        })?;
        Ok(Self { graph, address, timeout, hung_at: Mutex::new(None) })
    }

    /// Refuses for a while after a time-out, so that a hanging server slows one request, not all.
    pub fn require_responsive(&self) -> Result<()> {
        match *self.hung_at.lock() {
            Some(at) if at.elapsed() < REST => Err(self.unavailable("a recent call timed out")),
            _ => Ok(()),
        }
    }

    /// The column `result` of a statement's only row, if it has one.
    pub async fn ask<T: DeserializeOwned>(
        &self,
        query: Query,
        patience: Patience,
    ) -> Result<Option<T>> {
        let row = self.call(query, patience).await?.map_err(|error| self.explain(error))?;
        row.map(|row| row.get("result")).transpose().map_err(Error::other)
    }

    /// Creates an index or constraint, which `IF NOT EXISTS` does not guard from a racing gateway.
    pub async fn define(&self, query: Query) -> Result<()> {
        match self.call(query, Patience::Long).await? {
            Err(neo4rs::Error::Neo4j(error)) if error.code().ends_with("AlreadyExists") => Ok(()),
            outcome => outcome.map(drop).map_err(|error| self.explain(error)),
        }
    }

    async fn call(
        &self,
        query: Query,
        patience: Patience,
    ) -> Result<neo4rs::Result<Option<neo4rs::Row>>> {
        let limit = self.timeout * patience as u32;
        // The server too gives up, a little later, and does not work on for nobody.
        let query = query.extra("tx_timeout", limit.as_millis() as i64 + 500);
        let exchange = async {
            let mut rows = self.graph.execute(query).await?;
            let row = rows.next().await?;
            rows.finish().await?;
            Ok(row)
        };
        let outcome = timeout(limit, exchange).await;
        *self.hung_at.lock() = outcome.is_err().then(Instant::now);
        outcome.map_err(|_| self.unavailable(&format!("no answer within {limit:?}")))
    }

    fn explain(&self, error: neo4rs::Error) -> Error {
        use Neo4jClientErrorKind::{FatalDiscovery, Security};
        use neo4rs::Error::*;

        let wrong =
            |what: &str| Error::Config(format!("Neo4j at {} {what}: {error}", self.address));
        match &error {
            AuthenticationError(_) => wrong("refused the user name or password"),
            ProtocolMismatch(_) | UnsupportedVersion(..) => wrong("does not speak Bolt 4"),
            // This is how rustls reports a certificate or handshake that it rejects.
            IOError { detail } if detail.kind() == io::ErrorKind::InvalidData => {
                wrong("failed the TLS handshake")
            }
            IOError { .. } | ConnectionError | ConnectionTimedOut => {
                self.unavailable(&error.to_string())
            }
            Neo4j(failure) => match failure.kind() {
                Neo4jErrorKind::Client(FatalDiscovery) => wrong("has no such database"),
                Neo4jErrorKind::Client(Security(_)) => wrong("refused this user"),
                Neo4jErrorKind::Transient => self.unavailable(failure.message()),
                _ => Error::other(error),
            },
            _ => Error::other(error),
        }
    }

    fn unavailable(&self, cause: &str) -> Error {
        Error::Unavailable(format!("Neo4j at {} is unavailable: {cause}", self.address))
    }
}
