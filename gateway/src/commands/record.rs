//! Sends SQL files to a gateway, a job each.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, bail};
use clap::Args;
use indicatif::ProgressIterator;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;
use veinway_model::{AssetKind, Diagnostic, DiagnosticKind};

use super::{
    client::{Refusal, Server},
    files::{self, SqlOptions},
    lineage::warn,
    output::{Output, table},
};

#[derive(Args)]
pub struct Record {
    /// Files, or folders of them. A job is named after its path in the folder, like `daily/orders`
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Record each file as a dashboard, whose columns are the outputs of its queries
    #[arg(long)]
    dashboards: bool,
    /// The source in which table names are looked for first
    #[arg(long, value_name = "NAME")]
    source: Option<String>,
    #[command(flatten)]
    sql: SqlOptions,
    #[command(flatten)]
    server: Server,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Job {
    job: String,
    file: PathBuf,
    #[serde(skip)]
    sql: String,
    #[serde(flatten)]
    analysis: Analysis,
    /// Why the gateway refused the file.
    error: Option<String>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Analysis {
    source_tables: Vec<String>,
    target_tables: Vec<String>,
    diagnostics: Vec<Diagnostic>,
}

impl Record {
    pub async fn run(self) -> Result<ExitCode> {
        let mut jobs = self.read_jobs()?;
        for job in jobs.iter_mut().progress() {
            match self.send(job).await {
                Ok(analysis) => job.analysis = analysis,
                Err(error) if is_fault_of_the_file(&error) => job.error = Some(error.to_string()),
                Err(error) => return Err(error).context(format!("at {}", job.file.display())),
            }
        }
        for job in &jobs {
            job.syntax_errors().for_each(|diagnostic| warn(&job.file, diagnostic));
        }
        let header = ["JOB", "READS", "WRITES", "RESULT"];
        self.output.print(&jobs, || table(&header, jobs.iter().map(Job::row)))?;
        Ok(if jobs.iter().all(Job::is_whole) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    /// Reads them all before any is sent, so that a bad file changes nothing.
    fn read_jobs(&self) -> Result<Vec<Job>> {
        let mut jobs = Vec::new();
        for path in &self.paths {
            let folder = if path.is_dir() { path } else { path.parent().unwrap_or(Path::new("")) };
            for file in files::sql_files(path)? {
                let (job, sql) = (files::job_name(file.strip_prefix(folder)?), files::read(&file)?);
                jobs.push(Job { job, file, sql, analysis: Analysis::default(), error: None });
            }
        }
        if let Some(Job { job, file, .. }) = jobs.iter().duplicates_by(|job| &job.job).next() {
            bail!("{} would be a second job named `{job}`", file.display());
        }
        Ok(jobs)
    }

    async fn send(&self, job: &Job) -> Result<Analysis> {
        let record = "mutation($input: RecordSqlInput!) { answer: recordSql(input: $input) {
            sourceTables targetTables diagnostics { kind message line column } } }";
        let input = json!({
            "job": job.job,
            "kind": if self.dashboards { AssetKind::Dashboard } else { AssetKind::Job },
            "sql": job.sql,
            "dialect": self.sql.dialect,
            "source": self.source,
            "defaultDatabase": self.sql.default_database,
        });
        self.server.ask(record, json!({ "input": input })).await
    }
}

fn is_fault_of_the_file(error: &anyhow::Error) -> bool {
    let field =
        error.downcast_ref().and_then(|refusal: &Refusal| refusal.extensions.field.as_ref());
    field.is_some_and(|field| field == "sql" || field == "job")
}

impl Job {
    /// The other diagnostics may end with a later file, as the gateway then analyses this again.
    fn syntax_errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.analysis.diagnostics.iter().filter(|fault| fault.kind == DiagnosticKind::Syntax)
    }

    fn is_whole(&self) -> bool {
        self.error.is_none() && self.syntax_errors().next().is_none()
    }

    fn row(&self) -> [String; 4] {
        let result = match &self.error {
            Some(error) => format!("refused: {error}"),
            None if self.is_whole() => "recorded".into(),
            None => "recorded in part".into(),
        };
        let Analysis { source_tables, target_tables, .. } = &self.analysis;
        [self.job.clone(), source_tables.len().to_string(), target_tables.join(", "), result]
    }
}
