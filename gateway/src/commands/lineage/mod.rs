//! The lineage of SQL files, with no server.

mod diagram;
mod json;
mod tree;

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Error, Result, ensure};
use clap::{Args, ValueEnum};
use itertools::Itertools;
use veinway_lineage::{
    Analysis, Dataset, Options, Schemas, Script, analyze_together, parse_together,
};
use veinway_model::{Diagnostic, DiagnosticKind, Path as TableName};

use super::{
    files::{self, SqlOptions},
    output::{plain, print},
};

#[derive(Args)]
pub struct Lineage {
    /// Files, or folders of them; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// A file or folder of DDL that gives the tables' columns and the routines' definitions
    #[arg(long, value_name = "FILE")]
    schema: Vec<PathBuf>,
    #[command(flatten)]
    sql: SqlOptions,
    /// How to print the lineage
    #[arg(long, value_enum, default_value_t = Format::Tree)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Tree,
    Json,
    Dot,
    Mermaid,
}

/// A file and its lineage.
struct Traced {
    file: PathBuf,
    analysis: Analysis,
}

impl Lineage {
    pub fn run(self) -> Result<ExitCode> {
        let database = self.sql.default_database.as_deref().map(str::parse::<TableName>);
        let mut options = Options {
            dialect: self.sql.dialect.unwrap_or_default(),
            default_database: database.transpose().context("--default-database")?,
            variables: self.sql.variables(),
            ..Options::default()
        };
        let (mut schemas, mut is_whole, mut unread) = (Schemas::default(), true, Vec::new());
        let (files, scripts) = self.parse(&self.schema, &options, &mut unread)?;
        for (file, script) in files.iter().zip(&scripts) {
            let analysis = script.analyze(&schemas, None);
            is_whole &= warn_of_all(file, &analysis);
            analysis.schemas.into_iter().for_each(|(name, columns)| schemas.insert(name, columns));
        }
        options.routines = scripts.iter().flat_map(Script::definitions).cloned().collect();
        let (files, scripts) = self.parse(&self.paths, &options, &mut unread)?;
        let analyses = analyze_together(&scripts.iter().collect_vec(), &schemas);
        let traced =
            files.into_iter().zip(analyses).map(|(file, analysis)| Traced { file, analysis });
        let traced = traced.collect_vec();
        for Traced { file, analysis } in &traced {
            is_whole &= warn_of_all(file, analysis);
        }
        ensure!(!traced.is_empty(), "{}", describe(&unread));
        print(match self.format {
            Format::Tree => traced.iter().map(tree::draw).join("\n\n"),
            Format::Json => {
                serde_json::to_string_pretty(&Vec::from_iter(traced.iter().map(json::of)))?
            }
            Format::Dot => diagram::dot(&traced),
            Format::Mermaid => diagram::mermaid(&traced),
        })?;
        ensure!(unread.is_empty(), "{}", describe(&unread));
        Ok(if is_whole { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    /// A file that cannot be read or is too large is added to `unread`, and the others go on.
    fn parse(
        &self,
        paths: &[PathBuf],
        options: &Options,
        unread: &mut Vec<Error>,
    ) -> Result<(Vec<PathBuf>, Vec<Script>)> {
        let read = |file: PathBuf| self.sql.read(&file).map(|text| (file, text));
        let (files, errors): (Vec<_>, Vec<_>) =
            files::all_sql_files(paths)?.into_iter().map(read).partition_result();
        let texts =
            files.iter().map(|(file, text)| (text.as_str(), files::is_shell(file))).collect_vec();
        let parsed =
            files.iter().zip(parse_together(&texts, options)).map(|((file, _), script)| {
                script
                    .map(|script| (file.clone(), script))
                    .with_context(|| file.display().to_string())
            });
        let (scripts, refusals): (Vec<_>, Vec<_>) = parsed.partition_result();
        unread.extend(errors.into_iter().chain(refusals));
        Ok(scripts.into_iter().unzip())
    }
}

fn describe(errors: &[Error]) -> String {
    errors.iter().map(|error| format!("{error:#}")).join("; ")
}

/// Returns whether every statement parsed.
fn warn_of_all(file: &Path, analysis: &Analysis) -> bool {
    analysis.diagnostics.iter().for_each(|diagnostic| warn(file, diagnostic));
    analysis.diagnostics.iter().all(|diagnostic| diagnostic.kind != DiagnosticKind::Syntax)
}

/// Prints a diagnostic as compilers do, so that an editor can jump to it.
pub fn warn(file: &Path, Diagnostic { kind, message, line, column }: &Diagnostic) {
    let place: String = [line, column].into_iter().flatten().map(|n| format!(":{n}")).collect();
    eprintln!("{}", plain(&format!("{}{place}: {kind}: {message}", file.display())));
}

impl Traced {
    /// A report is named after its file.
    fn name(&self, dataset: &Dataset) -> String {
        match dataset {
            Dataset::Table(table) => table.to_string(),
            Dataset::Sink => self.file.display().to_string(),
        }
    }
}
