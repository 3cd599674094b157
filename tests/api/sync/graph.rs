//! One contract for lineage walks: in memory, in Neo4j, and over SQL on each store.

use itertools::Itertools;
use serde_json::{Value, json};
use veinway_tests::{Database, Engine, Gateway, Setup, each, eventually, on_each_engine};

use super::{outside::Outside, succeed};
use crate::{setup, start};

on_each_engine!(walks_over_sql);

/// Only the record knows other times, so any `asOf` makes it answer.
const FUTURE: &str = "2200-01-01T00:00:00Z";

async fn walks_over_sql(store: Engine) {
    walks(&start(store).await, "DATABASE").await;
}

#[tokio::test]
async fn walks_in_memory() {
    walks(&start(Engine::Sqlite).await, "MEMORY").await;
}

#[tokio::test]
#[ignore = "needs Neo4j"]
async fn walks_in_neo4j_where_people_can_run_cypher() {
    let outside = Outside::new();
    let gateway = outside.add(setup(), "NEO4J").start().await;
    walks(&gateway, "NEO4J").await;

    let derived = "MATCH (a:Column)-[r:DERIVED_FROM]->(:Column {qualifiedName: 'w.net.total', scope: c.scope})
        RETURN a.qualifiedName + ' ' + r.job + ' ' + r.expression AS result";
    assert_eq!(outside.cypher(derived).await, ["w.paid.amount sum_up amount * 2"]);
    gateway.record("rename", "ALTER TABLE w.net RENAME TO w.gross").await;
    let targets =
        "MATCH (:Table {qualifiedName: 'w.paid', scope: c.scope})-[:LINEAGE_TO]->(t:Table)
        RETURN t.qualifiedName AS result";
    let renamed = async || (outside.cypher(targets).await == ["w.gross"]).then_some(());
    eventually("Neo4j has the new name", renamed).await;
}

/// The asset's `lineage` with these arguments, and any other fields, once `backend` answers.
async fn ask(gateway: &Gateway, backend: &str, name: &str, arguments: &str, more: &str) -> Value {
    let query = format!(
        "query($name: String!, $asOf: DateTime) {{ asset(name: $name) {{ {more}
            lineage(asOf: $asOf, {arguments}) {{ backend truncated edges {{ use }}
                nodes {{ depth hiddenNeighbors asset {{ name }} }} }} }} }}"
    );
    let variables = json!({ "name": name, "asOf": (backend == "DATABASE").then_some(FUTURE) });
    let answered = async || {
        let asset = gateway.ask(&query, variables.clone()).await;
        (asset["lineage"]["backend"] == backend).then_some(asset)
    };
    eventually("the backend answers", answered).await
}

/// Each node as `name@depth`, and `+hidden` if it has hidden neighbours.
fn drawn(asset: &Value) -> String {
    let node = |node: &Value| {
        let hidden = format!("+{}", node["hiddenNeighbors"]).replace("+0", "");
        format!("{}@{}{hidden}", node["asset"]["name"].as_str().unwrap(), node["depth"])
    };
    asset["lineage"]["nodes"].as_array().unwrap().iter().map(node).sorted().join(" ")
}

