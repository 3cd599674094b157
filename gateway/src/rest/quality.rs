//! Rules, checks and reports.

use aide::axum::routing::{get, post, put};
use axum::{Json, extract::Path};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use veinway_catalog::{Error, Result};

use super::{
    Routes,
    client::{Client, given, shape},
    dictionary::{TableId, list},
    envelope::{Reply, success},
};

const RULE: &str = "{ id name description type check rowFilter level: severity enabled: isEnabled table { qualifiedName } column { name } }";
const RESULT: &str = "{ outcome actualValue expectedValue message checkTime: checkedAt rule { id name type dimension level: severity } }";

pub(super) fn routes() -> Routes {
    Routes::new()
        .api_route("/api/v1/quality/rules", get(rules).post(create_rule))
        .api_route("/api/v1/quality/rules/{ruleId}", put(update_rule))
        .api_route("/api/v1/quality/check", post(check))
        .api_route("/api/v1/quality/reports/{tableId}", get(report))
}

/// In an update, what is left out stays.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Rule {
    /// Only in replies.
    id: Option<String>,
    name: Option<String>,
    description: Option<String>,
    /// NOT_NULL, UNIQUE, RANGE and so on, as in GraphQL's `RuleType`.
    r#type: Option<String>,
    /// A table's name or id. A rule stays on its table.
    target_table: Option<String>,
    target_column: Option<String>,
    /// The pattern of REGEX, the query of CUSTOM_SQL, and for any other type a row filter.
    expression: Option<String>,
    /// The fields of that type's member of GraphQL's `CheckInput`, like `min` and `max`.
    params: Option<Map<String, Value>>,
    /// CRITICAL, WARNING or INFO.
    level: Option<String>,
    enabled: Option<bool>,
}

/// The parameter that `expression` stands for, unless it is the row filter.
fn expressed(kind: &str) -> Option<&'static str> {
    [("REGEX", "pattern"), ("CUSTOM_SQL", "sql")]
        .into_iter()
        .find(|(other, _)| *other == kind)
        .map(|(_, parameter)| parameter)
}

impl Rule {
    fn from_graphql(mut rule: Value) -> Result<Self> {
        let params = rule["check"]
            .as_object()
            .and_then(|check| check.values().next().cloned())
            .map(given)
            .unwrap_or_default();
        rule["expression"] = expressed(rule["type"].as_str().unwrap_or_default())
            .map_or(&rule["rowFilter"], |name| &params[name])
            .clone();
        (rule["targetTable"], rule["targetColumn"]) =
            (rule["table"]["qualifiedName"].clone(), rule["column"]["name"].clone());
        rule["params"] = params;
        shape(rule)
    }

    /// The input that makes `before`, if there is one, into this.
    fn into_graphql(self, before: Option<Self>) -> Result<Value> {
        let (old_kind, old_params) =
            before.map(|before| (before.r#type, before.params)).unwrap_or_default();
        let kind = self
            .r#type
            .map(|kind| kind.to_uppercase())
            .or(old_kind.clone())
            .ok_or_else(|| Error::bad_input("type", "is needed"))?;
        let mut params = self
            .params
            .or(old_params.filter(|_| old_kind.as_ref() == Some(&kind)))
            .unwrap_or_default();
        let mut input = json!({
            "name": self.name, "description": self.description, "column": self.target_column,
            "severity": self.level.map(|level| level.to_uppercase()), "isEnabled": self.enabled,
        });
        match (expressed(&kind), self.expression.filter(|text| !text.is_empty())) {
            (Some(parameter), Some(text)) => _ = params.insert(parameter.into(), text.into()),
            (_, row_filter) => input["rowFilter"] = row_filter.into(),
        }
        if kind == "CUSTOM_SQL" {
            params.entry("mode").or_insert("VERDICT".into());
        }
        let member = match kind.as_str() {
            "UNIQUE" if params.contains_key("columns") => "uniqueTogether".into(),
            "VOLUME" if params.contains_key("bounds") => "volumeChange".into(),
            kind => heck::ToLowerCamelCase::to_lower_camel_case(kind),
        };
        input["check"] = json!({ member: params });
        Ok(given(input))
    }
}

async fn rules(client: Client) -> Reply<Vec<Rule>> {
    let rules: Vec<Value> = shape(list(&client, "qualityRules", RULE).await?)?;
    success(rules.into_iter().map(Rule::from_graphql).collect::<Result<_>>()?)
}

async fn create_rule(client: Client, Json(rule): Json<Rule>) -> Reply<Rule> {
    let table =
        rule.target_table.as_ref().ok_or_else(|| Error::bad_input("targetTable", "is needed"))?;
    let table = client.asset_id(table, Some("TABLE")).await?;
    let mut input = rule.into_graphql(None)?;
    input["tableId"] = table;
    let create = format!(
        "mutation($input: CreateQualityRuleInput!) {{ it: createQualityRule(input: $input) {RULE} }}"
    );
    success(Rule::from_graphql(client.ask(&create, json!({ "input": input })).await?)?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RuleId {
    rule_id: String,
}

async fn update_rule(
    client: Client,
    Path(RuleId { rule_id }): Path<RuleId>,
    Json(rule): Json<Rule>,
) -> Reply<Rule> {
    let read = format!("query($id: ID!) {{ it: node(id: $id) {{ ... on QualityRule {RULE} }} }}");
    let before =
        Rule::from_graphql(client.find("such rule", &read, json!({ "id": rule_id })).await?)?;
    if let Some((table, own)) = rule
        .target_table
        .as_ref()
        .zip(before.target_table.as_ref())
        .filter(|(table, own)| table != own)
        && client.asset_id(table, Some("TABLE")).await?
            != client.asset_id(own, Some("TABLE")).await?
    {
        Err(Error::bad_input("targetTable", "a rule stays on its table; create another"))?;
    }
    let update = format!(
        "mutation($id: ID!, $input: UpdateQualityRuleInput!) {{ it: updateQualityRule(id: $id, input: $input) {RULE} }}"
    );
    success(Rule::from_graphql(
        client
            .ask(&update, json!({ "id": rule_id, "input": rule.into_graphql(Some(before))? }))
            .await?,
    )?)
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
    let read = format!(
        "query($id: ID!) {{ it: node(id: $id) {{ ... on Table {{ id qualifiedName quality {{ overallScore: score totalRules: ruleCount
            passedRules: passedCount failedRules: failedCount errorRules: errorCount dimensions {{ dimension score }} results {RESULT} }} }} }} }}"
    );
    let mut table = client
        .find(
            "such table",
            &read,
            json!({ "id": client.asset_id(&of.table_id, Some("TABLE")).await? }),
        )
        .await?;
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
