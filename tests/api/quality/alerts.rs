//! The life of an alert.

use futures::future::join_all;
use serde_json::json;
use veinway_tests::{Engine, each, on_each_engine};

use super::{PIPELINE, Shop, UPDATE_RULE, run, run_rules};
use crate::setup;

on_each_engine!(an_alert_opens_once_is_acknowledged_and_resolves);

const ACKNOWLEDGE: &str =
    "mutation($id: ID!) { acknowledgeAlert(id: $id) { state acknowledgedBy } }";

async fn an_alert_opens_once_is_acknowledged_and_resolves(store: Engine) {
    let shop = Shop::on(setup().on(store).await, Engine::Sqlite, PIPELINE).await;
    let rule = shop.not_null("raw/id").await;
    shop.spoil("raw/id", true).await;
    run(&shop).await;
    let alert = json!({ "id": shop.newest_alert().await });
    for _ in 0..2 {
        let seen = shop.ask(ACKNOWLEDGE, alert.clone()).await;
        assert_eq!(seen, json!({ "state": "ACKNOWLEDGED", "acknowledgedBy": "local" }));
    }
    shop.source.run("INSERT INTO raw VALUES (NULL, 1)").await;
    run(&shop).await;
    let open = "{ table(name: \"raw\") { openAlerts { state message result { actualValue } } } }";
    assert_eq!(
        shop.get(open).await["openAlerts"],
        json!([{ "state": "ACKNOWLEDGED", "message": "2 of 2 rows have no value in id", "result": { "actualValue": "2" } }])
    );
    shop.spoil("raw/id", false).await;
    run(&shop).await;
    assert_eq!(shop.get(open).await["openAlerts"], json!([]));
    shop.refuses(ACKNOWLEDGE, alert, "CONFLICT", "resolved already").await;

    // Switching a rule off ends its alert, and so does deleting it.
    shop.spoil("raw/id", true).await;
    for is_enabled in [false, true] {
        run_rules(&shop, json!([rule])).await;
        shop.ask(UPDATE_RULE, json!({ "id": rule, "input": { "isEnabled": is_enabled } })).await;
    }
    run(&shop).await;
    shop.ask("mutation($id: ID!) { deleteQualityRule(id: $id) { id } }", json!({ "id": rule }))
        .await;
    assert_eq!(shop.alerts().await, ["raw/id CHECK_FAILED RESOLVED"; 3]);
    let alerts = shop.get("{ alerts { nodes { rule { id } result { outcome } } } }").await;
    assert_eq!(alerts["nodes"][0], json!({ "rule": null, "result": null }));
}

#[tokio::test]
async fn runs_that_overlap_open_one_alert() {
    let shop = Shop::new(PIPELINE).await;
    let mut others = Vec::new();
    for place in ["clean/id", "clean/amount", "report/id"] {
        others.push(shop.not_null(place).await);
    }
    let shared = shop.not_null("raw/id").await;
    shop.spoil("raw/id", true).await;
    for task in join_all(others.iter().map(|id| run_rules(&shop, json!([id, shared])))).await {
        assert_eq!(task["message"], "1 passed, 1 failed, 0 could not run");
    }
    assert_eq!(shop.alerts().await, ["raw/id CHECK_FAILED OPEN"]);
}

#[tokio::test]
async fn search_finds_an_alert_by_its_title_and_message() {
    let shop = Shop::new(PIPELINE).await;
    shop.rule("Takings are known", "raw/amount", json!({ "notNull": {} })).await;
    shop.spoil("raw/amount", true).await;
    run(&shop).await;
    let search =
        "query($query: String!) { search(query: $query, fresh: true, filter: { kinds: [ALERT] }) {
        nodes { node { ... on Alert { title } } } } }";
    for query in ["takings", "no value"] {
        let hits = shop.ask(search, json!({ "query": query })).await;
        assert_eq!(each(&hits["nodes"], "/node/title"), ["Takings are known"]);
    }
}
