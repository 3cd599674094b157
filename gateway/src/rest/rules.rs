//! Quality rules.

use aide::axum::routing::{get, put};
use axum::{Json, extract::Path};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use veinway_catalog::{Error, Result};

use super::{
    Routes,
    client::{Client, given, shape},
    envelope::{Reply, success},
};

const RULE: &str = "{ id version name description type check rowFilter level: severity enabled: isEnabled table { qualifiedName } column { name } }";

pub(super) fn routes() -> Routes {
    Routes::new()
        .api_route("/api/v1/quality/rules", get(rules).post(create_rule))
        .api_route("/api/v1/quality/rules/{ruleId}", put(update_rule))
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
    /// For an update: the rule's, as it was read. If it has changed since, the status is 409.
    version: Option<String>,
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
    let rules = client.list("qualityRules", RULE).await?;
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
    let before = client.node("rule", &*rule_id, &format!("... on QualityRule {RULE}")).await?;
    let before = Rule::from_graphql(before)?;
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
        "mutation($id: ID!, $input: UpdateQualityRuleInput!, $version: String) {{ it: updateQualityRule(id: $id, input: $input, version: $version) {RULE} }}"
    );
    let (version, input) = (rule.version.clone(), rule.into_graphql(Some(before))?);
    let variables = json!({ "id": rule_id, "input": input, "version": version });
    success(Rule::from_graphql(client.ask(&update, variables).await?)?)
}
