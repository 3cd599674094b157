//! The tests that events report, as rules that another tool runs.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use veinway_model::{
    AssetId, AssetKind, TaskId, Timestamp,
    quality::{CheckOutcome, Reported},
};
use veinway_openlineage::{Assertion, Report};

use crate::{
    Result,
    assets::Editor,
    quality::{ReportedResult, ReportedRule, report},
};

/// Who runs the rules that events report.
pub(crate) const REPORTER: &str = "OpenLineage";

impl Editor<'_> {
    pub(super) async fn report_assertions(
        &mut self,
        reports: &[&Report],
        assets: &FxHashMap<i64, AssetId>,
    ) -> Result<()> {
        let testing = reports.iter().filter(|event| !event.assertions.is_empty());
        for event in testing.sorted_by_key(|event| event.at).collect_vec() {
            let table = |test: &Assertion| assets[&test.dataset];
            self.open_ids(event.assertions.iter().map(table).collect()).await?;
            // Of two tests with one name, a failure is not to be hidden.
            let tests = event.assertions.iter().sorted_by_key(|test| test.has_passed.ok_or(()));
            let tests = tests.unique_by(|test| (table(test), test.name.to_lowercase()));
            // Only tables have rules.
            let tests = tests.filter(|test| self[table(test)].kind == AssetKind::Table);
            let rules = tests.map(|test| self.rule(table(test), test, event.at)).collect_vec();
            report(&mut self.tx, TaskId(0), rules).await?;
        }
        Ok(())
    }

    fn rule(&self, table: AssetId, test: &Assertion, at: Timestamp) -> ReportedRule {
        ReportedRule {
            table,
            column: test.column.as_ref().and_then(|name| self.column_finder(table).find(name)),
            name: test.name.clone(),
            description: test.description.clone(),
            severity: test.severity,
            check: Reported {
                by: REPORTER.into(),
                key: test.name.to_lowercase(),
                rule_type: test.rule_type,
            },
            result: result(test, at),
        }
    }
}

fn result(test: &Assertion, at: Timestamp) -> Option<ReportedResult> {
    let (outcome, verb) = match test.has_passed? {
        true => (CheckOutcome::Passed, "Passed"),
        false => (CheckOutcome::Failed, "Failed"),
    };
    let figures = [("found", &test.actual), ("expected", &test.expected)];
    let figures =
        figures.iter().filter_map(|(word, value)| Some(format!("{word} {}", value.as_ref()?)));
    Some(ReportedResult {
        outcome,
        actual: test.actual.clone(),
        message: std::iter::once(verb.to_owned()).chain(figures).join(", "),
        duration_ms: 0,
        failing_rows_sql: None,
        at,
    })
}
