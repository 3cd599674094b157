//! A client of Kafka Connect's REST API.

use std::{collections::BTreeMap, time::Duration};

use reqwest::{Method, StatusCode, redirect::Policy};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use url::Url;

use crate::replication::Settings;

/// Saving a connector waits for its validation, which connects to the database.
const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_MESSAGE_CHARS: usize = 2_000;

#[derive(Clone, Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("Kafka Connect is rebalancing; try again")]
    Rebalancing,
    #[error("Kafka Connect is unavailable: {0}")]
    Unavailable(String),
    /// It works, but not with these settings.
    #[error("Kafka Connect refuses the settings: {0}")]
    Refused(String),
}

type Result<T> = std::result::Result<T, ConnectError>;

#[derive(Clone)]
pub struct KafkaConnect {
    /// A user and password in it are sent as basic authentication.
    url: Url,
    http: reqwest::Client,
}

#[derive(Deserialize)]
pub struct ConnectorStatus {
    pub connector: Unit,
    pub tasks: Vec<Unit>,
}

/// A connector, or one of its tasks.
#[derive(Deserialize)]
pub struct Unit {
    pub state: String,
    pub trace: Option<String>,
}

#[derive(Deserialize)]
pub struct Offset {
    pub partition: Value,
    pub offset: Value,
}

impl KafkaConnect {
    /// An error never quotes the URL, which may hold a password.
    pub fn new(url: &str) -> std::result::Result<Self, String> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("expected a URL like http://connect:8083")?;
        let http = reqwest::Client::builder().timeout(TIMEOUT).redirect(Policy::none()).build();
        Ok(Self { url, http: http.map_err(|cause| cause.to_string())? })
    }

    /// Of the worker that answers.
    pub async fn version(&self) -> Result<String> {
        let reply: Option<Value> = self.get(&[""]).await?;
        reply.and_then(|reply| Some(reply["version"].as_str()?.into())).ok_or_else(not_connect)
    }

    pub async fn names(&self) -> Result<Vec<String>> {
        self.get(&["connectors"]).await?.ok_or_else(not_connect)
    }

    pub async fn settings(&self, name: &str) -> Result<Option<Settings>> {
        self.get(&["connectors", name, "config"]).await
    }

    pub async fn status(&self, name: &str) -> Result<Option<ConnectorStatus>> {
        self.get(&["connectors", name, "status"]).await
    }

    pub async fn offsets(&self, name: &str) -> Result<Vec<Offset>> {
        #[derive(Deserialize)]
        struct Reply {
            offsets: Vec<Offset>,
        }
        let reply: Option<Reply> = self.get(&["connectors", name, "offsets"]).await?;
        Ok(reply.map(|reply| reply.offsets).unwrap_or_default())
    }

    /// The topics that a connector has used so far.
    pub async fn topics(&self, name: &str) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Used {
            topics: Vec<String>,
        }
        let reply: Option<BTreeMap<String, Used>> =
            self.get(&["connectors", name, "topics"]).await?;
        Ok(reply.into_iter().flatten().flat_map(|(_, used)| used.topics).collect())
    }

    /// Asks whether the settings would be accepted. Nothing is saved.
    pub async fn validate(&self, settings: &Settings) -> Result<()> {
        let url =
            self.at(&["connector-plugins", &settings["connector.class"], "config", "validate"]);
        let reply: Option<Value> = self.read(Method::PUT, url, Some(settings)).await?;
        let configs = reply.as_ref().and_then(|reply| reply["configs"].as_array());
        let configs =
            configs.ok_or_else(|| ConnectError::Unavailable("it gave no validation".into()))?;
        let mut faults = Vec::new();
        for value in configs.iter().map(|config| &config["value"]) {
            let name = value["name"].as_str().unwrap_or_default();
            let errors = value["errors"].as_array().into_iter().flatten();
            faults.extend(errors.filter_map(Value::as_str).map(|error| format!("{name}: {error}")));
        }
        if faults.is_empty() { Ok(()) } else { Err(ConnectError::Refused(faults.join("; "))) }
    }

    /// Creates a connector, or changes it.
    pub async fn put(&self, name: &str, settings: &Settings) -> Result<()> {
        let url = self.at(&["connectors", name, "config"]);
        let reply = self.send(Method::PUT, url, Some(settings)).await?;
        reply.map(drop).ok_or_else(|| ConnectError::Unavailable("it answered 404".into()))
    }

    pub async fn set_paused(&self, name: &str, is_paused: bool) -> Result<()> {
        let url = self.at(&["connectors", name, if is_paused { "pause" } else { "resume" }]);
        self.send(Method::PUT, url, None).await.map(drop)
    }

    pub async fn restart(&self, name: &str, only_failed: bool) -> Result<()> {
        let mut url = self.at(&["connectors", name, "restart"]);
        url.set_query(Some(&format!("includeTasks=true&onlyFailed={only_failed}")));
        self.send(Method::POST, url, None).await.map(drop)
    }

    pub async fn delete(&self, name: &str) -> Result<()> {
        self.send(Method::DELETE, self.at(&["connectors", name]), None).await.map(drop)
    }

    fn at(&self, path: &[&str]) -> Url {
        let mut url = self.url.clone();
        url.path_segments_mut().expect("an HTTP URL has a path").pop_if_empty().extend(path);
        url
    }

    async fn get<T: DeserializeOwned>(&self, path: &[&str]) -> Result<Option<T>> {
        self.read(Method::GET, self.at(path), None).await
    }

    async fn read<T: DeserializeOwned>(
        &self,
        method: Method,
        url: Url,
        body: Option<&Settings>,
    ) -> Result<Option<T>> {
        let Some(reply) = self.send(method, url, body).await? else { return Ok(None) };
        reply.json().await.map(Some).map_err(unreachable)
    }

    /// `None` if there is no such connector.
    async fn send(
        &self,
        method: Method,
        url: Url,
        body: Option<&Settings>,
    ) -> Result<Option<reqwest::Response>> {
        let mut request = self.http.request(method, url);
        if let Some(body) = body {
            request = request.json(body);
        }
        let reply = request.send().await.map_err(unreachable)?;
        match reply.status() {
            status if status.is_success() => Ok(Some(reply)),
            StatusCode::NOT_FOUND => Ok(None),
            StatusCode::CONFLICT => Err(ConnectError::Rebalancing),
            status => {
                let reply: Value = reply.json().await.unwrap_or_default();
                let message = reply["message"].as_str().unwrap_or(status.as_str());
                let message = message.chars().take(MAX_MESSAGE_CHARS).collect();
                Err(match status {
                    StatusCode::BAD_REQUEST => ConnectError::Refused(message),
                    _ => ConnectError::Unavailable(message),
                })
            }
        }
    }
}

