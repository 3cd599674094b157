//! `veinway apply`: makes the catalog's tags, terms and rules those of a YAML file.

mod file;
mod lines;
mod names;

use std::{fmt::Display, path::PathBuf, process::ExitCode};

use anyhow::{Error, Result, anyhow, ensure};
use clap::Args;
use file::Definitions;
use lines::Outline;
use names::Names;
pub(super) use names::find_table;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::json;
use veinway_model::input::DefinitionOutcome::{self, Created, Unchanged, Updated};

use super::{
    client::{Refusal, Server},
    files,
    output::{Output, table},
};

#[derive(Args)]
pub struct Apply {
    /// A YAML file with lists of `tags`, `terms` and `rules`
    file: PathBuf,
    /// Check everything and say what would change, but change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    server: Server,
    #[command(flatten)]
    output: Output,
}

#[derive(Deserialize)]
struct Outcomes {
    tags: Vec<DefinitionOutcome>,
    terms: Vec<DefinitionOutcome>,
    rules: Vec<DefinitionOutcome>,
}

#[derive(Serialize)]
struct Applied<'a> {
    kind: &'static str,
    name: &'a str,
    table: Option<&'a str>,
    outcome: DefinitionOutcome,
}

impl Apply {
    pub async fn run(self) -> Result<ExitCode> {
        let text = files::read(&self.file)?;
        // First, so that a line that is indented wrongly is not reported as a missing field.
        let outline: Outline = self.parse(&text)?;
        let definitions: Definitions = self.parse(&text)?;
        let Definitions { tags, terms, rules } = &definitions;
        let count = tags.len() + terms.len() + rules.len();
        ensure!(count > 0, "{} defines no tags, terms or rules", self.file.display());
        let outcomes =
            self.send(&definitions).await.map_err(|error| self.locate(error, &outline))?;

        let named = (tags.iter().map(|tag| ("tag", &tag.name, None)))
            .chain(terms.iter().map(|term| ("term", &term.name, None)))
            .chain(rules.iter().map(|rule| ("rule", &rule.name, Some(&*rule.table))));
        let applied: Vec<_> = named
            .zip([outcomes.tags, outcomes.terms, outcomes.rules].concat())
            .map(|((kind, name, table), outcome)| Applied { kind, name, table, outcome })
            .collect();
        let report = json!({ "dryRun": self.dry_run, "definitions": applied });
        self.output.print(&report, || self.summary(&applied))?;
        Ok(ExitCode::SUCCESS)
    }

    fn parse<T: DeserializeOwned>(&self, text: &str) -> Result<T> {
        serde_saphyr::from_str(text).map_err(|error| {
            let cause = error.without_snippet().to_string();
            let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
            self.mistake(error.location().map_or(1, |at| at.line()), cause)
        })
    }

    async fn send(&self, definitions: &Definitions) -> Result<Outcomes> {
        let input = Names::new(&self.server).input(definitions).await?;
        let apply = "mutation($input: DefinitionsInput!, $dryRun: Boolean!) {
            answer: applyDefinitions(input: $input, dryRun: $dryRun) { tags terms rules } }";
        self.server.ask(apply, json!({ "input": input, "dryRun": self.dry_run })).await
    }

    /// Gives a refusal the line of the field that it is about.
    fn locate(&self, error: Error, outline: &Outline) -> Error {
        let located = error.downcast_ref::<Refusal>().and_then(|refusal| {
            let path = refusal.extensions.field.as_deref()?;
            // The file names what the API takes by id.
            let line = outline.line(path.strip_suffix("Id").unwrap_or(path))?;
            Some(self.mistake(line, &refusal.message))
        });
        located.unwrap_or(error)
    }

    fn mistake(&self, line: u64, cause: impl Display) -> Error {
        anyhow!("{}:{line}: {cause}", self.file.display())
    }

    fn summary(&self, applied: &[Applied]) -> String {
        let count = |outcome| applied.iter().filter(|each| each.outcome == outcome).count();
        let [created, updated, unchanged] = [Created, Updated, Unchanged].map(count);
        let mut summary = format!("{created} created, {updated} updated, {unchanged} unchanged");
        if self.dry_run {
            summary += " (a dry run: nothing was changed)";
        }
        if created + updated == 0 {
            return summary;
        }
        let rows = applied.iter().filter(|each| each.outcome != Unchanged).map(|each| {
            let outcome = each.outcome.into();
            [outcome, each.kind, each.name, each.table.unwrap_or_default()]
        });
        format!("{}\n{summary}", table(&["Outcome", "Kind", "Name", "Table"], rows))
    }
}
