//! Opens the record's database, with the settings that each engine needs to be safe.

use std::{
    cell::Cell,
    path::PathBuf,
    str::FromStr,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};

use sea_orm::{
    ConnectionTrait, DatabaseConnection, DbBackend, Statement,
    sqlx::{
        self, ConnectOptions, Connection, Database, Pool,
        pool::PoolOptions,
        sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous},
    },
};
use tokio::sync::watch;
use veinway_connectors::{Tunnel, mysql_record, postgres_record};
use veinway_model::SourceKind;

use super::cache::{Cache, CacheSettings};
use crate::{Error, Result};

const READERS: u32 = 16;
const SERVER_WRITERS: u32 = 8;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a process that has frozen may keep its tenant's write lock.
const FROZEN_WRITER_SECONDS: u64 = 10;
/// How long a writer waits for that lock.
const LOCK_WAIT_SECONDS: u64 = 30;

tokio::task_local! {
    static QUERIES: Cell<u32>;
}

static ALL_QUERIES: AtomicU64 = AtomicU64::new(0);

/// How many statements this process has sent to the record's database.
pub fn queries_so_far() -> u64 {
    ALL_QUERIES.load(Relaxed)
}

/// Runs `work`, and also tells how many statements it sent to the record's database.
pub async fn count_queries<T>(work: impl Future<Output = T>) -> (T, u32) {
    QUERIES.scope(Cell::new(0), async { (work.await, QUERIES.with(Cell::get)) }).await
}

pub(crate) struct Store {
    pub(super) reader: DatabaseConnection,
    /// Apart from the readers, so that writers queueing for a lock never starve them.
    pub(super) writer: DatabaseConnection,
    pub(super) cache: Option<Cache>,
    /// Rings when this process has written.
    pub(crate) wrote: watch::Sender<()>,
    /// Rings when any replica may have written.
    pub(crate) bell: watch::Sender<()>,
    /// The pools connect through it.
    _tunnel: Option<Tunnel>,
}

impl Store {
    /// Connects, and migrates.
    pub async fn open(url: &str, cache: CacheSettings) -> Result<Self> {
        let store = Self::connect(url).await?;
        veinway_migrations::migrate(&store.writer).await.map_err(Error::unavailable)?;
        Ok(Self { cache: Cache::new(cache), ..store })
    }

    pub(super) async fn connect(url: &str) -> Result<Self> {
        let pools = match url.split_once(':').map(|(scheme, _)| scheme) {
            Some("sqlite") => sqlite(url).await,
            Some("postgres" | "postgresql") => postgres(url).await,
            Some("mysql" | "mariadb") => mysql(url).await,
            _ => {
                let cause = "must start with postgres://, mysql:// or sqlite://";
                return Err(Error::bad_input("--database", cause));
            }
        };
        let ([mut reader, mut writer], tunnel) =
            pools.map_err(|cause| Error::bad_input("--database", cause))?;
        for pool in [&mut reader, &mut writer] {
            pool.set_metric_callback(|_| {
                ALL_QUERIES.fetch_add(1, Relaxed);
                _ = QUERIES.try_with(|count| count.update(|n| n + 1));
            });
        }
        Ok(Self {
            reader,
            writer,
            cache: None,
            wrote: watch::Sender::new(()),
            bell: watch::Sender::new(()),
            _tunnel: tunnel,
        })
    }

    /// The record's own file, if it is SQLite's.
    pub fn file(&self) -> Option<PathBuf> {
        let is_sqlite = self.writer.get_database_backend() == DbBackend::Sqlite;
        is_sqlite.then(|| {
            self.writer.get_sqlite_connection_pool().connect_options().get_filename().into()
        })
    }

    /// A query that finds the record's own settings, from any connection to a source of this kind
    /// that is able to read the record.
    pub async fn own_row_query(&self, source: SourceKind) -> Result<Option<String>> {
        let backend = self.reader.get_database_backend();
        let namespace = match (backend, source) {
            (DbBackend::Postgres, SourceKind::Postgres) => "SELECT quote_ident(current_schema())",
            (DbBackend::MySql, SourceKind::Mysql) => {
                "SELECT CONCAT('`', REPLACE(DATABASE(), '`', '``'), '`')"
            }
            _ => return Ok(None),
        };
        let row = self.reader.query_one_raw(Statement::from_string(backend, namespace)).await?;
        let namespace: Option<String> = row.map(|row| row.try_get_by_index(0)).transpose()?;
        Ok(namespace.map(|namespace| format!("SELECT value FROM {namespace}.veinway_setting")))
    }

