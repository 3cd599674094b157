use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};
use veinway_model::TaskState;

use super::{client::Server, output::Output};

#[derive(Args)]
pub struct Crawl {
    /// The source's name
    source: String,
    /// Let the crawl delete most of the source's tables
    #[arg(long)]
    allow_mass_delete: bool,
    #[command(flatten)]
    server: Server,
    #[command(flatten)]
    output: Output,
}

impl Crawl {
    pub async fn run(self) -> Result<ExitCode> {
        let start = "mutation($name: String!, $all: Boolean!) { answer: crawlSource(name: $name, allowMassDelete: $all) { id } }";
        let started: Value = self
            .server
            .ask(start, json!({ "name": self.source, "all": self.allow_mass_delete }))
            .await?;
        let task = self.server.wait_for(started["id"].as_str().unwrap_or_default()).await?;
        self.output.print(&task, || {
            format!("{}: {}", task.state, task.message.as_deref().unwrap_or_default())
        })?;
        Ok(if task.state == TaskState::Succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
