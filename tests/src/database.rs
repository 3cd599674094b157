//! An empty database of a test's own, to be a source or to hold the record.

use std::path::{Path, PathBuf};

use sqlx::{AssertSqlSafe, Connection, MySqlConnection, PgConnection, SqliteConnection, raw_sql};
use tempfile::TempDir;
use url::Url;

use crate::{server, unique_name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Sqlite,
    Postgres,
    Mysql,
}

/// It is dropped with this value.
pub struct Database {
    pub engine: Engine,
    pub name: String,
    pub url: String,
    server: Option<String>,
    folder: TempDir,
}

impl Engine {
    fn server(self) -> Option<String> {
        match self {
            Self::Sqlite => None,
            Self::Postgres => Some(server("POSTGRES")),
            Self::Mysql => Some(server("MYSQL")),
        }
    }

    async fn run(self, url: &str, sql: &str) -> sqlx::Result<()> {
        let sql = || raw_sql(AssertSqlSafe(sql.to_owned()));
        match self {
            Self::Sqlite => {
                sql().execute(&mut SqliteConnection::connect(url).await?).await.map(drop)
            }
            Self::Postgres => sql().execute(&mut PgConnection::connect(url).await?).await.map(drop),
            Self::Mysql => sql().execute(&mut MySqlConnection::connect(url).await?).await.map(drop),
        }
    }
}

impl Database {
    pub async fn new(engine: Engine) -> Self {
        Self::on(engine, engine.server()).await
    }

    pub(crate) async fn on(engine: Engine, server: Option<String>) -> Self {
        let (name, folder) = (unique_name(), TempDir::new().unwrap());
        let url = match &server {
            Some(server) => {
                engine.run(server, &format!("CREATE DATABASE {name}")).await.unwrap();
                Url::parse(server).unwrap().join(&format!("/{name}")).unwrap().into()
            }
            None => {
                std::fs::write(file_in(folder.path()), "").unwrap();
                format!("sqlite://{}", file_in(folder.path()).display())
            }
        };
        Self { engine, name, url, server, folder }
    }

    pub async fn with(engine: Engine, sql: &str) -> Self {
        let database = Self::new(engine).await;
        database.run(sql).await;
        database
    }

    /// Runs a script.
    pub async fn run(&self, sql: &str) {
        self.try_run(sql).await.unwrap_or_else(|error| panic!("{error} in: {sql:.500}"));
    }

    pub async fn try_run(&self, sql: &str) -> sqlx::Result<()> {
        self.engine.run(&self.url, sql).await
    }

    /// A SQLite database's file.
    pub fn file(&self) -> PathBuf {
        file_in(self.folder.path())
    }
}

fn file_in(folder: &Path) -> PathBuf {
    folder.join("data.db")
}

impl Drop for Database {
    fn drop(&mut self) {
        let (engine, Some(server)) = (self.engine, self.server.take()) else { return };
        let force = if engine == Engine::Postgres { "WITH (FORCE)" } else { "" };
        let sql = format!("DROP DATABASE {} {force}", self.name);
        let runtime =
            || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        _ = std::thread::spawn(move || runtime().block_on(engine.run(&server, &sql))).join();
    }
}
