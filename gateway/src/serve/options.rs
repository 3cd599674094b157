//! The server's settings.

use std::{net::SocketAddr, path::PathBuf, time::Duration};

use axum::http::HeaderValue;
use clap::{Args, ValueEnum};
use humantime::parse_duration;
use ipnet::IpNet;
use veinway_catalog::SourceHost;

use super::pipelines::Pipelines;
use crate::{access::JwtOptions, store::StoreOptions};

#[derive(Args)]
pub struct Options {
    /// Serve a small sample warehouse, kept apart from your own catalog
    #[arg(long, env = "VEINWAY_DEMO")]
    pub demo: bool,
    /// The address to listen on; without authentication, only a loopback one
    #[arg(long, env = "VEINWAY_LISTEN", value_name = "ADDRESS", default_value = "127.0.0.1:4000")]
    pub listen: SocketAddr,
    /// How the log is written to standard error; VEINWAY_LOG sets its level
    #[arg(long, env = "VEINWAY_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    pub log_format: LogFormat,
    #[command(flatten)]
    pub store: StoreOptions,
    #[command(flatten)]
    pub servers: Servers,
    #[command(flatten)]
    pub access: Access,
    #[command(flatten)]
    pub jwt: JwtOptions,
    #[command(flatten)]
    pub limits: Limits,
    #[command(flatten)]
    pub work: Work,
    #[command(flatten)]
    pub pipelines: Pipelines,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Args)]
#[command(next_help_heading = "Scaling out")]
pub struct Servers {
    /// Walk lineage in Neo4j [default: in memory]
    #[arg(long, env = "VEINWAY_NEO4J", hide_env_values = true, value_name = "URL")]
    pub neo4j: Option<String>,
    /// Search in Elasticsearch or OpenSearch [default: an index in the data folder]
    #[arg(long, env = "VEINWAY_ELASTICSEARCH", hide_env_values = true, value_name = "URL")]
    pub elasticsearch: Option<String>,
    /// A PEM file of certificate authorities to trust for Elasticsearch
    #[arg(long, env = "VEINWAY_ELASTICSEARCH_CA", value_name = "FILE")]
    pub elasticsearch_ca: Option<PathBuf>,
    /// Elasticsearch's encoded API key, in place of a user and password
    #[arg(long, env = "VEINWAY_ELASTICSEARCH_API_KEY", hide_env_values = true, value_name = "KEY")]
    pub elasticsearch_api_key: Option<String>,
    /// Keep no search index, and search the record with SQL LIKE
    #[arg(long, env = "VEINWAY_NO_SEARCH_INDEX", conflicts_with = "elasticsearch")]
    pub no_search_index: bool,
    /// Wake replicas, hand out leases and add up rates through Redis [default: poll the record]
    #[arg(long, env = "VEINWAY_REDIS", hide_env_values = true, value_name = "URL")]
    pub redis: Option<String>,
    /// Keeps this catalog's data apart in Neo4j, Elasticsearch, Redis and Kafka
    #[arg(long, env = "VEINWAY_PREFIX", default_value = "veinway")]
    pub prefix: String,
    /// This replica's name in the projections' status [default: host name and process id]
    #[arg(long, env = "VEINWAY_REPLICA_NAME", value_name = "NAME")]
    pub replica_name: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Access (repeat an option, or separate its values by commas)")]
pub struct Access {
    /// Ask every caller for a credential [default: once there is an API key or an identity provider]
    #[arg(long, env = "VEINWAY_AUTH")]
    pub auth: bool,
    /// An origin whose pages may call this server, like http://localhost:5173
    #[arg(long, env = "VEINWAY_CORS_ORIGIN", value_name = "ORIGIN", value_delimiter = ',', value_parser = origin)]
    pub cors_origin: Vec<HeaderValue>,
    /// A folder under which SQLite sources may lie
    #[arg(long, env = "VEINWAY_SQLITE_ROOT", value_name = "DIR", value_delimiter = ',')]
    pub sqlite_root: Vec<PathBuf>,
    /// A host name, address or range that sources may be on [default: any]
    #[arg(long, env = "VEINWAY_SOURCE_HOST", value_name = "HOST", value_delimiter = ',')]
    pub source_host: Vec<SourceHost>,
    /// With authentication, a private range that webhooks may reach, like 10.1.0.0/16
    #[arg(long, env = "VEINWAY_WEBHOOK_NETWORK", value_name = "RANGE", value_delimiter = ',')]
    pub webhook_network: Vec<IpNet>,
}

/// As a browser spells it, whatever path or letter case it was given with.
fn origin(text: &str) -> anyhow::Result<HeaderValue> {
    let origin = url::Url::parse(text).map(|url| url.origin()).ok().filter(url::Origin::is_tuple);
    Ok(anyhow::Context::context(origin, "expected an origin like https://app.example.com")?
        .ascii_serialization()
        .parse()?)
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// With authentication, the requests a minute that one credential may make; 0 is no limit
    #[arg(long, env = "VEINWAY_RATE_LIMIT", value_name = "COUNT", default_value_t = 30_000)]
    pub rate_limit: u64,
    /// How long a query may take
    #[arg(long, env = "VEINWAY_REQUEST_TIMEOUT", value_name = "TIME", default_value = "30s", value_parser = parse_duration)]
    pub request_timeout: Duration,
    /// The subscriptions that this replica holds at once; one credential may have half of them
    #[arg(long, env = "VEINWAY_MAX_SUBSCRIPTIONS", value_name = "COUNT", default_value_t = 5_000)]
    pub max_subscriptions: usize,
    /// The memory for rows that queries have read; 0 keeps none
    #[arg(long, env = "VEINWAY_CACHE_MB", value_name = "MEGABYTES", default_value_t = 256)]
    pub cache_mb: u32,
    /// How long one query of a quality check may run at its source
    #[arg(long, env = "VEINWAY_CHECK_TIMEOUT", value_name = "TIME", default_value = "10m", value_parser = parse_duration)]
    pub check_timeout: Duration,
}

#[derive(Args)]
#[command(next_help_heading = "Schedules (in UTC, or `never`) and notifications")]
pub struct Work {
    /// When to build the search index and the lineage graph anew
    #[arg(long, env = "VEINWAY_FULL_SYNC", value_name = "CRON", default_value = "0 2 * * *")]
    pub full_sync: String,
    /// When to check that they are sound and up to date
    #[arg(long, env = "VEINWAY_SWEEP", value_name = "CRON", default_value = "*/5 * * * *")]
    pub sweep: String,
    /// When to send the digest of the last day's failures
    #[arg(long, env = "VEINWAY_DIGEST", value_name = "CRON", default_value = "0 8 * * *")]
    pub digest: String,
    /// How long alerts gather, to be grouped by cause, before they are sent
    #[arg(long, env = "VEINWAY_NOTIFY_AFTER", value_name = "TIME", default_value = "10s", value_parser = parse_duration)]
    pub notify_after: Duration,
    /// The mail relay: smtp://HOST:PORT, smtp://USER:PASSWORD@HOST?tls=required or smtps://...
    #[arg(long, env = "VEINWAY_SMTP", hide_env_values = true, value_name = "URL")]
    pub smtp: Option<String>,
    /// The address that mail comes from
    #[arg(long, env = "VEINWAY_MAIL_FROM", value_name = "ADDRESS")]
    pub mail_from: Option<String>,
}
