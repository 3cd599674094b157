//! `veinway import`: metadata from other tools' files, a module for each kind.

mod dbt;
mod openlineage;

use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Import {
    /// Import a dbt project's models, lineage, descriptions, exposures and tests
    Dbt(dbt::Dbt),
    /// Import files of OpenLineage events
    #[command(name = "openlineage")]
    OpenLineage(openlineage::OpenLineage),
}

impl Import {
    pub async fn run(self) -> Result<ExitCode> {
        match self {
            Self::Dbt(dbt) => dbt.run().await,
            Self::OpenLineage(events) => events.run().await,
        }
    }
}
