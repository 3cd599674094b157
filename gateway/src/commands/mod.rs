//! The subcommands other than `serve` and `schema`.

mod client;
mod crawl;
mod output;

use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Command {
    /// Crawl a source now
    Crawl(crawl::Crawl),
}

impl Command {
    pub async fn run(self) -> Result<ExitCode> {
        match self {
            Self::Crawl(crawl) => crawl.run().await,
        }
    }
}
