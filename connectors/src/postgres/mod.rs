//! PostgreSQL 12 and later.

mod list;

use std::time::Duration;

pub(crate) use list::list;
use sqlx::{
    AssertSqlSafe, ConnectOptions, Executor, PgConnection, Row,
    postgres::{PgConnectOptions, PgRow},
};

use crate::{
    Error,
    session::milliseconds,
    source_url::Server,
    tls::{Route, Tunnel},
};

pub(crate) const VERSION: &str =
    "SELECT 'PostgreSQL ' || split_part(current_setting('server_version'), ' ', 1) AS version";

/// The driver reads these, and has no way to unset them.
const INHERITED: [&str; 4] = ["PGSSLCERT", "PGSSLKEY", "PGHOSTADDR", "PGOPTIONS"];

pub(crate) async fn open(server: &Server, limit: Duration) -> Result<PgConnection, Error> {
    let options = options(server)?;
    let connect = async {
        // Through the tunnel, a session has the time zone that the source's own clients get.
        let (options, tunnel) = Tunnel::postgres(Route::to(server), options).await?;
        let mut connection = options.connect().await.map_err(|error| tunnel.explain(error))?;
        begin(&mut connection, limit).await?;
        Ok(connection)
    };
    connect.await.map_err(|error| Error::of_connecting(server, error))
}

/// Sets everything, the password too, so that nothing comes from the gateway's environment.
fn options(server: &Server) -> Result<PgConnectOptions, Error> {
    if let Some(variable) = INHERITED.iter().find(|name| std::env::var_os(name).is_some()) {
        return Err(Error::Invalid(format!(
            "{variable} is set in the gateway's environment, and would apply to this source too; \
             unset it, and put its value in the URL of the gateway's own database"
        )));
    }
    Ok(PgConnectOptions::new_without_pgpass()
        .username(&server.user)
        .password(server.password.as_deref().unwrap_or_default())
        .database(server.database.as_deref().unwrap_or(&server.user))
        .application_name("veinway")
        .statement_cache_capacity(0)
        .disable_statement_logging())
}

/// With `row_security` off, a query fails where a policy would have hidden rows from it.
async fn begin(connection: &mut PgConnection, limit: Duration) -> sqlx::Result<()> {
    let start = format!(
        "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
        SET LOCAL standard_conforming_strings = on;
        SET LOCAL row_security = off;
        SET LOCAL statement_timeout = {}",
        milliseconds(limit)
    );
    connection.execute(AssertSqlSafe(start)).await.map(drop)
}

pub(crate) fn text(row: &PgRow, index: usize) -> sqlx::Result<Option<String>> {
    row.try_get_unchecked(index)
}
