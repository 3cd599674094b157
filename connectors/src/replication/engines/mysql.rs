//! MySQL, through its binary log.

use veinway_model::Path;

use super::{Engine, ONLY_FROM_FILE};
use crate::{
    replication::{Names, Settings, set},
    source_url::Server,
    tls::Tls,
};

/// The sink writes instants in UTC, whatever zone the server would read them in.
pub(super) const IN_UTC: &str = "connectionTimeZone=UTC&forceConnectionTimeZoneToSession=true";

pub(super) const ENGINE: Engine = Engine {
    schemes: &["mysql"],
    port: 3306,
    connector: "io.debezium.connector.mysql.MySqlConnector",
    keeps_history: true,
    quotes: ['`', '`'],
    no_table: "",
    check: |_| Ok(()),
    schema: |server, name| name.or(server.database.as_deref()).map(|name| Path::new([name])),
    signal_database: |_| None,
    source: |server, names, settings| binlog(tls(server), names, settings),
    jdbc_url: |server, schema| {
        format!("jdbc:mysql://{server}/{schema}?sslMode={}&{IN_UTC}", tls(server).to_uppercase())
    },
    authorities: |_, _| Err(ONLY_FROM_FILE),
};

pub(super) fn binlog(tls: &str, names: &Names, settings: &mut Settings) {
    set(
        settings,
        [
            ("database.server.id", &names.server_id().to_string()),
            ("database.ssl.mode", tls),
            ("topic.naming.strategy", "io.debezium.schema.DefaultUnicodeTopicNamingStrategy"),
            // By default, values beyond 63 bits wrap around.
            ("bigint.unsigned.handling.mode", "precise"),
        ],
    );
}

fn tls(server: &Server) -> &'static str {
    match server.tls {
        Tls::Disable => "disabled",
        Tls::Prefer => "preferred",
        Tls::Require => "required",
        Tls::VerifyCa => "verify_ca",
        Tls::VerifyFull => "verify_identity",
    }
}
