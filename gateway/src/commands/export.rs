//! `veinway export`: terms, or tables and columns, as CSV.

use std::{fs, path::PathBuf, process::ExitCode};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use indicatif::ProgressBar;
use serde::Deserialize;
use serde_json::{Value, json};
use veinway_model::{CsvSeparator, MAX_SHEET_BYTES, MAX_SHEET_ROWS};

use super::{
    client::{PageInfo, Server},
    one_of, output,
};

const PAGE: u64 = 200;

#[derive(Subcommand)]
pub enum Export {
    /// Write the glossary as CSV
    Terms {
        /// Only the terms in this category
        #[arg(long)]
        category: Option<String>,
        #[command(flatten)]
        target: Target,
    },
    /// Write tables and columns as CSV, with their descriptions, owners, tags and terms
    Dictionary {
        /// Only the tables of this source
        #[arg(long)]
        source: Option<String>,
        /// Only the tables in this database or schema
        #[arg(long)]
        database: Option<String>,
        #[command(flatten)]
        target: Target,
    },
}

#[derive(Args)]
pub struct Target {
    /// The file to write, in place of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Excel expects a semicolon where numbers have a decimal comma
    #[arg(long, default_value = "comma", value_parser = one_of::<CsvSeparator>(), ignore_case = true)]
    separator: CsvSeparator,
    #[command(flatten)]
    server: Server,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    csv: String,
    row_count: usize,
    total_count: Option<u64>,
    page_info: PageInfo,
}

impl Export {
    pub async fn run(self) -> Result<ExitCode> {
        match self {
            Self::Terms { category, target } => {
                target.export("exportTerms", "TermFilter", json!({ "category": category })).await
            }
            Self::Dictionary { source, database, target } => {
                let filter = json!({ "source": source, "database": database });
                target.export("exportDictionary", "AssetFilter", filter).await
            }
        }
    }
}

impl Target {
    async fn export(&self, field: &str, filter_type: &str, filter: Value) -> Result<ExitCode> {
        let extension = self.output.as_ref().and_then(|file| file.extension()).unwrap_or_default();
        ensure!(!extension.eq_ignore_ascii_case("xlsx"), "an export is CSV; name the file .csv");
        let query = format!(
            "query($filter: {filter_type}, $separator: CsvSeparator!, $after: String, $counts: Boolean! = true) {{
                answer: {field}(filter: $filter, separator: $separator, first: {PAGE}, after: $after) {{
                    csv rowCount totalCount @include(if: $counts) pageInfo {{ hasNextPage endCursor }} }} }}"
        );
        let mut variables = json!({ "filter": filter, "separator": self.separator });
        // Nothing is written until all has come, so a failure never leaves half a file.
        let (mut csv, mut rows, bar) = (String::new(), 0, ProgressBar::no_length());
        loop {
            let page: Page = self.server.ask(&query, variables.clone()).await?;
            csv += &page.csv;
            rows += page.row_count;
            if let Some(total) = page.total_count {
                bar.set_length(total);
            }
            bar.inc(PAGE);
            let Some(cursor) = page.page_info.next() else { break };
            variables["after"] = cursor.into();
            // Counting reads the whole list.
            variables["counts"] = false.into();
        }
        bar.finish_and_clear();

        self.write(&csv)?;
        eprintln!("Rows exported: {rows}");
        if rows > MAX_SHEET_ROWS || csv.len() > MAX_SHEET_BYTES {
            eprintln!(
                "One import takes {MAX_SHEET_ROWS} rows and {MAX_SHEET_BYTES} bytes. To import \
                 this again, export it in parts; `--help` lists the filters."
            );
        }
        Ok(ExitCode::SUCCESS)
    }

    fn write(&self, csv: &str) -> Result<()> {
        let Some(file) = &self.output else { return output::write(csv) };
        fs::write(file, csv).with_context(|| format!("cannot write {}", file.display()))
    }
}
