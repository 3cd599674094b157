//! Lineage in Neo4j, laid out so that people can run their own Cypher on it.
//!
//! Every call is one statement in a transaction of its own. So a client that freezes holds no lock.

mod client;
mod layout;
mod read;
mod write;

use std::sync::Arc;

use neo4rs::{Query, query};
pub use read::*;
use veinway_model::TenantId;
pub use write::*;

use self::client::{Client, Patience};
use crate::{Error, Result};

/// One build of a tenant's graph. A full sync fills a new one while the old one serves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Generation(pub i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    pub tenant: TenantId,
    pub generation: Generation,
}

/// The part of a Neo4j database that has one prefix. Clones share their connections.
#[derive(Clone)]
pub struct Neo4j {
    client: Arc<Client>,
    prefix: Arc<str>,
}

impl Neo4j {
    /// Reads `bolt[+s]://user:password@host[:port][/database][?timeout=seconds&ca=file]`, and
    /// makes no call.
    pub fn new(url: &str, prefix: &str) -> Result<Self> {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        if !(1..=64).contains(&prefix.len()) || !prefix.chars().all(is_allowed) {
            let rule = "the Neo4j prefix must be 1 to 64 letters, digits, `_`, `-` or `.`";
            return Err(Error::Config(rule.into()));
        }
        Ok(Self { client: Arc::new(Client::new(url)?), prefix: prefix.into() })
    }

    /// [`new`](Self::new), then [`prepare`](Self::prepare).
    pub async fn connect(url: &str, prefix: &str) -> Result<Self> {
        let neo4j = Self::new(url, prefix)?;
        neo4j.prepare().await?;
        Ok(neo4j)
    }

    /// Creates the constraints and indexes that are missing. A wrong password, database or protocol
    /// is [`Error::Config`]; a server that does not answer is [`Error::Unavailable`].
    pub async fn prepare(&self) -> Result<()> {
        self.client.ask::<i64>(query("RETURN 1 AS result"), Patience::Short).await?;
        for statement in layout::schema() {
            self.client.define(query(&statement)).await?;
        }
        Ok(())
    }

    /// The generation to walk. Each call on it is [`Error::Missing`] if it is not there.
    pub fn graph(&self, scope: Scope) -> Neo4jGraph {
        Neo4jGraph { neo4j: self.clone(), scope }
    }

    /// What the last [`apply`](Self::apply) left, or `None` if the generation is not there.
    pub async fn checkpoint(&self, scope: Scope) -> Result<Option<String>> {
        let cypher = "MATCH (c:VeinwayCheckpoint {scope: $scope}) RETURN c.value AS result";
        Ok(self.client.ask(self.scoped(scope, cypher), Patience::Short).await?.flatten())
    }

    /// In ascending order, with any that is half built or half dropped.
    pub async fn generations(&self, tenant: TenantId) -> Result<Vec<Generation>> {
        let cypher = "MATCH (c:VeinwayCheckpoint {prefix: $prefix, tenant: $tenant})
            WITH c ORDER BY c.generation RETURN collect(c.generation) AS result";
        let query = query(cypher).param("prefix", &*self.prefix).param("tenant", tenant.0);
        let numbers: Option<Vec<i64>> = self.client.ask(query, Patience::Short).await?;
        Ok(numbers.into_iter().flatten().map(Generation).collect())
    }

    fn scoped(&self, scope: Scope, cypher: &str) -> Query {
        let Scope { tenant: TenantId(tenant), generation: Generation(generation) } = scope;
        query(cypher).param("scope", format!("{}/{tenant}/{generation}", self.prefix))
    }
}
