//! Microsoft SQL Server, through its change tables.

use veinway_model::Path;

use super::{Engine, ONLY_FROM_FILE, database, needs_database};
use crate::{
    replication::{Names, Settings, set},
    source_url::Server,
    tls::Tls,
};

pub(super) const ENGINE: Engine = Engine {
    schemes: &["sqlserver", "mssql"],
    port: 1433,
    connector: "io.debezium.connector.sqlserver.SqlServerConnector",
    keeps_history: true,
    quotes: ['[', ']'],
    no_table: "",
    check: needs_database,
    schema: |server, name| Some(Path::new([database(server), name.unwrap_or("dbo")])),
    signal_database: |server| server.database.as_deref(),
    source,
    jdbc_url: |server, _| {
        let (database, (encrypts, trusts)) = (database(server), tls(server));
        format!(
            "jdbc:sqlserver://{server};databaseName={database};encrypt={encrypts};trustServerCertificate={trusts}"
        )
    },
    authorities: |_, _| Err(ONLY_FROM_FILE),
};

fn source(server: &Server, _: &Names, settings: &mut Settings) {
    let (encrypts, trusts) = tls(server);
    set(
        settings,
        [
            ("database.names", database(server)),
            // By default it tries for as long as we wait, and a wrong host would look like an outage.
            ("driver.loginTimeout", "10"),
            ("driver.encrypt", &encrypts.to_string()),
            ("driver.trustServerCertificate", &trusts.to_string()),
        ],
    );
}

/// Whether to encrypt, and whether to take any certificate.
fn tls(server: &Server) -> (bool, bool) {
    (server.tls != Tls::Disable, !matches!(server.tls, Tls::VerifyCa | Tls::VerifyFull))
}
