//! One connection, in one read-only transaction, with a time limit on each statement.

use std::time::{Duration, Instant};

use sqlx::{
    AssertSqlSafe, Connection, Executor, MySqlConnection, PgConnection, SqlSafeStr, Statement,
};

use crate::{
    Error, Rows, SqliteRoots, mysql, postgres,
    rows::{Record, names},
    source_url::Target,
    sqlite::{self, SqliteLink},
};

pub(crate) const CONNECT_LIMIT: Duration = Duration::from_secs(10);
/// How long a source has to act on a limit, or on a goodbye, before it is left.
const GRACE: Duration = Duration::from_secs(1);

pub(crate) struct Session {
    link: Link,
    limit: Duration,
}

enum Link {
    Postgres(PgConnection),
    Mysql(MySqlConnection),
    Sqlite(SqliteLink),
}

impl Session {
    pub async fn open(
        target: &Target,
        roots: &SqliteRoots,
        limit: Duration,
    ) -> Result<Self, Error> {
        // The engines take 0 for "no limit", and nothing beyond 24 days.
        let limit = limit.clamp(Duration::from_millis(1), Duration::from_secs(24 * 24 * 3600));
        let link = async {
            Ok(match target {
                Target::Postgres(server) => Link::Postgres(postgres::open(server, limit).await?),
                Target::Mysql(server) => Link::Mysql(mysql::open(server, limit).await?),
                Target::Sqlite(path) => {
                    Link::Sqlite(sqlite::open(&roots.resolve(path)?, limit).await?)
                }
                Target::Hive(_) => {
                    return Err(Error::Invalid("a warehouse has no transactions".into()));
                }
            })
        };
        let silent =
            |_| Error::Unreachable(format!("the source did not answer within {CONNECT_LIMIT:?}"));
        let link: Result<Link, Error> =
            tokio::time::timeout(CONNECT_LIMIT, link).await.map_err(silent)?;
        Ok(Self { link: link?, limit })
    }

    /// The columns that a statement would return. It does not run.
    pub async fn describe(&mut self, sql: &str) -> Result<Vec<String>, Error> {
        let sql = AssertSqlSafe(sql).into_sql_str();
        within(self.limit, async {
            Ok(match &mut self.link {
                Link::Postgres(link) => names(link.prepare(sql).await?.columns()),
                Link::Mysql(link) => names(link.prepare(sql).await?.columns()),
                Link::Sqlite(link) => names(link.connection.prepare(sql).await?.columns()),
            })
        })
        .await
    }

    /// Sends the text as it is, with no parameters, so that the servers answer in text.
    pub async fn fetch(&mut self, sql: &str, max_rows: usize) -> Result<Rows, Error> {
        let (sql, limit) = (AssertSqlSafe(sql).into_sql_str(), self.limit);
        within(limit, async {
            match &mut self.link {
                Link::Postgres(link) => {
                    Rows::collect(link.fetch(sql), postgres::text, max_rows).await
                }
                Link::Mysql(link) => Rows::collect(link.fetch(sql), mysql::text, max_rows).await,
                Link::Sqlite(link) => {
                    link.interrupt_after(limit).await?;
                    Rows::collect(link.connection.fetch(sql), sqlite::text, max_rows).await
                }
            }
        })
        .await
    }

    pub async fn records(&mut self, sql: &str) -> Result<Vec<Record>, Error> {
        Ok(self.fetch(sql, usize::MAX).await?.into_records())
    }

    pub async fn record(&mut self, sql: &str) -> Result<Record, Error> {
        Ok(self.records(sql).await?.pop().unwrap_or_default())
    }

    /// For statistics that this source may lack, or keep from this user.
    pub async fn records_if_allowed(&mut self, sql: &str) -> Result<Vec<Record>, Error> {
        match self.records(sql).await {
            Err(Error::Rejected(_)) => Ok(Vec::new()),
            other => other,
        }
    }

    /// Says goodbye, which keeps "aborted connection" out of the source's log.
    pub async fn close(self) {
        let goodbye = async {
            match self.link {
                Link::Postgres(link) => link.close().await,
                Link::Mysql(link) => link.close().await,
                Link::Sqlite(link) => link.close().await,
            }
        };
        _ = tokio::time::timeout(GRACE, goodbye).await;
    }
}

/// Goes by the clock and not by the answer, because MySQL reports an interrupted `SLEEP` as done.
async fn within<T>(
    limit: Duration,
    work: impl Future<Output = sqlx::Result<T>>,
) -> Result<T, Error> {
    let start = Instant::now();
    match tokio::time::timeout(limit + GRACE, work).await {
        Ok(result) if start.elapsed() < limit => result.map_err(Error::of_statement),
        _ => Err(Error::TimedOut(limit)),
    }
}

/// Rounded up, so that a source never stops a statement before our own clock says so.
pub(crate) fn milliseconds(limit: Duration) -> u128 {
    limit.as_millis() + 1
}
