//! Quality rules, their alerts, and how people hear of them.

mod alerts;
mod apply;
mod causes;
mod check;
mod hive;
mod masks;
mod notifications;
pub mod receiver;
mod rule_types;
mod rules;
mod running;
mod streams;
mod unseen_data;

use std::ops::Deref;

use serde_json::{Value, json};
use veinway_tests::{Database, Engine, Gateway, Setup, each};

const CREATE_RULE: &str =
    "mutation($input: CreateQualityRuleInput!) { createQualityRule(input: $input) { id } }";
const UPDATE_RULE: &str = "mutation($id: ID!, $input: UpdateQualityRuleInput!) {
    updateQualityRule(id: $id, input: $input) { id } }";

/// `raw` feeds `clean`, which feeds `report`, once [`Shop::link`] has said so.
const PIPELINE: &str = "
    CREATE TABLE raw (id integer, amount integer); INSERT INTO raw VALUES (1, 10);
    CREATE TABLE clean (id integer, amount integer); INSERT INTO clean VALUES (1, 10);
    CREATE TABLE report (id integer, amount integer); INSERT INTO report VALUES (1, 10);";

/// A gateway with one crawled source, named `shop`.
struct Shop<Source = Database> {
    gateway: Gateway,
    source: Source,
}

impl<Source> Deref for Shop<Source> {
    type Target = Gateway;

    fn deref(&self) -> &Gateway {
        &self.gateway
    }
}

impl Shop {
    async fn new(sql: &str) -> Self {
        Self::on(crate::setup(), Engine::Sqlite, sql).await
    }

    async fn on(setup: Setup, engine: Engine, sql: &str) -> Self {
        let (gateway, source) = tokio::join!(setup.start(), Database::with(engine, sql));
        gateway.add_source("shop", &source.url).await;
        Self { gateway, source }
    }

    /// Makes a column of a [`PIPELINE`] table NULL or not.
    async fn spoil(&self, place: &str, is_spoilt: bool) {
        let (table, column) = place.split_once('/').unwrap();
        let value = if is_spoilt { "NULL" } else { "1" };
        self.source.run(&format!("UPDATE {table} SET {column} = {value}")).await;
    }
}

impl<Source> Shop<Source> {
    /// `place` is `table` or `table/column`, and `more` holds the input's other fields.
    async fn input(&self, name: &str, place: &str, check: Value, mut more: Value) -> Value {
        let (table, column) = place.split_once('/').map_or((place, None), |(t, c)| (t, Some(c)));
        (more["name"], more["check"]) = (name.into(), check);
        (more["tableId"], more["column"]) = (self.id(table).await, column.into());
        json!({ "input": more })
    }

    async fn rule_with(&self, name: &str, place: &str, check: Value, more: Value) -> Value {
        self.ask(CREATE_RULE, self.input(name, place, check, more).await).await["id"].take()
    }

    async fn rule(&self, name: &str, place: &str, check: Value) -> Value {
        self.rule_with(name, place, check, json!({})).await
    }

    /// A NOT_NULL rule that is named after its place.
    async fn not_null(&self, place: &str) -> Value {
        self.rule(place, place, json!({ "notNull": {} })).await
    }

    /// Records the job `load_<to>`.
    async fn link(&self, from: &str, to: &str) {
        let sql = format!("INSERT INTO {to} SELECT id, amount FROM {from}");
        self.record_with(json!({ "job": format!("load_{to}"), "sql": sql, "source": "shop" }))
            .await;
    }

    /// Creates a `Tag` or an `Owner`, and puts it on an asset.
    async fn label(&self, kind: &str, input: Value, asset: &str) -> Value {
        let create = format!(
            "mutation($input: Create{kind}Input!) {{ create{kind}(input: $input) {{ id }} }}"
        );
        let id = self.ask(&create, json!({ "input": input })).await["id"].take();
        let add = format!(
            "mutation($asset: ID!, $id: ID!) {{ add{kind}s(assetId: $asset, {}Ids: [$id]) {{ id }} }}",
            kind.to_lowercase()
        );
        self.ask(&add, json!({ "asset": self.id(asset).await, "id": id })).await;
        id
    }

    /// Each alert's `title kind state`, oldest first.
    async fn alerts(&self) -> Vec<String> {
        let alerts = self.get("{ alerts(first: 500) { nodes { title kind state } } }").await;
        rows(&alerts["nodes"], &["/title", "/kind", "/state"]).into_iter().rev().collect()
    }

    async fn newest_alert(&self) -> Value {
        self.get("{ alerts(first: 1) { nodes { id } } }").await["nodes"][0]["id"].take()
    }
}

/// Runs these rules or, given null, all. The task's `results` are keyed by rule name.
async fn run_rules(gateway: &Gateway, ids: Value) -> Value {
    let run = "mutation($ids: [ID!]) { runQualityChecks(ruleIds: $ids, wait: true) { state message
        results(first: 500) { nodes { rule { name } outcome actualValue expectedValue message failingRowsSql } } } }";
    let mut task = gateway.ask(run, json!({ "ids": ids })).await;
    let results = &task["results"]["nodes"];
    let named = each(results, "/rule/name").into_iter().zip(results.as_array().unwrap().clone());
    task["results"] = named.collect();
    task
}

async fn run(gateway: &Gateway) -> Value {
    run_rules(gateway, Value::Null).await
}

/// For each item of a list, the texts at these JSON pointers, with spaces between.
fn rows(list: &Value, pointers: &[&str]) -> Vec<String> {
    let columns: Vec<_> = pointers.iter().map(|pointer| each(list, pointer)).collect();
    let row =
        |index: usize| columns.iter().map(|texts| &*texts[index]).collect::<Vec<_>>().join(" ");
    (0..columns[0].len()).map(row).collect()
}

#[track_caller]
fn assert_holds(text: &Value, words: &str) {
    assert!(text.as_str().is_some_and(|text| text.contains(words)), "no `{words}` in {text}");
}
