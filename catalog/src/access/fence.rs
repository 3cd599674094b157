//! Which databases and files a tenant may make a source of.

use std::{net::IpAddr, path::PathBuf, str::FromStr, time::Duration};

use ipnet::IpNet;
use veinway_connectors::{Connector, SourceUrl, SqliteRoots};
use veinway_model::TenantId;

use crate::{Catalog, Code, Error, Result};

const PROBE_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Fence {
    /// The folders under which a SQLite source may lie. A tenant other than the first has only
    /// `tenants/<its name>` in each.
    pub sqlite_roots: Vec<PathBuf>,
    /// If there are any, the only servers that may be sources.
    pub hosts: Vec<SourceHost>,
}

/// A host name, or a range of addresses. A range admits only a URL that spells the address out, so
/// that what is checked is what is connected to, whatever DNS says later.
#[derive(Clone, Debug)]
pub enum SourceHost {
    Name(String),
    Range(IpNet),
}

impl FromStr for SourceHost {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)) {
            Ok(range) => Ok(Self::Range(range)),
            Err(_) if matches!(url::Host::parse(text), Ok(url::Host::Domain(_))) => {
                Ok(Self::Name(text.into()))
            }
            Err(_) => Err("expected a host name, an address, or a range like 10.1.0.0/16".into()),
        }
    }
}

impl Fence {
    pub(crate) fn check_host(&self, host: &str) -> Result<()> {
        if self.hosts.is_empty() || self.hosts.iter().any(|allowed| allowed.admits(host)) {
            return Ok(());
        }
        let cause = "that host is not among those given to the gateway with --source-host";
        Err(Error::new(Code::BadInput, cause))
    }
}

impl SourceHost {
    fn admits(&self, host: &str) -> bool {
        match self {
            Self::Name(name) => name.eq_ignore_ascii_case(host),
            Self::Range(range) => {
                host.parse().is_ok_and(|address: IpAddr| range.contains(&address))
            }
        }
    }
}

impl Catalog {
    /// Checks all that can be checked without connecting, and returns the tenant's folders.
    pub(crate) async fn check_fence(
        &self,
        tenant: TenantId,
        url: &SourceUrl,
    ) -> Result<SqliteRoots> {
        url.hosts().into_iter().try_for_each(|host| self.fence.check_host(host))?;
        let sqlite_roots = &self.fence.sqlite_roots;
        let (others, own_store) =
            (sqlite_roots.iter().map(|root| root.join("tenants")), self.store.file());
        let roots = if tenant == TenantId::DEFAULT {
            SqliteRoots::new(sqlite_roots.clone(), Vec::from_iter(own_store))
                .without(others.collect())
        } else {
            let name = self.store.head(tenant).await?.name;
            SqliteRoots::new(
                others.map(|folder| folder.join(&name)).collect(),
                Vec::from_iter(own_store),
            )
        };
        roots.check(url)?;
        Ok(roots)
    }

    /// Connects to a source, unless it lies beyond the fence.
    pub(crate) async fn dial(&self, tenant: TenantId, url: &SourceUrl) -> Result<Connector> {
        let connector = Connector::connect(url, &self.check_fence(tenant, url).await?).await?;
        // Names and addresses can be disguised, but what a connection can read can't. With one
        // user and no authentication, the record holds nothing that this user may not see.
        if self.is_guarded()
            && let Some(probe) = self.store.own_row_query(url.kind()).await?
        {
            let found = connector.query(&probe, PROBE_TIMEOUT, 1).await;
            let is_ours = |sealed: &String| self.key.open(sealed).is_some();
            match found {
                Ok(found) if found.rows.iter().flatten().flatten().any(is_ours) => {
                    let cause =
                        "that login can read the gateway's own database, which may not be a source";
                    return Err(Error::new(Code::BadInput, cause));
                }
                Ok(_) | Err(veinway_connectors::Error::Rejected(_)) => {}
                Err(outage) => return Err(outage.into()),
            }
        }
        Ok(connector)
    }
}
