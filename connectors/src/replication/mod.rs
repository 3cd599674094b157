//! From a pipeline to the settings of Debezium's connectors, and from other people's connectors to
//! lineage. It does no I/O.
//!
//! Names and values from users end up in regular expressions, scripts, SQL and URLs, and Kafka
//! Connect expands `${...}` in any setting. So each is either spelled by `spell`, or refused.

mod check;
mod engines;
mod filter;
mod foreign;
mod login;
mod names;
mod offsets;
mod sink;
mod source;
mod spell;
mod transforms;

use std::collections::BTreeMap;

pub use check::{check_spec, fit_table};
pub use filter::{Literal, literals};
pub use foreign::{Existing, ForeignCopy, Place, read_lineage};
pub use login::Login;
pub use names::Names;
pub use offsets::{SourcePosition, counts};
use veinway_model::{PipelineEndpoint, PipelineId, PipelineSpec};

use crate::Error;

/// A connector's configuration.
pub type Settings = BTreeMap<String, String>;

/// The setting that holds a pipeline's id, by which we know our own connectors.
pub const OWNER: &str = "veinway.pipeline";

/// What the operator has said of the Kafka Connect cluster.
#[derive(Clone, Default)]
pub struct Cluster {
    /// A config provider's reference, with `{tenant}` and `{name}` in it.
    pub secrets: Option<String>,
    /// As the workers reach them, for the engines that keep a history of their schemas.
    pub brokers: Option<String>,
    pub allows_row_filters: bool,
    /// Added to every source connector.
    pub source_settings: Settings,
}

/// All that a pipeline's connectors are made from.
pub struct Blueprint<'a> {
    pub id: PipelineId,
    pub tenant: &'a str,
    pub spec: &'a PipelineSpec,
    pub source: &'a Login,
    pub target: &'a Login,
    pub cluster: &'a Cluster,
}

impl Blueprint<'_> {
    /// The source connector, the sink and the meter, in the order of [`Names::connectors`].
    pub fn compile(&self) -> Result<[Settings; 3], Error> {
        let mut all = [source::settings(self)?, sink::settings(self)?, sink::meter(self)?];
        for (settings, (_, name)) in all.iter_mut().zip(self.names().connectors()) {
            set(settings, [("name", &name), (OWNER, &self.id.to_string()), ("tasks.max", "1")]);
        }
        Ok(all)
    }

    fn names(&self) -> Names<'_> {
        Names::new(self.id, self.spec)
    }

    /// The password or, if the workers have a config provider, a reference to it.
    fn password(&self, end: &PipelineEndpoint, login: &Login) -> Result<String, Error> {
        let is_safe = |name: &&String| {
            !name.starts_with('.') && spell::is_made_of(name, "_-.") && name.is_ascii()
        };
        let password = login.server.password.clone().unwrap_or_default();
        match (&self.cluster.secrets, &end.secret) {
            (Some(reference), name) => match name.as_ref().filter(is_safe) {
                Some(name) => {
                    Ok(reference.replace("{tenant}", self.tenant).replace("{name}", name))
                }
                None => invalid(
                    "`secret` must name the password in the workers' config provider, in ASCII \
                     letters, digits, `_`, `-` and `.`",
                ),
            },
            (None, Some(_)) => invalid("`secret` needs a server started with --connect-secrets"),
            (None, None) if password.contains("${") => invalid(
                "Kafka Connect would expand the `${` in the password; change it, or use a config \
                 provider",
            ),
            (None, None) => Ok(password),
        }
    }
}

fn set<const N: usize>(settings: &mut Settings, pairs: [(&str, &str); N]) {
    settings.extend(pairs.map(|(key, value)| (key.into(), value.into())));
}

/// JSON with schemas, whatever the workers' default is: the sink makes its tables from them.
fn use_json(settings: &mut Settings) {
    for part in ["key", "value"] {
        for (key, value) in [
            ("", "org.apache.kafka.connect.json.JsonConverter"),
            (".schemas.enable", "true"),
            (".replace.null.with.default", "false"),
        ] {
            settings.insert(format!("{part}.converter{key}"), value.into());
        }
    }
}

fn invalid<T>(cause: impl Into<String>) -> Result<T, Error> {
    Err(Error::Invalid(cause.into()))
}
