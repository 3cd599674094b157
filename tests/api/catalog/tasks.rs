//! Crawls as tasks: schedules and restarts.

use serde_json::{Value, json};
use sqlx::{Connection, SqliteConnection};
use veinway_tests::{Database, Engine, Gateway, eventually, on_each_engine};

use super::support::*;
use crate::start;

on_each_engine!(
    a_schedule_starts_crawls,
    a_task_outlives_its_process,
    each_source_has_its_latest_crawl
);

async fn each_source_has_its_latest_crawl(engine: Engine) {
    let (gateway, shop) = crawled(engine, &create_tables(0..1)).await;
    gateway.add_source("twin", &shop.url).await;
    put(&gateway, CREATE_SOURCE, json!({ "name": "unread", "url": shop.url, "schedule": null }))
        .await;
    let crawl = async |name| {
        let crawl = "mutation($name: String!) { crawlSource(name: $name, wait: true) { id } }";
        json!({ "latestCrawl": gateway.ask(crawl, json!({ "name": name })).await })
    };
    let expected = json!([crawl("shop").await, crawl("twin").await, { "latestCrawl": null }]);

    assert_eq!(
        gateway.get("{ sources { nodes { latestCrawl { id } } } }").await["nodes"],
        expected
    );
}

async fn a_schedule_starts_crawls(engine: Engine) {
    let (gateway, shop) = crawled(engine, &create_tables(0..1)).await;
    shop.run(&create_tables(1..2)).await;
    put(&gateway, UPDATE_SOURCE, json!({ "schedule": "* * * * * *" })).await;
    eventually("t1 is found", async || (table_names(&gateway).await.len() == 2).then_some(()))
        .await;
    let latest = gateway
        .get("{ tasks(kind: CRAWL, first: 1) { nodes { requestedBy source { name } } } }")
        .await;
    assert_eq!(
        latest["nodes"],
        json!([{ "requestedBy": "veinway", "source": { "name": "shop" } }])
    );
}

async fn a_task_outlives_its_process(store: Engine) {
    let (gateway, shop) = tokio::join!(start(store), Database::new(Engine::Sqlite));
    gateway.add_source("shop", &shop.url).await;
    // The crawl waits for this transaction's lock.
    let mut writer = SqliteConnection::connect(&shop.url).await.unwrap();
    sqlx::raw_sql("BEGIN EXCLUSIVE; CREATE TABLE t (a)").execute(&mut writer).await.unwrap();
    let task = gateway.get("mutation { crawlSource(name: \"shop\") { id } }").await;
    reaches(&gateway, &task, "RUNNING").await;

    let setup = gateway.kill().await;
    sqlx::raw_sql("COMMIT").execute(&mut writer).await.unwrap();
    let gateway = setup.start().await;
    reaches(&gateway, &task, "SUCCEEDED").await;
    assert_eq!(table_names(&gateway).await, ["t"]);
}

async fn reaches(gateway: &Gateway, task: &Value, state: &str) {
    eventually(state, async || {
        let task =
            gateway.ask("query($id: ID!) { task(id: $id) { state message } }", task.clone()).await;
        assert_ne!(task["state"], "FAILED", "{task}");
        (task["state"] == state).then_some(())
    })
    .await;
}
