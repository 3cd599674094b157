//! Running rules at their sources.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use veinway_connectors::Connector;
use veinway_entities::{result, rule};
use veinway_model::{
    Action, AssetId, RuleId, SourceId, TaskId, TaskState, Timestamp, Work, quality::CheckOutcome,
};
use veinway_quality::{Execute, Finding, Rows, SourceError};

use super::{
    alerts, edit::ask_alike, quotes, reads::RuleReads, results::storable, subject::Subjects,
};
use crate::{
    Caller, Catalog, CheckResult, Error, Outcome, Progress, Result, Rule, Task,
    store::{grouped, keyed},
};

/// Each source also limits its own queries.
const TABLES_AT_ONCE: usize = 8;

/// Carries queries to the sources that answered, and knows why the others did not.
pub(super) struct Sources {
    connectors: FxHashMap<SourceId, Result<Connector>>,
    timeout: Duration,
    max_rows: usize,
}

impl Execute for Sources {
    async fn execute(&self, source: SourceId, sql: &str) -> Result<Rows, SourceError> {
        let connector = self.connectors[&source]
            .as_ref()
            .map_err(|error| SourceError::Unavailable(error.to_string()))?;
        match connector.query(sql, self.timeout, self.max_rows).await {
            Ok(found) => Ok(Rows { columns: found.columns, rows: found.rows }),
            Err(veinway_connectors::Error::Rejected(cause)) => Err(SourceError::Rejected(cause)),
            Err(cause) => Err(SourceError::Unavailable(cause.to_string())),
        }
    }
}

impl Catalog {
    /// Queues the rules named, those that are on for a table or, given neither, all that are on.
    pub async fn request_checks(
        &self,
        caller: &Caller,
        table: Option<AssetId>,
        ids: Option<Vec<RuleId>>,
    ) -> Result<Task> {
        caller.authorize(Action::RunChecks)?;
        let scope = self.store.read(caller.tenant);
        let mut rules = match (table, &ids) {
            (Some(table), _) => scope.rules_on(&[scope.asset("tableId", table).await?.id]).await?,
            (None, None) => {
                scope
                    .all(scope.own(rule::Entity::find().filter(rule::Column::IsEnabled.eq(true))))
                    .await?
            }
            (None, Some(ids)) => scope.get_many::<rule::Entity>(ids.clone()).await?,
        };
        let found = keyed(rules.clone(), |rule| rule.id);
        if let Some(id) = ids.iter().flatten().find(|id| !found.contains_key(id)) {
            let place = if table.is_some() { " on that table" } else { "" };
            return Err(Error::not_found("ruleIds", format!("rule with the id {id}{place}")));
        }
        if let Some(check) = ids.iter().flatten().find_map(|id| found[id].check.reported()) {
            return Err(Error::bad_input("ruleIds", format!("one is run only by {}", check.by)));
        }
        rules.retain(|rule| rule.check.reported().is_none());
        rules.retain(|rule| {
            ids.as_ref().map_or(rule.is_enabled, |ids| table.is_none() || ids.contains(&rule.id))
        });
        self.enqueue(
            caller,
            Work::Check { rules: rules.iter().map(|rule| rule.id).sorted().collect() },
        )
        .await
    }

    pub async fn run_checks(
        &self,
        caller: &Caller,
        task: TaskId,
        ids: &[RuleId],
        progress: &Progress,
    ) -> Result<Outcome> {
        let scope = self.store.read(caller.tenant);
        let rules = scope.get_many::<rule::Entity>(ids.to_vec()).await?;
        if rules.is_empty() {
            return Ok(Outcome {
                state: TaskState::Failed,
                message: "there is no rule to run".into(),
            });
        }
        progress.expect(rules.len());
        // Masks follow lineage, which lags a change to a table.
        Box::pin(self.refresh_lineage(caller)).await?;
        let subjects = &Subjects::of(scope, &rules).await?;
        let sources = &self.reach(subjects, 2).await;
        let check = |(table, rules): (AssetId, Vec<Rule>)| async move {
            let began = Timestamp::now();
            let findings = check_table(subjects, sources, table, &rules).await;
            let outcomes = findings.iter().map(|finding| finding.outcome).collect_vec();
            let reads = RuleReads::of(scope, subjects, &rules).await?;
            self.store_findings(caller, task, rules, &reads, findings, began).await?;
            progress.advance(outcomes.len());
            Ok::<_, Error>(outcomes)
        };
        let tables = grouped(rules.into_iter().map(|rule| (rule.table_id, rule)))
            .into_iter()
            .sorted_by_key(|(table, _)| *table);
        let outcomes =
            stream::iter(tables).map(check).buffer_unordered(TABLES_AT_ONCE).try_concat().await?;

        let count = |wanted| outcomes.iter().filter(|outcome| **outcome == wanted).count();
        let (passed, failed, errors) =
            (count(CheckOutcome::Passed), count(CheckOutcome::Failed), count(CheckOutcome::Error));
        let state = match errors {
            0 => TaskState::Succeeded,
            _ if errors < outcomes.len() => TaskState::Partial,
            _ => TaskState::Failed,
        };
        Ok(Outcome {
            state,
            message: format!("{passed} passed, {failed} failed, {errors} could not run"),
        })
    }