fn not_connect() -> ConnectError {
    ConnectError::Unavailable("that URL is not its REST API".into())
}

fn unreachable(error: reqwest::Error) -> ConnectError {
    let error: &dyn std::error::Error = &error.without_url();
    let root = std::iter::successors(Some(error), |error| error.source()).last();
    ConnectError::Unavailable(root.unwrap_or(error).to_string())
}

impl ConnectorStatus {
    fn units(&self) -> impl Iterator<Item = &Unit> {
        [&self.connector].into_iter().chain(&self.tasks)
    }

    pub fn is_running(&self) -> bool {
        !self.tasks.is_empty() && self.units().all(|unit| unit.state == "RUNNING")
    }

    pub fn is_paused(&self) -> bool {
        matches!(self.connector.state.as_str(), "PAUSED" | "STOPPED")
    }

    /// The exceptions in a failed unit's trace, without their stack frames.
    pub fn failure(&self) -> Option<String> {
        let trace = self.units().find(|unit| unit.state == "FAILED")?.trace.as_deref();
        let mut lines = trace.unwrap_or_default().lines();
        let outermost = lines.next().into_iter();
        let causes = outermost.chain(lines.filter(|line| line.starts_with("Caused by: ")));
        // A script that fails quotes its whole record, which has not been masked yet.
        let causes = causes.map(|line| line.split(" for record '").next().unwrap_or(line));
        let causes = causes.map(|line| line.chars().take(MAX_MESSAGE_CHARS).collect::<String>());
        Some(causes.collect::<Vec<_>>().join("\n").replace('\0', ""))
    }
}
