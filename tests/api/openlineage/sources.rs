//! Reported tables meet crawled ones, and those that SQL names.

use reqwest::Url;
use veinway_tests::{Database, Engine, on_each_engine};

use super::*;
use crate::start;

on_each_engine!(a_crawled_table_is_one_asset_whichever_comes_first);

const SHOP: &str = "CREATE TABLE orders (id integer); CREATE TABLE totals (id integer)";

/// One of the source's tables, as the naming conventions have it. SQLite has none.
fn table_of(source: &Database, table: &str) -> Value {
    let address =
        || Url::parse(&source.url).map(|url| format!("localhost:{}", url.port().unwrap())).unwrap();
    match source.engine {
        Engine::Sqlite => dataset("shop", table),
        Engine::Postgres => dataset(
            &format!("postgres://{}", address()),
            &format!("{}.public.{table}", source.name),
        ),
        Engine::Mysql => {
            dataset(&format!("mysql://{}", address()), &format!("{}.{table}", source.name))
        }
    }
}

async fn inputs(gateway: &Gateway, name: &str) -> Vec<String> {
    let asset =
        asset(gateway, name, "lineage(downstream: 0) { edges { fromAsset { name } } }").await;
    each(&asset["lineage"]["edges"], "/fromAsset/name")
}

async fn a_crawled_table_is_one_asset_whichever_comes_first(engine: Engine) {
    let source = Database::with(engine, SHOP).await;
    let orders = table_of(&source, "orders").with("facets.schema", schema(&["id", "late"]));
    let totals =
        table_of(&source, "totals").with("facets.columnLineage", copied(&orders, &["id", "late"]));
    let run = event("COMPLETE", 1, "sum_up", "r").moving(&[orders], &[totals]);

    let (early, late) = tokio::join!(start(engine), start(engine));
    send(&early, &run).await;
    let id = early.id("orders").await;
    early.add_source("shop", &source.url).await;
    assert_eq!(early.id("orders").await, id);
    late.add_source("shop", &source.url).await;
    send(&late, &run).await;
    for gateway in [&early, &late] {
        assert_eq!(names(gateway, "TABLE").await.len(), 2);
        let page =
            asset(gateway, "orders", "source { name } ... on Table { columns { totalCount } }")
                .await;
        assert_eq!(page, json!({ "source": { "name": "shop" }, "columns": { "totalCount": 1 } }));
        assert_eq!(inputs(gateway, "totals.id").await, ["id"]);
    }

    source.run("ALTER TABLE orders ADD late integer; ALTER TABLE totals ADD late integer").await;
    for gateway in [&early, &late] {
        gateway.crawl("shop").await;
        assert_eq!(inputs(gateway, "totals.late").await, ["late"]);
    }
}

#[tokio::test]
async fn a_namesake_on_another_server_is_another_table() {
    let (gateway, source) =
        tokio::join!(start(Engine::Sqlite), Database::with(Engine::Sqlite, SHOP));
    let reading = |run, name| {
        event("START", 1, "job", run).moving(&[dataset("mysql://staging:3306", name)], &[])
    };
    send(&gateway, &reading("a", "shop.orders")).await;
    gateway.add_source("shop", &source.url).await;
    send(&gateway, &reading("b", "shop.totals")).await;
    assert_eq!(
        names(&gateway, "TABLE").await,
        ["shop.orders", "shop.orders", "shop.totals", "shop.totals"]
    );
}

#[tokio::test]
async fn a_declared_table_is_on_one_server_only() {
    let gateway = start(Engine::Sqlite).await;
    let id = gateway.put_table("shop.public.t", &["id"]).await;
    let writing = |server: &str| {
        let output = dataset(&format!("postgres://{server}"), "shop.public.t");
        event("COMPLETE", 1, server, server).moving(&[table(&format!("from_{server}"))], &[output])
    };
    send_batch(&gateway, &[writing("live"), writing("staging")]).await;
    send(&gateway, &writing("test")).await;
    let live = "\"postgres://live:5432/shop.public.t\"";
    assert_eq!(gateway.id(live).await, id);
    assert_eq!(inputs(&gateway, live).await, ["from_live"]);
}

#[tokio::test]
async fn recorded_sql_and_events_share_their_tables() {
    let gateway = start(Engine::Sqlite).await;
    gateway.record("first", "INSERT INTO dw.b SELECT id FROM dw.a").await;
    send(&gateway, &event("COMPLETE", 1, "second", "r").moving(&[table("dw.b")], &[table("dw.c")]))
        .await;
    gateway.record("third", "INSERT INTO dw.d SELECT id FROM dw.c").await;
    assert_eq!(around(&gateway, "dw.a").await, ["dw.a > dw.b", "dw.b > dw.c", "dw.c > dw.d"]);
}