    pub fn ring(&self) {
        self.wrote.send_replace(());
        self.bell.send_replace(());
    }
}

type Pools = sqlx::Result<([DatabaseConnection; 2], Option<Tunnel>)>;

async fn sqlite(url: &str) -> Pools {
    let options = SqliteConnectOptions::from_str(url)?
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full)
        .busy_timeout(Duration::from_secs(LOCK_WAIT_SECONDS));
    let writing = options.clone().pragma("cache_size", "-32000");
    // SQLite allows one writer. Queueing for one connection is fair; its busy handler is not.
    let writer = pool::<sqlx::Sqlite>(writers(1), writing, None).await?;
    let reading = options.pragma("query_only", "on").row_buffer_size(1024);
    Ok(([pool::<sqlx::Sqlite>(readers(), reading, None).await?.into(), writer.into()], None))
}

async fn postgres(url: &str) -> Pools {
    let (options, tunnel) = postgres_record(url).await?;
    // Postgres would take seconds to compile a statement that reads many short lists at once.
    let options = options.application_name("veinway").options([("jit", "off")]);
    let writing = options.clone().options([
        ("idle_in_transaction_session_timeout", format!("{FROZEN_WRITER_SECONDS}s")),
        ("lock_timeout", format!("{LOCK_WAIT_SECONDS}s")),
        ("default_transaction_isolation", "read committed".into()),
    ]);
    let writer = pool::<sqlx::Postgres>(writers(SERVER_WRITERS), writing, tunnel.as_ref()).await?;
    let reader = pool::<sqlx::Postgres>(readers(), options, tunnel.as_ref()).await?;
    Ok(([reader.into(), writer.into()], tunnel))
}

async fn mysql(url: &str) -> Pools {
    let (options, tunnel) = mysql_record(url).await?;
    // MySQL has no limit on idling within a transaction, only on idling as such.
    let limits = format!(
        "SET wait_timeout = {FROZEN_WRITER_SECONDS}, innodb_lock_wait_timeout = {LOCK_WAIT_SECONDS}"
    );
    let writers = writers::<sqlx::MySql>(SERVER_WRITERS)
        .idle_timeout(Duration::from_secs(FROZEN_WRITER_SECONDS / 2))
        .after_connect(move |connection, _| {
            let limits = sqlx::AssertSqlSafe(limits.clone());
            Box::pin(async move {
                let isolation = "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED";
                sqlx::Executor::execute(&mut *connection, isolation).await?;
                sqlx::Executor::execute(connection, limits).await.map(drop)
            })
        });
    let writer = pool(writers, options.clone(), tunnel.as_ref()).await?;
    let reader = pool::<sqlx::MySql>(readers(), options, tunnel.as_ref()).await?;
    Ok(([reader.into(), writer.into()], tunnel))
}

fn readers<D: Database>() -> PoolOptions<D> {
    PoolOptions::<D>::new()
        .max_connections(READERS)
        .acquire_timeout(CONNECT_TIMEOUT)
        // A ping costs a round trip, so only a connection that has lain idle gets one.
        .test_before_acquire(false)
        .before_acquire(|connection, usage| {
            Box::pin(async move {
                if usage.idle_for > Duration::from_secs(1) {
                    connection.ping().await?;
                }
                Ok(true)
            })
        })
}

fn writers<D: Database>(connections: u32) -> PoolOptions<D> {
    readers().max_connections(connections).acquire_timeout(Duration::from_secs(LOCK_WAIT_SECONDS))
}

async fn pool<D: Database>(
    pool: PoolOptions<D>,
    options: <D::Connection as Connection>::Options,
    tunnel: Option<&Tunnel>,
) -> sqlx::Result<Pool<D>> {
    let options = options.disable_statement_logging();
    // A pool retries a refused connection until its time-out and then hides the cause.
    let first = tokio::time::timeout(CONNECT_TIMEOUT, options.connect()).await;
    let first = match (first.map_err(std::io::Error::from)?, tunnel) {
        (Err(error), Some(tunnel)) => Err(tunnel.explain(error)),
        (first, _) => first,
    };
    first?.close().await?;
    Ok(pool.connect_lazy_with(options))
}
