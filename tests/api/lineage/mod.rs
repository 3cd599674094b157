//! Recording SQL, the questions on the graph, propagating tags, and what-if.

mod ddl;
mod propagation;
mod questions;
mod recording;
mod scripts;
mod what_if;
mod what_if_hidden;
mod what_if_sources;

use itertools::Itertools;
use serde_json::{Value, json};
use veinway_tests::{Gateway, each};

const EDGE: &str = "fromAsset { qualifiedName } toAsset { qualifiedName }";

/// Declares tables, each written like `ods.orders(id amount)`.
pub(crate) async fn declare(gateway: &Gateway, tables: &[&str]) {
    for table in tables {
        let (name, columns) = table.trim_end_matches(')').split_once('(').unwrap();
        gateway.put_table(name, &columns.split(' ').collect_vec()).await;
    }
}

async fn dashboard(gateway: &Gateway, name: &str, sql: &str) -> Value {
    gateway
        .record_with(json!({ "job": name, "kind": "DASHBOARD", "sql": sql, "dialect": "HIVE" }))
        .await
}

async fn asset(gateway: &Gateway, name: &str, fields: &str) -> Value {
    let query = format!("query($name: String!) {{ asset(name: $name) {{ {fields} }} }}");
    gateway.ask(&query, json!({ "name": name })).await
}

async fn columns(gateway: &Gateway, name: &str) -> Vec<String> {
    let fields = "columns { nodes { name } }";
    let fields = format!("... on Table {{ {fields} }} ... on Dashboard {{ {fields} }}");
    each(&asset(gateway, name, &fields).await["columns"]["nodes"], "/name")
}

/// Each edge as `from > to`, sorted.
fn arrows(edges: &Value) -> Vec<String> {
    let ends = each(edges, "/fromAsset/qualifiedName")
        .into_iter()
        .zip(each(edges, "/toAsset/qualifiedName"));
    ends.map(|(from, to)| format!("{from} > {to}")).sorted().collect()
}

pub(crate) async fn edges(gateway: &Gateway, name: &str, arguments: &str) -> Vec<String> {
    let fields = format!("lineage({arguments}) {{ edges {{ {EDGE} }} }}");
    arrows(&asset(gateway, name, &fields).await["lineage"]["edges"])
}

async fn draw(gateway: &Gateway, from: &str, to: &str) -> Value {
    let draw = "mutation($input: LineageEdgeInput!) { addLineageEdge(input: $input) { edgeId } }";
    let input = json!({ "from": gateway.id(from).await, "to": gateway.id(to).await });
    gateway.ask(draw, json!({ "input": input })).await["edgeId"].take()
}

async fn create(gateway: &Gateway, kind: &str, input: Value) -> Value {
    let create =
        format!("mutation($input: Create{kind}Input!) {{ create{kind}(input: $input) {{ id }} }}");
    gateway.ask(&create, json!({ "input": input })).await["id"].take()
}

/// Runs `addTags` or `removeTags`.
async fn label(gateway: &Gateway, mutation: &str, name: &str, tag: &Value) {
    let change = format!(
        "mutation($asset: ID!, $tag: ID!) {{ {mutation}(assetId: $asset, tagIds: [$tag]) {{ id }} }}"
    );
    gateway.ask(&change, json!({ "asset": gateway.id(name).await, "tag": tag })).await;
}

fn path(assets: &Value) -> String {
    each(assets, "/qualifiedName").join(" > ")
}
