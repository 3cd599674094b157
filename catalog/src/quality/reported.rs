//! Rules that another tool runs. It reports their results, which raise alerts as ours do.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use veinway_entities::{Json, asset, result, rule};
use veinway_model::{
    AssetId, TaskId, Timestamp,
    quality::{Check, CheckOutcome, Reported, RuleType, Severity},
};

use super::{
    alerts,
    edit::blank,
    quotes::{self, Quoted},
    results::storable,
};
use crate::{
    CheckResult, Result, Rule, check,
    store::{WriteTx, keyed},
};

/// Leaves room for what sets a name apart from another rule's.
const NAME_CHARS: usize = 200;

pub(crate) struct ReportedRule {
    pub table: AssetId,
    pub column: Option<AssetId>,
    pub name: String,
    pub description: Option<String>,
    pub severity: Severity,
    pub check: Reported,
    pub result: Option<ReportedResult>,
}

pub(crate) struct ReportedResult {
    pub outcome: CheckOutcome,
    pub actual: Option<String>,
    pub message: String,
    pub duration_ms: i64,
    pub failing_rows_sql: Option<String>,
    pub at: Timestamp,
}

fn identity(table: AssetId, check: &Reported) -> (AssetId, String, String) {
    (table, check.by.clone(), check.key.clone())
}

/// Creates or updates these rules, and stores each result that is newer than its rule's last. What
/// people may change of such a rule stays: its name, and whether it is on or muted.
pub(crate) async fn report(
    tx: &mut WriteTx<'_>,
    task: TaskId,
    reports: Vec<ReportedRule>,
) -> Result<()> {
    let tables = reports.iter().map(|report| report.table).collect_vec();
    let stored = tx.read().rules_on(&tables).await?;
    let mut names = stored.iter().map(|rule| (rule.table_id, rule.name_key.clone())).collect();
    let mut stored =
        keyed(stored, |rule| rule.check.reported().map(|check| identity(rule.table_id, check)));

    let (mut rules, mut latest) = (Vec::new(), Vec::new());
    for report in reports.into_iter().unique_by(|report| identity(report.table, &report.check)) {
        let before = stored.remove(&Some(identity(report.table, &report.check)));
        let mut rule = before.clone().unwrap_or_else(|| new_rule(tx, &report, &mut names));
        rule.column_id = report.column;
        rule.description = report.description.map(storable);
        rule.severity = report.severity;
        rule.check = Json(Check::Reported(report.check));
        if let Some(found) = report.result.filter(|found| rule.last_run_at < Some(found.at)) {
            let result = found.into_row(tx, task, &rule);
            (rule.last_run_at, rule.last_result_id) = (Some(result.checked_at), Some(result.id));
            if result.outcome == CheckOutcome::Passed {
                rule.sound_at = result.checked_at;
            }
            latest.push((rule.clone(), result));
        }
        rules.extend(Some(rule).filter(|rule| before.as_ref() != Some(rule)));
    }
    screen(tx, &mut latest).await?;
    tx.changes.rules.extend(rules.iter().map(|rule| rule.id));
    tx.put::<rule::Entity>(rules).await?;
    tx.insert::<result::Entity>(latest.iter().map(|(_, result)| result.clone()).collect()).await?;
    alerts::follow(tx, &latest).await
}

/// Whether what the tool measures is a number of rows. dbt's always is; an event's may be anything.
pub(super) fn only_counts(check: &Reported) -> bool {
    use RuleType::{DistinctCount, NotNull, NullCount, Unique, Volume};
    check.by != crate::openlineage::REPORTER
        || matches!(check.rule_type, NotNull | Unique | Volume | NullCount | DistinctCount)
}

async fn screen(tx: &mut WriteTx<'_>, results: &mut [(Rule, CheckResult)]) -> Result<()> {
    let may_quote = |(rule, result): &&mut (Rule, CheckResult)| {
        let is_count = |text: &String| {
            text.parse::<i64>().is_ok() && rule.check.reported().is_some_and(only_counts)
        };
        result.outcome == CheckOutcome::Error
            || result.actual.as_ref().is_some_and(|it| !is_count(it))
    };
    let results = results.iter_mut().filter(may_quote).collect_vec();
    let tables = results.iter().map(|(rule, _)| rule.table_id).collect_vec();
    let tables = keyed(tx.read().get_many::<asset::Entity>(tables).await?, |table| table.id);
    let mut quoting = Vec::new();
    for (rule, result) in results {
        let source = tables.get(&rule.table_id).and_then(|table| table.source_id);
        let quoted = Quoted::by_report(rule, source, result.outcome == CheckOutcome::Error);
        quoting.push((result, quoted));
    }
    quotes::screen(tx, quoting).await
}

fn new_rule(
    tx: &mut WriteTx<'_>,
    report: &ReportedRule,
    taken: &mut FxHashSet<(AssetId, Vec<u8>)>,
) -> Rule {
    let blank = blank(tx, report.table, Check::Reported(report.check.clone()));
    let mut name: String =
        report.name.trim().chars().filter(|c| !c.is_control()).take(NAME_CHARS).collect();
    if !taken.insert((report.table, check::key(&name))) {
        name = format!("{name} ({})", blank.id);
    }
    Rule { name_key: check::key(&name), name, is_enabled: true, ..blank }
}

impl ReportedResult {
    fn into_row(self, tx: &mut WriteTx<'_>, task_id: TaskId, rule: &Rule) -> CheckResult {
        CheckResult {
            tenant_id: rule.tenant_id,
            id: tx.new_id(),
            rule_id: rule.id,
            task_id,
            outcome: self.outcome,
            actual: self.actual.map(storable),
            expected: None,
            message: storable(self.message),
            duration_ms: self.duration_ms,
            failing_rows_sql: self.failing_rows_sql.map(storable),
            checked_at: self.at,
        }
    }
}

/// Deletes the rules on these tables that `is_gone` picks among the reported ones. Their results go
/// with them, and their alerts resolve.
pub(crate) async fn withdraw(
    tx: &mut WriteTx<'_>,
    tables: &[AssetId],
    is_gone: impl Fn(AssetId, &Reported) -> bool,
) -> Result<()> {
    let mut rules = tx.read().rules_on(tables).await?;
    rules.retain(|rule| rule.check.reported().is_some_and(|check| is_gone(rule.table_id, check)));
    let ids = rules.iter().map(|rule| rule.id).collect_vec();
    alerts::resolve_all(tx, &ids).await?;
    tx.changes.rules.extend(&ids);
    tx.delete::<rule::Entity>(ids).await
}
