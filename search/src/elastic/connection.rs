//! Reaches the server, and turns its failures into ours.

use std::{
    error::Error as _,
    fs, io,
    path::PathBuf,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use elasticsearch::{
    Elasticsearch as Client, SearchParts,
    auth::Credentials,
    cert::{Certificate, CertificateValidation},
    http::{
        response::Response,
        transport::{SingleNodeConnectionPool, TransportBuilder},
    },
};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use url::Url;

use crate::{Error, Result};

/// How to reach a server. It has no `Debug`, which would print the secrets.
#[derive(Clone)]
pub struct Options {
    /// `http[s]://[user:password@]host[:port][/path]`
    pub url: String,
    /// Elasticsearch's encoded API key, in place of a user and password.
    pub api_key: Option<String>,
    /// A PEM file of certificate authorities to trust, besides the public ones.
    pub ca_file: Option<PathBuf>,
    /// Starts the name of every index: lower-case letters, digits, `-` and `_`.
    pub prefix: String,
    /// For each call that reads.
    pub timeout: Duration,
    /// For each call that writes.
    pub write_timeout: Duration,
}

impl Options {
    pub fn new(url: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            api_key: None,
            ca_file: None,
            prefix: "veinway".into(),
            timeout: Duration::from_secs(5),
            write_timeout: Duration::from_secs(60),
        }
    }
}

pub struct Connection {
    pub client: Client,
    /// Without the user and password.
    url: Url,
    /// Set from a time-out until the server answers again. Calls fail at once meanwhile.
    hanging: AtomicBool,
}

/// The server's account of a failed request or bulk item.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fault {
    #[serde(rename = "type")]
    pub kind: String,
    pub reason: Option<String>,
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.kind, self.reason.as_deref().unwrap_or("no reason given"))
    }
}

pub struct Reply {
    pub status: u16,
    body: Vec<u8>,
}

impl Reply {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    pub fn fault(&self) -> Fault {
        Fault::deserialize(&self.json()["error"]).unwrap_or_default()
    }
}

/// Whether the same request may well succeed a little later.
pub fn is_passing(status: u16) -> bool {
    matches!(status, 408 | 429 | 500..)
}

type Sent = Result<Response, elasticsearch::Error>;

impl Connection {
    pub fn new(options: &Options) -> Result<Arc<Self>> {
        let wrong = |why: &str| Error::Misconfigured(format!("the Elasticsearch URL {why}"));
        let mut url = Url::parse(&options.url).map_err(|e| wrong(&format!("is not valid: {e}")))?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(wrong("must start with http:// or https://"));
        }
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let credentials = match (&options.api_key, url.username()) {
            (Some(key), _) if !key.bytes().all(|byte| byte.is_ascii_graphic()) => {
                return Err(Error::Misconfigured("the API key must be in its encoded form".into()));
            }
            (Some(key), _) => Some(Credentials::EncodedApiKey(key.clone())),
            (None, "") => None,
            (None, user) => {
                Some(Credentials::Basic(decode(user), decode(url.password().unwrap_or(""))))
            }
        };
        url.set_username("").and(url.set_password(None)).map_err(|()| wrong("has no host"))?;
        // A raw `/`, `?` or `#` in a password makes the rest of it look like a path.
        if url.as_str().contains('@') {
            return Err(wrong("needs its user and password percent-encoded"));
        }