    pub(super) async fn reach(&self, subjects: &Subjects, max_rows: usize) -> Sources {
        let connect = subjects
            .sources
            .values()
            .map(|source| async { (source.id, self.connector(source).await) });
        let connectors =
            futures::future::join_all(connect.collect_vec()).await.into_iter().collect();
        Sources { connectors, timeout: self.check_timeout, max_rows }
    }

    async fn store_findings(
        &self,
        caller: &Caller,
        task_id: TaskId,
        ran: Vec<Rule>,
        reads: &RuleReads,
        findings: Vec<Finding>,
        began: Timestamp,
    ) -> Result<()> {
        let mut tx = self.store.upkeep(caller.tenant).await?;
        let ran = keyed(ran, |rule| rule.id);
        let mut now = keyed(
            tx.read().get_many::<rule::Entity>(ran.keys().copied().collect_vec()).await?,
            |rule| rule.id,
        );
        let (mut results, mut counted) = (Vec::new(), Vec::new());
        for finding in findings {
            // A rule that was changed meanwhile did not ask this.
            let Some(rule) =
                now.remove(&finding.rule).filter(|rule| ask_alike(rule, &ran[&rule.id]))
            else {
                continue;
            };
            let result = CheckResult {
                tenant_id: caller.tenant,
                id: tx.new_id(),
                rule_id: rule.id,
                task_id,
                outcome: finding.outcome,
                actual: finding.actual.map(storable),
                expected: finding.expected,
                message: storable(finding.message),
                duration_ms: finding.duration.as_millis() as i64,
                failing_rows_sql: finding.failing_rows_sql,
                checked_at: tx.now(),
            };
            counted.push((rule, finding.row_count));
            results.push(result);
        }
        let mut quoting = Vec::new();
        for result in results.iter_mut().filter(|result| quotes::may_quote(result)) {
            let quoted = reads.quoted(result.rule_id, result.outcome == CheckOutcome::Error);
            quoting.push((result, quoted));
        }
        quotes::screen(&mut tx, quoting).await?;

        let mut latest = Vec::new();
        for ((mut rule, row_count), result) in counted.into_iter().zip(&results) {
            // A slow run that was overtaken is history, and says nothing of the present.
            if rule.last_run_at < Some(began) {
                (rule.last_run_at, rule.last_result_id) = (Some(began), Some(result.id));
                rule.seen_row_count = row_count.or(rule.seen_row_count);
                if result.outcome == CheckOutcome::Passed {
                    (rule.sound_at, rule.last_row_count) = (began, rule.seen_row_count);
                }
                latest.push((rule, result.clone()));
            }
        }
        tx.changes.rules.extend(results.iter().map(|result| result.rule_id));
        tx.insert::<result::Entity>(results).await?;
        alerts::follow(&mut tx, &latest).await?;
        tx.put::<rule::Entity>(latest.into_iter().map(|(rule, _)| rule).collect()).await?;
        tx.commit().await
    }
}

async fn check_table(
    subjects: &Subjects,
    sources: &Sources,
    table: AssetId,
    rules: &[Rule],
) -> Vec<Finding> {
    let table = subjects.table("table", table);
    let (mut runnable, mut findings) = (Vec::new(), Vec::new());
    for rule in rules {
        match table.as_ref().map_err(Clone::clone).and_then(|_| subjects.rule(rule)) {
            Ok(prepared) => runnable.push(prepared),
            Err(error) => findings.push(unrunnable(rule.id, error)),
        }
    }
    if let Ok(table) = table {
        findings.extend(veinway_quality::run(table, &runnable, sources).await);
    }
    findings
}

fn unrunnable(rule: RuleId, error: Error) -> Finding {
    let (outcome, message, duration) = (CheckOutcome::Error, error.message, Default::default());
    Finding {
        rule,
        outcome,
        actual: None,
        expected: None,
        message,
        duration,
        failing_rows_sql: None,
        row_count: None,
    }
}
