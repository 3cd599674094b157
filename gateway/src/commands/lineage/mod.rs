//! The lineage of SQL files, with no server.

mod diagram;
mod json;
mod tree;

use std::{
    collections::{BTreeSet, HashMap},
    mem::take,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use itertools::Itertools;
use veinway_lineage::{Analysis, Dataset, Schemas, Script, Sink};
use veinway_model::{Diagnostic, DiagnosticKind, Path as TableName};

use super::{
    files::{self, SqlOptions},
    output::{plain, print},
};

/// Files that make each other's tables might never settle.
const MAX_PASSES: usize = 50;

#[derive(Args)]
pub struct Lineage {
    /// Files, or folders of them
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// A file or folder of DDL that gives the tables' columns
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
        let mut schemas = Schemas::default();
        let mut is_whole = true;
        for (file, script) in self.parse(&self.schema)? {
            let analysis = script.analyze(&schemas, None);
            is_whole &= warn_of_all(&file, &analysis);
            analysis.schemas.into_iter().for_each(|(name, columns)| schemas.insert(name, columns));
        }
        let traced = trace(&self.parse(&self.paths)?, schemas);
        for Traced { file, analysis } in &traced {
            is_whole &= warn_of_all(file, analysis);
        }
        print(match self.format {
            Format::Tree => traced.iter().map(tree::draw).join("\n\n"),
            Format::Json => {
                serde_json::to_string_pretty(&Vec::from_iter(traced.iter().map(json::of)))?
            }
            Format::Dot => diagram::dot(&traced),
            Format::Mermaid => diagram::mermaid(&traced),
        })?;
        Ok(if is_whole { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn parse(&self, paths: &[PathBuf]) -> Result<Vec<(PathBuf, Script)>> {
        let database = self.sql.default_database.as_deref().map(str::parse::<TableName>);
        let database = database.transpose().context("--default-database")?;
        let dialect = self.sql.dialect.unwrap_or_default();
        let parse = |file: PathBuf| {
            let script = Script::parse(&files::read(&file)?, dialect, database.as_ref());
            Ok((file.clone(), script.with_context(|| file.display().to_string())?))
        };
        files::all_sql_files(paths)?.into_iter().map(parse).collect()
    }
}

/// Each file sees the tables that the others make, whatever their order.
fn trace(scripts: &[(PathBuf, Script)], mut schemas: Schemas) -> Vec<Traced> {
    let untraced =
        |(file, _): &(PathBuf, _)| Traced { file: file.clone(), analysis: Analysis::default() };
    let mut traced = scripts.iter().map(untraced).collect_vec();
    let mut readers = HashMap::<_, Vec<_>>::new();
    for (index, (_, script)) in scripts.iter().enumerate() {
        script
            .tables()
            .iter()
            .for_each(|table| readers.entry(folded(table)).or_default().push(index));
    }
    let mut due: BTreeSet<_> = (0..scripts.len()).collect();
    for _ in 0..MAX_PASSES {
        for index in take(&mut due) {
            let analysis = scripts[index].1.analyze(&schemas, Some(&Sink::default()));
            let (known, created) = (&traced[index].analysis.schemas, analysis.created());
            for made @ (table, columns) in &analysis.schemas {
                if created.contains(table) && !known.contains(made) {
                    schemas.insert(table.clone(), columns.clone());
                    due.extend(readers[&folded(table)].iter().filter(|other| **other != index));
                }
            }
            traced[index].analysis = analysis;
        }
    }
    traced
}

fn folded(table: &TableName) -> String {
    table.to_string().to_lowercase()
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
