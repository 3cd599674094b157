//! Search, the lineage graph, and how both are kept in step with the record.

mod graph;
mod outages;
mod outside;
mod replicas;
mod search;
mod startup;
mod syncing;
mod world;

use serde_json::{Value, json};
use veinway_tests::{Gateway, eventually};

/// The status of the `SEARCH` or the `GRAPH` projection.
async fn status(gateway: &Gateway, kind: &str) -> Value {
    statuses(gateway).await.into_iter().find(|status| status["kind"] == kind).unwrap()
}

async fn statuses(gateway: &Gateway) -> Vec<Value> {
    let query = "{ projections { kind backend isServing commitsBehind behindSince fullSyncAt
        incrementalSyncAt leaseHolder lastError } }";
    serde_json::from_value(gateway.get(query).await).unwrap()
}

/// Waits until every projection serves, and holds every write.
async fn settle(gateway: &Gateway) {
    let is_settled = |status: &Value| {
        status["isServing"] == true && status["commitsBehind"] == 0 && status["lastError"].is_null()
    };
    let settled = async || statuses(gateway).await.iter().all(is_settled).then_some(());
    eventually("the projections are up to date", settled).await;
}

/// Runs a mutation that starts a task, like `syncGraph(mode: FULL, wait: true)`.
async fn task(gateway: &Gateway, call: &str) -> Value {
    gateway.get(&format!("mutation {{ {call} {{ id state message done total }} }}")).await
}

async fn succeed(gateway: &Gateway, call: &str) -> Value {
    let task = task(gateway, call).await;
    assert_eq!(task["state"], "SUCCEEDED", "{call}: {task}");
    task
}

async fn task_state(gateway: &Gateway, task: &Value) -> Value {
    let query = "query($id: ID!) { task(id: $id) { state } }";
    gateway.ask(query, json!({ "id": task["id"] })).await["state"].take()
}

async fn await_task(gateway: &Gateway, task: &Value, state: &str) {
    let reached = async || (task_state(gateway, task).await == state).then_some(());
    eventually(&format!("a task is {state}"), reached).await;
}

/// Runs a mutation whose result has an id, and returns that.
async fn change(gateway: &Gateway, call: &str) -> Value {
    gateway.get(&format!("mutation {{ {call} {{ id }} }}")).await["id"].take()
}

/// Declares `bulk.events_0` and so on, each with so many columns.
async fn put_many(gateway: &Gateway, tables: usize, columns: usize) {
    let columns: Vec<_> = (0..columns).map(|n| json!({ "name": format!("field_{n}") })).collect();
    let table = |n| json!({ "name": format!("bulk.events_{n}"), "columns": columns });
    let put = "mutation($inputs: [PutTableInput!]!) { putTables(inputs: $inputs) { id } }";
    gateway.ask(put, json!({ "inputs": Vec::from_iter((0..tables).map(table)) })).await;
}
