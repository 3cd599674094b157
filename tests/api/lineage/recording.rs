//! From a job's SQL to its edges.

use serde_json::json;
use veinway_tests::{Database, Engine, each, on_each_engine};

use super::*;
use crate::start;

on_each_engine!(recording_again_replaces_that_jobs_edges_and_keeps_the_past);

async fn recording_again_replaces_that_jobs_edges_and_keeps_the_past(store: Engine) {
    let gateway = start(store).await;
    gateway.record("other", "INSERT INTO d.t SELECT x FROM d.c").await;
    gateway.record("load", "INSERT INTO d.t SELECT a.x FROM d.a JOIN d.b ON a.x = b.x").await;
    let held = asset(&gateway, "d.b", "id lineage { edges { since } }").await;
    let then = held["lineage"]["edges"][0]["since"].clone();
    gateway.record("load", "INSERT INTO d.t SELECT x FROM d.a UNION SELECT x FROM d.e").await;

    assert_eq!(
        edges(&gateway, "d.t", "upstream: 1").await,
        ["d.a > d.t", "d.c > d.t", "d.e > d.t"]
    );
    let past = edges(&gateway, "d.t", &format!("asOf: {then}")).await;
    assert_eq!(past, ["d.a > d.t", "d.b > d.t", "d.c > d.t"]);
    // Nothing names that placeholder now, so only its id finds it.
    let fields =
        format!("now: impact {{ totalCount }} then: impact(asOf: {then}) {{ totalCount }}");
    let impact = gateway
        .get(&format!("{{ node(id: {}) {{ ... on Asset {{ {fields} }} }} }}", held["id"]))
        .await;
    assert_eq!(impact, json!({ "now": { "totalCount": 0 }, "then": { "totalCount": 1 } }));

    let id = gateway.id("d.t").await;
    let diff = format!(
        "{{ lineageDiff(assetId: {id}, since: {then}) {{ added {{ {EDGE} }} removed {{ {EDGE} }} }} }}"
    );
    let diff = gateway.get(&diff).await;
    assert_eq!(arrows(&diff["added"]), ["d.e > d.t"]);
    assert_eq!(arrows(&diff["removed"]), ["d.b > d.t"]);
}

#[tokio::test]
async fn temporary_tables_collapse_and_statements_stay_apart() {
    let gateway = start(Engine::Sqlite).await;
    let sql = "CREATE TEMPORARY TABLE step AS SELECT x + 1 AS y FROM d.a;
        INSERT INTO d.b SELECT y FROM step; INSERT INTO d.d SELECT z FROM d.c";
    gateway.record("load", sql).await;
    assert_eq!(edges(&gateway, "d.a", "downstream: 9").await, ["d.a > d.b"]);
    assert_eq!(edges(&gateway, "d.b.y", "upstream: 9").await, ["d.a.x > d.b.y"]);
    assert!(asset(&gateway, "step", "id").await.is_null());
}

#[tokio::test]
async fn a_star_over_unknown_tables_gains_its_columns_at_the_crawl() {
    let gateway = start(Engine::Sqlite).await;
    let analysis = gateway.record("copy", "INSERT INTO shop.t SELECT * FROM shop.s").await;
    assert_eq!(each(&analysis["diagnostics"], "/kind"), ["UNRESOLVED"]);
    assert_eq!(edges(&gateway, "shop.t", "upstream: 1").await, ["shop.s > shop.t"]);

    let shop = Database::with(Engine::Sqlite, "CREATE TABLE s (a, b); CREATE TABLE t (x, y)").await;
    gateway.add_source("shop", &shop.url).await;
    assert_eq!(edges(&gateway, "shop.t.y", "upstream: 1").await, ["shop.s.b > shop.t.y"]);
    let job = asset(&gateway, "copy", "... on Job { sql { diagnostics { kind } } }").await;
    assert_eq!(job["sql"]["diagnostics"], json!([]));

    let main = json!({ "job": "main", "source": "shop", "sql": "INSERT INTO main.t SELECT * FROM main.s" });
    assert_eq!(gateway.record_with(main).await["sourceTables"], json!(["shop.s"]));
}

#[tokio::test]
async fn one_bad_statement_costs_only_itself() {
    let gateway = start(Engine::Sqlite).await;
    let mut statements =
        (0..10).map(|n| format!("INSERT INTO d.t{n} SELECT x FROM d.s;")).collect_vec();
    statements[6] = "INSERT INTO d.t6 SELECT x FROM WHERE (;".into();
    gateway.record("load", &statements.join("\n")).await;
    assert_eq!(edges(&gateway, "d.s", "downstream: 1").await.len(), 9);
    let job = asset(&gateway, "load", "... on Job { sql { diagnostics { kind line } } }").await;
    let faults = job["sql"]["diagnostics"].as_array().unwrap().iter();
    let faults = faults.filter(|fault| fault["kind"] == "SYNTAX").collect_vec();
    assert_eq!(faults, [&json!({ "kind": "SYNTAX", "line": 7 })]);

    gateway.record("load", "INSERT INTO (").await;
    assert_eq!(edges(&gateway, "d.s", "downstream: 1").await.len(), 9);
}

#[tokio::test]
async fn hive_names_are_one_in_any_case() {
    let gateway = start(Engine::Sqlite).await;
    gateway.record("upper", "INSERT INTO DB.T SELECT X FROM DB.S").await;
    gateway.record("lower", "INSERT INTO db.u SELECT x FROM db.t").await;
    assert_eq!(gateway.get("{ tables { totalCount } }").await["totalCount"], 3);
    assert_eq!(
        edges(&gateway, "db.t.x", "upstream: 1").await,
        ["db.s.x > db.t.x", "db.t.x > db.u.x"]
    );
}