async fn walks(gateway: &Gateway, backend: &str) {
    let ask = async |name, arguments, more| ask(gateway, backend, name, arguments, more).await;
    gateway.put_table("w.orders", &["amount", "state"]).await;
    gateway.put_table("w.paid", &["amount"]).await;
    gateway.put_table("w.net", &["total"]).await;
    let pay = "INSERT INTO w.paid SELECT amount FROM w.orders WHERE state = 'paid'";
    gateway.record("pay", pay).await;
    gateway.record("pay_again", pay).await;
    gateway.record("sum_up", "INSERT INTO w.net SELECT amount * 2 FROM w.paid").await;
    let report = json!({ "job": "board", "kind": "DASHBOARD", "sql": "SELECT total FROM w.net" });
    gateway.record_with(report).await;

    let around = ask("w.paid", "upstream: 1", "").await;
    assert_eq!(drawn(&around), "net@1+1 orders@-1 paid@0");
    assert_eq!(each(&around["lineage"]["edges"], "/use"), ["null"; 3]);
    assert_eq!(drawn(&ask("w.net", "downstream: 0", "").await), "net@0+1 paid@-1+1");
    let column = ask("w.net.total", "upstream: 5, downstream: 0", "").await;
    assert!(drawn(&column).starts_with("amount@-1 amount@-2 total@0"), "{column}");
    assert_eq!(drawn(&ask("w.orders.state", "upstream: 0", "").await), "state@0");
    assert_eq!(drawn(&ask("w.orders.state", "uses: [FILTER]", "").await), "paid@1 state@0");

    let impact = "impact(asOf: $asOf) { totalCount nodes { path { name } } }";
    let impact = ask("w.orders", "upstream: 0", impact).await["impact"].take();
    assert_eq!(impact["totalCount"], 3);
    assert_eq!(each(&impact["nodes"][2]["path"], "/name"), ["orders", "paid", "net", "board"]);
    let origins =
        ask("w.net", "upstream: 0", "originalSources(asOf: $asOf) { nodes { asset { name } } }");
    assert_eq!(each(&origins.await["originalSources"]["nodes"], "/asset/name"), ["orders"]);

    let copy = |(from, to): (String, String)| format!("INSERT INTO s.{to} SELECT 1 FROM s.{from}");
    let ring = (0..3).map(|n| (format!("c{n}"), format!("c{}", (n + 1) % 3)));
    let diamonds = (0..20).cartesian_product(["l", "r"]).flat_map(|(n, side)| {
        [(format!("d{n}"), format!("{side}{n}")), (format!("{side}{n}"), format!("d{}", n + 1))]
    });
    gateway.record("shapes", &ring.chain(diamonds).map(copy).join(";")).await;
    assert_eq!(drawn(&ask("s.c0", "upstream: 0, downstream: 9", "").await), "c0@0 c1@1 c2@2");
    let all = ask("s.d0", "downstream: 100", "impact(asOf: $asOf) { totalCount }").await;
    let sizes = ["nodes", "edges"].map(|list| all["lineage"][list].as_array().unwrap().len());
    assert_eq!((sizes, &all["impact"]["totalCount"]), ([61, 80], &json!(60)));
    let cut = ask("s.d0", "downstream: 100, maxNodes: 4", "").await;
    assert_eq!(drawn(&cut), "d0@0 d1@2+2 l0@1 r0@1");
    assert_eq!([&all, &cut].map(|asset| &asset["lineage"]["truncated"]), [false, true]);

    // Whichever backend answers, it has the last write.
    gateway.record("shapes", &copy(("c0".into(), "c2".into()))).await;
    let at_once = r#"{ asset(name: "s.c0") { lineage { nodes { asset { name } } } } }"#;
    assert_eq!(each(&gateway.get(at_once).await["lineage"]["nodes"], "/asset/name"), ["c0", "c2"]);
    assert_eq!(drawn(&ask("s.c0", "downstream: 9", "").await), "c0@0 c2@1");
}

#[tokio::test]
async fn a_hub_is_cut_short_in_memory_and_over_sql() {
    a_hub_is_cut_short(setup(), &["MEMORY", "DATABASE"]).await;
}

#[tokio::test]
#[ignore = "needs Neo4j"]
async fn a_hub_is_cut_short_in_neo4j() {
    let outside = Outside::new();
    a_hub_is_cut_short(outside.add(setup(), "NEO4J"), &["NEO4J"]).await;
}

async fn a_hub_is_cut_short(setup: Setup, backends: &[&str]) {
    let record = Database::new(Engine::Sqlite).await;
    let gateway = setup.env("VEINWAY_DATABASE", &record.url).with(&["--no-search-index"]);
    let gateway = gateway.start().await;
    let mut chain = Vec::new();
    for name in ["w.feed", "w.hub", "w.child"] {
        chain.push(gateway.put_table(name, &[]).await);
    }
    for (from, to) in chain.iter().tuple_windows() {
        let add =
            format!("mutation {{ addLineageEdge(input: {{ from: {from}, to: {to} }}) {{ to }} }}");
        gateway.get(&add).await;
    }
    // Copying rows takes a moment, where declaring so many tables would take a minute.
    let copies = "CREATE TEMP TABLE n AS WITH RECURSIVE n(n) AS
            (SELECT 1 UNION ALL SELECT n + 1 FROM n LIMIT 55999) SELECT n FROM n;
        CREATE TEMP TABLE a AS SELECT asset.* FROM asset, n WHERE name = 'child';
        CREATE TEMP TABLE e AS SELECT edge.* FROM edge, n WHERE to_id = (SELECT id FROM a);
        UPDATE a SET id = id + 1000000000 + rowid;
        UPDATE e SET id = id + 2000000000 + rowid, to_id = to_id + 1000000000 + rowid,
            to_dataset_id = to_id + 1000000000 + rowid;
        INSERT INTO asset SELECT * FROM a; INSERT INTO edge SELECT * FROM e";
    record.run(copies).await;
    let sync = succeed(&gateway, "syncGraph(mode: FULL, wait: true)").await;
    assert_eq!([&sync["done"], &sync["total"]], [56_001, 56_001]);

    for backend in backends {
        let impact = "impact(asOf: $asOf) { totalCount }";
        let hub = ask(&gateway, backend, "w.hub", "maxNodes: 4", impact).await;
        assert_eq!(drawn(&hub), "child@1 child@1 feed@-1 hub@0+55998");
        assert_eq!(hub["lineage"]["truncated"], true);
        assert_eq!(hub["impact"]["totalCount"], 56_000);
        let feed = ask(&gateway, backend, "w.feed", "upstream: 0", "").await;
        assert_eq!(drawn(&feed), "feed@0 hub@1+56000");
    }
}
