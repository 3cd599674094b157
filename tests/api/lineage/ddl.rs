//! What recorded DDL does to tables.

use serde_json::json;
use veinway_tests::{Database, Engine, on_each_engine};

use super::*;
use crate::start;

on_each_engine!(renames_and_new_types_keep_ids_tags_and_lineage);

async fn renames_and_new_types_keep_ids_tags_and_lineage(store: Engine) {
    let gateway = start(store).await;
    let migrations = [
        ("1", "CREATE TABLE d.old (id INT, mail STRING, junk INT)"),
        (
            "2",
            "ALTER TABLE d.old CHANGE mail email VARCHAR(99); ALTER TABLE d.old DROP COLUMN junk",
        ),
        ("3", "ALTER TABLE d.old RENAME TO d.new; ALTER TABLE d.new ADD COLUMNS (age INT)"),
    ];
    gateway.record(migrations[0].0, migrations[0].1).await;
    gateway.record("load", "INSERT INTO d.out SELECT id FROM d.old").await;
    let tag = create(&gateway, "Tag", json!({ "name": "private" })).await;
    label(&gateway, "addTags", "d.old.mail", &tag).await;
    let (table, column) = (gateway.id("d.old").await, gateway.id("d.old.mail").await);

    // The second round records them all again, which must change nothing.
    for _ in 0..2 {
        for (job, sql) in migrations {
            gateway.record(job, sql).await;
        }
        assert_eq!(
            asset(&gateway, "d.old", "id qualifiedName").await,
            json!({ "id": table, "qualifiedName": "d.new" })
        );
        assert_eq!(columns(&gateway, "d.new").await, ["id", "email", "age"]);
        assert_eq!(
            asset(&gateway, "d.new.email", "id tags { name } ... on Column { dataType }").await,
            json!({ "id": column, "tags": [{ "name": "private" }], "dataType": "VARCHAR(99)" })
        );
        assert_eq!(edges(&gateway, "d.out.id", "upstream: 1").await, ["d.new.id > d.out.id"]);
    }
}

#[tokio::test]
async fn a_moved_column_takes_its_new_place() {
    let gateway = start(Engine::Sqlite).await;
    gateway.record("make", "CREATE TABLE d.t (a INT, b INT, c INT)").await;
    for (moving, order) in [
        ("a INT AFTER b", ["b", "a", "c"]),
        ("c INT AFTER b", ["b", "c", "a"]),
        ("a INT FIRST", ["a", "b", "c"]),
    ] {
        gateway.record("move", &format!("ALTER TABLE d.t MODIFY {moving}")).await;
        assert_eq!(columns(&gateway, "d.t").await, order);
    }
}

#[tokio::test]
async fn a_table_that_is_built_and_swapped_in_keeps_its_id() {
    let gateway = start(Engine::Sqlite).await;
    declare(&gateway, &["d.s(a b)"]).await;
    gateway.record("first", "CREATE TABLE d.t (a INT, b INT)").await;
    let id = gateway.id("d.t").await;
    let swap = "CREATE TABLE d.t_new AS SELECT * FROM d.s; ALTER TABLE d.t RENAME TO d.t_old;
        ALTER TABLE d.t_new RENAME TO d.t; DROP TABLE d.t_old";
    for _ in 0..2 {
        gateway.record("rebuild", swap).await;
        assert_eq!(gateway.id("d.t").await, id);
        assert_eq!(edges(&gateway, "d.t.b", "upstream: 1").await, ["d.s.b > d.t.b"]);
        let tables = gateway.get("{ tables { nodes { qualifiedName } } }").await;
        assert_eq!(each(&tables["nodes"], "/qualifiedName"), ["d.s", "d.t"]);
    }
    declare(&gateway, &["d.s(a b c)"]).await;
    assert_eq!(columns(&gateway, "d.t").await, ["a", "b", "c"]);
}

#[tokio::test]
async fn analysing_a_script_again_does_not_undo_a_later_alter() {
    let gateway = start(Engine::Sqlite).await;
    let setup = "CREATE TABLE d.plain (a INT); CREATE TABLE d.copy AS SELECT * FROM d.s;
        ALTER TABLE d.copy ADD COLUMNS (note STRING)";
    gateway.record("setup", setup).await;
    gateway.record("later", "ALTER TABLE d.plain ADD COLUMNS (b INT)").await;
    declare(&gateway, &["d.s(x y)"]).await;
    assert_eq!(columns(&gateway, "d.copy").await, ["x", "y", "note"]);
    assert_eq!(columns(&gateway, "d.plain").await, ["a", "b"]);
}

#[tokio::test]
async fn a_dropped_table_returns_with_its_id() {
    let gateway = start(Engine::Sqlite).await;
    gateway.record("make", "CREATE TABLE d.t (a INT)").await;
    let id = gateway.id("d.t").await;
    gateway.record("drop", "DROP TABLE d.t").await;
    assert!(asset(&gateway, "d.t", "id").await.is_null());
    gateway.record("make", "CREATE TABLE d.t (a INT)").await;
    assert_eq!(gateway.id("d.t").await, id);
}

#[tokio::test]
async fn a_crawled_table_is_left_to_its_crawler_which_follows_a_recorded_rename() {
    let gateway = start(Engine::Sqlite).await;
    let shop =
        Database::with(Engine::Sqlite, "CREATE TABLE orders (id, total); CREATE TABLE other (id)")
            .await;
    gateway.add_source("shop", &shop.url).await;
    let id = gateway.id("shop.orders").await;
    let tag = create(&gateway, "Tag", json!({ "name": "gold" })).await;
    label(&gateway, "addTags", "shop.orders", &tag).await;
    let rule =
        json!({ "name": "has id", "tableId": id, "column": "id", "check": { "notNull": {} } });
    create(&gateway, "QualityRule", rule).await;
    gateway.record("load", "INSERT INTO d.t SELECT id FROM shop.orders").await;

    let migration = "ALTER TABLE orders DROP COLUMN total; ALTER TABLE orders RENAME TO sales";
    gateway.record_with(json!({ "job": "migration", "source": "shop", "sql": migration })).await;
    assert_eq!(columns(&gateway, "shop.orders").await, ["id", "total"]);

    shop.run(migration).await;
    assert_eq!(gateway.crawl("shop").await["state"], "SUCCEEDED");
    assert_eq!(
        asset(
            &gateway,
            "shop.orders",
            "id qualifiedName tags { name } ... on Table { rules { name } }"
        )
        .await,
        json!({ "id": id, "qualifiedName": "shop.sales", "tags": [{ "name": "gold" }], "rules": [{ "name": "has id" }] })
    );
    assert_eq!(edges(&gateway, "d.t.id", "upstream: 1").await, ["shop.sales.id > d.t.id"]);
}
