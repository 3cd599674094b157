//! The search index and the lineage graph: syncing them, checking them, and how they stand.

use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::{Value, json};
use veinway_model::search::{SearchKind, SyncMode};

use super::{
    client::Server,
    one_of,
    output::{Output, table},
};

#[derive(Subcommand)]
pub enum Sync {
    /// Bring the search index up to date
    Search {
        /// Build it anew, while the old one keeps answering
        #[arg(long)]
        full: bool,
        /// Index only this kind again
        #[arg(long, requires = "full", value_parser = one_of::<SearchKind>(), ignore_case = true)]
        kind: Option<SearchKind>,
        #[command(flatten)]
        client: Client,
    },
    /// Bring the lineage graph up to date
    Graph {
        /// Build it anew, while the old one keeps answering
        #[arg(long)]
        full: bool,
        #[command(flatten)]
        client: Client,
    },
    /// Print how both stand
    Status(Client),
}

#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    client: Client,
}

#[derive(Args)]
pub struct Client {
    #[command(flatten)]
    server: Server,
    #[command(flatten)]
    output: Output,
}

impl Sync {
    pub async fn run(self) -> Result<ExitCode> {
        let mode = |full| if full { SyncMode::Full } else { SyncMode::Incremental };
        match self {
            Self::Search { full, kind, client } => {
                let start = "mutation($mode: SyncMode!, $kind: SearchKind) {
                    answer: syncSearch(mode: $mode, kind: $kind) { id } }";
                client.run(start, json!({ "mode": mode(full), "kind": kind })).await
            }
            Self::Graph { full, client } => {
                let start = "mutation($mode: SyncMode!) { answer: syncGraph(mode: $mode) { id } }";
                client.run(start, json!({ "mode": mode(full) })).await
            }
            Self::Status(client) => client.print_status().await,
        }
    }
}

impl Verify {
    pub async fn run(self) -> Result<ExitCode> {
        self.client.run("mutation { answer: verifyProjections { id } }", json!({})).await
    }
}

impl Client {
    async fn run(&self, start: &str, variables: Value) -> Result<ExitCode> {
        self.server.run_task(start, variables).await?.report(&self.output)
    }

    async fn print_status(&self) -> Result<ExitCode> {
        let query = "{ answer: projections { kind backend isServing commitsBehind behindSince
            fullSyncAt incrementalSyncAt leaseHolder lastError } }";
        let projections: Vec<Value> = self.server.ask(query, json!({})).await?;
        let columns = [
            ("KIND", "kind"),
            ("BACKEND", "backend"),
            ("SERVING", "isServing"),
            ("BEHIND", "commitsBehind"),
            ("BUILT", "fullSyncAt"),
            ("UPDATED", "incrementalSyncAt"),
            ("HOLDER", "leaseHolder"),
            ("ERROR", "lastError"),
        ];
        let (header, fields) = (columns.map(|(title, _)| title), columns.map(|(_, field)| field));
        let cell = |value: &Value| match value {
            Value::Null => "-".to_owned(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        let rows = projections.iter().map(|row| fields.map(|field| cell(&row[field])));
        self.output.print(&projections, || table(&header, rows))?;
        Ok(ExitCode::SUCCESS)
    }
}
