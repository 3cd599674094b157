//! Asks a gateway what some files would break.

mod markdown;

use std::{collections::HashMap, path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use veinway_model::{AssetKind, Verdict};

use super::{
    client::Server,
    files::{self, SqlOptions},
    output::print,
};

const QUERY: &str = "query($input: ChangeImpactInput!) { answer: changeImpact(input: $input) {
    verdict findings { verdict subject reason line lineIn asset { id kind } rule { id name }
    owners { name } path { qualifiedName } } } }";

#[derive(Args)]
pub struct Impact {
    /// Proposed DDL, in the order in which it would run, and changed jobs; or folders of them
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// A folder that `record` was given. A FILE in it is the new SQL of that job or dashboard
    #[arg(long, value_name = "FOLDER")]
    jobs: Vec<PathBuf>,
    /// Take a job that was never recorded as a new one, and not as a misspelt name
    #[arg(long, requires = "jobs")]
    allow_new_jobs: bool,
    /// The source in which table names are looked for first
    #[arg(long, value_name = "NAME")]
    source: Option<String>,
    #[command(flatten)]
    sql: SqlOptions,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t = Format::Markdown)]
    format: Format,
    #[command(flatten)]
    server: Server,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Markdown,
    Json,
}

#[derive(Deserialize, Serialize)]
struct Answer {
    verdict: Verdict,
    findings: Vec<Finding>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Finding {
    verdict: Verdict,
    subject: String,
    reason: String,
    /// The given file that `line` is in, if it is in one.
    #[serde(default)]
    file: Option<String>,
    line: Option<usize>,
    /// The job whose SQL has that line.
    line_in: Option<String>,
    asset: Option<Asset>,
    rule: Option<Value>,
    owners: Vec<Value>,
    path: Vec<Value>,
}

#[derive(Deserialize, Serialize)]
struct Asset {
    id: String,
    kind: AssetKind,
}

/// What the files propose, and where each part came from.
#[derive(Default)]
struct Proposal {
    sql: String,
    /// Each file in `sql`, with the number of lines before it.
    starts: Vec<(usize, String)>,
    jobs: Vec<Value>,
    job_files: HashMap<String, String>,
}

impl Impact {
    pub async fn run(self) -> Result<ExitCode> {
        let proposal = self.read()?;
        let input = json!({
            "sql": proposal.sql,
            "jobs": proposal.jobs,
            "dialect": self.sql.dialect,
            "source": self.source,
            "defaultDatabase": self.sql.default_database,
            "variables": self.sql.variables_as_input(),
        });
        let mut answer: Answer = self.server.ask(QUERY, json!({ "input": input })).await?;
        answer.findings.iter_mut().for_each(|finding| proposal.locate(finding));
        print(match self.format {
            Format::Markdown => markdown::report(&answer),
            Format::Json => serde_json::to_string_pretty(&answer)?,
        })?;
        Ok(ExitCode::from(match answer.verdict {
            Verdict::Safe | Verdict::Changes => 0,
            Verdict::Breaks => 1,
            Verdict::Unknown => 2,
        }))
    }

    fn read(&self) -> Result<Proposal> {
        let real = |path: &PathBuf| {
            path.canonicalize().with_context(|| format!("cannot read {}", path.display()))
        };
        let folders = self.jobs.iter().map(real).collect::<Result<Vec<_>>>()?;
        let (mut proposal, mut lines) = (Proposal::default(), 0);
        for file in files::all_sql_files(&self.paths)? {
            let real = if file.as_os_str() == files::STDIN { file.clone() } else { real(&file)? };
            let (sql, shown) = (self.sql.read(&file)?, file.display().to_string());
            let name_in =
                |folder: &PathBuf| Some(files::job_name(folder, real.strip_prefix(folder).ok()?));
            if let Some(job) = folders.iter().find_map(name_in) {
                let (may_be_new, is_shell) = (self.allow_new_jobs, files::is_shell(&file));
                proposal.jobs.push(
                    json!({ "job": job, "sql": sql, "isShell": is_shell, "mayBeNew": may_be_new }),
                );
                proposal.job_files.insert(job, shown);
            } else if !files::is_shell(&file) || self.paths.contains(&file) {
                // A file may end in a comment, or without a semicolon.
                let sql = sql + "\n;\n";
                proposal.starts.push((lines, shown));
                proposal.sql += &sql;
                lines += sql.lines().count();
            }
        }
        Ok(proposal)
    }
}

impl Proposal {
    fn locate(&self, finding: &mut Finding) {
        let Some(line) = &mut finding.line else { return };
        if let Some(job) = &finding.line_in {
            finding.file = self.job_files.get(job).cloned();
        } else if let Some((start, file)) = self.starts.iter().rfind(|(start, _)| start < line) {
            *line -= start;
            finding.file = Some(file.clone());
        }
    }
}
