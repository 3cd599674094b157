//! PostgreSQL, through its built-in logical decoding.

use veinway_model::Path;

use super::{Engine, database, needs_database};
use crate::{
    replication::{Names, Settings, set},
    source_url::{Server, Tls},
};

pub(super) const ENGINE: Engine = Engine {
    schemes: &["postgresql", "postgres"],
    port: 5432,
    connector: "io.debezium.connector.postgresql.PostgresConnector",
    keeps_history: false,
    quotes: ['"', '"'],
    no_table: "",
    check: needs_database,
    schema: |server, name| Some(Path::new([database(server), name.unwrap_or("public")])),
    signal_database: |_| None,
    source,
    jdbc_url: |server, _| {
        format!("jdbc:postgresql://{server}/{}?sslmode={}", database(server), tls(server))
    },
};

fn source(server: &Server, names: &Names, settings: &mut Settings) {
    set(
        settings,
        [
            ("database.dbname", database(server)),
            ("database.sslmode", tls(server)),
            ("plugin.name", "pgoutput"),
            ("publication.autocreate.mode", "filtered"),
            ("publish.via.partition.root", "true"),
            // The log leaves out a long value that an update did not touch. Without this, a
            // placeholder would overwrite it in the target.
            ("post.processors", "reselect"),
            (
                "post.processors.reselect.type",
                "io.debezium.processors.reselect.ReselectColumnsPostProcessor",
            ),
            ("post.processors.reselect.reselect.null.values", "false"),
        ],
    );
    if let Some(slot) = names.slot() {
        set(settings, [("slot.name", &slot), ("publication.name", &slot)]);
    }
}

fn tls(server: &Server) -> &'static str {
    match server.tls {
        Tls::Disable => "disable",
        Tls::Prefer => "prefer",
        Tls::Require => "require",
        Tls::VerifyCa => "verify-ca",
        Tls::VerifyFull => "verify-full",
    }
}
