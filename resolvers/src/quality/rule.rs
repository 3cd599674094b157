//! Rules, their results, and reports.

use std::sync::Arc;

use async_graphql::{Context, Object, SimpleObject};
use veinway_catalog::{self as catalog, CheckResult, Error, Report, Result, Versioned};
use veinway_model::{
    JsonValue, ResultId, RuleId, Timestamp,
    quality::{Check, CheckOutcome, Dimension, RuleType, Severity},
};

use crate::{
    assets::{Column, Table},
    connection::{Connection, paging},
    history::{Edit, edits},
    many::Many,
    session::{HasSession, Nullable, Session},
};

impl Session {
    pub(crate) async fn rule(&self, id: RuleId) -> Result<Option<QualityRule>> {
        Ok(self
            .load(id, |catalog, caller, ids| Box::pin(catalog.rules(caller, ids)))
            .await?
            .map(Into::into))
    }

    pub(super) async fn result(&self, id: ResultId) -> Nullable<QualityResult> {
        Some(
            self.load(id, |catalog, caller, ids| Box::pin(catalog.results(caller, ids)))
                .await
                .transpose()?
                .map(QualityResult),
        )
    }
}

impl From<catalog::Rule> for QualityRule {
    fn from(rule: catalog::Rule) -> Self {
        Self(Arc::new(rule))
    }
}

pub(crate) struct QualityRule(pub Arc<catalog::Rule>);

impl QualityRule {
    /// As a float, since GraphQL's Int ends at two billion.
    fn row_count(&self, count: Option<i64>) -> Option<f64> {
        count.filter(|_| matches!(*self.0.check, Check::VolumeChange(_))).map(|count| count as f64)
    }
}

/// Something that must hold of a table. It is checked inside the source.
#[Object]
impl QualityRule {
    /// Opaque and permanent.
    pub async fn id(&self) -> RuleId {
        self.0.id
    }

    /// Changes when it is edited. Pass it to `updateQualityRule`, to overwrite no edit that you have not seen.
    async fn version(&self) -> String {
        self.0.version()
    }

