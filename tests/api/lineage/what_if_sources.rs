//! What a proposed change would do to a crawled database's views and rules.

use serde_json::json;
use veinway_tests::{Database, Engine, on_each_engine};

use super::{what_if::*, *};
use crate::start;

on_each_engine!(a_views_verdict_is_what_the_engine_does, a_rule_breaks_with_whatever_it_names);

const TABLES: &str =
    "CREATE TABLE orders (id int, buyer int, total int, state int, tax int, note int);
    CREATE TABLE users (id int, age int);";

async fn crawled(engine: Engine, sql: &str) -> (Gateway, Database) {
    let (gateway, database) = (start(Engine::Sqlite).await, Database::with(engine, sql).await);
    gateway.add_source("shop", &database.url).await;
    (gateway, database)
}

async fn a_views_verdict_is_what_the_engine_does(engine: Engine) {
    let schema = format!(
        "{TABLES} CREATE VIEW paid AS SELECT id, total FROM orders WHERE state = 1;
        CREATE VIEW large AS SELECT id FROM paid WHERE total > 9"
    );
    let (gateway, _database) = crawled(engine, &schema).await;
    let mut changes = vec![
        "ALTER TABLE orders DROP COLUMN note",
        "ALTER TABLE orders DROP COLUMN state",
        "ALTER TABLE orders ADD COLUMN extra int",
        "ALTER TABLE orders RENAME COLUMN state TO status",
        "ALTER TABLE orders RENAME TO sales",
        "DROP TABLE orders",
        "DROP VIEW paid",
        "DROP VIEW large; DROP VIEW paid; ALTER TABLE orders DROP COLUMN state; CREATE VIEW paid AS SELECT id FROM orders",
    ];
    changes.extend(match engine {
        Engine::Postgres => [
            "ALTER TABLE orders ALTER COLUMN total TYPE bigint",
            "ALTER TABLE orders RENAME total TO sum",
        ],
        Engine::Mysql => {
            ["ALTER TABLE orders MODIFY total bigint", "ALTER TABLE orders CHANGE total amount int"]
        }
        Engine::Sqlite => [
            "ALTER TABLE orders RENAME COLUMN total TO amount",
            "ALTER TABLE users RENAME TO people",
        ],
    });
    for sql in changes {
        let found = judge(&gateway, json!({ "source": "shop", "sql": sql })).await;
        let copy = Database::with(engine, &schema).await;
        let view = if sql.contains("DROP VIEW large") { "paid" } else { "large" };
        let fails = copy.try_run(sql).await.is_err()
            || copy.try_run(&format!("SELECT * FROM {view}")).await.is_err();
        assert_eq!(
            found.iter().any(|one| one.starts_with("BREAKS")),
            fails,
            "{sql} gave {found:#?}"
        );
        assert!(!found.iter().any(|one| one.starts_with("UNKNOWN")), "{sql} gave {found:#?}");
    }
}

async fn a_rule_breaks_with_whatever_it_names(engine: Engine) {
    let (gateway, _database) = crawled(engine, TABLES).await;
    let (orders, users) = (gateway.id("orders").await, gateway.id("users").await);
    let key = json!({ "foreignKey": { "referencedTableId": users, "referencedColumns": ["id"] } });
    let custom = json!({ "customSql": { "sql": "SELECT id FROM orders WHERE tax < 0", "mode": "FAILING_ROWS" } });
    for rule in [
        json!({ "name": "filled", "tableId": orders, "column": "total", "rowFilter": "state = 1", "check": { "notNull": {} } }),
        json!({ "name": "linked", "tableId": orders, "column": "buyer", "check": key }),
        json!({ "name": "taxed", "tableId": users, "check": custom }),
        json!({ "name": "stable", "tableId": users, "check": { "schemaChange": { "allowAdded": true } } }),
        json!({ "name": "off", "tableId": orders, "column": "note", "isEnabled": false, "check": { "notNull": {} } }),
    ] {
        create(&gateway, "QualityRule", rule).await;
    }
    expect(
        &gateway,
        json!({ "source": "shop" }),
        &[
            ("ALTER TABLE orders DROP COLUMN total", &["BREAKS filled on"]),
            ("ALTER TABLE orders DROP COLUMN state", &["BREAKS filled on"]),
            ("ALTER TABLE orders DROP COLUMN tax", &["BREAKS taxed on"]),
            ("ALTER TABLE users DROP COLUMN id", &["BREAKS stable on", "BREAKS linked on"]),
            ("ALTER TABLE users ADD COLUMN name int; ALTER TABLE orders DROP COLUMN note", &[]),
        ],
    )
    .await;
    let query =
        "{ changeImpact(input: { source: \"shop\", sql: \"ALTER TABLE orders DROP COLUMN tax\" }) {
        findings { rule { name } asset { name } } } }";
    assert_eq!(
        gateway.get(query).await["findings"],
        json!([{ "rule": { "name": "taxed" }, "asset": { "name": "users" } }])
    );
}
