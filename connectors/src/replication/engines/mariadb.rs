//! MariaDB, which is MySQL with a connector and a driver of its own.

use super::{
    Engine, ONLY_FROM_FILE, Side,
    mysql::{self, IN_UTC},
};
use crate::{source_url::Server, tls::Tls};

pub(super) const ENGINE: Engine = Engine {
    schemes: &["mariadb"],
    connector: "io.debezium.connector.mariadb.MariaDbConnector",
    source: |server, names, settings| mysql::binlog(tls(server), names, settings),
    // By default this driver sends a worker's files to any server that asks for them.
    jdbc_url: |server, schema| {
        let tls = tls(server);
        format!("jdbc:mariadb://{server}/{schema}?sslMode={tls}&allowLocalInfile=false&{IN_UTC}")
    },
    authorities: |given, side| match side {
        // The binary log is read by another client than this driver.
        Side::Source => Err(ONLY_FROM_FILE),
        // The driver does not decode a URL's parameters.
        Side::Target => Ok([("serverSslCert".into(), given.concat())].into()),
    },
    ..mysql::ENGINE
};

/// The driver has no mode that tries TLS and then does without.
fn tls(server: &Server) -> &'static str {
    match server.tls {
        Tls::Disable | Tls::Prefer => "disable",
        Tls::Require => "trust",
        Tls::VerifyCa => "verify-ca",
        Tls::VerifyFull => "verify-full",
    }
}
