//! A reply tells which of its mutations were committed.

use itertools::Itertools;
use serde_json::{Value, json};
use veinway_tests::{Database, Engine};

use crate::start;

#[tokio::test]
async fn a_change_whose_reply_is_too_large_is_said_to_be_committed() {
    let gateway = start(Engine::Sqlite).await;
    let columns = (0..100).map(|n| json!({ "name": format!("c{n}") })).collect_vec();
    let tables =
        (0..20).map(|n| json!({ "name": format!("t{n}"), "columns": columns })).collect_vec();
    let fields = (0..300).map(|n| format!("f{n}: name")).join(" ");
    let put = format!(
        "mutation($inputs: [PutTableInput!]!) {{ putTables(inputs: $inputs) {{ columns {{ nodes {{ {fields} }} }} }} }}"
    );
    let reply = gateway.send(&put, json!({ "inputs": tables })).await;
    assert_eq!(reply["errors"][0]["extensions"]["code"], "TOO_EXPENSIVE");
    assert!(reply["errors"][0]["message"].to_string().contains("`putTables` was committed"));
    assert_eq!(reply["extensions"]["committed"], json!(["putTables"]));
    assert_eq!(gateway.get("{ tables { totalCount } }").await["totalCount"], 20);
}

#[tokio::test]
async fn each_mutation_of_a_request_is_accounted_for() {
    let (gateway, shop) = (start(Engine::Sqlite).await, Database::new(Engine::Sqlite).await);
    gateway.add_source("shop", &shop.url).await;
    let committed = async |calls: &str| -> Value {
        gateway.send(&format!("mutation {{ {calls} }}"), json!({})).await["extensions"]["committed"]
            .take()
    };
    let tag = |key: &str, name: &str| {
        format!(r#"{key}: createTag(input: {{ name: "{name}" }}) {{ id }}"#)
    };
    let calls = format!(
        "{} ... on Mutation {{ {} }} {} {}",
        tag("a", "x"),
        tag("b", "y"),
        tag("c", "x"),
        tag("d", "z")
    );
    assert_eq!(committed(&calls).await, json!(["a", "b"]));
    assert_eq!(gateway.get("{ tags { totalCount } }").await["totalCount"], 2);

    assert_eq!(committed(&tag("again", "x")).await, json!([]));
    let apply = r#"applyDefinitions(input: { tags: [{ name: "x" }] }, dryRun: DRY) { tags }"#;
    assert_eq!(committed(&apply.replace("DRY", "true")).await, json!([]));
    assert_eq!(committed(&apply.replace("DRY", "false")).await, json!(["applyDefinitions"]));
    assert_eq!(committed(r#"crawlSource(name: "shop") { id }"#).await, json!(["crawlSource"]));
}
