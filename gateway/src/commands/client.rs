//! A running server, as the subcommands reach it.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::Args;
use indicatif::ProgressBar;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use veinway_model::TaskState;

#[derive(Args)]
pub struct Server {
    /// The gateway's address
    #[arg(long, env = "VEINWAY_URL", default_value = "http://127.0.0.1:4000")]
    url: url::Url,
}

#[derive(Deserialize, Serialize)]
pub struct Task {
    pub id: String,
    pub state: TaskState,
    pub message: Option<String>,
    done: u64,
    total: Option<u64>,
}

impl Server {
    /// The value of the operation's field `answer`.
    pub async fn ask<T: DeserializeOwned>(&self, query: &str, variables: Value) -> Result<T> {
        let request = reqwest::Client::new()
            .post(self.url.join("graphql")?)
            .json(&json!({ "query": query, "variables": variables }));
        let response = request
            .send()
            .await
            .with_context(|| format!("is a gateway running at {}?", self.url))?;
        let mut reply: Value = response.json().await.context("that is not a Veinway gateway")?;
        if let Some(message) = reply["errors"][0]["message"].as_str() {
            bail!("{message}");
        }
        Ok(serde_json::from_value(reply["data"]["answer"].take())?)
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