#[tokio::test]
async fn a_name_that_two_sources_have_is_bound_to_neither() {
    let gateway = start(Engine::Sqlite).await;
    let database = Database::with(Engine::Sqlite, "CREATE TABLE orders (id)").await;
    gateway.add_source("east", &database.url).await;
    gateway.add_source("west", &database.url).await;
    let sql = "INSERT INTO d.t (id) SELECT id FROM orders";
    let analysis = gateway.record("load", sql).await;
    assert_eq!(each(&analysis["diagnostics"], "/kind"), ["AMBIGUOUS"]);
    assert_eq!(edges(&gateway, "d.t", "upstream: 1").await, ["orders > d.t"]);

    gateway.record_with(json!({ "job": "load", "sql": sql, "source": "west" })).await;
    assert_eq!(edges(&gateway, "d.t", "upstream: 1").await, ["west.orders > d.t"]);
}

#[tokio::test]
async fn a_dashboards_outputs_are_its_columns() {
    let gateway = start(Engine::Sqlite).await;
    declare(&gateway, &["d.users(id name)"]).await;
    dashboard(
        &gateway,
        "board",
        "SELECT id, concat('dr', n) AS title FROM (SELECT id, name AS n FROM d.users) u",
    )
    .await;
    assert_eq!(columns(&gateway, "board").await, ["id", "title"]);
    assert_eq!(edges(&gateway, "board.title", "upstream: 1").await, ["d.users.name > board.title"]);

    dashboard(&gateway, "board", "SELECT * FROM d.users").await;
    declare(&gateway, &["d.users(id name age)"]).await;
    assert_eq!(columns(&gateway, "board").await, ["id", "name", "age"]);
}

#[tokio::test]
async fn an_edge_is_drawn_once_and_only_a_drawn_one_is_erased() {
    let gateway = start(Engine::Sqlite).await;
    declare(&gateway, &["d.a(x)", "d.b(y)"]).await;
    let edge = draw(&gateway, "d.a.x", "d.b.y").await;
    assert_eq!(draw(&gateway, "d.a.x", "d.b.y").await, edge);
    assert_eq!(edges(&gateway, "d.b", "upstream: 1").await, ["d.a > d.b"]);

    let erase = "mutation($id: ID!) { removeLineageEdge(id: $id) { edgeId } }";
    gateway.ask(erase, json!({ "id": edge })).await;
    assert!(edges(&gateway, "d.b.y", "upstream: 1").await.is_empty());
    gateway.refuses(erase, json!({ "id": edge }), "NOT_FOUND", "edge").await;

    gateway.record("load", "INSERT INTO d.b SELECT x FROM d.a").await;
    let derived = asset(&gateway, "d.b.y", "lineage { edges { edgeId } }").await;
    let derived = json!({ "id": derived["lineage"]["edges"][0]["edgeId"] });
    gateway.refuses(erase, derived, "CONFLICT", "comes from SQL").await;

    let draw = "mutation($input: LineageEdgeInput!) { addLineageEdge(input: $input) { edgeId } }";
    for (from, to, words) in
        [("d.a", "d.a", "same asset"), ("d.a", "d.b.y", "column"), ("load", "d.b", "jobId")]
    {
        let input =
            json!({ "input": { "from": gateway.id(from).await, "to": gateway.id(to).await } });
        gateway.refuses(draw, input, "BAD_INPUT", words).await;
    }
}

#[tokio::test]
async fn sql_past_the_limits_is_refused_and_a_long_chain_is_not() {
    let gateway = start(Engine::Sqlite).await;
    let deep = format!("SELECT {}1{}", "(".repeat(50_000), ")".repeat(50_000));
    let long = format!("SELECT '{}'", "x".repeat(2 * 1024 * 1024));
    for (sql, words) in [(deep, "nests more than"), (long, "longer than")] {
        for operation in [
            "query($sql: String!) { analyzeSql(input: { sql: $sql }) { sourceTables } }",
            "query($sql: String!) { changeImpact(input: { sql: $sql }) { verdict } }",
            "mutation($sql: String!) { recordSql(input: { job: \"big\", sql: $sql }) { sourceTables } }",
        ] {
            gateway.refuses(operation, json!({ "sql": sql }), "BAD_INPUT", words).await;
        }
    }
    assert!(asset(&gateway, "big", "id").await.is_null());

    let doubled =
        (1..=200).map(|n| format!("c{n} AS (SELECT l.x + r.x AS x FROM c{0} l, c{0} r)", n - 1));
    let chain = format!(
        "WITH c0 AS (SELECT x FROM d.s), {} INSERT INTO d.t SELECT x FROM c200",
        doubled.format(", ")
    );
    gateway.record("chain", &chain).await;
    assert_eq!(edges(&gateway, "d.t.x", "upstream: 1").await, ["d.s.x > d.t.x"]);
}

#[tokio::test]
async fn short_sql_that_takes_much_work_is_analysed_in_full() {
    let gateway = start(Engine::Sqlite).await;
    gateway.put_table("d.s", &["a", "b", "c"]).await;
    let doubled = (1..=11).map(|n| format!("c{n} AS (SELECT *, * FROM c{})", n - 1)).join(", ");
    let sql = format!("WITH c0 AS (SELECT * FROM d.s), {doubled} SELECT * FROM c11");
    let fields = "outputs { name } diagnostics { message }";
    let found =
        gateway.get(&format!("{{ analyzeSql(input: {{ sql: {sql:?} }}) {{ {fields} }} }}")).await;
    assert_eq!(found["diagnostics"], json!([]));
    assert_eq!(found["outputs"].as_array().unwrap().len(), 3 << 11);
}
