//! What only some engines have: comments, privileges, partitions, types of their own.

use serde_json::{Value, json};
use veinway_tests::{Database, Engine, Mode, Proxy, each};

use super::support::*;
use crate::start;

/// Makes a test for Postgres and one for MySQL of each `async fn(Engine)`.
macro_rules! on_each_server {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            #[tokio::test]
            #[ignore = "needs Postgres"]
            async fn postgres() {
                super::$test(veinway_tests::Engine::Postgres).await;
            }

            #[tokio::test]
            #[ignore = "needs MySQL or MariaDB"]
            async fn mysql() {
                super::$test(veinway_tests::Engine::Mysql).await;
            }
        }
    )+};
}
pub(super) use on_each_server;

on_each_server!(
    a_persons_work_outlives_a_crawl,
    a_cut_connection_deletes_nothing,
    an_unreadable_table_is_kept,
);

async fn a_persons_work_outlives_a_crawl(engine: Engine) {
    let comment = |text| match engine {
        Engine::Postgres => format!("COMMENT ON TABLE t IS '{text}'"),
        _ => format!("ALTER TABLE t COMMENT '{text}'"),
    };
    let (gateway, shop) =
        crawled(engine, &format!("CREATE TABLE t (email text); {}", comment("Old"))).await;
    let id = gateway.id("t").await;
    gateway.ask(DESCRIBE, json!({ "id": id, "text": "Mine" })).await;
    tag(&gateway, &gateway.id("t.email").await, "PII").await;

    shop.run(&comment("新的")).await;
    recrawl(&gateway).await;
    let fields = "description descriptions { origin text } columns { nodes { tags { name } } }";
    assert_eq!(
        table(&gateway, "t", fields).await,
        json!({
            "description": "Mine",
            "descriptions": [{ "origin": "PERSON", "text": "Mine" }, { "origin": "CRAWL", "text": "新的" }],
            "columns": { "nodes": [{ "tags": [{ "name": "PII" }] }] },
        })
    );
    gateway.ask(DESCRIBE, json!({ "id": id, "text": null })).await;
    assert_eq!(table(&gateway, "t", "description").await["description"], "新的");
}

async fn a_cut_connection_deletes_nothing(engine: Engine) {
    let (gateway, shop) = tokio::join!(start(engine), Database::new(engine));
    shop.run(&create_tables(0..3)).await;
    let proxy = Proxy::to(&shop.url).await;
    gateway.add_source("shop", &format!("{}?sslmode=disable", proxy.url)).await;
    shop.run("DROP TABLE t0").await;

    let before = gateway.cursor().await;
    let columns =
        if engine == Engine::Postgres { "pg_attribute" } else { "information_schema.columns" };
    for (mode, cause) in [(Mode::CutAt(columns), "lost the source"), (Mode::Cut, "cannot connect")]
    {
        proxy.set(mode);
        let task = gateway.crawl("shop").await;
        assert!(
            task["state"] == "FAILED" && task["message"].as_str().unwrap().contains(cause),
            "{task}"
        );
    }
    assert_eq!(gateway.cursor().await, before);

    proxy.set(Mode::Pass);
    recrawl(&gateway).await;
    assert_eq!(table_names(&gateway).await, ["t1", "t2"]);
}

async fn an_unreadable_table_is_kept(engine: Engine) {
    let (gateway, shop) = tokio::join!(start(engine), Database::new(engine));
    let user = &shop.name;
    let (password, drop_grants) = match engine {
        Engine::Postgres => ("PASSWORD", format!("DROP OWNED BY {user};")),
        _ => ("IDENTIFIED BY", String::new()),
    };
    shop.run(&format!(
        "{} CREATE USER {user} {password} '{user}';
         GRANT SELECT, INSERT ON t0 TO {user}; GRANT SELECT ON t1 TO {user}",
        create_tables(0..2)
    ))
    .await;
    let (scheme, place) =
        (shop.url.split_once("://").unwrap().0, shop.url.rsplit_once('@').unwrap().1);
    gateway.add_source("shop", &format!("{scheme}://{user}:{user}@{place}")).await;

    shop.run(&format!("REVOKE SELECT ON t0 FROM {user}")).await;
    let task = gateway.crawl("shop").await;
    shop.run(&format!("{drop_grants} DROP USER {user}")).await;
    assert!(
        task["state"] == "PARTIAL"
            && task["message"].as_str().unwrap().contains("t0` (the source's user"),
        "{task}"
    );
    assert_eq!(table(&gateway, "t0", "columns { totalCount }").await["columns"]["totalCount"], 2);
}

