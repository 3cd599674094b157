//! PostgreSQL 12 and later.

mod list;

use std::time::Duration;

pub(crate) use list::list;
use sqlx::{
    AssertSqlSafe, ConnectOptions, Executor, PgConnection, Row,
    postgres::{PgConnectOptions, PgRow, PgSslMode},
};

use crate::{
    Error,
    session::milliseconds,
    source_url::{Server, Tls},
};

pub(crate) const VERSION: &str =
    "SELECT 'PostgreSQL ' || split_part(current_setting('server_version'), ' ', 1) AS version";

/// The driver reads these, and has no way to unset them.
const INHERITED: [&str; 4] = ["PGSSLCERT", "PGSSLKEY", "PGHOSTADDR", "PGOPTIONS"];

pub(crate) async fn open(server: &Server, limit: Duration) -> Result<PgConnection, Error> {
    let options = options(server)?;
    let connect = async {
        let mut connection = options.connect().await?;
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
    let options = PgConnectOptions::new_without_pgpass()
        .host(&server.host)
        .port(server.port)
        .username(&server.user)
        .password(server.password.as_deref().unwrap_or_default())
        .database(server.database.as_deref().unwrap_or(&server.user))
        .application_name("veinway")
        .statement_cache_capacity(0)
        .disable_statement_logging()
        .ssl_mode(match server.tls {
            Tls::Disable => PgSslMode::Disable,
            Tls::Prefer => PgSslMode::Prefer,
            Tls::Require => PgSslMode::Require,
            Tls::VerifyCa => PgSslMode::VerifyCa,
            Tls::VerifyFull => PgSslMode::VerifyFull,
        });
    Ok(match &server.root_certificate {
        Some(pem) => options.ssl_root_cert_from_pem(pem.clone().into_bytes()),
        None => options,
    })
}

async fn begin(connection: &mut PgConnection, limit: Duration) -> sqlx::Result<()> {
    let start = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
        SET LOCAL standard_conforming_strings = on;
        SELECT has_table_privilege('pg_catalog.pg_file_settings', 'SELECT')
           AND has_function_privilege('pg_catalog.pg_show_all_file_settings()', 'EXECUTE')";
    let may_read_files = connection.fetch_all(start).await?.iter().any(|row| row.get(0));
    let configured = if may_read_files {
        "(SELECT setting FROM pg_file_settings WHERE lower(name) = 'timezone' AND applied LIMIT 1)"
    } else {
        "NULL"
    };
    // The driver asks for UTC, which hides the zone in which the source's own clients write times
    // that carry none. The last resort is the log's zone, which an installation starts out sharing.
    let settings = format!(
        "SELECT set_config('TimeZone', coalesce(
            (SELECT split_part(setting, '=', 2)
             FROM pg_db_role_setting, unnest(setconfig) AS setting
             WHERE setting ILIKE 'timezone=%'
               AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
               AND setrole IN (0, (SELECT oid FROM pg_roles WHERE rolname = session_user))
             ORDER BY setrole DESC, setdatabase DESC LIMIT 1),
            {configured},
            current_setting('log_timezone')), true);
        SET LOCAL statement_timeout = {}",
        milliseconds(limit)
    );
    connection.execute(AssertSqlSafe(settings)).await.map(drop)
}

pub(crate) fn text(row: &PgRow, index: usize) -> sqlx::Result<Option<String>> {
    row.try_get_unchecked(index)
}
