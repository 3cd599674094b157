//! Replication pipelines: against a stand-in for Kafka Connect, and in `on_kafka` the real one.

mod connect;
mod defining;
mod lineage;
mod on_kafka;
mod reconciling;
mod safeguards;

use connect::Connect;
use serde_json::{Value, json};
use veinway_tests::{Engine, Gateway, Setup, each, eventually};

const CREATE: &str =
    "mutation($input: CreatePipelineInput!) { createPipeline(input: $input) { id namespace } }";
const UPDATE: &str = r#"mutation($input: UpdatePipelineInput!) { updatePipeline(name: "copy", input: $input) { id } }"#;
const DELETE: &str =
    r#"mutation { deletePipeline(name: "copy") { pipeline { state } leftBehind } }"#;
const SIGNAL_COLUMNS: [&str; 3] = ["id", "type", "data"];
const PASSWORD: &str = "correct-horse";
const PLAIN_PASSWORDS: &str = "VEINWAY_CONNECT_PLAIN_PASSWORDS";

fn setup(connect: &Connect) -> Setup {
    let options = ["--pipeline-interval", "20ms", "--kafka-brokers", "127.0.0.1:9092"];
    crate::setup()
        .with(&["--kafka-connect", &connect.url])
        .with(&options)
        .env(PLAIN_PASSWORDS, "true")
}

/// A gateway that knows `shop.dbo.users`, and the cluster that it runs pipelines on.
async fn start(store: Engine) -> (Gateway, Connect) {
    let connect = Connect::start().await;
    let gateway = setup(&connect).on(store).await.start().await;
    declare_users(&gateway, &[("email", "varchar(80)"), ("age", "int")]).await;
    (gateway, connect)
}

async fn declare_users(gateway: &Gateway, others: &[(&str, &str)]) {
    let key = json!({ "name": "id", "dataType": "int", "isPrimaryKey": true });
    let others = others.iter().map(|(name, kind)| json!({ "name": name, "dataType": kind }));
    let table = json!({ "name": "shop.dbo.users", "columns": Vec::from_iter([key].into_iter().chain(others)) });
    let put = "mutation($input: PutTableInput!) { putTable(input: $input) { id } }";
    gateway.ask(put, json!({ "input": table })).await;
}

/// The pipeline `copy`. Its databases are at the stand-in's address, so nothing else is ever dialled.
fn input(connect: &Connect, table: Value) -> Value {
    let end = |scheme, database| json!({ "url": format!("{scheme}://app:{PASSWORD}@{}/{database}", connect.address) });
    json!({ "input": { "name": "copy", "source": end("sqlserver", "shop"), "target": end("oracle", "dw"), "tables": [table] } })
}

/// Creates it, and returns what the names of its connectors begin with.
async fn create(gateway: &Gateway, input: Value) -> String {
    gateway.ask(CREATE, input).await["namespace"].as_str().unwrap().into()
}

async fn pipeline(gateway: &Gateway) -> Value {
    let query = r#"{ pipeline(name: "copy") { state lastError lagSeconds recordsWritten recordsPending
        checkedAt openAlerts { id title message } tables { recordsWritten to { status } } } }"#;
    gateway.get(query).await
}

async fn await_pipeline(gateway: &Gateway, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
    eventually(what, async || Some(pipeline(gateway).await).filter(&holds)).await
}

async fn await_state(gateway: &Gateway, state: &str) -> Value {
    await_pipeline(gateway, &format!("it is {state}"), |seen| seen["state"] == state).await
}

async fn await_alerts(gateway: &Gateway, titles: &[&str]) -> Value {
    let what = format!("its alerts are {titles:?}");
    await_pipeline(gateway, &what, |seen| each(&seen["openAlerts"], "/title") == titles).await
}

async fn control(gateway: &Gateway, verb: &str) {
    gateway.get(&format!(r#"mutation {{ {verb}Pipeline(name: "copy") {{ id }} }}"#)).await;
}

/// The names of what a column or a table reaches, sorted.
async fn impact(gateway: &Gateway, name: &str) -> Vec<String> {
    let query = "query($name: String!) { asset(name: $name) { impact { nodes { asset { qualifiedName } } } } }";
    let asset = gateway.ask(query, json!({ "name": name })).await;
    let mut names = each(&asset["impact"]["nodes"], "/asset/qualifiedName");
    names.sort();
    names
}
