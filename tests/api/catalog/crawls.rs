//! What a crawl adds, keeps and deletes.

use serde_json::{Value, json};
use veinway_tests::{Database, Engine, each, on_each_engine};

use super::support::*;
use crate::start;

on_each_engine!(
    a_crawl_finds_columns_keys_statistics_and_lineage,
    a_dropped_table_returns_with_its_id_and_tags,
    a_crawl_adopts_placeholders,
    a_crawl_that_would_delete_most_tables_stops,
);

const SHOP: &str = "
    CREATE TABLE customers (id integer PRIMARY KEY, name varchar(20) NOT NULL, level int DEFAULT 3);
    CREATE TABLE orders (id integer PRIMARY KEY, customer_id integer,
        CONSTRAINT buyer FOREIGN KEY (customer_id) REFERENCES customers (id));
    CREATE VIEW buyers AS SELECT c.name AS buyer FROM orders o JOIN customers c ON c.id = o.customer_id;
    INSERT INTO customers VALUES (1, 'a', NULL), (2, 'b', 1);";

async fn a_crawl_finds_columns_keys_statistics_and_lineage(engine: Engine) {
    let (analyze, text, format) = match engine {
        Engine::Sqlite => ("ANALYZE", "varchar(20)", "sqlite"),
        Engine::Postgres => ("ANALYZE customers", "character varying(20)", "heap"),
        Engine::Mysql => ("ANALYZE TABLE customers", "varchar(20)", "InnoDB"),
    };
    let (gateway, shop) = crawled(engine, &format!("{SHOP} {analyze}")).await;
    let fields = "tableType rowCount sizeBytes crawledAt sourceCreatedAt storage { format } source { crawledAt }
        columns { nodes { name dataType isNullable defaultValue isPrimaryKey statistics { distinctCount } } }";
    let customers = table(&gateway, "customers", fields).await;
    let columns = &customers["columns"]["nodes"];
    assert_eq!(each(columns, "/name"), ["id", "name", "level"]);
    assert_eq!(each(columns, "/isPrimaryKey"), ["true", "false", "false"]);
    assert_eq!(each(columns, "/isNullable"), ["false", "false", "true"]);
    assert_eq!(each(columns, "/defaultValue"), ["null", "null", "3"]);
    assert_eq!(columns[1]["dataType"], text);
    assert_eq!(
        (&customers["rowCount"], &customers["storage"]["format"]),
        (&json!(2.0), &json!(format))
    );
    assert!(customers["sizeBytes"].as_f64().unwrap() > 0.0);
    assert!(
        customers["crawledAt"].is_string()
            && customers["crawledAt"] == customers["source"]["crawledAt"]
    );
    assert_eq!(customers["sourceCreatedAt"].is_string(), engine == Engine::Mysql);
    let statistics =
        if engine == Engine::Sqlite { Value::Null } else { json!({ "distinctCount": 2.0 }) };
    assert_eq!(columns[0]["statistics"], statistics);

    let keys = "foreignKeys { columns referencedColumns referencedTable { name } }";
    assert_eq!(
        table(&gateway, "orders", keys).await["foreignKeys"],
        json!([{ "columns": ["customer_id"], "referencedColumns": ["id"], "referencedTable": { "name": "customers" } }])
    );
    assert_eq!(inputs(&gateway, &gateway.id("buyers").await).await, ["customers", "orders"]);
    assert_eq!(inputs(&gateway, &gateway.id("buyers.buyer").await).await, ["name"]);

    let before = gateway.cursor().await;
    recrawl(&gateway).await;
    assert_eq!(gateway.cursor().await, before, "an unchanged crawl is no commit");

    shop.run(
        "ALTER TABLE orders ADD COLUMN note text; DROP VIEW buyers;
        CREATE VIEW buyers AS SELECT note AS buyer FROM orders",
    )
    .await;
    recrawl(&gateway).await;
    let orders =
        table(&gateway, "orders", "schemaVersions { nodes { changes { kind column } } }").await;
    assert_eq!(
        orders["schemaVersions"]["nodes"],
        json!([{ "changes": [{ "kind": "ADDED", "column": "note" }] }, { "changes": [] }])
    );
    assert_eq!(inputs(&gateway, &gateway.id("buyers.buyer").await).await, ["note"]);
}

