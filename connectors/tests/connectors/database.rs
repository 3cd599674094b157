//! A database of its own for each test, on a real engine. The quality rules' tests use it too.

use sqlx::{
    AssertSqlSafe, ConnectOptions, Connection, Executor, MySqlConnection, PgConnection,
    sqlite::SqliteConnectOptions,
};
use tempfile::TempDir;
use url::Url;
use veinway_connectors::{Connector, SourceUrl, SqliteRoots};
use veinway_model::{Path, SourceKind};

/// Makes a test for each engine out of each `async fn(SourceKind)`.
macro_rules! on_every_engine {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use veinway_model::SourceKind;

            #[tokio::test]
            async fn sqlite() {
                super::$test(SourceKind::Sqlite).await;
            }

            #[tokio::test]
            #[ignore = "needs Postgres"]
            async fn postgres() {
                super::$test(SourceKind::Postgres).await;
            }

            #[tokio::test]
            #[ignore = "needs MariaDB"]
            async fn mysql() {
                super::$test(SourceKind::Mysql).await;
            }
        }
    )+};
}

pub struct Database {
    pub engine: SourceKind,
    /// Also the name of the one user that a test may create.
    pub name: String,
    pub url: Url,
    pub folder: TempDir,
}

impl Database {
    /// In `sql`, double quotes enclose names on every engine.
    pub async fn new(engine: SourceKind, sql: &str) -> Self {
        let folder = tempfile::Builder::new().prefix("veinway_").rand_bytes(12).tempdir().unwrap();
        let name = folder.path().file_name().unwrap().to_str().unwrap().to_lowercase();
        let url = match server(engine) {
            Some(mut url) => {
                execute(&url, &format!("CREATE DATABASE {name}")).await;
                url.set_path(&name);
                url
            }
            None => format!("sqlite://{}/source.db", folder.path().display()).parse().unwrap(),
        };
        let database = Self { engine, name, url, folder };
        database.execute(sql).await;
        database
    }

    pub async fn execute(&self, sql: &str) {
        execute(&self.url, sql).await;
    }

    pub async fn connect(&self) -> Connector {
        let roots = SqliteRoots::new(vec![self.folder.path().into()], Vec::new());
        Connector::connect(&SourceUrl::parse(self.url.as_str()).unwrap(), &roots).await.unwrap()
    }

    pub fn path(&self, table: &str) -> Path {
        match self.engine {
            SourceKind::Postgres => Path::new([&self.name, "public", table]),
            _ => Path::new([&self.name, table]),
        }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let Some(server) = server(self.engine) else { return };
        let force = if self.engine == SourceKind::Postgres { "(FORCE)" } else { "" };
        let clean = async {
            execute(&server, &format!("DROP DATABASE {} {force}", self.name)).await;
            execute(&server, &format!("DROP USER IF EXISTS {}", self.name)).await;
        };
        // A runtime cannot be started on the test's own thread.
        std::thread::scope(|scope| {
            scope.spawn(|| tokio::runtime::Runtime::new().unwrap().block_on(Box::pin(clean)));
        });
    }
}

fn server(engine: SourceKind) -> Option<Url> {
    let variable = match engine {
        SourceKind::Postgres => "VEINWAY_TEST_POSTGRES",
        SourceKind::Mysql => "VEINWAY_TEST_MYSQL",
        _ => return None,
    };
    Some(std::env::var(variable).expect(variable).parse().unwrap())
}

async fn execute(url: &Url, sql: &str) {
    let sql = AssertSqlSafe(sql.to_owned());
    match url.scheme() {
        "sqlite" => {
            let options = SqliteConnectOptions::from_url(url).unwrap().create_if_missing(true);
            let mut connection = options.connect().await.unwrap();
            connection.execute(sql).await.unwrap();
            connection.close().await.unwrap();
        }
        "mysql" => {
            let mut connection = MySqlConnection::connect(url.as_str()).await.unwrap();
            let mode = "SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES', time_zone = DEFAULT";
            connection.execute(mode).await.unwrap();
            connection.execute(sql).await.unwrap();
        }
        _ => {
            PgConnection::connect(url.as_str()).await.unwrap().execute(sql).await.unwrap();
        }
    }
}
