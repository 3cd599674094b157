//! How the workers log in to one end of a pipeline.

use strum::VariantArray;
use veinway_model::{Path, PipelineEngine};

use super::{engines, invalid, spell};
use crate::{Error, SourceUrl, source_url::Server};

#[derive(Clone)]
pub struct Login {
    pub engine: PipelineEngine,
    /// The URL without its password.
    pub redacted: String,
    pub(super) server: Server,
}

impl Login {
    /// Takes only what reads the same inside every driver's JDBC URL.
    pub fn parse(url: &str) -> Result<Self, Error> {
        let scheme = url.trim().split_once("://").unwrap_or_default().0.to_ascii_lowercase();
        let mut all = PipelineEngine::VARIANTS.iter().copied();
        let Some(engine) = all.find(|each| engines::of(*each).schemes.contains(&&*scheme)) else {
            return invalid(
                "the URL must start with postgres://, mysql://, mariadb://, sqlserver:// or oracle://",
            );
        };
        let (server, redacted) =
            SourceUrl::split(url.trim(), |url| Server::parse(url, engines::of(engine).port))?;
        let host_marks = if server.host.starts_with('[') { "[]:." } else { "_-." };
        if !spell::is_made_of(&server.host, host_marks) {
            return invalid("the URL's host is neither a name nor an address");
        }
        if server.user.contains("${") {
            return invalid("Kafka Connect would expand the `${` in the user's name");
        }
        // Oracle's is `container/pluggable`, and a service's name has dots.
        let marks = if engine == PipelineEngine::Oracle { "_-./" } else { "_-" };
        if server.database.as_ref().is_some_and(|name| !spell::is_made_of(name, marks)) {
            return invalid("the URL's database may hold only letters, digits, `_` and `-`");
        }
        (engines::of(engine).check)(&server)?;
        Ok(Self { engine, redacted, server })
    }

    pub fn host(&self) -> &str {
        &self.server.host
    }

    /// Whether both reach the same tables, going by how they are spelled.
    pub fn is_beside(&self, other: &Self) -> bool {
        let spans_databases =
            matches!(self.engine, PipelineEngine::Mysql | PipelineEngine::Mariadb);
        let (own, other) = (&self.server, &other.server);
        own.host.eq_ignore_ascii_case(&other.host)
            && own.port == other.port
            && (spans_databases || own.database == other.database)
    }

    /// The catalog's name for a schema here, or for the login's own.
    pub fn schema(&self, name: Option<&str>) -> Option<Path> {
        (engines::of(self.engine).schema)(&self.server, name)
    }

    /// Someone else's words, without the password.
    pub fn conceal(&self, text: &str) -> String {
        match self.server.password.as_deref().filter(|password| !password.is_empty()) {
            Some(password) => text.replace(password, "***"),
            None => text.into(),
        }
    }
}
