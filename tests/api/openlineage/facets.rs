//! What each facet does.

use veinway_tests::{Engine, on_each_engine};

use super::*;
use crate::start;

on_each_engine!(assertions_are_results_and_a_failed_run_is_their_cause);

const USES: &str = "lineage(upstream: 0, uses: [DIRECT, FILTER, JOIN, GROUP, SORT]) {
    edges { toAsset { qualifiedName } use expression } }";

async fn uses(gateway: &Gateway, column: &str) -> Vec<String> {
    let edges = &asset(gateway, column, USES).await["lineage"]["edges"];
    let [to, usage, expression] =
        ["/toAsset/qualifiedName", "/use", "/expression"].map(|at| each(edges, at));
    itertools::izip!(to, usage, expression)
        .map(|(a, b, c)| format!("{a} {b} {c}"))
        .sorted()
        .collect()
}

#[tokio::test]
async fn transformations_become_column_uses() {
    let gateway = start(Engine::Sqlite).await;
    let input = |field: &str, steps: Value| {
        table("a").with("field", field.into()).with("transformations", steps)
    };
    let indirect = |subtype: &str| json!({ "type": "INDIRECT", "subtype": subtype });
    let lineage = json!({
        "fields": { "Total": { "inputFields": [
            input("x", json!([{ "type": "DIRECT", "description": "sum(x)" }, indirect("GROUP_BY")])),
            input("y", json!([indirect("CONDITIONAL")])),
            input("nested.member", Value::Null),
        ] } },
        "dataset": [input("y", json!([indirect("JOIN"), indirect("FILTER")]))],
    });
    let nested = json!({ "fields": [{ "name": "nested", "type": "struct", "fields": [{ "name": "member", "type": "int" }] }] });
    let (a, b) = (
        table("a").with("facets.schema", nested),
        table("b").with("facets.columnLineage", lineage),
    );
    send(&gateway, &event("COMPLETE", 1, "job", "r").moving(&[a], &[b])).await;
    assert_eq!(uses(&gateway, "a.x").await, ["b GROUP null", "b.Total DIRECT sum(x)"]);
    assert_eq!(
        uses(&gateway, "a.y").await,
        ["b FILTER null", "b JOIN null", "b.Total DIRECT null"]
    );
    assert_eq!(uses(&gateway, "a.nested").await, ["b.Total DIRECT null"]);
    let column = asset(&gateway, "a.nested", "... on Column { dataType }").await;
    assert_eq!(column["dataType"], "struct<member:int>");
}

#[tokio::test]
async fn no_edge_is_invented_where_lineage_is_spelled_out() {
    let gateway = start(Engine::Sqlite).await;
    let copy = |from, to| table(to).with("facets.columnLineage", copied(&table(from), &["id"]));
    let inputs = [table("a"), table("c")];
    send(&gateway, &event("START", 1, "columns", "r").moving(&inputs, &[table("b"), table("d")]))
        .await;
    send(
        &gateway,
        &event("COMPLETE", 2, "columns", "r").moving(&[], &[copy("a", "b"), copy("c", "d")]),
    )
    .await;
    assert_eq!(around(&gateway, "a").await, ["a > b"]);

    let entry =
        |from, to| table(to).with("type", "DATASET".into()).with("inputs", json!([table(from)]));
    let entries = json!([entry("e", "f"), entry("g", "h")]);
    send(
        &gateway,
        &event("COMPLETE", 1, "stated", "s").with("job.facets.lineage.entries", entries),
    )
    .await;
    assert_eq!(around(&gateway, "e").await, ["e > f"]);

    let view = table("v").with("facets.lineage.inputs", json!([table("u")]));
    send(&gateway, &json!({ "eventTime": "2026-03-01T00:00:00", "dataset": view })).await;
    assert_eq!(around(&gateway, "v").await, ["u > v"]);
}

