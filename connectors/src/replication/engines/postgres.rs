//! PostgreSQL, through its built-in logical decoding.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use veinway_model::Path;

use super::{Engine, Side, database, needs_database};
use crate::{
    replication::{Names, Settings, set},
    source_url::Server,
    tls::Tls,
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
    authorities,
};

fn authorities(given: &[String], side: Side) -> Result<Settings, &'static str> {
    const FACTORY: &str = "org.postgresql.ssl.SingleCertValidatingFactory";
    let [pem] = given else { return Err("more than one authority") };
    let mut settings = Settings::new();
    match side {
        Side::Source => {
            set(&mut settings, [("database.sslfactory", FACTORY), ("driver.sslfactoryarg", pem)]);
        }
        Side::Target => {
            let pem = utf8_percent_encode(pem, NON_ALPHANUMERIC).to_string();
            set(&mut settings, [("sslfactory", FACTORY), ("sslfactoryarg", &pem)]);
        }
    }
    Ok(settings)
}

fn source(server: &Server, names: &Names, settings: &mut Settings) {
    set(
        settings,
        [
            ("database.dbname", database(server)),
            ("database.sslmode", tls(server)),
            // Else row security would leave rows out of a copy, without a word.
            ("database.initial.statements", "SET row_security = off"),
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