async fn a_dropped_table_returns_with_its_id_and_tags(engine: Engine) {
    let create = "CREATE TABLE t (id int, email text); CREATE VIEW v AS SELECT email FROM t;";
    let (gateway, shop) = crawled(engine, &format!("{} {create}", create_tables(0..2))).await;
    let (t, email, v) = (gateway.id("t").await, gateway.id("t.email").await, gateway.id("v").await);
    tag(&gateway, &t, "gold").await;
    tag(&gateway, &email, "PII").await;

    shop.run("DROP VIEW v; DROP TABLE t").await;
    recrawl(&gateway).await;
    assert_eq!(table_names(&gateway).await, ["t0", "t1"]);
    assert_eq!(node(&gateway, &email, "status").await["status"], "DELETED");

    shop.run(create).await;
    recrawl(&gateway).await;
    assert_eq!(
        table(&gateway, "t", "id tags { name }").await,
        json!({ "id": t, "tags": [{ "name": "gold" }] })
    );
    assert_eq!(
        node(&gateway, &email, "status tags { name }").await,
        json!({ "status": "ACTIVE", "tags": [{ "name": "PII" }] })
    );
    assert_eq!(inputs(&gateway, &v).await, ["t"]);
}

async fn a_crawl_adopts_placeholders(engine: Engine) {
    let (gateway, shop) = tokio::join!(start(engine), Database::with(engine, SHOP));
    gateway.record("report", "INSERT INTO ads.report SELECT NAME FROM customers").await;
    let (id, name) = (gateway.id("customers").await, gateway.id("customers.name").await);
    assert_eq!(node(&gateway, &id, "status").await["status"], "INFERRED");
    tag(&gateway, &name, "PII").await;

    gateway.add_source("shop", &shop.url).await;
    assert_eq!(
        table(&gateway, "customers", "id status hasSchema source { name }").await,
        json!({ "id": id, "status": "ACTIVE", "hasSchema": true, "source": { "name": "shop" } })
    );
    assert_eq!(
        node(&gateway, &name, "name status tags { name }").await,
        json!({ "name": "name", "status": "ACTIVE", "tags": [{ "name": "PII" }] })
    );
    assert_eq!(inputs(&gateway, &gateway.id("ads.report").await).await, ["customers"]);
    assert_eq!(table_names(&gateway).await.len(), 4);
}

async fn a_crawl_that_would_delete_most_tables_stops(engine: Engine) {
    let (gateway, shop) = crawled(engine, &create_tables(0..3)).await;
    shop.run("DROP TABLE t0; DROP TABLE t1; CREATE TABLE t3 (id int)").await;
    let before = gateway.cursor().await;
    let task = gateway.crawl("shop").await;
    assert_eq!(task["state"], "FAILED");
    assert!(task["message"].as_str().unwrap().contains("2 of the source's 3 tables"), "{task}");
    assert_eq!(gateway.cursor().await, before);

    let force = "mutation { crawlSource(name: \"shop\", wait: true, allowMassDelete: true) { state done total } }";
    assert_eq!(gateway.get(force).await, json!({ "state": "SUCCEEDED", "done": 2, "total": 2 }));
    assert_eq!(table_names(&gateway).await, ["t2", "t3"]);
}

#[tokio::test]
async fn a_source_decides_what_a_crawled_table_is() {
    let (gateway, _shop) = crawled(Engine::Sqlite, "CREATE TABLE t (a int, b int)").await;
    let described =
        json!({ "name": "shop.t", "columns": [{ "name": "B", "description": "Mine" }] });
    let id = put(&gateway, PUT_TABLE, described).await;
    let columns = table(&gateway, "t", "columns { nodes { description } }").await;
    assert_eq!(each(&columns["columns"]["nodes"], "/description"), ["null", "Mine"]);

    let unknown = json!({ "input": { "name": "shop.t", "columns": [{ "name": "c" }] } });
    gateway.refuses(PUT_TABLE, unknown, "BAD_INPUT", "no column `c`").await;
    let retyped = json!({ "input": { "name": "shop.t", "tableType": "VIEW" } });
    gateway.refuses(PUT_TABLE, retyped, "CONFLICT", "is crawled").await;

    gateway.ask(DELETE, json!({ "id": id })).await;
    recrawl(&gateway).await;
    assert_eq!(gateway.id("t").await, id);
}