#[tokio::test]
async fn sql_gives_the_column_lineage_that_an_event_lacks() {
    let gateway = start(Engine::Sqlite).await;
    let sql = "SELECT * FROM (SELECT amount * 2 AS twice FROM orders WHERE id > 0) o";
    let model = event("COMPLETE", 1, "model", "r").with("job.facets.sql.query", sql.into());
    send(&gateway, &model.moving(&[table("ods.orders")], &[table("dw.doubled")])).await;
    assert_eq!(uses(&gateway, "orders.amount").await, ["dw.doubled.twice DIRECT amount * 2"]);
    assert_eq!(uses(&gateway, "orders.id").await, ["dw.doubled FILTER null"]);
    assert_eq!(
        job(&gateway, "model", "sql { text dialect }").await["sql"],
        json!({ "text": sql, "dialect": "HIVE" })
    );
}

#[tokio::test]
async fn a_failed_run_takes_nothing_from_a_completed_one() {
    let gateway = start(Engine::Sqlite).await;
    let inputs = [table("a"), table("c")];
    let completed = event("COMPLETE", 1, "job", "good").moving(&inputs, &[table("b")]);
    let sql = |sql: &str| json!({ "query": sql });
    send(&gateway, &completed).await;
    let started = event("START", 0, "job", "good");
    send(&gateway, &started.with("job.facets.sql", sql("INSERT INTO b (x) SELECT x FROM a"))).await;

    let copy = |from, to| table(to).with("facets.columnLineage", copied(&table(from), &["y"]));
    let failed = event("FAIL", 2, "job", "bad").moving(&inputs, &[copy("a", "b"), copy("c", "d")]);
    send(&gateway, &failed.with("job.facets.sql", sql("INSRT"))).await;
    assert_eq!(uses(&gateway, "a.x").await, ["b.x DIRECT null"]);
    assert_eq!(around(&gateway, "c").await, ["c > b", "c > d"]);
}

#[tokio::test]
async fn column_lineage_that_a_run_sends_again_replaces_the_earlier() {
    let gateway = start(Engine::Sqlite).await;
    let snapshot = |second, facet| {
        let output = table("b").with("facets.columnLineage", facet);
        event("RUNNING", second, "stream", "r").moving(&[table("a")], &[output])
    };
    let columns = async || {
        let page = asset(&gateway, "b", "... on Table { columns { nodes { name } } }").await;
        each(&page["columns"]["nodes"], "/name")
    };
    for (second, column) in [(1, "old"), (3, "new"), (2, "late")] {
        send(&gateway, &snapshot(second, copied(&table("a"), &[column]))).await;
    }
    assert_eq!(uses(&gateway, "a.new").await, ["b.new DIRECT null"]);
    assert_eq!(columns().await, ["new"]);
    send(&gateway, &snapshot(4, json!({ "_deleted": true }))).await;
    assert_eq!(columns().await, [""; 0]);
    assert_eq!(around(&gateway, "a").await, ["a > b"]);
}

#[tokio::test]
async fn the_latest_facet_replaces_the_earlier_whole_and_a_person_outranks_it() {
    let gateway = start(Engine::Sqlite).await;
    let said = |second, facets: Value| {
        event("OTHER", second, "job", "r").moving(&[], &[table("t").with("facets", facets)])
    };
    let facets = |text: &str, owner: &str, columns| {
        json!({ "documentation": { "description": text }, "schema": schema(columns),
            "ownership": { "owners": [{ "name": owner }] }, "custom": { "any": [1] } })
    };
    let page = "description owners { name kind } ... on Table { columns { nodes { name } } }";
    send(&gateway, &said(1, facets("First", "user:ops", &["a", "b"]))).await;
    send(&gateway, &said(3, facets("Third", "team:data", &["b", "c"]))).await;
    send(&gateway, &said(2, facets("Second", "user:ops", &["a"]))).await;
    assert_eq!(
        asset(&gateway, "t", page).await,
        json!({ "description": "Third", "owners": [{ "name": "data", "kind": "TEAM" }],
            "columns": { "nodes": [{ "name": "b" }, { "name": "c" }] } })
    );

    let id = gateway.id("t").await;
    gateway
        .get(&format!(
            "mutation {{ setDescription(assetId: {id}, description: \"Mine\") {{ id }} }}"
        ))
        .await;
    let deleted = json!({ "_deleted": true });
    send(
        &gateway,
        &said(4, json!({ "documentation": deleted, "schema": deleted, "ownership": deleted })),
    )
    .await;
    assert_eq!(
        asset(&gateway, "t", &format!("descriptions {{ origin }} {page}")).await,
        json!({ "descriptions": [{ "origin": "PERSON" }], "description": "Mine", "owners": [], "columns": { "nodes": [] } })
    );
}