#[tokio::test]
async fn a_broken_sqlite_view_is_kept() {
    let sql = "CREATE TABLE t (a); CREATE VIEW v AS SELECT a FROM t";
    let (gateway, shop) = crawled(Engine::Sqlite, sql).await;
    shop.run("DROP TABLE t").await;
    let task = gateway.crawl("shop").await;
    assert!(
        task["state"] == "PARTIAL" && task["message"].as_str().unwrap().contains("no such table"),
        "{task}"
    );
    assert_eq!(table_names(&gateway).await, ["v"]);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn partitions_are_reached_from_their_table() {
    let month = |month| {
        let again = if month == 12 { "PARTITION BY HASH (id)" } else { "" };
        format!("CREATE TABLE m{month:02} PARTITION OF sales FOR VALUES IN ({month}) {again};")
    };
    let sql = format!(
        "CREATE TABLE sales (id int, month int) PARTITION BY LIST (month); {}
         CREATE TABLE m12_all PARTITION OF m12 FOR VALUES WITH (MODULUS 1, REMAINDER 0);
         CREATE VIEW january AS SELECT id FROM m01",
        (1..=12).map(month).collect::<Vec<_>>().concat()
    );
    let (gateway, _shop) = crawled(Engine::Postgres, &sql).await;
    assert_eq!(table_names(&gateway).await, ["january", "sales"]);
    let fields = "columns { nodes { isPartitionKey } } partitions { totalCount nodes { name parentName bound } }";
    let sales = table(&gateway, "sales", fields).await;
    assert_eq!(each(&sales["columns"]["nodes"], "/isPartitionKey"), ["false", "true"]);
    let partitions = &sales["partitions"];
    assert_eq!(partitions["totalCount"], 13);
    assert_eq!(
        partitions["nodes"][0],
        json!({ "name": "m01", "parentName": Value::Null, "bound": "FOR VALUES IN (1)" })
    );
    assert_eq!(partitions["nodes"][12]["parentName"], "m12");
    assert_eq!(gateway.id("m12_all").await, gateway.id("sales").await);
    assert_eq!(inputs(&gateway, &gateway.id("january").await).await, ["sales"]);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn types_and_names_are_as_postgres_spells_them() {
    let sql = r#"CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN zip AS text;
        CREATE TABLE "a.b" (mood mood, "zip code" zip, scores numeric(4,1)[], "Seat" int, seat text);
        CREATE MATERIALIZED VIEW seats AS SELECT "Seat" AS upper, seat AS lower FROM "a.b" WITH NO DATA"#;
    let (gateway, shop) = crawled(Engine::Postgres, sql).await;
    let dotted =
        table(&gateway, "\"a.b\"", "qualifiedName columns { nodes { name dataType } }").await;
    assert_eq!(dotted["qualifiedName"], format!("{}.public.\"a.b\"", shop.name));
    let columns = &dotted["columns"]["nodes"];
    assert_eq!(each(columns, "/name"), ["mood", "zip code", "scores", "Seat", "seat"]);
    assert_eq!(
        each(columns, "/dataType"),
        ["public.mood", "public.zip", "numeric(4,1)[]", "integer", "text"]
    );
    assert_eq!(table(&gateway, "seats", "tableType").await["tableType"], "MATERIALIZED_VIEW");
    assert_ne!(gateway.id("\"a.b\".Seat").await, gateway.id("\"a.b\".seat").await);
    assert_eq!(inputs(&gateway, &gateway.id("seats.upper").await).await, ["Seat"]);
    assert_eq!(inputs(&gateway, &gateway.id("seats.lower").await).await, ["seat"]);
}
