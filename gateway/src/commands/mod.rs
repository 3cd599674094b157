//! The subcommands other than `serve` and `schema`.

mod apply;
mod check;
mod client;
mod crawl;
mod export;
mod files;
mod history;
mod impact;
mod import;
mod lineage;
mod output;
mod record;
mod sync;

use std::{process::ExitCode, str::FromStr};

use anyhow::Result;
use clap::{
    Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
pub use output::print;
use strum::{ParseError, VariantArray};

#[derive(Subcommand)]
pub enum Command {
    /// Crawl a source now
    Crawl(crawl::Crawl),
    /// Print the lineage of SQL files, with no server
    Lineage(lineage::Lineage),
    /// Record SQL files, a job each
    Record(Box<record::Record>),
    /// Bring in metadata from other tools' files
    #[command(subcommand)]
    Import(Box<import::Import>),
    /// Tell what proposed DDL and changed jobs would break
    Impact(Box<impact::Impact>),
    /// Run quality rules, and exit with 0 only if all pass
    Check(Box<check::Check>),
    /// Load rules, terms and tags from a YAML file
    Apply(Box<apply::Apply>),
    /// Write terms, or tables and columns, as CSV
    #[command(subcommand)]
    Export(Box<export::Export>),
    /// List who changed descriptions, labels, terms and rules, and from what to what
    History(Box<history::History>),
    /// Put back what an edit replaced or removed
    Revert(Box<history::Revert>),
    /// Bring the search index or the lineage graph up to date, or print how they stand
    #[command(subcommand)]
    Sync(Box<sync::Sync>),
    /// Compare the search index and the lineage graph with the record
    Verify(sync::Verify),
}

impl Command {
    pub async fn run(self) -> Result<ExitCode> {
        match self {
            Self::Crawl(crawl) => crawl.run().await,
            Self::Lineage(lineage) => lineage.run(),
            Self::Record(record) => record.run().await,
            Self::Import(import) => import.run().await,
            Self::Impact(impact) => impact.run().await,
            Self::Check(check) => check.run().await,
            Self::Apply(apply) => apply.run().await,
            Self::Export(export) => export.run().await,
            Self::History(history) => history.run().await,
            Self::Revert(revert) => revert.run().await,
            Self::Sync(sync) => sync.run().await,
            Self::Verify(verify) => verify.run().await,
        }
    }
}

/// Takes the values of one of the API's enums, and lists them in the help.
fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray + ToString + FromStr<Err = ParseError> + Clone + Send + Sync,
{
    let names = T::VARIANTS.iter().map(|value| value.to_string().to_lowercase());
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}
