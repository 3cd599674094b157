//! OpenLineage events: their graph, their runs, and their producers.

mod bad_facets;
mod datasets;
mod dbt;
mod facets;
mod import;
mod on_producers;
mod order;
mod producers;
mod refusals;
mod runs;
mod series;
mod shared_data;
mod sources;
mod sql;
mod temporary;

use itertools::Itertools;
use reqwest::Response;
use serde_json::{Value, json};
use veinway_tests::{Gateway, each};

const HIVE: &str = "hive://metastore:9083";

/// An event of the job `job`, this many seconds into a day.
fn event(kind: &str, second: u32, job: &str, run: &str) -> Value {
    let (hour, minute, second) = (second / 3600, second / 60 % 60, second % 60);
    json!({
        "eventType": kind,
        "eventTime": format!("2026-03-01T{hour:02}:{minute:02}:{second:02}Z"),
        "producer": "https://example.com/tests",
        "run": { "runId": run },
        "job": { "namespace": "etl", "name": job },
    })
}

/// Changing one part of a JSON value.
trait With: Sized {
    /// `path` is like `run.facets.parent`.
    fn with(self, path: &str, value: Value) -> Value;

    /// Sets an event's inputs and outputs.
    fn moving(self, inputs: &[Value], outputs: &[Value]) -> Value {
        self.with("inputs", inputs.into()).with("outputs", outputs.into())
    }
}

impl With for Value {
    fn with(mut self, path: &str, value: Value) -> Value {
        *path.split('.').fold(&mut self, |part, key| &mut part[key]) = value;
        self
    }
}

fn dataset(namespace: &str, name: &str) -> Value {
    json!({ "namespace": namespace, "name": name })
}

fn table(name: &str) -> Value {
    dataset(HIVE, name)
}

fn parent(job: &str, run: &str) -> Value {
    json!({ "run": { "runId": run }, "job": { "namespace": "etl", "name": job } })
}

fn schema(columns: &[&str]) -> Value {
    json!({ "fields": columns.iter().map(|name| json!({ "name": name, "type": "int" })).collect_vec() })
}

fn symlink(target: Value, kind: &str) -> Value {
    json!({ "identifiers": [target.with("type", kind.into())] })
}

/// Column lineage in which each of `columns` is a copy of its namesake in `input`.
fn copied(input: &Value, columns: &[&str]) -> Value {
    credited(&columns.iter().map(|name| (*name, input, *name)).collect_vec())
}

async fn post(gateway: &Gateway, route: &str, body: &Value) -> Response {
    let url = format!("{}/api/v1/lineage{route}", gateway.url);
    gateway.http.post(url).json(body).send().await.unwrap()
}

async fn send(gateway: &Gateway, event: &Value) {
    let response = post(gateway, "", event).await;
    assert_eq!(response.status(), 200, "{}", response.text().await.unwrap());
}

async fn send_batch(gateway: &Gateway, events: &[Value]) {
    let response = post(gateway, "/batch", &events.into()).await;
    assert_eq!(response.status(), 204, "{}", response.text().await.unwrap());
}

async fn asset(gateway: &Gateway, name: &str, fields: &str) -> Value {
    let query = format!("query($name: String!) {{ asset(name: $name) {{ {fields} }} }}");
    gateway.ask(&query, json!({ "name": name })).await
}

async fn job(gateway: &Gateway, name: &str, fields: &str) -> Value {
    asset(gateway, name, &format!("... on Job {{ {fields} }}")).await
}

/// The edges within some hops of an asset, each as `from > to`.
async fn around(gateway: &Gateway, name: &str) -> Vec<String> {
    crate::lineage::edges(gateway, name, "upstream: 5, downstream: 5").await
}

async fn names(gateway: &Gateway, kind: &str) -> Vec<String> {
    let all = format!("{{ assets(kinds: [{kind}], first: 500) {{ nodes {{ qualifiedName }} }} }}");
    each(&gateway.get(&all).await["nodes"], "/qualifiedName")
}

/// Every edge into a column, as `from > to` with the last two parts of each name, sorted.
async fn column_edges(gateway: &Gateway) -> Vec<String> {
    let lines = picture(gateway).await.into_iter();
    let edges = lines.map(|line| serde_json::from_str::<Value>(&line).unwrap());
    let short = |end: &Value| end["qualifiedName"].as_str().unwrap().split('.').tail(2).join(".");
    let arrow =
        |edge: Value| format!("{} > {}", short(&edge["fromAsset"]), short(&edge["toAsset"]));
    edges.filter(|edge| edge["use"] == "DIRECT").map(arrow).sorted().dedup().collect()
}

/// Column lineage from steps like `("total", &orders, "amount")`.
fn credited(steps: &[(&str, &Value, &str)]) -> Value {
    let field = |(column, input, field): &(&str, &Value, &str)| {
        let input =
            json!({ "namespace": input["namespace"], "name": input["name"], "field": field });
        (column.to_string(), json!({ "inputFields": [input] }))
    };
    json!({ "fields": steps.iter().map(field).collect::<Value>() })
}

/// All that events decide, a line for each asset, run and edge, without ids.
async fn picture(gateway: &Gateway) -> Vec<String> {
    let all = "{ assets(kinds: [DATABASE, TABLE, FILE, TOPIC, JOB], first: 500) { nodes {
        kind qualifiedName aliases description properties owners { name } ...Edges
        ... on Table { columns { ...Columns } storage { location } }
        ... on File { columns { ...Columns } }
        ... on Topic { columns { ...Columns } }
        ... on Job { sql { text } parent { name }
            runs { nodes { runId state startedAt endedAt parentRunId error { message } } } } } } }
        fragment Columns on ColumnConnection { nodes { qualifiedName status dataType description ...Edges } }
        fragment Edges on Asset { lineage(upstream: 0, uses: [DIRECT, FILTER, JOIN, GROUP, SORT]) {
            edges { fromAsset { qualifiedName } toAsset { qualifiedName status } job { name } use expression } } }";
    let mut lines = Vec::new();
    for mut asset in gateway.get(all).await["nodes"].as_array().unwrap().clone() {
        let columns = asset["columns"].take()["nodes"].as_array().cloned().unwrap_or_default();
        for mut item in columns.into_iter().chain([asset]) {
            let edges = item["lineage"].take()["edges"].as_array().cloned().unwrap();
            lines.extend(edges.iter().chain([&item]).map(Value::to_string));
        }
    }
    lines.into_iter().sorted().collect()
}

#[track_caller]
fn assert_same(a: &[String], b: &[String], what: &str) {
    let only = |a: &[String], b: &[String]| a.iter().filter(|line| !b.contains(line)).join("\n");
    assert!(
        a == b,
        "{what}\nonly in the first:\n{}\nonly in the second:\n{}",
        only(a, b),
        only(b, a)
    );
}

/// Makes a new tenant, and acts in it from now on.
async fn move_to_new_tenant(gateway: &mut Gateway, operator: &str) {
    let name = veinway_tests::unique_name();
    gateway.get(&format!("mutation {{ createTenant(name: \"{name}\") {{ name }} }}")).await;
    gateway.act_as(operator, Some(&name));
}
