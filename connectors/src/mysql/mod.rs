//! MySQL and MariaDB. Only MariaDB reads a `/*M! … */` comment, and only MySQL a `/*!50708 … */`.
//!
//! The driver reads no option file, and never offers the server a local file to load.

mod list;
mod routines;

use std::time::Duration;

pub(crate) use list::list;
use sqlx::{
    AssertSqlSafe, ConnectOptions, Executor, MySqlConnection, Row,
    mysql::{MySqlConnectOptions, MySqlRow, MySqlSslMode},
};

use crate::{
    Error,
    rows::text_or_hex,
    session::{Session, milliseconds},
    source_url::Server,
    tls::{Route, Tls, Tunnel},
};

pub(crate) const VERSION: &str = "SELECT concat(
    if(version() LIKE '%MariaDB%', 'MariaDB ', 'MySQL '), substring_index(version(), '-', 1)
) AS version";

pub(crate) async fn open(server: &Server, limit: Duration) -> Result<MySqlConnection, Error> {
    // An empty sql_mode makes quotes and backslashes mean the same on every server.
    let begin = format!(
        "SET /*M! max_statement_time = {limit} / 1000, */ /*!50708 max_execution_time = {limit}, */
             sql_mode = '';
         SET SESSION TRANSACTION READ ONLY;
         START TRANSACTION READ ONLY",
        limit = milliseconds(limit)
    );
    let connect = async {
        let mut connection = log_in(server).await?;
        connection.execute(AssertSqlSafe(begin)).await?;
        Ok(connection)
    };
    connect.await.map_err(|error| Error::of_connecting(server, error))
}

async fn log_in(server: &Server) -> sqlx::Result<MySqlConnection> {
    let is_public = server.tls == Tls::VerifyFull && server.root_certificate.is_none();
    if server.tls < Tls::VerifyCa || is_public {
        return options(server).connect().await;
    }
    let (options, tunnel) = Tunnel::mysql(Route::to(server), options(server)).await?;
    options.connect().await.map_err(|error| tunnel.explain(error))
}

fn options(server: &Server) -> MySqlConnectOptions {
    let mut options = MySqlConnectOptions::new()
        .host(&server.host)
        .port(server.port)
        .username(&server.user)
        // The server's own zone is the one in which its clients write a DATETIME.
        .timezone(None)
        .statement_cache_capacity(0)
        .disable_statement_logging()
        .ssl_mode(match server.tls {
            Tls::Disable => MySqlSslMode::Disabled,
            Tls::Prefer => MySqlSslMode::Preferred,
            Tls::Require => MySqlSslMode::Required,
            Tls::VerifyCa => MySqlSslMode::VerifyCa,
            Tls::VerifyFull => MySqlSslMode::VerifyIdentity,
        });
    if let Some(password) = &server.password {
        options = options.password(password);
    }
    if let Some(database) = &server.database {
        options = options.database(database);
    }
    options
}

/// What ends this session from another. A query can lift the session's time limit with a hint.
pub(crate) async fn kill_statement(session: &mut Session) -> Result<String, Error> {
    let id: Option<u64> = session.record("SELECT connection_id() AS id").await?.number("id");
    Ok(format!("KILL {}", id.unwrap_or_default()))
}

pub(crate) fn text(row: &MySqlRow, index: usize) -> sqlx::Result<Option<String>> {
    Ok(row.try_get_unchecked::<Option<Vec<u8>>, _>(index)?.map(text_or_hex))
}
