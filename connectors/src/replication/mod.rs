//! From a pipeline to the settings of Debezium's connectors, and from other people's connectors to
//! lineage. It does no I/O.
//!
//! Names and values from users end up in regular expressions, scripts, SQL and URLs, and Kafka
//! Connect expands `${...}` in any setting. So each is either spelled by `spell`, or refused.

mod check;
mod engines;
mod filter;
mod foreign;
mod keys;
mod login;
mod names;
mod offsets;
mod removals;
mod sink;
mod source;
mod spell;
mod transforms;
mod workers;

use std::collections::BTreeMap;

pub use check::{check_spec, fit_table};
pub use filter::{Literal, literals};
pub use foreign::{Existing, ForeignCopy, Place, read_lineage};
pub use keys::{Collations, check_collations, keys_at_risk};
pub use login::Login;
pub use names::Names;
pub use offsets::{SourcePosition, counts};
use veinway_model::{Path, PipelineEndpoint, PipelineId, PipelineSpec};
pub use workers::check_workers;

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
    /// Whether a new login's password may be sent to the workers, whose API shows it.
    pub sends_passwords: bool,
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
    /// The target tables that hold other pipelines' rows too, and so are never truncated.
    pub shared_targets: &'a [Path],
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

    /// A reference to the password in the workers' config provider or, if it has no name there, the
    /// password itself.
    fn password(&self, end: &PipelineEndpoint, login: &Login) -> Result<String, Error> {
        let password = login.server.password.clone().unwrap_or_default();
        match (&end.secret, &self.cluster.secrets) {
            (Some(name), Some(reference)) => {
                ensure_secret_name(Some(name))?;
                Ok(reference.replace("{tenant}", self.tenant).replace("{name}", name))
            }
            (Some(_), None) => invalid("`secret` needs a server started with --connect-secrets"),
            (None, _) if password.contains("${") => invalid(
                "Kafka Connect would expand the `${` in the password; change it, or use a config \
                 provider",
            ),
            (None, _) => Ok(password),
        }
    }
}

impl Cluster {
    /// Whether an end may log in this way from now on. One whose password the workers already have
    /// may change that password.
    pub fn admit(
        &self,
        new: &PipelineEndpoint,
        old: Option<&PipelineEndpoint>,
    ) -> Result<(), Error> {
        if self.secrets.is_some() {
            ensure_secret_name(new.secret.as_deref())
        } else if self.sends_passwords || old.is_some_and(|old| old.secret.is_none()) {
            Ok(())
        } else {
            invalid(
                "Kafka Connect shows the passwords that it is sent to anyone who can reach its API. \
                 Start the server with --connect-secrets, or allow that with --connect-plain-passwords",
            )
        }
    }
}

fn ensure_secret_name(name: Option<&str>) -> Result<(), Error> {
    let is_safe =
        |name: &str| !name.starts_with('.') && spell::is_made_of(name, "_-.") && name.is_ascii();
    if name.is_some_and(is_safe) {
        return Ok(());
    }
    invalid(
        "`secret` must name the password in the workers' config provider, in ASCII letters, \
         digits, `_`, `-` and `.`",
    )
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
