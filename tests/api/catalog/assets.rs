//! Assets that people declare by hand.

use serde_json::{Value, json};
use veinway_tests::{Engine, each, on_each_engine};

use super::support::*;
use crate::start;

on_each_engine!(
    a_table_is_declared_changed_deleted_and_returns,
    each_other_kind_is_declared_changed_deleted_and_returns,
    schema_versions_say_what_changed,
    merging_moves_names_labels_and_lineage,
    bad_assets_are_refused_and_change_nothing,
);

const MERGE: &str =
    "mutation($from: ID!, $into: ID!) { mergeAssets(from: $from, into: $into) { id } }";

async fn a_table_is_declared_changed_deleted_and_returns(store: Engine) {
    let gateway = start(store).await;
    let storage = json!({ "location": "s3://lake/orders", "format": "parquet", "inputFormat": "In", "outputFormat": "Out" });
    let columns = json!([
        { "name": "id", "dataType": "bigint", "isNullable": false, "defaultValue": "0", "isPrimaryKey": true, "isPartitionKey": false },
        { "name": "day", "dataType": "date", "isNullable": true, "defaultValue": null, "isPrimaryKey": false, "isPartitionKey": true },
    ]);
    let input = json!({ "name": "dwd.orders", "description": "订单 🛒", "tableType": "EXTERNAL",
        "storage": storage, "properties": { "tier": "1" }, "columns": columns });
    let id = put(&gateway, PUT_TABLE, input.clone()).await;
    let fields = "id status description tableType properties database { name } rowCount crawledAt
        storage { location format inputFormat outputFormat }
        columns { nodes { name dataType isNullable defaultValue isPrimaryKey isPartitionKey } }";
    let mut expected = json!({ "id": id, "status": "ACTIVE", "description": "订单 🛒", "tableType": "EXTERNAL",
        "properties": { "tier": "1" }, "database": { "name": "dwd" }, "rowCount": null, "crawledAt": null,
        "storage": storage, "columns": { "nodes": columns } });
    assert_eq!(table(&gateway, "orders", fields).await, expected);

    let before = gateway.cursor().await;
    put(&gateway, PUT_TABLE, input).await;
    assert_eq!(gateway.cursor().await, before, "saying it again is no commit");

    put(
        &gateway,
        PUT_TABLE,
        json!({ "name": "DWD.Orders", "description": null, "properties": {} }),
    )
    .await;
    (expected["description"], expected["properties"]) = (Value::Null, json!({}));
    assert_eq!(table(&gateway, "orders", fields).await, expected);

    let database = gateway.id("dwd").await;
    gateway.refuses(DELETE, json!({ "id": database }), "CONFLICT", "dwd.orders").await;
    gateway.ask(DELETE, json!({ "id": id })).await;
    assert_eq!(table(&gateway, "orders", "id").await, Value::Null);
    assert_eq!(node(&gateway, &database, "status").await["status"], "DELETED");
    gateway.refuses(DESCRIBE, json!({ "id": id, "text": "x" }), "CONFLICT", "deleted").await;

    put(&gateway, PUT_TABLE, json!({ "name": "dwd.orders" })).await;
    assert_eq!(table(&gateway, "orders", fields).await, expected);
    assert_eq!(gateway.id("dwd").await, database);

    gateway.ask(DELETE, json!({ "id": gateway.id("orders.id").await })).await;
    let left = table(&gateway, "orders", "columns { nodes { name position } }").await;
    assert_eq!(left["columns"]["nodes"], json!([{ "name": "day", "position": 1 }]));
}