    /// Who changed it, and from what to what, newest first.
    async fn edits(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Edit>> {
        edits(ctx, (self.0.id.0, false), first, after).await
    }

    /// Unique on its table.
    async fn name(&self) -> &str {
        &self.0.name
    }

    /// Why it matters.
    async fn description(&self) -> Option<&str> {
        self.0.description.as_deref()
    }

    /// What it checks.
    #[graphql(name = "type")]
    async fn rule_type(&self) -> RuleType {
        self.0.check.rule_type()
    }

    /// Its settings in the shape of `CheckInput` or, if another tool runs it, under `reported`.
    async fn check(&self) -> JsonValue {
        JsonValue::of_input(&*self.0.check)
    }

    /// The side of quality that it counts towards.
    async fn dimension(&self) -> Dimension {
        self.0.check.rule_type().dimension()
    }

    /// How much a failure matters.
    async fn severity(&self) -> Severity {
        self.0.severity
    }

    /// The SQL condition that chooses the rows to check.
    async fn row_filter(&self) -> Option<&str> {
        self.0.row_filter.as_deref()
    }

    /// When it runs, as a cron expression in UTC.
    async fn schedule(&self) -> Option<&str> {
        self.0.schedule.as_deref()
    }

    /// A rule that is off runs only when asked for by id, and raises no alerts.
    async fn is_enabled(&self) -> bool {
        self.0.is_enabled
    }

    /// Until when notifications about it are held back.
    async fn muted_until(&self) -> Option<Timestamp> {
        self.0.muted_until.filter(|until| *until > Timestamp::now())
    }

    /// The number of rows that a `volumeChange` rule compares with: that of its last run that
    /// passed, or that was accepted.
    async fn baseline_row_count(&self) -> Option<f64> {
        self.row_count(self.0.last_row_count)
    }

    /// The number of rows that a `volumeChange` rule last counted, which `acceptVolumeBaseline` accepts.
    async fn latest_row_count(&self) -> Option<f64> {
        self.row_count(self.0.seen_row_count.or(self.0.last_row_count))
    }

    /// The table that it checks.
    async fn table(&self, ctx: &Context<'_>) -> Result<Table> {
        ctx.session().asset(self.0.table_id).await
    }

    /// The column that it checks.
    async fn column(&self, ctx: &Context<'_>) -> Nullable<Column> {
        ctx.session().asset_if(self.0.column_id).await.transpose()
    }

    /// Null until it has run as it now stands.
    async fn latest_result(&self, ctx: &Context<'_>) -> Nullable<QualityResult> {
        ctx.session().result(self.0.last_result_id?).await
    }

    /// Its results, newest first. They are kept for 90 days.
    async fn history(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<QualityResult>> {
        let page = ctx.session().load_with(
            self.0.id,
            paging(ctx, first, after)?,
            |catalog, caller, ids, paging| Box::pin(catalog.history(caller, ids, paging)),
        );
        Ok(Connection(page.await?.map(QualityResult)))
    }
}

pub(crate) struct QualityResult(pub CheckResult);

/// What one run of a rule found.
#[Object]
impl QualityResult {
    /// The rule that ran.
    async fn rule(&self, ctx: &Context<'_>) -> Result<QualityRule> {
        ctx.session()
            .rule(self.0.rule_id)
            .await?
            .ok_or_else(|| Error::conflict("the rule has just been deleted"))
    }

    /// ERROR means that the check could not run; it says nothing about the data.
    async fn outcome(&self) -> CheckOutcome {
        self.0.outcome
    }

    /// Failing rows for a rule on each row (for UNIQUE, rows beyond the first of each value); else
    /// the measured value, or `***` if that is a value of a sensitive column.
    async fn actual_value(&self) -> Option<&str> {
        self.0.actual.as_deref()
    }

    /// A number, or bounds in words: `0`, `at most 5`, `from 1 to 9`.
    async fn expected_value(&self) -> Option<&str> {
        self.0.expected.as_deref()
    }

    /// What was found, for people.
    async fn message(&self) -> Option<&str> {
        Some(&self.0.message)
    }

    /// That of its slowest query, which other rules may have shared.
    async fn duration_ms(&self) -> i64 {
        self.0.duration_ms
    }

    /// Lists the rows that break the rule, to run in the source.
    async fn failing_rows_sql(&self) -> Option<&str> {
        self.0.failing_rows_sql.as_deref()
    }

    /// When the run ended.
    async fn checked_at(&self) -> Timestamp {
        self.0.checked_at
    }
}

pub(crate) struct QualityReport(pub Report);

/// How a table stands by the rules that are on.
#[Object]
impl QualityReport {
    /// 0 to 100: the share of rules that passed when they last ran. Null until a rule has run.
    async fn score(&self) -> Option<f64> {
        self.0.score.overall
    }

    /// How many rules are on, whether or not they have run.
    async fn rule_count(&self) -> usize {
        self.0.rule_count
    }

    /// How many passed when they last ran.
    async fn passed_count(&self) -> usize {
        self.0.score.passed
    }

    /// How many failed when they last ran.
    async fn failed_count(&self) -> usize {
        self.0.score.failed
    }

    /// How many could not run. They do not count as passed.
    async fn error_count(&self) -> usize {
        self.0.score.errors
    }

    /// A score for each side of quality that has a rule with a result.
    async fn dimensions(&self) -> Vec<DimensionScore> {
        self.0
            .score
            .dimensions
            .iter()
            .map(|(&dimension, &score)| DimensionScore { dimension, score })
            .collect()
    }

    /// The latest result of each rule.
    async fn results(&self) -> Many<QualityResult> {
        self.0.results.iter().cloned().map(QualityResult).collect()
    }
}

/// How a table stands on one side of quality.
#[derive(SimpleObject)]
struct DimensionScore {
    /// Which side.
    dimension: Dimension,
    /// 0 to 100.
    score: f64,
}
