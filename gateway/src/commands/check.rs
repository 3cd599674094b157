//! `veinway check`: runs quality rules, for a scheduler or CI.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use veinway_model::{
    TaskState,
    quality::{CheckOutcome, Severity},
};

use super::{
    apply::find_table,
    client::{PageInfo, Server},
    output::{Output, table},
};

#[derive(Args)]
#[command(after_help = "Exits with 0 if every rule passed, with 1 if any failed, and otherwise \
                        with 2: a rule could not run, or there was none.")]
pub struct Check {
    /// A rule to run, even if it is off; by default all that are on
    #[arg(long = "rule", value_name = "ID")]
    rules: Vec<String>,
    /// Run only this table's rules
    #[arg(long, value_name = "NAME")]
    table: Option<String>,
    /// The source that holds the table, if its name is ambiguous
    #[arg(long, value_name = "NAME", requires = "table")]
    source: Option<String>,
    #[command(flatten)]
    server: Server,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Report {
    passed: usize,
    failed: usize,
    errors: usize,
    results: Vec<Finding>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Finding {
    rule: Rule,
    outcome: CheckOutcome,
    message: String,
    #[serde(flatten)]
    more: Value,
}

#[derive(Deserialize, Serialize)]
struct Rule {
    id: String,
    name: String,
    severity: Severity,
    table: Table,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Table {
    qualified_name: String,
}

impl Check {
    pub async fn run(self) -> Result<ExitCode> {
        let table = match &self.table {
            Some(name) => Some(find_table(&self.server, name, self.source.as_deref()).await?.id),
            None => None,
        };
        let start = "mutation($table: ID, $rules: [ID!]) {
            answer: runQualityChecks(tableId: $table, ruleIds: $rules) { id } }";
        let rules = (!self.rules.is_empty()).then_some(&self.rules);
        let task = self.server.run_task(start, json!({ "table": table, "rules": rules })).await?;
        let report = Report::of(self.results(&task.id).await?);
        let message = task.message.unwrap_or_default();
        ensure!(!report.results.is_empty(), message);

        self.output.print(&report, || format!("{}\n{message}", report.table()))?;
        Ok(ExitCode::from(match task.state {
            _ if report.failed > 0 => 1,
            TaskState::Succeeded if report.errors == 0 => 0,
            _ => 2,
        }))
    }

    async fn results(&self, task: &str) -> Result<Vec<Finding>> {
        let query = "query($id: ID!, $after: String) { answer: task(id: $id) {
            results(first: 500, after: $after) { pageInfo { hasNextPage endCursor } nodes {
                rule { id name severity table { qualifiedName } }
                outcome actualValue expectedValue message durationMs failingRowsSql checkedAt } } } }";
        let (mut results, mut after) = (Vec::new(), None::<String>);
        loop {
            let task: Value = self.server.ask(query, json!({ "id": task, "after": after })).await?;
            let page = &task["results"];
            results.extend(Vec::deserialize(&page["nodes"])?);
            after = PageInfo::deserialize(&page["pageInfo"])?.next();
            if after.is_none() {
                return Ok(results);
            }
        }
    }
}

impl Report {
    /// What needs attention comes last, where a terminal or the tail of a log shows it.
    fn of(mut results: Vec<Finding>) -> Self {
        results.sort_by_cached_key(|Finding { rule, outcome, .. }| {
            (*outcome, rule.table.qualified_name.clone(), rule.name.clone())
        });
        let count = |outcome| results.iter().filter(|result| result.outcome == outcome).count();
        Self {
            passed: count(CheckOutcome::Passed),
            failed: count(CheckOutcome::Failed),
            errors: count(CheckOutcome::Error),
            results,
        }
    }

    fn table(&self) -> String {
        let rows = self.results.iter().map(|Finding { rule, outcome, message, .. }| {
            [
                outcome.to_string(),
                rule.severity.to_string(),
                rule.table.qualified_name.clone(),
                rule.name.clone(),
                message.clone(),
            ]
        });
        table(&["Outcome", "Severity", "Table", "Rule", "Message"], rows)
    }
}
