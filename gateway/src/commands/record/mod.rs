//! Sends SQL files to a gateway, a job each.

mod prune;

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, bail, ensure};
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
    /// Delete the jobs that were recorded from these folders before, and whose files are gone
    #[arg(long)]
    prune: bool,
    /// The name by which --prune knows these jobs, in place of their folder's absolute path
    #[arg(long, value_name = "NAME")]
    collection: Option<String>,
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

#[derive(Default, Serialize)]
struct Job {
    job: String,
    file: PathBuf,
    #[serde(skip)]
    sql: String,
    #[serde(skip)]
    collection: Option<String>,
    #[serde(flatten)]
    analysis: Analysis,
    /// Why the file could not be read, or why the gateway refused it.
    error: Option<String>,
    /// Its file is gone, and so it was deleted.
    #[serde(rename = "isDeleted", skip_serializing_if = "std::ops::Not::not")]
    is_deleted: bool,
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
        for job in jobs.iter_mut().progress().filter(|job| job.error.is_none()) {
            match self.send(job).await {
                Ok(analysis) => job.analysis = analysis,
                Err(error) if is_fault_of_the_file(&error) => job.error = Some(error.to_string()),
                Err(error) => return Err(error).context(format!("at {}", job.file.display())),
            }
        }
        for job in &jobs {
            job.syntax_errors().for_each(|diagnostic| warn(&job.file, diagnostic));
        }
        if self.prune {
            let collections = jobs.iter().filter_map(|job| job.collection.as_deref()).collect();
            let kept = jobs.iter().map(|job| job.job.as_str()).collect();
            let deleted = prune::prune(&self.server, self.kind(), &collections, &kept).await?;
            jobs.extend(deleted.into_iter().map(|job| Job {
                job,
                is_deleted: true,
                ..Job::default()
            }));
        }
        let header = ["JOB", "READS", "WRITES", "RESULT"];
        self.output.print(&jobs, || table(&header, jobs.iter().map(Job::row)))?;
        Ok(if jobs.iter().all(Job::is_whole) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn kind(&self) -> AssetKind {
        if self.dashboards { AssetKind::Dashboard } else { AssetKind::Job }
    }

    /// Finds them all before any is sent, so that a mistake in the paths changes nothing.
    fn read_jobs(&self) -> Result<Vec<Job>> {
        let mut jobs = Vec::new();
        for path in &self.paths {
            ensure!(
                path.as_os_str() != files::STDIN,
                "a job is named after its file, so it cannot come from standard input"
            );
            ensure!(
                !self.prune || !path.is_file(),
                "--prune takes folders, and {} is a file",
                path.display()
            );
            let folder = if path.is_dir() { path } else { path.parent().unwrap_or(Path::new("")) };
            let files = files::sql_files(path)?;
            let absolute = Path::new(".").join(folder).canonicalize()?.display().to_string();
            let collection = Some(self.collection.clone().unwrap_or(absolute));
            for file in files {
                let job = files::job_name(folder, file.strip_prefix(folder)?);
                let (sql, error) = match self.sql.read(&file) {
                    Ok(sql) => (sql, None),
                    Err(error) => (String::new(), Some(format!("{error:#}"))),
                };
                jobs.push(Job {
                    job,
                    file,
                    sql,
                    error,
                    collection: collection.clone(),
                    ..Job::default()
                });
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
            "kind": self.kind(),
            "sql": job.sql,
            "dialect": self.sql.dialect,
            "source": self.source,
            "defaultDatabase": self.sql.default_database,
            "variables": self.sql.variables_as_input(),
            "isShell": files::is_shell(&job.file),
            "collection": job.collection,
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
            None if self.is_deleted => "deleted".into(),
            None if self.is_whole() => "recorded".into(),
            None => "recorded in part".into(),
        };
        let Analysis { source_tables, target_tables, .. } = &self.analysis;
        [self.job.clone(), source_tables.len().to_string(), target_tables.join(", "), result]
    }
}
