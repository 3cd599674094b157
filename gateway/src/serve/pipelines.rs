//! The settings of replication pipelines.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use humantime::parse_duration;
use veinway_catalog::{Cluster, KafkaConnect, Replication};

#[derive(Args)]
#[command(next_help_heading = "Replication pipelines")]
pub struct Pipelines {
    /// Kafka Connect's REST API, with any user and password [default: pipelines are off]
    #[arg(long, env = "VEINWAY_KAFKA_CONNECT", hide_env_values = true, value_name = "URL")]
    kafka_connect: Option<String>,
    /// Where the workers find passwords, like '${dir:/run/secrets/{tenant}:{name}}'
    #[arg(long, env = "VEINWAY_CONNECT_SECRETS", value_name = "REFERENCE", value_parser = reference)]
    connect_secrets: Option<String>,
    /// Send new pipelines' passwords to Kafka Connect instead, although its API shows them
    #[arg(long, env = "VEINWAY_CONNECT_PLAIN_PASSWORDS", conflicts_with = "connect_secrets")]
    connect_plain_passwords: bool,
    /// The brokers as the workers reach them; every source but Postgres needs this
    #[arg(long, env = "VEINWAY_KAFKA_BROKERS", value_name = "HOST:PORT,...")]
    kafka_brokers: Option<String>,
    /// A setting for every source connector, such as a secured broker's; it may be repeated
    #[arg(
        long,
        env = "VEINWAY_CONNECT_SETTING",
        hide_env_values = true,
        value_name = "KEY=VALUE",
        value_delimiter = '\n'
    )]
    connect_setting: Vec<String>,
    /// Allow row filters, which run as Groovy scripts on the workers
    #[arg(long, env = "VEINWAY_ROW_FILTERS")]
    row_filters: bool,
    /// How often each pipeline is looked at
    #[arg(long, env = "VEINWAY_PIPELINE_INTERVAL", value_name = "TIME", default_value = "5s", value_parser = interval)]
    pipeline_interval: Duration,
}

/// Without the tenant in it, one tenant could name another's password.
fn reference(text: &str) -> Result<String> {
    let is_whole = text.starts_with("${") && text.ends_with('}');
    ensure!(
        is_whole && text.contains("{tenant}") && text.contains("{name}"),
        "expected a config provider's reference with {{tenant}} and {{name}} in it"
    );
    Ok(text.into())
}

fn interval(text: &str) -> Result<Duration> {
    let interval = parse_duration(text)?;
    let range = Duration::from_millis(10)..=Duration::from_secs(3600);
    ensure!(range.contains(&interval), "must be from 10ms to 1h");
    Ok(interval)
}

impl Pipelines {
    pub fn replication(&self, prefix: &str) -> Result<Option<Replication>> {
        let Some(url) = &self.kafka_connect else { return Ok(None) };
        let setting = |text: &String| {
            let (key, value) =
                text.split_once('=').context("--connect-setting: expected KEY=VALUE")?;
            Ok((key.trim().into(), value.into()))
        };
        Ok(Some(Replication {
            connect: KafkaConnect::new(url).map_err(|cause| anyhow!("--kafka-connect: {cause}"))?,
            cluster: Cluster {
                secrets: self.connect_secrets.clone(),
                sends_passwords: self.connect_plain_passwords,
                brokers: self.kafka_brokers.clone(),
                allows_row_filters: self.row_filters,
                source_settings: self.connect_setting.iter().map(setting).collect::<Result<_>>()?,
            },
            prefix: prefix.into(),
            interval: self.pipeline_interval,
        }))
    }
}
