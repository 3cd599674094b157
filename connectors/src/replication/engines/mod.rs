//! What differs between databases. Each has a file, and a line in [`of`].

mod mariadb;
mod mysql;
mod oracle;
mod postgres;
mod sql_server;

use veinway_model::{Path, PipelineEngine};

use super::{Names, Settings, invalid};
use crate::{Error, source_url::Server};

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
