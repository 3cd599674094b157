//! Lineage, as graphs in the shape that AntV G6 draws.

use std::collections::{BTreeSet, HashMap};

use aide::axum::routing::get;
use axum::extract::{Path, Query};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use veinway_catalog::Error;

use super::{
    Routes,
    client::{Client, shape},
    envelope::{Reply, success},
};

const DEPTH: u32 = 3;

pub(super) fn routes() -> Routes {
    Routes::new()
        .api_route("/api/lineage/upstream/{qualifiedName}", get(upstream))
        .api_route("/api/lineage/downstream/{qualifiedName}", get(downstream))
        .api_route("/api/lineage/full/{qualifiedName}", get(full))
        .api_route("/api/v1/lineage/{nodeId}", get(around))
        .api_route("/api/v1/lineage/{nodeId}/impact", get(impact))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ByName {
    /// Or its last parts, if those are unique; or `source:name`.
    qualified_name: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ById {
    /// An asset's id, or its name.
    node_id: String,
}

#[derive(Deserialize, JsonSchema)]
struct Depth {
    /// 3 by default.
    depth: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Depths {
    /// 3 by default.
    upstream_depth: Option<u32>,
    /// 3 by default.
    downstream_depth: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct Reach {
    /// `upstream`, `downstream` or, by default, `both`.
    direction: Option<String>,
    /// 3 by default.
    depth: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
struct Graph {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// Whether the limit of 5,000 nodes cut it short.
    truncated: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Node {
    /// The qualified name, after `source:` if another node has the same.
    id: String,
    label: String,
    database: Option<String>,
    is_center: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Edge {
    source: String,
    target: String,
    /// As it was given to `parse`, or else the dialect of the job's SQL.
    task_type: Option<String>,
}

async fn upstream(
    client: Client,
    Path(of): Path<ByName>,
    Query(Depth { depth }): Query<Depth>,
) -> Reply<Graph> {
    graph(&client, &of.qualified_name, depth, Some(0)).await
}

async fn downstream(
    client: Client,
    Path(of): Path<ByName>,
    Query(Depth { depth }): Query<Depth>,
) -> Reply<Graph> {
    graph(&client, &of.qualified_name, Some(0), depth).await
}

async fn full(
    client: Client,
    Path(of): Path<ByName>,
    Query(depths): Query<Depths>,
) -> Reply<Graph> {
    graph(&client, &of.qualified_name, depths.upstream_depth, depths.downstream_depth).await
}

async fn around(
    client: Client,
    Path(of): Path<ById>,
    Query(Reach { direction, depth }): Query<Reach>,
) -> Reply<Graph> {
    let (upstream, downstream) =
        match direction.map(|direction| direction.to_lowercase()).as_deref() {
            Some("upstream") => (depth, Some(0)),
            Some("downstream") => (Some(0), depth),
            Some("both") | None => (depth, depth),
            Some(_) => Err(Error::bad_input("direction", "must be upstream, downstream or both"))?,
        };
    graph(&client, &of.node_id, upstream, downstream).await
}

async fn graph(
    client: &Client,
    start: &str,
    upstream: Option<u32>,
    downstream: Option<u32>,
) -> Reply<Graph> {
    let walk = "query($id: ID!, $up: Int!, $down: Int!) { it: node(id: $id) { ... on Asset {
        lineage(upstream: $up, downstream: $down, maxNodes: 5000) { truncated
            nodes { depth asset { id name qualifiedName source { name } ... on Table { database { qualifiedName } } } }
            edges { from to job { properties ... on Job { sql { dialect } } } } } } } }";
    let variables = json!({ "id": client.asset_id(start, None).await?, "up": upstream.unwrap_or(DEPTH), "down": downstream.unwrap_or(DEPTH) });
    let mut lineage = client.find("such asset", walk, variables).await?["lineage"].take();
    let (nodes, edges): (Vec<Value>, Vec<Value>) =
        (shape(lineage["nodes"].take())?, shape(lineage["edges"].take())?);
    let text = |value: &Value| value.as_str().map(String::from);

    let mut namesakes = HashMap::<_, usize>::new();
    nodes
        .iter()
        .for_each(|node| *namesakes.entry(&node["asset"]["qualifiedName"]).or_default() += 1);
    let id_of = |asset: &Value| match (
        text(&asset["source"]["name"]),
        text(&asset["qualifiedName"]).unwrap_or_default(),
    ) {
        (Some(source), name) if namesakes[&asset["qualifiedName"]] > 1 => {
            format!("{source}:{name}")
        }
        (_, name) => name,
    };
    let ids: HashMap<_, _> =
        nodes.iter().map(|node| (&node["asset"]["id"], id_of(&node["asset"]))).collect();
    let node = |node: &Value| Node {
        id: ids[&node["asset"]["id"]].clone(),
        label: text(&node["asset"]["name"]).unwrap_or_default(),
        database: text(&node["asset"]["database"]["qualifiedName"]),
        is_center: node["depth"] == 0,
    };
    let edge = |edge: &Value| Edge {
        source: ids[&edge["from"]].clone(),
        target: ids[&edge["to"]].clone(),
        task_type: text(&edge["job"]["properties"]["taskType"])
            .or_else(|| text(&edge["job"]["sql"]["dialect"])),
    };
    let edges: BTreeSet<_> = edges.iter().map(edge).collect();
    success(Graph {
        nodes: nodes.iter().map(node).collect(),
        edges: edges.into_iter().collect(),
        truncated: lineage["truncated"] == true,
    })
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Affected {
    id: String,
    r#type: String,
    name: String,
    qualified_name: String,
    depth: u32,
}

async fn impact(client: Client, Path(of): Path<ById>) -> Reply<Vec<Affected>> {
    let page = "query($id: ID!, $after: String) { it: node(id: $id) { ... on Asset { impact(first: 500, after: $after) {
        nodes { depth asset { id type: kind name qualifiedName } } pageInfo { hasNextPage endCursor } } } } }";
    let affected = client
        .all(page, json!({ "id": client.asset_id(&of.node_id, None).await? }), "/impact")
        .await?;
    let flatten = |mut node: Value| {
        node["asset"]["depth"] = node["depth"].take();
        node["asset"].take()
    };
    success(shape(affected.into_iter().map(flatten).collect())?)
}
