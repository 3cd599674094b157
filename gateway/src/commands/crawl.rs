use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde_json::json;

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
        let variables = json!({ "name": self.source, "all": self.allow_mass_delete });
        self.server.run_task(start, variables).await?.report(&self.output)
    }
}