#[tokio::test]
async fn a_reported_edge_counts_in_what_if() {
    let gateway = start(Engine::Sqlite).await;
    let a = table("a").with("facets.schema", schema(&["id", "unused"]));
    let b = table("b").with("facets.columnLineage", copied(&a, &["id"]));
    send(&gateway, &event("COMPLETE", 1, "job", "r").moving(&[a], &[b])).await;
    for (column, verdict) in [("id", "BREAKS"), ("unused", "SAFE")] {
        let ask = "query($sql: String!) { changeImpact(input: { sql: $sql }) { verdict } }";
        let impact =
            gateway.ask(ask, json!({ "sql": format!("ALTER TABLE a DROP COLUMN {column}") })).await;
        assert_eq!(impact["verdict"], verdict, "{column}");
    }
}

async fn assertions_are_results_and_a_failed_run_is_their_cause(engine: Engine) {
    let gateway = start(engine).await;
    let load = |kind, second: u32| {
        event(kind, second, "extract", &second.to_string()).moving(&[], &[table("raw")])
    };
    let clean = |kind, second: u32| {
        event(kind, second, "clean", &second.to_string())
            .moving(&[table("raw")], &[table("report")])
    };
    let failed =
        load("FAIL", 4).with("run.facets.errorMessage.message", "The API is down\nRetry".into());
    send_batch(&gateway, &[load("COMPLETE", 1), clean("FAIL", 2), clean("COMPLETE", 3), failed])
        .await;

    let tests = json!({ "assertions": [
        { "assertion": "not_null", "column": "id", "success": true },
        { "assertion": "freshness", "success": false, "actual": "9 h", "expected": "1 h" },
    ] });
    let tested = table("report").with("facets.dataQualityAssertions", tests.clone()).with(
        "inputFacets",
        json!({ "dataQualityAssertions": tests, "dataQualityMetrics": { "rowCount": 7 } }),
    );
    let tested = event("COMPLETE", 5, "test", "t").moving(&[tested], &[]);
    send_batch(&gateway, &[tested.clone(), tested.clone()]).await;
    send(&gateway, &tested).await;
    let page = "... on Table { rowCount quality { results { outcome message rule { name type history { totalCount } } } } }";
    let rule = |name, kind| json!({ "name": name, "type": kind, "history": { "totalCount": 1 } });
    assert_eq!(
        asset(&gateway, "report", page).await,
        json!({ "rowCount": 7.0, "quality": { "results": [
            { "outcome": "FAILED", "message": "Failed, found 9 h, expected 1 h", "rule": rule("freshness", "FRESHNESS") },
            { "outcome": "PASSED", "message": "Passed", "rule": rule("not_null on id", "NOT_NULL") },
        ] } })
    );

    let alerts =
        "{ alerts { nodes { likelyCauses { kind summary run { runId } path { name } } } } }";
    assert_eq!(
        gateway.get(alerts).await["nodes"],
        json!([{ "likelyCauses": [{ "kind": "FAILED_RUN", "summary": "A run of `extract` failed: The API is down",
            "run": { "runId": "4" }, "path": [{ "name": "extract" }, { "name": "raw" }, { "name": "report" }] }] }])
    );
}
