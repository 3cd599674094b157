//! What differs between databases. Each has a file, and a line in [`of`].

mod mariadb;
mod mysql;
mod oracle;
mod postgres;
mod sql_server;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use veinway_model::{Path, PipelineEngine};

use super::{Names, Settings, invalid};
use crate::{
    Error,
    source_url::Server,
    tls::{Tls, certificates},
};

pub(super) struct Engine {
    /// The first is its JDBC driver's.
    pub schemes: &'static [&'static str],
    pub port: u16,
    pub connector: &'static str,
    /// Whether its log's changes can be read only with a topic of its schemas' history.
    pub keeps_history: bool,
    /// What a name is enclosed in.
    pub quotes: [char; 2],
    /// What ends a SELECT that reads no table.
    pub no_table: &'static str,
    pub check: fn(&Server) -> Result<(), Error>,
    /// The catalog's name for a schema, or for the login's own.
    pub schema: fn(&Server, Option<&str>) -> Option<Path>,
    /// What Debezium puts before `schema.table` to name the signaling table.
    pub signal_database: fn(&Server) -> Option<&str>,
    /// Adds what only its source connector needs.
    pub source: fn(&Server, &Names, &mut Settings),
    /// For a sink that writes to this schema.
    pub jdbc_url: fn(&Server, &str) -> String,
    /// What makes a connector trust only these authorities, each of them PEM text: a source
    /// connector's settings, or the parameters of a sink's URL. Else what it can't be given.
    pub authorities: fn(&[String], Side) -> Result<Settings, &'static str>,
}

#[derive(Clone, Copy)]
pub(super) enum Side {
    Source,
    Target,
}

/// For a driver that reads authorities only from a file.
const ONLY_FROM_FILE: &str = "an authority as text";

impl Engine {
    /// Hands on the URL's `sslrootcert`. Left out, the workers would trust others in its place.
    pub fn trust(&self, server: &Server, side: Side) -> Result<Settings, Error> {
        let Some(pem) = server.root_certificate.as_ref().filter(|_| server.tls != Tls::Disable)
        else {
            return Ok(Settings::new());
        };
        let given = certificates(pem).or_else(|cause| invalid(format!("sslrootcert: {cause}")))?;
        // Written anew, so that nothing but a certificate gets into a setting.
        let spell = |der| {
            let body = BASE64_STANDARD.encode(der);
            format!("-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n")
        };
        (self.authorities)(&given.iter().map(spell).collect::<Vec<_>>(), side).or_else(|what| {
            invalid(format!(
                "the connector for {server} can't be given {what}, so it would not keep to \
                 sslrootcert. Put the authority in the workers' trust store, and give this end a \
                 `url` with sslmode=verify-full and no sslrootcert"
            ))
        })
    }
}

pub(super) fn of(engine: PipelineEngine) -> &'static Engine {
    match engine {
        PipelineEngine::Postgres => &postgres::ENGINE,
        PipelineEngine::Mysql => &mysql::ENGINE,
        PipelineEngine::Mariadb => &mariadb::ENGINE,
        PipelineEngine::SqlServer => &sql_server::ENGINE,
        PipelineEngine::Oracle => &oracle::ENGINE,
    }
}

fn needs_database(server: &Server) -> Result<(), Error> {
    if server.database.is_some() { Ok(()) } else { invalid("the URL names no database") }
}

fn database(server: &Server) -> &str {
    server.database.as_deref().unwrap_or_default()
}
