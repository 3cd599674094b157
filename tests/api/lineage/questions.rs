//! Impact, origins and paths.

use serde_json::json;
use veinway_tests::Engine;

use super::*;
use crate::start;

/// `raw` and `rates` feed `orders`, which two dashboards read.
async fn shop() -> Gateway {
    let gateway = start(Engine::Sqlite).await;
    declare(&gateway, &["d.raw(id amount)", "d.rates(rate)", "d.orders(id total)"]).await;
    gateway
        .record("load", "INSERT INTO d.orders SELECT id, amount * rate FROM d.raw, d.rates")
        .await;
    dashboard(&gateway, "revenue", "SELECT sum(total) AS sales FROM d.orders").await;
    dashboard(&gateway, "traffic", "SELECT count(id) AS visits FROM d.orders").await;
    gateway
}

fn paths(page: &Value) -> Vec<String> {
    page["nodes"].as_array().unwrap().iter().map(|node| path(&node["path"])).collect()
}

#[tokio::test]
async fn impact_counts_by_kind_and_a_column_reaches_only_its_readers() {
    let gateway = shop().await;
    let fields = "impact { totalCount truncated countsByKind { kind count } nodes { path { qualifiedName } } }";
    let impact = &asset(&gateway, "d.raw", fields).await["impact"];
    assert_eq!(
        paths(impact),
        ["d.raw > d.orders", "d.raw > d.orders > revenue", "d.raw > d.orders > traffic"]
    );
    let counts = json!([{ "kind": "TABLE", "count": 1 }, { "kind": "DASHBOARD", "count": 2 }]);
    assert_eq!((&impact["countsByKind"], &impact["totalCount"]), (&counts, &json!(3)));

    let fields = "impact(kinds: [DASHBOARD]) { nodes { asset { name } path { qualifiedName } } }";
    let impact = &asset(&gateway, "d.raw.amount", fields).await["impact"];
    assert_eq!(each(&impact["nodes"], "/asset/name"), ["revenue"]);
    assert!(paths(impact)[0].starts_with("d.raw.amount > d.orders.total > revenue"), "{impact}");
}

#[tokio::test]
async fn origins_and_paths_are_found_for_tables_and_columns() {
    let gateway = shop().await;
    let fields = "originalSources { nodes { path { qualifiedName } } }";
    let origins = asset(&gateway, "revenue", fields).await;
    assert_eq!(
        paths(&origins["originalSources"]),
        ["d.raw > d.orders > revenue", "d.rates > d.orders > revenue"]
    );
    let origins = asset(&gateway, "traffic.visits", fields).await;
    assert_eq!(paths(&origins["originalSources"]), ["d.raw.id > d.orders.id > traffic.visits"]);

    for (from, to, expected) in [
        ("d.rates", "traffic", "d.rates > d.orders > traffic"),
        ("d.rates.rate", "revenue.sales", "d.rates.rate > d.orders.total > revenue.sales"),
        ("d.rates.rate", "traffic", ""),
        ("d.orders", "d.raw", ""),
    ] {
        let (from, to) = (gateway.id(from).await, gateway.id(to).await);
        let found = format!(
            "{{ lineagePath(from: {from}, to: {to}) {{ isConnected assets {{ qualifiedName }} }} }}"
        );
        let found = gateway.get(&found).await;
        assert_eq!(
            (path(&found["assets"]).as_str(), &found["isConnected"]),
            (expected, &json!(!expected.is_empty()))
        );
    }
}

#[tokio::test]
async fn a_drawn_job_costs_no_depth_and_joins_nothing_new() {
    let gateway = start(Engine::Sqlite).await;
    gateway.record("both", "INSERT INTO b SELECT x FROM a; INSERT INTO d SELECT x FROM c").await;
    gateway.record("merge", "INSERT INTO e SELECT x FROM b UNION SELECT x FROM d").await;
    assert_eq!(edges(&gateway, "a", "includeJobs: true").await, ["a > both", "both > b"]);
    assert_eq!(
        edges(&gateway, "both", "upstream: 1").await,
        ["a > both", "both > b", "both > d", "c > both"]
    );

    let fields =
        format!("lineage(upstream: 2, includeJobs: true) {{ edgesThroughJobs {{ {EDGE} }} }}");
    let whole = asset(&gateway, "e", &fields).await;
    assert_eq!(arrows(&whole["lineage"]["edgesThroughJobs"]), ["a > b", "b > e", "c > d", "d > e"]);
    let impact = asset(&gateway, "both", "impact { nodes { path { qualifiedName } } }").await;
    assert_eq!(paths(&impact["impact"]), ["both > b", "both > d", "both > b > e"]);
}
