//! Importing dbt projects.

mod again;
mod crawls;
mod data_tests;
mod importing;
mod microbatch;
mod project;
mod shared_data;
mod uploads;

use itertools::Itertools;
use project::Project;
use serde_json::{Value, json};
use veinway_tests::{Gateway, each};

const IMPORT: &str =
    "mutation($input: ImportDbtInput!) { importDbt(input: $input, wait: true) { state message } }";

/// How an import with these options ended, like `SUCCEEDED shop: 3 models…`.
async fn try_import(gateway: &Gateway, project: &Project, options: Value) -> String {
    let mut input = project.input();
    input.as_object_mut().unwrap().extend(options.as_object().unwrap().clone());
    let task = gateway.ask(IMPORT, json!({ "input": input })).await;
    format!("{} {}", task["state"].as_str().unwrap(), task["message"].as_str().unwrap())
}

async fn import(gateway: &Gateway, project: &Project) -> String {
    let ended = try_import(gateway, project, json!({})).await;
    assert!(ended.starts_with("SUCCEEDED"), "{ended}");
    ended
}

/// Imports what has been imported already, which must add nothing to the change log.
async fn repeat(gateway: &Gateway, project: &Project, options: Value) {
    let before = gateway.cursor().await;
    let ended = try_import(gateway, project, options).await;
    assert!(!ended.starts_with("FAILED"), "{ended}");
    assert_eq!(gateway.cursor().await, before, "an unchanged import wrote something");
}

async fn asset(gateway: &Gateway, name: &str, fields: &str) -> Value {
    let query = format!("query($name: String!) {{ asset(name: $name) {{ {fields} }} }}");
    gateway.ask(&query, json!({ "name": name })).await
}

async fn table(gateway: &Gateway, name: &str, fields: &str) -> Value {
    asset(gateway, name, &format!("... on Table {{ {fields} }}")).await
}

async fn columns(gateway: &Gateway, name: &str) -> Vec<String> {
    each(&table(gateway, name, "columns { nodes { name } }").await["columns"]["nodes"], "/name")
}

/// The names of an asset's `tags` or `owners`.
async fn labels(gateway: &Gateway, name: &str, kind: &str) -> Vec<String> {
    each(&asset(gateway, name, &format!("{kind} {{ name }}")).await[kind], "/name")
}

/// Each edge upstream of an asset as `from > to`, without the database and schema, sorted.
async fn upstream(gateway: &Gateway, name: &str) -> Vec<String> {
    let edges = crate::lineage::edges(gateway, name, "upstream: 9, downstream: 0").await;
    let short = |end: &str| end.rsplit("public.").next().unwrap().to_owned();
    edges.iter().map(|edge| edge.split(" > ").map(short).join(" > ")).sorted().collect()
}

/// Runs a mutation whose reply has an `id`, and returns that.
async fn change(gateway: &Gateway, call: String) -> Value {
    gateway.get(&format!("mutation {{ {call} {{ id }} }}")).await["id"].take()
}

const TABLE_LINEAGE: [&str; 3] =
    ["customers > revenue", "orders > stg_orders", "stg_orders > revenue"];
const TOTAL_LINEAGE: [&str; 2] =
    ["orders.amount > stg_orders.amount", "stg_orders.amount > revenue.total"];
