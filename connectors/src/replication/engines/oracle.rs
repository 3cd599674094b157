//! Oracle, through LogMiner. A URL's path is the database, or `container/pluggable`.

use veinway_model::Path;

use super::{Engine, ONLY_FROM_FILE, database, needs_database};
use crate::{
    replication::{Names, Settings, invalid, set},
    source_url::Server,
    tls::Tls,
};

pub(super) const ENGINE: Engine = Engine {
    schemes: &["oracle"],
    port: 1521,
    connector: "io.debezium.connector.oracle.OracleConnector",
    keeps_history: true,
    quotes: ['"', '"'],
    no_table: " FROM dual",
    check: |server| match server.tls {
        Tls::Disable | Tls::Prefer => needs_database(server),
        _ => invalid("an Oracle URL can't ask for TLS; use the database's native encryption"),
    },
    schema: |server, name| {
        Some(Path::new([name.map_or_else(|| server.user.to_uppercase(), String::from)]))
    },
    signal_database: |server| Some(service(server)),
    source,
    jdbc_url: |server, _| format!("jdbc:oracle:thin:@//{server}/{}", service(server)),
    authorities: |_, _| Err(ONLY_FROM_FILE),
};

fn source(server: &Server, _: &Names, settings: &mut Settings) {
    match database(server).split_once('/') {
        Some((container, pluggable)) => {
            set(settings, [("database.dbname", container), ("database.pdb.name", pluggable)]);
        }
        None => set(settings, [("database.dbname", database(server))]),
    }
}

fn service(server: &Server) -> &str {
    database(server).rsplit('/').next().unwrap_or_default()
}