async fn each_other_kind_is_declared_changed_deleted_and_returns(store: Engine) {
    let gateway = start(store).await;
    for (kind, particulars) in [
        ("Job", json!({ "url": "https://example.com/dags/1" })),
        ("File", json!({ "location": "s3://lake/a.csv", "format": "csv" })),
        ("Topic", json!({ "location": "kafka-1", "format": "avro" })),
        ("Dashboard", json!({ "url": "https://example.com/d/1" })),
        (
            "Api",
            json!({ "path": "/v1/orders/{id}", "method": "GET", "version": "1", "lifecycle": "ACTIVE" }),
        ),
        (
            "Application",
            json!({ "code": "CRM", "url": "https://example.com", "lifecycle": "DRAFT" }),
        ),
    ] {
        let keys: Vec<_> = particulars.as_object().unwrap().keys().cloned().collect();
        let read = format!(
            "query($kind: AssetKind) {{ asset(name: \"sales.v2\", kind: $kind) {{ ... on {kind} {{ {} }} }} }}",
            keys.join(" ")
        );
        let kind = json!({ "kind": kind.to_uppercase() });
        let with = |mut fields: Value| {
            (fields["kind"], fields["name"]) = (kind["kind"].clone(), json!("sales.v2"));
            fields
        };
        let id = put(&gateway, PUT_ASSET, with(particulars.clone())).await;
        assert_eq!(gateway.ask(&read, kind.clone()).await, particulars);

        gateway.ask(DELETE, json!({ "id": id })).await;
        assert_eq!(gateway.ask(&read, kind.clone()).await, Value::Null);

        let change = with(json!({ &keys[0]: null, "description": "Back" }));
        assert_eq!(put(&gateway, PUT_ASSET, change).await, id);
        let mut expected = particulars;
        expected[&keys[0]] = Value::Null;
        assert_eq!(gateway.ask(&read, kind.clone()).await, expected);
        assert_eq!(node(&gateway, &id, "description").await["description"], "Back");
    }
    assert_eq!(gateway.get("{ assets { totalCount } }").await["totalCount"], 6);
}

async fn schema_versions_say_what_changed(store: Engine) {
    let gateway = start(store).await;
    let declare =
        async |columns| put(&gateway, PUT_TABLE, json!({ "name": "t", "columns": columns })).await;
    declare(json!([{ "name": "a", "dataType": "int", "isNullable": true }, { "name": "b", "dataType": "text" }])).await;
    let b = gateway.id("t.b").await;
    declare(json!([{ "name": "a", "description": "No new version" }, { "name": "b" }])).await;
    declare(json!([{ "name": "a", "dataType": "bigint", "isNullable": false }, { "name": "c" }]))
        .await;
    declare(json!([{ "name": "a" }, { "name": "c" }, { "name": "b" }])).await;

    let fields = "schemaVersions { nodes { version changes { kind column before after } } }";
    let change = |kind, column, before: Option<&str>, after: Option<&str>| json!({ "kind": kind, "column": column, "before": before, "after": after });
    assert_eq!(
        table(&gateway, "t", fields).await["schemaVersions"]["nodes"],
        json!([
            { "version": 3, "changes": [change("ADDED", "b", None, Some("text"))] },
            { "version": 2, "changes": [
                change("RETYPED", "a", Some("int"), Some("bigint")),
                change("NULLABILITY_CHANGED", "a", Some("NULL"), Some("NOT NULL")),
                change("ADDED", "c", None, None),
                change("DROPPED", "b", Some("text"), None),
            ] },
            { "version": 1, "changes": [] },
        ])
    );
    assert_eq!(gateway.id("t.b").await, b);
}

