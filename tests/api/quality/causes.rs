//! What probably set an alert off, and whom it affects.

use serde_json::{Value, json};
use veinway_tests::each;

use super::{PIPELINE, Shop, assert_holds, run, run_rules};

async fn alert(shop: &Shop, title: &str) -> Value {
    let alerts = "{ alerts { nodes { title affectedDashboards { name owners { name } }
        likelyCauses { kind summary path { name } alert { title } schemaVersion { version } } } } }";
    let alerts = shop.get(alerts).await;
    alerts["nodes"]
        .as_array()
        .unwrap()
        .iter()
        .find(|alert| alert["title"] == title)
        .unwrap()
        .clone()
}

/// Each cause's kind, its rule if it has one, and its path.
async fn causes(shop: &Shop, title: &str) -> Vec<String> {
    let shown = |cause: &Value| {
        let what = cause["alert"]["title"].as_str().or(cause["kind"].as_str()).unwrap();
        format!("{what}: {}", each(&cause["path"], "/name").join(" > "))
    };
    alert(shop, title).await["likelyCauses"].as_array().unwrap().iter().map(shown).collect()
}

async fn pipeline() -> Shop {
    let shop = Shop::new(PIPELINE).await;
    shop.link("raw", "clean").await;
    shop.link("clean", "report").await;
    shop
}

#[tokio::test]
async fn causes_of_each_kind_are_ranked_with_their_paths() {
    let shop = pipeline().await;
    let sales = json!({ "job": "sales", "kind": "DASHBOARD", "sql": "SELECT amount FROM report", "source": "shop" });
    shop.record_with(sales).await;
    shop.label("Owner", json!({ "name": "finance" }), "sales").await;
    for place in ["raw/id", "raw/amount", "clean/id", "clean/amount", "report/amount"] {
        shop.not_null(place).await;
    }
    // These come before the last pass. The change is no cause, and the failure an unlikely one.
    shop.source.run("ALTER TABLE raw ADD note text").await;
    shop.crawl("shop").await;
    shop.spoil("raw/id", true).await;
    run(&shop).await;
    run(&shop).await;

    let sql = "INSERT INTO clean SELECT id, amount / 100 FROM raw";
    shop.record_with(json!({ "job": "load_clean", "sql": sql, "source": "shop" })).await;
    shop.source.run("ALTER TABLE raw DROP note; ALTER TABLE report ADD note text").await;
    shop.crawl("shop").await;
    for place in ["raw/amount", "clean/id", "clean/amount", "report/amount"] {
        shop.spoil(place, true).await;
    }
    run(&shop).await;
    assert_eq!(
        causes(&shop, "report/amount").await,
        [
            "raw/amount: raw > clean > report",
            "clean/amount: clean > report",
            "clean/id: clean > report",
            "SQL_CHANGE: load_clean > clean > report",
            "SCHEMA_CHANGE: raw > clean > report",
            "raw/id: raw > clean > report",
            "SCHEMA_CHANGE: report",
        ]
    );
    let alert = alert(&shop, "report/amount").await;
    assert_holds(&alert["likelyCauses"][4]["summary"], "`note` dropped");
    assert_eq!(alert["likelyCauses"][4]["schemaVersion"]["version"], 3);
    let dashboards = json!([{ "name": "sales", "owners": [{ "name": "finance" }] }]);
    assert_eq!(alert["affectedDashboards"], dashboards);
}

#[tokio::test]
async fn a_cause_that_is_found_later_is_named_then() {
    let shop = pipeline().await;
    let downstream = shop.not_null("report/amount").await;
    shop.not_null("raw/amount").await;
    run(&shop).await;
    shop.source.run("ALTER TABLE clean DROP amount").await;
    shop.spoil("raw/amount", true).await;
    shop.spoil("report/amount", true).await;
    run_rules(&shop, json!([downstream])).await;
    assert_eq!(causes(&shop, "report/amount").await, [""; 0]);
    run(&shop).await;
    shop.crawl("shop").await;
    assert_eq!(
        causes(&shop, "report/amount").await,
        ["raw/amount: raw > clean > report", "SCHEMA_CHANGE: clean > report"]
    );
}

#[tokio::test]
async fn in_a_cycle_only_the_earlier_failure_is_blamed() {
    let shop = pipeline().await;
    shop.link("report", "raw").await;
    for place in ["clean/amount", "raw/amount"] {
        shop.not_null(place).await;
        shop.spoil(place, true).await;
        run(&shop).await;
    }
    assert_eq!(causes(&shop, "raw/amount").await, ["clean/amount: clean > report > raw"]);
    assert_eq!(causes(&shop, "clean/amount").await, [""; 0]);
}
