//! The way in to one source.

use std::{sync::Arc, time::Duration};

use tokio::sync::Semaphore;
use veinway_model::{Listing, SourceKind};

use crate::{
    Error, Patterns, Rows, SourceUrl, SqliteRoots, hive, mysql, postgres, session::Session,
    source_url::Target, sqlite, statement,
};

const CONCURRENT_SESSIONS: usize = 4;
/// For each of our own catalog queries.
pub(crate) const CATALOG_LIMIT: Duration = Duration::from_secs(300);
pub(crate) const GREETING_LIMIT: Duration = Duration::from_secs(10);

/// One source. It and its clones do at most four things at once; the rest wait.
///
/// Each call has a connection of its own, so that nothing a user's query sets or locks outlives it,
/// and an idle connector holds nothing at the source.
#[derive(Clone, Debug)]
pub struct Connector(Arc<Source>);

#[derive(Debug)]
struct Source {
    url: SourceUrl,
    roots: SqliteRoots,
    /// Unknown for a warehouse, whose two servers are greeted only when a person asks.
    version: Option<String>,
    slots: Semaphore,
}

impl Connector {
    pub async fn connect(url: &SourceUrl, roots: &SqliteRoots) -> Result<Self, Error> {
        let greet = |sql: &'static str| async move {
            let mut session = Session::open(&url.target, roots, GREETING_LIMIT).await?;
            let version = session.record(sql).await?.optional("version");
            session.close().await;
            Ok::<_, Error>(version)
        };
        let version = match url.target {
            Target::Postgres(_) => greet(postgres::VERSION).await?,
            Target::Mysql(_) => greet(mysql::VERSION).await?,
            Target::Sqlite(_) => greet(sqlite::VERSION).await?,
            Target::Hive(_) => None,
        };
        let slots = Semaphore::new(CONCURRENT_SESSIONS);
        Ok(Self(Arc::new(Source { url: url.clone(), roots: roots.clone(), version, slots })))
    }

    /// The engine and its release: `PostgreSQL 15.8`, `MariaDB 10.11.6`, `SQLite 3.46.0`.
    /// It fails unless every server of the source has answered.
    pub async fn version(&self) -> Result<String, Error> {
        match &self.0.url.target {
            Target::Hive(warehouse) => hive::version(warehouse).await,
            _ => Ok(self.0.version.clone().unwrap_or_default()),
        }
    }

    /// Everything that the patterns match, in order of path; or an error, never a part of it.
    /// `source_name` is the first part of a SQLite table's path.
    pub async fn list(&self, source_name: &str, patterns: &Patterns) -> Result<Listing, Error> {
        let _slot = self.0.slots.acquire().await;
        let mut listing = match &self.0.url.target {
            Target::Hive(warehouse) => hive::list(warehouse, patterns).await?,
            target => {
                let mut session = self.open(CATALOG_LIMIT).await?;
                let listing = match target {
                    Target::Postgres(_) => postgres::list(&mut session, patterns).await,
                    Target::Mysql(_) => mysql::list(&mut session, patterns).await,
                    _ => sqlite::list(&mut session, source_name, patterns).await,
                };
                session.close().await;
                listing?
            }
        };
        patterns.trim_databases(&mut listing);
        listing.databases.sort_by(|a, b| a.path.cmp(&b.path));
        listing.tables.sort_by(|a, b| a.path.cmp(&b.path));
        listing.unreadable.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(listing)
    }

    /// Runs one query that only reads, in the source's own time zone. The source stops
    /// it after `timeout`, which does not count the wait for a turn.
    pub async fn query(
        &self,
        sql: &str,
        timeout: Duration,
        max_rows: usize,
    ) -> Result<Rows, Error> {
        let engine = self.0.url.kind();
        let sql = &statement::accept_query(sql, engine)?;
        let _slot = self.0.slots.acquire().await;
        if let Target::Hive(warehouse) = &self.0.url.target {
            return hive::query(warehouse, sql, timeout, max_rows).await;
        }
        let mut session = self.open(timeout).await?;
        let kill = match engine {
            SourceKind::Mysql => Some(mysql::kill_statement(&mut session).await?),
            _ => None,
        };
        let rows = async {
            // `SELECT … INTO OUTFILE` passes for read-only, but it has no columns.
            let columns = session.describe(sql).await?;
            if columns.is_empty() {
                return Err(statement::not_a_query());
            }
            Ok(Rows { columns, ..session.fetch(sql, max_rows).await? })
        }
        .await;
        session.close().await;

        if let (Some(kill), Err(Error::TimedOut(_))) = (kill, &rows)
            && let Ok(mut second) = self.open(GREETING_LIMIT).await
        {
            // It fails when the server's own limit has done the job.
            _ = second.fetch(&kill, 0).await;
            second.close().await;
        }
        rows
    }

    async fn open(&self, limit: Duration) -> Result<Session, Error> {
        Session::open(&self.0.url.target, &self.0.roots, limit).await
    }
}
