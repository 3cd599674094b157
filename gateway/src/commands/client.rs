//! A running server, as the subcommands reach it.

use std::{fmt, process::ExitCode, sync::LazyLock, time::Duration};

use anyhow::{Context, Result};
use clap::Args;
use indicatif::ProgressBar;
use itertools::Itertools;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use veinway_model::{BadRow, TaskState};

use super::output::{Output, plain};

static CLIENT: LazyLock<reqwest::Client> = LazyLock::new(reqwest::Client::new);

#[derive(Args)]
pub struct Server {
    /// The gateway's address
    #[arg(long, env = "VEINWAY_URL", default_value = "http://127.0.0.1:4000")]
    url: url::Url,
    /// An API key or another bearer token
    #[arg(long, env = "VEINWAY_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// The tenant to act in
    #[arg(long, env = "VEINWAY_TENANT")]
    tenant: Option<String>,
}

/// The gateway's own answer that a request failed. Find it with `anyhow::Error::downcast_ref`.
#[derive(Debug, Deserialize)]
pub struct Refusal {
    pub message: String,
    #[serde(default)]
    pub extensions: Extensions,
}

#[derive(Debug, Default, Deserialize)]
pub struct Extensions {
    pub code: Option<String>,
    /// The input at fault.
    pub field: Option<String>,
    #[serde(default)]
    pub rows: Vec<BadRow>,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)?;
        match (&self.extensions.code, &self.extensions.field) {
            (Some(code), Some(field)) => write!(f, " ({code} at {field})"),
            (Some(code), None) => write!(f, " ({code})"),
            (None, _) => Ok(()),
        }
    }
}

impl std::error::Error for Refusal {}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

impl PageInfo {
    /// The `after` of the next page, if there is one.
    pub fn next(self) -> Option<String> {
        self.end_cursor.filter(|_| self.has_next_page)
    }
}

#[derive(Deserialize, Serialize)]
pub struct Task {
    pub id: String,
    pub state: TaskState,
    pub message: Option<String>,
    done: u64,
    total: Option<u64>,
}

impl Task {
    /// Prints how it ended, and gives the exit code for that.
    pub fn report(&self, output: &Output) -> Result<ExitCode> {
        output.print(self, || match &self.message {
            Some(message) => format!("{}: {}", self.state, message.lines().map(plain).join("\n  ")),
            None => self.state.to_string(),
        })?;
        Ok(if self.state == TaskState::Succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

impl Server {
    /// The value of the operation's field `answer`.
    pub async fn ask<T: DeserializeOwned>(&self, query: &str, variables: Value) -> Result<T> {
        let body = json!({ "query": query, "variables": variables });
        self.send(CLIENT.post(self.url.join("graphql")?).json(&body), "/data/answer").await
    }

    /// Posts gzipped JSON to a REST route that answers with a task, and waits for that.
    pub async fn upload(&self, route: &str, query: &impl Serialize, body: Vec<u8>) -> Result<Task> {
        let request = CLIENT.post(self.url.join(route)?).query(query);
        let request = request.header("Content-Type", "application/json");
        let request = request.header("Content-Encoding", "gzip").body(body);
        self.wait_for(&self.send::<String>(request, "/data/id").await?).await
    }

    /// Posts JSON to a REST route whose replies have a shape of their own.
    pub async fn post(&self, route: &str, body: String) -> Result<reqwest::Response> {
        let request = CLIENT.post(self.url.join(route)?).header("Content-Type", "application/json");
        self.exchange(request.body(body)).await
    }

    async fn exchange(&self, mut request: reqwest::RequestBuilder) -> Result<reqwest::Response> {
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        if let Some(tenant) = &self.tenant {
            request = request.header("X-Tenant-Id", tenant);
        }
        request.send().await.with_context(|| format!("is a gateway running at {}?", self.url))
    }

    /// The value at `pointer` in the reply.
    async fn send<T: DeserializeOwned>(
        &self,
        request: reqwest::RequestBuilder,
        pointer: &str,
    ) -> Result<T> {
        let response = self.exchange(request).await?;
        let status = response.status();
        let strange = || format!("{} answered {status}, but not as a Veinway gateway", self.url);
        let reply: Value = response.json().await.with_context(strange)?;
        // A REST route's failure is the whole reply.
        if let Some(error) = reply.pointer("/errors/0").or(reply.get("message").and(Some(&reply))) {
            return Err(Refusal::deserialize(error).with_context(strange)?.into());
        }
        Ok(T::deserialize(reply.pointer(pointer).with_context(strange)?)?)
    }

    /// Runs a mutation whose `answer` is a task with its `id`, and waits for that.
    pub async fn run_task(&self, mutation: &str, variables: Value) -> Result<Task> {
        let started: Value = self.ask(mutation, variables).await?;
        self.wait_for(started["id"].as_str().unwrap_or_default()).await
    }

    /// Shows a task's progress until it ends.
    pub async fn wait_for(&self, id: &str) -> Result<Task> {
        let bar = ProgressBar::no_length();
        loop {
            let query = "query($id: ID!) { answer: task(id: $id) { id state message done total } }";
            let task: Task = self.ask(query, json!({ "id": id })).await?;
            if task.state.has_ended() {
                bar.finish_and_clear();
                return Ok(task);
            }
            bar.set_length(task.total.unwrap_or_default());
            bar.set_position(task.done);
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }
}
