//! The server's settings. Each is an option, a `VEINWAY_*` variable and a TOML key, in that order
//! of precedence.

use std::{fs, net::SocketAddr, path::PathBuf, time::Duration};

use anyhow::{Context, Result, bail};
use clap::{Args, Command};

#[derive(Args)]
pub struct Options {
    /// Serve a small sample warehouse, kept apart from your own catalog
    #[arg(long, env = "VEINWAY_DEMO")]
    pub demo: bool,
    /// The address to listen on, which must be a loopback one
    #[arg(long, env = "VEINWAY_LISTEN", value_name = "ADDRESS", default_value = "127.0.0.1:4000")]
    pub listen: SocketAddr,
    /// The folder for the embedded stores and the secret key
    #[arg(long, env = "VEINWAY_DATA", value_name = "DIR", default_value = "veinway-data")]
    pub data: PathBuf,
    /// A folder under which SQLite sources may lie; repeat it for several
    #[arg(long, env = "VEINWAY_SQLITE_ROOT", value_name = "DIR")]
    pub sqlite_root: Vec<PathBuf>,
    /// A TOML file of these options
    #[arg(long, env = "VEINWAY_CONFIG", value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// Keep the record in Postgres, MySQL or MariaDB [default: SQLite in the data folder]
    #[arg(
        long,
        env = "VEINWAY_DATABASE",
        hide_env_values = true,
        value_name = "URL",
        help_heading = "Stores"
    )]
    pub database: Option<String>,
    /// Walk lineage in Neo4j [default: in memory]
    #[arg(
        long,
        env = "VEINWAY_NEO4J",
        hide_env_values = true,
        value_name = "URL",
        help_heading = "Stores"
    )]
    pub neo4j: Option<String>,
    /// Search in Elasticsearch or OpenSearch [default: an index in the data folder]
    #[arg(
        long,
        env = "VEINWAY_ELASTICSEARCH",
        hide_env_values = true,
        value_name = "URL",
        help_heading = "Stores"
    )]
    pub elasticsearch: Option<String>,
    /// A PEM file of certificate authorities to trust for Elasticsearch
    #[arg(long, env = "VEINWAY_ELASTICSEARCH_CA", value_name = "FILE", help_heading = "Stores")]
    pub elasticsearch_ca: Option<PathBuf>,
    /// Keep no search index, and search the record with SQL LIKE
    #[arg(
        long,
        env = "VEINWAY_NO_SEARCH_INDEX",
        conflicts_with = "elasticsearch",
        help_heading = "Stores"
    )]
    pub no_search_index: bool,
    /// Wake replicas and hand out leases through Redis [default: polling the record]
    #[arg(
        long,
        env = "VEINWAY_REDIS",
        hide_env_values = true,
        value_name = "URL",
        help_heading = "Stores"
    )]
    pub redis: Option<String>,
    /// Keeps this catalog's data apart in Neo4j, Elasticsearch and Redis
    #[arg(long, env = "VEINWAY_PREFIX", default_value = "veinway", help_heading = "Stores")]
    pub prefix: String,
    /// Encrypts credentials: 32 bytes in Base64 [default: secret.key in the data folder]
    #[arg(
        long,
        env = "VEINWAY_SECRET_KEY",
        hide_env_values = true,
        value_name = "KEY",
        help_heading = "Stores"
    )]
    pub secret_key: Option<String>,
    /// Start although the key is not the catalog's; stored credentials must be entered again
    #[arg(long, env = "VEINWAY_ADOPT_SECRET_KEY", help_heading = "Stores")]
    pub adopt_secret_key: bool,

    /// When to build the search index and the lineage graph anew, in UTC, or `never`
    #[arg(
        long,
        env = "VEINWAY_FULL_SYNC",
        value_name = "CRON",
        default_value = "0 2 * * *",
        help_heading = "Work"
    )]
    pub full_sync: String,
    /// When to check that they are sound and up to date, or `never`
    #[arg(
        long,
        env = "VEINWAY_SWEEP",
        value_name = "CRON",
        default_value = "*/5 * * * *",
        help_heading = "Work"
    )]
    pub sweep: String,
    /// When to send the digest of the last day's failures, or `never`
    #[arg(
        long,
        env = "VEINWAY_DIGEST",
        value_name = "CRON",
        default_value = "0 8 * * *",
        help_heading = "Work"
    )]
    pub digest: String,
    /// How long one query of a quality check may run at its source
    #[arg(long, env = "VEINWAY_CHECK_TIMEOUT", value_name = "TIME", default_value = "10m", value_parser = humantime::parse_duration, help_heading = "Work")]
    pub check_timeout: Duration,
    /// How long alerts gather, to be grouped by cause, before they are sent
    #[arg(long, env = "VEINWAY_NOTIFY_AFTER", value_name = "TIME", default_value = "10s", value_parser = humantime::parse_duration, help_heading = "Work")]
    pub notify_after: Duration,
    /// The mail relay: smtp://HOST:PORT, smtp://USER:PASSWORD@HOST?tls=required or smtps://...
    #[arg(
        long,
        env = "VEINWAY_SMTP",
        hide_env_values = true,
        value_name = "URL",
        requires = "mail_from",
        help_heading = "Work"
    )]
    pub smtp: Option<String>,
    /// The address that mail comes from
    #[arg(long, env = "VEINWAY_MAIL_FROM", value_name = "ADDRESS", help_heading = "Work")]
    pub mail_from: Option<String>,
    /// This replica's name in the projections' status [default: host name and process id]
    #[arg(long, env = "VEINWAY_REPLICA_NAME", value_name = "NAME", help_heading = "Work")]
    pub replica_name: Option<String>,
}

/// Makes the values in the `--config` file, if there is one, the defaults of `serve`.
pub fn with_config_file(cli: Command) -> Result<Command> {
    let given = cli.clone().ignore_errors(true).try_get_matches().unwrap_or_default();
    let serve = given.subcommand().filter(|(name, _)| *name == "serve");
    let Some(file) = serve.and_then(|(_, serve)| serve.get_one::<PathBuf>("config")) else {
        return Ok(cli);
    };
    let text = fs::read_to_string(file).with_context(|| format!("reading {}", file.display()))?;
    // The parser's own message quotes the line, which may hold a password.
    let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
        let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
        anyhow::anyhow!("{}, line {line}: {}", file.display(), error.message())
    })?;
    let mut cli = cli;
    for (key, value) in table {
        let id = key.replace('-', "_");
        let serve = cli.find_subcommand("serve").context("there is a `serve` command")?;
        let Some(option) = serve.get_arguments().find(|option| option.get_id() == id.as_str())
        else {
            bail!(
                "{}: `{key}` is not a setting; `veinway serve --help` lists them",
                file.display()
            );
        };
        let values = value.as_array().cloned().unwrap_or_else(|| vec![value]);
        let values =
            values.iter().map(|value| value.as_str().map_or_else(|| value.to_string(), Into::into));
        let option = option.clone().default_values(values).hide_default_value(true);
        cli = cli.mut_subcommand("serve", |serve| serve.mut_arg(id, |_| option));
    }
    Ok(cli)
}
