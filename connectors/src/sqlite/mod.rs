//! SQLite files, read by the library inside the gateway.

mod list;

use std::{
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

pub(crate) use list::list;
use sqlx::{
    ConnectOptions, Connection, Executor, Row, SqliteConnection, TypeInfo, ValueRef,
    sqlite::{SqliteConnectOptions, SqliteRow},
};

use crate::{Error, rows::text_or_hex};

pub(crate) const VERSION: &str = "SELECT 'SQLite ' || sqlite_version() AS version";

const LOCK_WAIT: Duration = Duration::from_secs(5);
const STEPS_BETWEEN_CHECKS: i32 = 1000;

pub(crate) struct SqliteLink {
    pub connection: SqliteConnection,
    /// Dropping it stops the running statement, which has a thread of its own.
    wanted: Arc<()>,
}

/// The path is absolute, so SQLite cannot take it for a `file:` URI with parameters.
pub(crate) async fn open(file: &Path, limit: Duration) -> Result<SqliteLink, Error> {
    let options = SqliteConnectOptions::new()
        .filename(file)
        .read_only(true)
        .pragma("query_only", "on")
        .busy_timeout(LOCK_WAIT.min(limit))
        .with_regexp()
        .disable_statement_logging();
    let connect = async {
        let mut connection = options.connect().await?;
        // The first read starts the snapshot, and finds out whether this is a database at all.
        connection.execute("BEGIN; SELECT 1 FROM sqlite_schema LIMIT 1").await?;
        Ok(SqliteLink { connection, wanted: Arc::default() })
    };
    connect.await.map_err(|error| Error::of_connecting(file.display(), error))
}

impl SqliteLink {
    pub async fn interrupt_after(&mut self, limit: Duration) -> sqlx::Result<()> {
        let (deadline, wanted) = (Instant::now() + limit, Arc::downgrade(&self.wanted));
        let go_on = move || wanted.strong_count() > 0 && Instant::now() < deadline;
        self.connection.lock_handle().await?.set_progress_handler(STEPS_BETWEEN_CHECKS, go_on);
        Ok(())
    }

    pub async fn close(self) -> sqlx::Result<()> {
        drop(self.wanted);
        self.connection.close().await
    }
}

pub(crate) fn text(row: &SqliteRow, index: usize) -> sqlx::Result<Option<String>> {
    if row.try_get_raw(index)?.type_info().name() == "REAL" {
        // The shortest text that reads back as the same number.
        Ok(row.try_get_unchecked::<Option<f64>, _>(index)?.map(|number| format!("{number:?}")))
    } else {
        Ok(row.try_get_unchecked::<Option<Vec<u8>>, _>(index)?.map(text_or_hex))
    }
}
