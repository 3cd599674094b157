//! Whether a namespace means one of the catalog's sources.

use std::net::IpAddr;

use url::Url;

use crate::{Class, Identifier, digest};

#[derive(Clone, Copy, PartialEq)]
enum Engine {
    Postgres,
    Mysql,
    /// A metastore, or an endpoint that queries its tables.
    Warehouse,
}

#[derive(PartialEq)]
pub(crate) struct Endpoint {
    engine: Engine,
    pub host: String,
    pub port: u16,
}

impl Endpoint {
    pub fn parse(scheme: &str, place: &str) -> Option<Self> {
        let (engine, usual_port) = match scheme {
            "postgres" | "postgresql" => (Engine::Postgres, 5432),
            "mysql" | "mariadb" => (Engine::Mysql, 3306),
            "hive" | "thrift" => (Engine::Warehouse, 9083),
            "hive2" | "spark" => (Engine::Warehouse, 10000),
            "impala" => (Engine::Warehouse, 21050),
            _ => return None,
        };
        let url = Url::parse(&format!("{scheme}://{place}")).ok()?;
        let host = url.host_str()?.to_ascii_lowercase();
        let is_loopback =
            host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        let host = if is_loopback { "localhost".into() } else { host };
        Some(Self { engine, host, port: url.port().unwrap_or(usual_port) })
    }

    /// A metastore keeps names in lower case, however a job spells them.
    pub fn fold(&self, name: &str) -> String {
        if self.engine == Engine::Warehouse { name.to_lowercase() } else { name.into() }
    }
}

/// A source, by the ways in which a namespace can name it.
pub struct Site {
    name: String,
    endpoints: Vec<Endpoint>,
}

impl Site {
    pub fn new(name: &str, url: &str) -> Self {
        let mut endpoints = Vec::new();
        if let Ok(url) = Url::parse(url) {
            endpoints.extend(Endpoint::parse(url.scheme(), url.authority()));
            // A warehouse's URL gives its query endpoint like `?impala=host:port`.
            let others = url.query_pairs().map(|(key, place)| Endpoint::parse(&key, &place));
            endpoints.extend(others.flatten());
        }
        Self { name: name.to_lowercase(), endpoints }
    }

    /// Whether the namespace has its address, or its name: alone, or in place of the host.
    pub fn serves(&self, table: &Identifier) -> bool {
        let Some(named) = table.endpoint() else {
            return table.class == Class::Unplaced && table.namespace.to_lowercase() == self.name;
        };
        let is_named = |own: &Endpoint| own.engine == named.engine && self.name == named.host;
        self.endpoints.iter().any(|own| *own == named || is_named(own))
    }

    /// The [host keys](Identifier::host_key) of all the tables that could be its own.
    pub fn host_keys(&self) -> Vec<i64> {
        let hosts = self.endpoints.iter().map(|endpoint| endpoint.host.as_str());
        hosts.chain([self.name.as_str(), ""]).map(digest).collect()
    }
}

impl Identifier {
    /// What finds it again when a source is crawled, if it could be that source's table.
    pub fn host_key(&self) -> Option<i64> {
        match self.class {
            Class::Served => self.endpoint().map(|endpoint| digest(&endpoint.host)),
            Class::Unplaced => Some(digest("")),
            _ => None,
        }
    }
}
