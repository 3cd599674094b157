//! What the tests of the dictionary share.

use serde_json::{Value, json};
use veinway_tests::{Database, Engine, Gateway, each};

use crate::start;

pub const PUT_TABLE: &str = "mutation($input: PutTableInput!) { putTable(input: $input) { id } }";
pub const PUT_TABLES: &str =
    "mutation($inputs: [PutTableInput!]!) { putTables(inputs: $inputs) { id } }";
pub const PUT_ASSET: &str = "mutation($input: PutAssetInput!) { putAsset(input: $input) { id } }";
pub const DELETE: &str = "mutation($id: ID!) { deleteAsset(id: $id) { status } }";
pub const DESCRIBE: &str =
    "mutation($id: ID!, $text: String) { setDescription(assetId: $id, description: $text) { id } }";
pub const CREATE_SOURCE: &str =
    "mutation($input: CreateSourceInput!) { createSource(input: $input) { id } }";
pub const UPDATE_SOURCE: &str =
    "mutation($input: UpdateSourceInput!) { updateSource(name: \"shop\", input: $input) { id } }";

/// A gateway that has crawled a new database as `shop`. Both are on this engine.
pub async fn crawled(engine: Engine, sql: &str) -> (Gateway, Database) {
    let (gateway, shop) = tokio::join!(start(engine), Database::with(engine, sql));
    gateway.add_source("shop", &shop.url).await;
    (gateway, shop)
}

/// Crawls `shop`, which must succeed.
pub async fn recrawl(gateway: &Gateway) {
    let task = gateway.crawl("shop").await;
    assert_eq!(task["state"], "SUCCEEDED", "{task}");
}

/// Runs a mutation that takes `$input`, and returns the id in its reply.
pub async fn put(gateway: &Gateway, mutation: &str, input: Value) -> Value {
    gateway.ask(mutation, json!({ "input": input })).await["id"].take()
}

/// Some fields of the table with this name.
pub async fn table(gateway: &Gateway, name: &str, fields: &str) -> Value {
    let query = format!("query($name: String!) {{ table(name: $name) {{ {fields} }} }}");
    gateway.ask(&query, json!({ "name": name })).await
}

/// Some fields of the asset with this id, which may be deleted.
pub async fn node(gateway: &Gateway, id: &Value, fields: &str) -> Value {
    let query = format!("query($id: ID!) {{ node(id: $id) {{ ... on Asset {{ {fields} }} }} }}");
    gateway.ask(&query, json!({ "id": id })).await
}

/// The last part of each live table's name.
pub async fn table_names(gateway: &Gateway) -> Vec<String> {
    each(&gateway.get("{ tables(first: 500) { nodes { name } } }").await["nodes"], "/name")
}

/// The last part of the name of everything that directly feeds an asset, sorted.
pub async fn inputs(gateway: &Gateway, id: &Value) -> Vec<String> {
    let asset = node(gateway, id, "lineage(downstream: 0) { edges { fromAsset { name } } }").await;
    let mut names = each(&asset["lineage"]["edges"], "/fromAsset/name");
    names.sort();
    names
}

/// Makes a tag, and gives it to an asset.
pub async fn tag(gateway: &Gateway, asset: &Value, name: &str) {
    let tag = super::labels::create(gateway, "Tag", json!({ "name": name })).await;
    gateway.ask(super::labels::ADD_TAGS, json!({ "asset": asset, "tags": [tag] })).await;
}

/// A script that creates the tables `t<number>`.
pub fn create_tables(numbers: std::ops::Range<usize>) -> String {
    let create = |number| format!("CREATE TABLE t{number} (id int, name text);");
    numbers.map(create).collect::<Vec<_>>().concat()
}
