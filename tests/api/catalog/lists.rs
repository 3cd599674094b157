//! Paging and filters.

use std::collections::HashSet;

use serde_json::{Value, json};
use veinway_tests::{Engine, each, on_each_engine};

use super::support::*;
use crate::start;

on_each_engine!(filters_narrow_a_list, paging_during_writes_shows_each_table_once);

const PAGE: &str = "query($first: Int!, $after: String) { tables(first: $first, after: $after) {
    nodes { id name } pageInfo { hasNextPage endCursor } } }";

#[tokio::test]
async fn nodes_are_what_the_edges_hold() {
    let gateway = crate::setup().with(&["--demo"]).start().await;
    let common = "__typename id kind name alias: name ...Times ... on Asset { status name }
        ... { qualifiedName description descriptionOrigin } skipped: id @skip(if: true)";
    let column = "dataType defaultValue isNullable isPartitionKey isPrimaryKey position";
    let both = |own| format!("nodes {{ {common} {own} }} edges {{ node {{ {common} {own} }} }}");
    let lists = [
        ("/tables", format!("tables {{ {} }}", both("hasSchema tableType"))),
        (
            "/table/columns",
            format!("table(name: \"ods.orders\") {{ columns {{ {} }} }}", both(column)),
        ),
    ];
    for (path, list) in lists {
        let query = format!("{{ {list} }} fragment Times on Asset {{ createdAt updatedAt }}");
        let reply = gateway.send(&query, serde_json::Value::Null).await;
        let list = reply["data"].pointer(path).unwrap_or_else(|| panic!("{reply}"));
        let nodes = each(&list["nodes"], "");
        assert!(nodes.len() > 3, "{reply}");
        assert_eq!(nodes, each(&list["edges"], "/node"));
    }
}

async fn filters_narrow_a_list(engine: Engine) {
    let (gateway, _shop) =
        crawled(engine, "CREATE TABLE a (id int); CREATE VIEW b AS SELECT id FROM a").await;
    let c = gateway.put_table("lake.dwd.c", &[]).await;
    let d = gateway.put_table("lake.ods.d", &[]).await;
    gateway.record("job", "INSERT INTO lake.dwd.e SELECT 1").await;
    tag(&gateway, &c, "gold").await;
    gateway.ask(DELETE, json!({ "id": d })).await;

    let list =
        "query($filter: AssetFilter) { tables(filter: $filter) { totalCount nodes { name } } }";
    for (filter, expected) in [
        (json!({}), "abce"),
        (json!({ "source": "SHOP" }), "ab"),
        (json!({ "source": "nowhere" }), ""),
        (json!({ "database": "lake" }), "ce"),
        (json!({ "database": "dwd", "statuses": ["INFERRED"] }), "e"),
        (json!({ "statuses": ["DELETED"] }), "d"),
        (json!({ "tableTypes": ["VIEW"] }), "b"),
        (json!({ "tags": ["Gold"] }), "c"),
        (json!({ "tags": ["gold", "unknown"] }), ""),
    ] {
        let page = gateway.ask(list, json!({ "filter": filter })).await;
        let mut names = each(&page["nodes"], "/name");
        names.sort();
        assert_eq!(
            (names.concat().as_str(), &page["totalCount"]),
            (expected, &json!(expected.len())),
            "{filter}"
        );
    }
    gateway.refuses(PAGE, json!({ "first": 501 }), "BAD_INPUT", "500").await;
    gateway.refuses(PAGE, json!({ "first": 1, "after": "x" }), "BAD_INPUT", "cursor").await;
}

async fn paging_during_writes_shows_each_table_once(store: Engine) {
    let gateway = start(store).await;
    let name = |number: usize| format!("t{number:04}");
    for start in (0..3000).step_by(500) {
        let inputs: Vec<_> =
            (start..start + 500).map(|n| json!({ "name": format!("db.{}", name(n)) })).collect();
        gateway.ask(PUT_TABLES, json!({ "inputs": inputs })).await;
    }
    let (mut seen, mut after) = (Vec::new(), Value::Null);
    for round in 0.. {
        let page = gateway.ask(PAGE, json!({ "first": 250, "after": after })).await;
        seen.extend(each(&page["nodes"], "/name"));
        if page["pageInfo"]["hasNextPage"] == false {
            break;
        }
        after = page["pageInfo"]["endCursor"].clone();
        // Rows come and go on both sides of the cursor, and its own row goes.
        let [behind, ahead] = ["a", "z"].map(|side| json!({ "name": format!("db.{side}{round}") }));
        let changed = json!({ "name": "db.t0000", "description": round.to_string() });
        gateway.ask(PUT_TABLES, json!({ "inputs": [behind, ahead, changed] })).await;
        gateway.ask(DELETE, json!({ "id": page["nodes"][249]["id"] })).await;
    }
    assert_eq!(seen.iter().collect::<HashSet<_>>().len(), seen.len());
    seen.retain(|name| name.starts_with('t'));
    assert_eq!(seen, (0..3000).map(name).collect::<Vec<_>>());
}

#[tokio::test]
async fn nested_lists_page_too() {
    let gateway = start(Engine::Sqlite).await;
    for (name, columns) in [("db.b", &["x"][..]), ("db.a", &["z"]), ("db.a", &["z", "y"])] {
        gateway.put_table(name, columns).await;
    }
    for (parent, list, field, expected) in [
        ("table(name: \"a\") { ... on Table", "columns", "name", ["z", "y"]),
        ("table(name: \"a\") { ... on Table", "schemaVersions", "version", ["2", "1"]),
        ("asset(name: \"db\") { ... on Database", "tables", "name", ["a", "b"]),
    ] {
        let query = format!(
            "query($after: String) {{ {parent} {{ {list}(first: 1, after: $after) {{
                totalCount nodes {{ item: {field} }} pageInfo {{ hasNextPage endCursor }} }} }} }} }}"
        );
        let mut after = Value::Null;
        for (item, has_next) in expected.into_iter().zip([true, false]) {
            let page = gateway.ask(&query, json!({ "after": after })).await[list].take();
            assert_eq!(each(&page["nodes"], "/item"), [item]);
            assert_eq!(
                (&page["totalCount"], &page["pageInfo"]["hasNextPage"]),
                (&json!(2), &json!(has_next))
            );
            after = page["pageInfo"]["endCursor"].clone();
        }
    }
}
