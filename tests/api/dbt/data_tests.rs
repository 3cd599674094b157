//! dbt's tests as rules and results.

use veinway_tests::{Database, Engine, on_each_engine};

use super::*;
use crate::start;

on_each_engine!(results_open_and_resolve_alerts);

async fn open_alerts(gateway: &Gateway) -> Vec<String> {
    let alerts =
        gateway.get("{ alerts { nodes { state kind severity title } } }").await["nodes"].take();
    let open = alerts.as_array().unwrap().iter().filter(|alert| alert["state"] == "OPEN");
    let words = |alert: &Value| {
        ["title", "kind", "severity"].map(|key| alert[key].as_str().unwrap()).join(" ")
    };
    open.map(words).sorted().collect()
}

async fn rule(gateway: &Gateway, on: &str) -> Value {
    let fields = "rules { id name type check column { name } history { totalCount }
        latestResult { outcome actualValue message durationMs failingRowsSql checkedAt } }";
    table(gateway, on, fields).await["rules"][0].take()
}

async fn results_open_and_resolve_alerts(store: Engine) {
    let (gateway, mut shop) = (start(store).await, Project::shop("dw"));
    shop.ran("generate", 8, &[("unique_revenue", "success")]);
    import(&gateway, &shop).await;
    let unique = rule(&gateway, "revenue").await;
    assert_eq!((&unique["type"], &unique["column"]["name"]), (&json!("UNIQUE"), &json!("name")));
    let reported = &unique["check"]["reported"];
    assert_eq!([&reported["by"], &reported["ruleType"]], ["dbt project shop", "UNIQUE"]);
    assert_eq!(unique["latestResult"], json!(null), "it was only compiled");

    shop.ran("build", 9, &[("unique_revenue", "fail"), ("not_null_orders", "warn")]);
    let failed = shop.clone();
    assert!(import(&gateway, &shop).await.contains("2 test results"));
    let result = json!({ "outcome": "FAILED", "actualValue": "3", "message": "dbt says fail",
        "durationMs": 250, "failingRowsSql": "select 1", "checkedAt": "2026-03-01T09:00:00Z" });
    assert_eq!(rule(&gateway, "revenue").await["latestResult"], result);
    let alerts = ["not_null_orders CHECK_FAILED WARNING", "unique_revenue CHECK_FAILED CRITICAL"];
    assert_eq!(open_alerts(&gateway).await, alerts);
    repeat(&gateway, &shop, json!({})).await;

    // A run of some tests says nothing of the others.
    shop.ran("test", 10, &[("unique_revenue", "pass"), ("not_null_orders", "skipped")]);
    import(&gateway, &shop).await;
    assert_eq!(open_alerts(&gateway).await, alerts[..1]);
    repeat(&gateway, &failed, json!({})).await;
    assert_eq!(rule(&gateway, "revenue").await["history"]["totalCount"], 2);

    shop.ran("test", 11, &[("unique_revenue", "error")]);
    shop.remove(&["not_null_orders"]);
    import(&gateway, &shop).await;
    assert_eq!(open_alerts(&gateway).await, ["unique_revenue CHECK_ERROR CRITICAL"]);
    let message = rule(&gateway, "revenue").await["latestResult"]["message"].take();
    assert_eq!(message, "dbt says error; dbt's log has the cause");
}

#[tokio::test]
async fn the_gateway_never_runs_a_reported_rule_and_keeps_a_persons() {
    let warehouse =
        Database::with(Engine::Sqlite, "CREATE TABLE revenue (name text, total int)").await;
    let (gateway, mut shop) = (start(Engine::Sqlite).await, Project::shop("dw"));
    gateway.add_source("dw", &warehouse.url).await;
    let revenue = gateway.id("revenue").await;
    let create = |check: &str| {
        format!(
            "createQualityRule(input: {{ name: \"unique_revenue\", tableId: {revenue}, column: \"name\", check: {check} }})"
        )
    };
    let reported = create("{ reported: { by: \"me\", key: \"k\", ruleType: UNIQUE } }");
    let refuses = async |call: String, words| {
        gateway
            .refuses(&format!("mutation {{ {call} {{ id }} }}"), json!({}), "BAD_INPUT", words)
            .await
    };
    refuses(reported, "unknown field \"reported\"").await;
    let own = change(&gateway, create("{ unique: {} }")).await;
    let options = json!({ "source": "dw" });
    try_import(&gateway, &shop, options.clone()).await;
    let rules = async || table(&gateway, "revenue", "rules { id }").await["rules"].take();
    let dbts = rules().await[1]["id"].take();

    let run = gateway.get("mutation { runQualityChecks(wait: true) { message } }").await;
    assert_eq!(run["message"], "1 passed, 0 failed, 0 could not run");
    refuses(format!("runQualityChecks(ruleIds: [{dbts}])"), "run only by dbt project shop").await;
    let update = |input: &str| format!("updateQualityRule(id: {dbts}, input: {{ {input} }})");
    refuses(update("schedule: \"0 * * * *\""), "only by the tool").await;
    change(&gateway, update("isEnabled: false, name: \"Renamed\"")).await;
    repeat(&gateway, &shop, options.clone()).await;
    change(&gateway, update("isEnabled: true")).await;

    shop.remove(&["unique_revenue"]);
    try_import(&gateway, &shop, options).await;
    assert_eq!(rules().await, json!([{ "id": own }]));
}