        let mut transport = TransportBuilder::new(SingleNodeConnectionPool::new(url.clone()))
            .timeout(options.timeout);
        if let Some(credentials) = credentials {
            transport = transport.auth(credentials);
        }
        if let Some(file) = &options.ca_file {
            let pem = fs::read(file).map_err(elasticsearch::Error::from);
            let authorities = pem.and_then(|pem| Certificate::from_pem(&pem)).map_err(|error| {
                Error::Misconfigured(format!("the CA file {}: {error}", file.display()))
            })?;
            transport = transport.cert_validation(CertificateValidation::Full(authorities));
        }
        let transport =
            transport.build().map_err(|error| Error::Misconfigured(error.to_string()))?;
        Ok(Arc::new(Self { client: Client::new(transport), url, hanging: AtomicBool::new(false) }))
    }

    /// Searches an index that isn't there, which takes no right that Veinway doesn't need anyway.
    pub async fn check(self: &Arc<Self>, prefix: &str) -> Result<()> {
        let index = [&*format!("{prefix}.check")];
        let request = self.client.search(SearchParts::Index(&index)).ignore_unavailable(true);
        match self.call::<Value>(request.send()).await {
            Ok(found) if found["_shards"].is_object() => Ok(()),
            Err(error @ (Error::Unavailable(_) | Error::Misconfigured(_))) => Err(error),
            _ => Err(self.wrong_server()),
        }
    }

    fn wrong_server(&self) -> Error {
        Error::Misconfigured(format!("{} does not answer as Elasticsearch or OpenSearch", self.url))
    }

    /// Sends a request that must succeed.
    pub async fn call<T: DeserializeOwned>(
        self: &Arc<Self>,
        request: impl Future<Output = Sent>,
    ) -> Result<T> {
        self.read(&self.send(request).await?)
    }

    pub async fn send(self: &Arc<Self>, request: impl Future<Output = Sent>) -> Result<Reply> {
        if self.hanging.load(Relaxed) {
            return Err(self.timed_out());
        }
        let exchange = async {
            let response = request.await?;
            let status = response.status_code().as_u16();
            Ok(Reply { status, body: response.bytes().await?.into() })
        };
        exchange.await.map_err(|error| self.unreachable(&error))
    }

    pub fn read<T: DeserializeOwned>(&self, reply: &Reply) -> Result<T> {
        let (url, status) = (&self.url, reply.status);
        if (200..300).contains(&status) {
            return serde_json::from_slice(&reply.body).map_err(|_| self.wrong_server());
        }
        let fault = reply.fault();
        Err(match (status, fault.kind.as_str()) {
            (_, "index_not_found_exception") => Error::Missing,
            (401, _) => {
                Error::Misconfigured(format!("{url} refused the user, password or API key"))
            }
            (403, "security_exception") => Error::Misconfigured(format!("{url} answered {fault}")),
            _ if is_passing(status) => {
                Error::Unavailable(format!("{url} answered {status} {fault}"))
            }
            _ => Error::Refused(format!("a request with {status} {fault}")),
        })
    }

    fn timed_out(&self) -> Error {
        Error::Unavailable(format!("{} is not answering in time", self.url))
    }

    fn unreachable(self: &Arc<Self>, error: &elasticsearch::Error) -> Error {
        if error.is_timeout() {
            if !self.hanging.swap(true, Relaxed) {
                tokio::spawn(wait_for_answer(Arc::downgrade(self)));
            }
            return self.timed_out();
        }
        let mut cause =
            std::iter::successors(error.source(), |&e| e.source()).last().unwrap_or(error);
        // rustls reports as invalid data, and `source` skips an I/O error inside another.
        while let Some(io) = cause.downcast_ref::<io::Error>() {
            if io.kind() == io::ErrorKind::InvalidData {
                return Error::Misconfigured(format!("TLS with {} failed: {io}", self.url));
            }
            let Some(inner) = io.get_ref() else { break };
            cause = inner;
        }
        // A TLS port hangs up on plain HTTP, but so does a proxy whose server is down.
        let hung_up = self.url.scheme() == "http" && !cause.is::<io::Error>();
        let hint = if hung_up { " (if it uses TLS, the URL must start with https://)" } else { "" };
        Error::Unavailable(format!("cannot reach {}: {cause}{hint}", self.url))
    }
}

async fn wait_for_answer(connection: Weak<Connection>) {
    loop {
        tokio::time::sleep(Duration::from_millis(500)).await;
        let Some(connection) = connection.upgrade() else { return };
        if !connection.client.ping().send().await.is_err_and(|error| error.is_timeout()) {
            return connection.hanging.store(false, Relaxed);
        }
    }
}
