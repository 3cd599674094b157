//! `thrift://user:password@metastore:9083/database?spark=host:10000`
//!
//! A metastore has no passwords, so the login and the TLS settings are the query server's.

use url::Url;
use veinway_model::SourceKind;

use crate::{
    Error,
    source_url::{Server, invalid},
    tls::Tls,
};

#[derive(Clone)]
pub(crate) struct Warehouse {
    pub metastore: Server,
    pub query_server: Option<QueryServer>,
}

#[derive(Clone)]
pub(crate) struct QueryServer {
    pub engine: SourceKind,
    pub server: Server,
    pub uses_sasl: bool,
}

impl Warehouse {
    pub fn parse(url: &Url) -> Result<Self, Error> {
        let mut login = Server { tls: Tls::Disable, ..Server::without_parameters(url, 9083)? };
        let metastore = Server { user: String::new(), password: None, ..login.clone() };
        let (mut engine, mut auth) = (None, None);
        for (key, value) in url.query_pairs().into_owned() {
            match &*key {
                "hive" | "spark" | "impala" if engine.is_none() => {
                    let kind = key.parse().unwrap_or(SourceKind::Hive);
                    (login.host, login.port) = host_and_port(&value, kind)?;
                    engine = Some(kind);
                }
                "auth" => auth = Some(value.to_ascii_lowercase()),
                "user" | "password" | "sslmode" | "sslrootcert" => login.set(&key, value)?,
                _ => {
                    return Err(invalid(
                        "has a parameter that is not allowed; those allowed are one of hive, \
                         spark and impala, and auth, user, password, sslmode and sslrootcert",
                    ));
                }
            }
        }
        // SASL PLAIN sends the password as it is.
        if login.password.is_some() && url.query_pairs().all(|(key, _)| key != "sslmode") {
            login.tls = Tls::VerifyFull;
        }
        let query_server = match engine {
            Some(engine) => Some(QueryServer::new(engine, login, auth.as_deref())?),
            None if url.query_pairs().count() == 0 && url.password().is_none() => None,
            None => {
                return Err(invalid(
                    "has settings for a query server, but names none with hive=, spark= or impala=",
                ));
            }
        };
        Ok(Self { metastore, query_server })
    }

    pub fn kind(&self) -> SourceKind {
        self.query_server.as_ref().map_or(SourceKind::Hive, |server| server.engine)
    }

    pub fn hosts(&self) -> Vec<&str> {
        let query_server = self.query_server.iter().map(|query| &query.server);
        [&self.metastore].into_iter().chain(query_server).map(|server| &*server.host).collect()
    }
}

impl QueryServer {
    fn new(engine: SourceKind, mut server: Server, auth: Option<&str>) -> Result<Self, Error> {
        let has_password = server.password.is_some();
        let uses_sasl = match auth {
            // Without authentication, Hive and Spark still want the handshake. Impala does not.
            None => has_password || engine != SourceKind::Impala,
            Some("nosasl") if !has_password => false,
            Some(_) => return Err(invalid("may only have auth=nosasl, and then no password")),
        };
        match (server.tls, &server.root_certificate) {
            (Tls::VerifyFull, _) | (Tls::Disable, None) => {}
            (Tls::Disable, Some(_)) => return Err(invalid("needs sslmode=verify-full as well")),
            _ => return Err(invalid("has an sslmode other than disable or verify-full")),
        }
        if server.user.is_empty() && has_password {
            return Err(invalid("has a password, but names no user"));
        } else if server.user.is_empty() {
            server.user = "veinway".into();
        }
        Ok(Self { engine, server, uses_sasl })
    }
}

fn host_and_port(text: &str, engine: SourceKind) -> Result<(String, u16), Error> {
    let url = Url::parse(&format!("thrift://{text}"))
        .ok()
        .filter(|_| !text.contains(['@', '/', '?', '#', '%', ';']));
    let default_port = if engine == SourceKind::Impala { 21050 } else { 10000 };
    let address =
        url.and_then(|url| Some((url.host_str()?.into(), url.port().unwrap_or(default_port))));
    address.ok_or_else(|| invalid("must give its query server as host or host:port"))
}