async fn merging_moves_names_labels_and_lineage(store: Engine) {
    let gateway = start(store).await;
    let into = gateway.put_table("dwd.orders", &["id", "amount"]).await;
    let input = json!({ "name": "old.sales", "description": "Paid", "properties": { "tier": "1" },
        "columns": [{ "name": "AMOUNT" }] });
    let from = put(&gateway, PUT_TABLE, input).await;
    tag(&gateway, &from, "gold").await;
    tag(&gateway, &gateway.id("sales.amount").await, "money").await;
    gateway
        .record("load", "INSERT INTO ads.total SELECT sum(amount) AS total FROM old.sales")
        .await;
    let feed = put(&gateway, PUT_ASSET, json!({ "kind": "TOPIC", "name": "feed" })).await;
    let draw = "mutation($from: ID!, $to: ID!) { addLineageEdge(input: { from: $from, to: $to }) { edgeId } }";
    gateway.ask(draw, json!({ "from": feed, "to": from })).await;

    gateway.refuses(MERGE, json!({ "from": feed, "into": into }), "BAD_INPUT", "same kind").await;
    gateway.refuses(MERGE, json!({ "from": into, "into": into }), "BAD_INPUT", "another").await;
    gateway.ask(MERGE, json!({ "from": from, "into": into })).await;
    let fields =
        "id description properties aliases tags { name } columns { nodes { tags { name } } }";
    assert_eq!(
        table(&gateway, "old.sales", fields).await,
        json!({ "id": into, "description": "Paid", "properties": { "tier": "1" }, "aliases": ["old.sales"],
            "tags": [{ "name": "gold" }], "columns": { "nodes": [{ "tags": [] }, { "tags": [{ "name": "money" }] }] } })
    );
    assert_eq!(inputs(&gateway, &into).await, ["feed"]);
    assert_eq!(inputs(&gateway, &gateway.id("ads.total").await).await, ["orders"]);
    assert_eq!(node(&gateway, &from, "status").await["status"], "DELETED");
}

async fn bad_assets_are_refused_and_change_nothing(store: Engine) {
    let gateway = start(store).await;
    let before = gateway.cursor().await;
    for (bad, code, field, words) in [
        (json!({ "name": "x".repeat(256) }), "BAD_INPUT", "name", "too long"),
        (json!({ "name": "a..b" }), "BAD_INPUT", "name", "empty"),
        (json!({ "name": "a.\"b" }), "BAD_INPUT", "name", "never closed"),
        (json!({ "name": "a.b.c.d.e.f.g.h.i" }), "BAD_INPUT", "name", "limit is 8"),
        (json!({ "name": "\"GOOD\"" }), "BAD_INPUT", "name", "twice"),
        (json!({ "name": "t", "source": "nowhere" }), "NOT_FOUND", "source", "nowhere"),
        (json!({ "name": "t", "description": "\0" }), "BAD_INPUT", "description", "NUL"),
        (json!({ "name": "t", "properties": { "a": 1 } }), "BAD_INPUT", "properties", "strings"),
        (
            json!({ "name": "t", "columns": [{ "name": "a" }, { "name": "a" }] }),
            "BAD_INPUT",
            "columns",
            "twice",
        ),
    ] {
        let inputs = json!({ "inputs": [{ "name": "good" }, bad] });
        let error = gateway.refuses(PUT_TABLES, inputs, code, words).await;
        assert_eq!(error["extensions"]["field"], field);
    }
    for (bad, words) in [
        (json!({ "kind": "TABLE", "name": "a" }), "putTable"),
        (json!({ "kind": "JOB", "name": "a", "method": "GET" }), "does not apply"),
        (json!({ "kind": "JOB", "name": "a", "url": "ftp://example.com" }), "https://"),
    ] {
        gateway.refuses(PUT_ASSET, json!({ "input": bad }), "BAD_INPUT", words).await;
    }
    gateway.refuses(DELETE, json!({ "id": "asset_1" }), "NOT_FOUND", "asset_1").await;
    assert_eq!(gateway.cursor().await, before);
    assert!(each(&gateway.get("{ assets { nodes { id } } }").await["nodes"], "/id").is_empty());
}

#[tokio::test]
async fn an_inferred_column_returns_with_its_id() {
    let gateway = start(Engine::Sqlite).await;
    gateway.record("one", "INSERT INTO b SELECT x FROM a").await;
    let id = gateway.id("a.x").await;
    gateway.ask(DELETE, json!({ "id": id })).await;
    gateway.record("two", "INSERT INTO c SELECT X FROM a").await;
    assert_eq!(gateway.id("a.x").await, id);
}
