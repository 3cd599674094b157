//! Runs a table's rules together, in as few scans as they allow.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use futures::future::{BoxFuture, FutureExt, join_all};
use itertools::Itertools;
use veinway_model::{RuleId, SourceId, quality::CheckOutcome};

use crate::{
    Execute, Invalid, Rule, SourceError, Table,
    checks::compile,
    plan::{Aggregate, Answers, Plan, Probe, Verdict},
};

/// Postgres allows 1,664 outputs, and SQLite a chain of 1,000 conditions.
const MAX_AGGREGATES_PER_SCAN: usize = 500;

/// What came of one rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub rule: RuleId,
    pub outcome: CheckOutcome,
    /// Failing rows for a rule on each row, seconds for FRESHNESS, forbidden changes for
    /// SCHEMA_CHANGE, and otherwise what was measured. `None` when there was nothing to measure.
    pub actual: Option<String>,
    /// A number, or bounds in words: `0`, `at most 5`, `from 1 to 9`.
    pub expected: Option<String>,
    pub message: String,
    /// That of its slowest query, which other rules may have shared.
    pub duration: Duration,
    /// Lists the rows that break the rule, if it is a rule that rows can break.
    pub failing_rows_sql: Option<String>,
    /// How many rows the rule looked at. If it passed, the next [`Rule::previous_row_count`].
    pub row_count: Option<i64>,
}

/// One finding for each rule, in order. A rule that cannot run is an ERROR, and hinders no other.
pub async fn run(table: &Table, rules: &[Rule], execute: &impl Execute) -> Vec<Finding> {
    let plans: Vec<_> = rules.iter().map(|rule| compile(table, rule)).collect();
    let work = start(&plans, execute);
    let replies: HashMap<_, _> = join_all(work).await.into_iter().flatten().collect();
    rules.iter().zip(plans).map(|(rule, plan)| finding(rule.id, plan, &replies)).collect()
}

struct Reply {
    values: Result<Vec<Option<String>>, SourceError>,
    duration: Duration,
}

type Work<'a> = BoxFuture<'a, Vec<(Probe, Reply)>>;

/// A scan for each table's aggregates, and then the queries that run beside them.
fn start<'a>(plans: &'a [Result<Plan, Invalid>], execute: &'a impl Execute) -> Vec<Work<'a>> {
    let (mut aggregates, mut queries) = (Vec::new(), Vec::new());
    for probe in plans.iter().flatten().flat_map(|plan| &plan.probes).unique() {
        match probe {
            Probe::Aggregate(aggregate) => aggregates.push(aggregate),
            Probe::Query { source, sql } => {
                let reply = ask(execute, *source, sql);
                queries.push(reply.map(|reply| vec![(probe.clone(), reply)]).boxed());
            }
        }
    }
    let tables = aggregates.into_iter().into_group_map_by(|each| (each.source, each.table.clone()));
    let scans = tables.values().flat_map(|all| all.chunks(MAX_AGGREGATES_PER_SCAN));
    scans.map(|chunk| scan(execute, chunk.to_vec())).chain(queries).collect()
}

/// A rejected scan is halved until what the source objects to stands alone.
fn scan<'a>(execute: &'a impl Execute, mut aggregates: Vec<&'a Aggregate>) -> Work<'a> {
    Box::pin(async move {
        let Reply { values, duration } =
            ask(execute, aggregates[0].source, &sql(&aggregates)).await;
        let values = values.and_then(|values| match values.len() == aggregates.len() {
            true => Ok(values),
            false => Err(SourceError::Rejected("it did not return one row of values".into())),
        });
        if matches!(values, Err(SourceError::Rejected(_))) && aggregates.len() > 1 {
            let second = aggregates.split_off(aggregates.len() / 2);
            let halves = join_all([scan(execute, aggregates), scan(execute, second)]).await;
            return halves.into_iter().flatten().collect();
        }
        let mut replies = Vec::new();
        for (index, aggregate) in aggregates.into_iter().enumerate() {
            let values = values.as_ref().map(|all| vec![all[index].clone()]).map_err(Clone::clone);
            replies.push((Probe::Aggregate(aggregate.clone()), Reply { values, duration }));
        }
        replies
    })
}

fn sql(aggregates: &[&Aggregate]) -> String {
    let outputs = aggregates.iter().map(|each| &each.expression).join(", ");
    let select = format!("SELECT {outputs} FROM {}", aggregates[0].table);
    // When every rule has a filter, the engine can use its indexes and skip partitions.
    match aggregates.iter().map(|each| each.filter.as_ref()).collect::<Option<Vec<_>>>() {
        Some(filters) => format!("{select} WHERE {}", filters.into_iter().unique().join(" OR ")),
        None => select,
    }
}

async fn ask(execute: &impl Execute, source: SourceId, sql: &str) -> Reply {
    let start = Instant::now();
    let values = execute.execute(source, sql).await.map(|result| result.rows.concat());
    Reply { values, duration: start.elapsed() }
}

fn finding(rule: RuleId, plan: Result<Plan, Invalid>, replies: &HashMap<Probe, Reply>) -> Finding {
    let own: Vec<_> =
        plan.iter().flat_map(|plan| &plan.probes).map(|probe| &replies[probe]).collect();
    let duration = own.iter().map(|reply| reply.duration).max().unwrap_or_default();
    let judged = plan.map_err(|invalid| invalid.message).and_then(|plan| {
        let mut values = Vec::new();
        for reply in own {
            values.extend_from_slice(reply.values.as_ref().map_err(ToString::to_string)?);
        }
        Ok(((plan.judge)(&mut Answers(values.into_iter()))?, plan.failing_rows_sql))
    });
    let (outcome, verdict, failing_rows_sql) = match judged {
        Ok((verdict, sql)) if verdict.passed => (CheckOutcome::Passed, verdict, sql),
        Ok((verdict, sql)) => (CheckOutcome::Failed, verdict, sql),
        Err(message) => (CheckOutcome::Error, Verdict { message, ..Verdict::default() }, None),
    };
    let Verdict { actual, expected, message, row_count, passed: _ } = verdict;
    Finding { rule, outcome, actual, expected, message, duration, failing_rows_sql, row_count }
}
