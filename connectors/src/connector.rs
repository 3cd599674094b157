//! The way in to one source.

use std::{sync::Arc, time::Duration};

use tokio::sync::Semaphore;
use veinway_model::{Listing, SourceKind};

use crate::{
    Error, Patterns, Rows, SourceUrl, SqliteRoots, mysql, postgres, session::Session, sqlite,
    statement,
};

const CONCURRENT_SESSIONS: usize = 4;
/// For each of our own catalog queries.
const CATALOG_LIMIT: Duration = Duration::from_secs(300);
const GREETING_LIMIT: Duration = Duration::from_secs(10);

/// A source that answered. It and its clones do at most four things at once; the rest wait.
///
/// Each call has a connection of its own, so that nothing a user's query sets or locks outlives it,
/// and an idle connector holds nothing at the source.
#[derive(Clone, Debug)]
pub struct Connector(Arc<Source>);

#[derive(Debug)]
struct Source {
    url: SourceUrl,
    roots: SqliteRoots,
    version: String,
    slots: Semaphore,
}

impl Connector {
    pub async fn connect(url: &SourceUrl, roots: &SqliteRoots) -> Result<Self, Error> {
        let mut session = Session::open(&url.target, roots, GREETING_LIMIT).await?;
        let version = match url.kind() {
            SourceKind::Postgres => postgres::VERSION,
            SourceKind::Mysql => mysql::VERSION,
            SourceKind::Sqlite => sqlite::VERSION,
        };
        let version = session.record(version).await?.text("version").to_owned();
        session.close().await;
        let slots = Semaphore::new(CONCURRENT_SESSIONS);
        Ok(Self(Arc::new(Source { url: url.clone(), roots: roots.clone(), version, slots })))
    }

    /// The engine and its release: `PostgreSQL 15.8`, `MariaDB 10.11.6`, `SQLite 3.46.0`.
    pub fn version(&self) -> String {
        self.0.version.clone()
    }

    /// Everything that the patterns match, in order of path; or an error, never a part of it.
    /// `source_name` is the first part of a SQLite table's path.
    pub async fn list(&self, source_name: &str, patterns: &Patterns) -> Result<Listing, Error> {
        let _slot = self.0.slots.acquire().await;
        let mut session = self.open(CATALOG_LIMIT).await?;
        let listing = match self.0.url.kind() {
            SourceKind::Postgres => postgres::list(&mut session, patterns).await,
            SourceKind::Mysql => mysql::list(&mut session, patterns).await,
            SourceKind::Sqlite => sqlite::list(&mut session, source_name, patterns).await,
        };
        session.close().await;
        let mut listing = listing?;
        patterns.trim_databases(&mut listing);
        listing.databases.sort_by(|a, b| a.path.cmp(&b.path));
        listing.tables.sort_by(|a, b| a.path.cmp(&b.path));
        listing.unreadable.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(listing)
    }

    /// Runs one query in a read-only transaction, in the source's own time zone. The source stops
    /// it after `timeout`, which does not count the wait for a turn.
    pub async fn query(
        &self,
        sql: &str,
        timeout: Duration,
        max_rows: usize,
    ) -> Result<Rows, Error> {
        let engine = self.0.url.kind();
        statement::ensure_query(sql, engine)?;
        let _slot = self.0.slots.acquire().await;
        let mut session = self.open(timeout).await?;
        let kill = match engine {
            SourceKind::Mysql => Some(mysql::kill_statement(&mut session).await?),
            SourceKind::Postgres | SourceKind::Sqlite => None,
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
