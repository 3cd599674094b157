//! `veinway import`: metadata from other tools' files, a module for each kind.

mod dbt;
mod openlineage;
mod sheet;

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
    /// Create and update glossary terms from a CSV or .xlsx file
    Terms(sheet::Sheet),
    /// Set the descriptions, owners, tags and terms of tables and columns from a CSV or .xlsx file
    Dictionary(sheet::Sheet),
}

impl Import {
    pub async fn run(self) -> Result<ExitCode> {
        match self {
            Self::Dbt(dbt) => dbt.run().await,
            Self::OpenLineage(events) => events.run().await,
            Self::Terms(sheet) => sheet.run("importTerms").await,
            Self::Dictionary(sheet) => sheet.run("importDictionary").await,
        }
    }
}
