//! Running quality rules, and what they found.

use aide::axum::routing::{get, post};
use axum::{Json, extract::Path};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use veinway_catalog::Result;

use super::{
    Routes,
    client::{Client, shape},
    envelope::{Reply, success},
    tables::TableId,
};

const RESULT: &str = "{ outcome actualValue expectedValue message checkTime: checkedAt rule { id name type dimension level: severity } }";

pub(super) fn routes() -> Routes {
    Routes::new()
        .api_route("/api/v1/quality/check", post(check))
        .api_route("/api/v1/quality/reports/{tableId}", get(report))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Check {
    /// A table's id or name.
    table_id: Option<String>,
    rule_ids: Option<Vec<String>>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Detail {
    rule_id: String,
    rule_name: String,
    rule_type: String,
    dimension: String,
    level: String,
    /// PASSED, FAILED or ERROR.
    outcome: String,
    passed: bool,
    actual_value: Option<String>,
    expected_value: Option<String>,
    message: Option<String>,
    check_time: String,
}

fn details(results: Vec<Value>) -> Result<Vec<Detail>> {
    let flatten = |mut result: Value| {
        for (own, rules) in [
            ("ruleId", "id"),
            ("ruleName", "name"),
            ("ruleType", "type"),
            ("dimension", "dimension"),
            ("level", "level"),
        ] {
            result[own] = result["rule"][rules].take();
        }
        result["passed"] = (result["outcome"] == "PASSED").into();
        shape(result)
    };
    results.into_iter().map(flatten).collect()
}

/// Runs the rules, waits, and returns what each found.
async fn check(client: Client, Json(check): Json<Check>) -> Reply<Vec<Detail>> {
    let table = match &check.table_id {
        Some(table) => client.asset_id(table, Some("TABLE")).await?,
        None => Value::Null,
    };
    let run = "mutation($table: ID, $rules: [ID!]) { it: runQualityChecks(tableId: $table, ruleIds: $rules, wait: true) { id } }";
    let task = client
        .ask(run, json!({ "table": table, "rules": check.rule_ids.filter(|ids| !ids.is_empty()) }))
        .await?;
    let page = format!(
        "query($id: ID!, $after: String) {{ it: task(id: $id) {{ results(first: 500, after: $after) {{ nodes {RESULT} pageInfo {{ hasNextPage endCursor }} }} }} }}"
    );
    success(details(client.all(&page, task, "/results").await?)?)
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Report {
    table_id: String,
    table_name: String,
    /// Of the latest result.
    check_time: Option<String>,
    score: Score,
    dimension_scores: Vec<DimensionScore>,
    details: Vec<Detail>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Score {
    /// 0 to 100; null until a rule has run.
    overall_score: Option<f64>,
    total_rules: u32,
    passed_rules: u32,
    failed_rules: u32,
    /// Rules that could not run.
    error_rules: u32,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DimensionScore {
    dimension: String,
    score: f64,
    rule_count: usize,
    passed_count: usize,
}

async fn report(client: Client, Path(of): Path<TableId>) -> Reply<Report> {
    let fields = format!(
        "... on Table {{ id qualifiedName quality {{ overallScore: score totalRules: ruleCount
            passedRules: passedCount failedRules: failedCount errorRules: errorCount
            dimensions {{ dimension score }} results {RESULT} }} }}"
    );
    let id = client.asset_id(&of.table_id, Some("TABLE")).await?;
    let mut table = client.node("table", id, &fields).await?;
    let mut quality = table["quality"].take();
    let details = details(shape(quality["results"].take())?)?;
    let dimension = |mut scored: Value| {
        let dimension: String = shape(scored["dimension"].take())?;
        let own = || details.iter().filter(|detail| detail.dimension == dimension);
        let (rule_count, passed_count) =
            (own().count(), own().filter(|detail| detail.passed).count());
        Ok(DimensionScore {
            score: shape(scored["score"].take())?,
            rule_count,
            passed_count,
            dimension,
        })
    };
    success(Report {
        table_id: shape(table["id"].take())?,
        table_name: shape(table["qualifiedName"].take())?,
        check_time: details.iter().map(|detail| detail.check_time.clone()).max(),
        dimension_scores: shape::<Vec<Value>>(quality["dimensions"].take())?
            .into_iter()
            .map(dimension)
            .collect::<Result<_>>()?,
        score: shape(quality)?,
        details,
    })
}
