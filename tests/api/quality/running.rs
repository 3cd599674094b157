//! Rules that cannot run.

use serde_json::json;
use veinway_tests::{Database, Engine, Mode, Proxy, eventually, on_each_engine};

use super::{CREATE_RULE, PIPELINE, Shop, assert_holds, run};
use crate::setup;

on_each_engine!(q6_custom_sql_neither_writes_nor_outlasts_its_time);

#[tokio::test]
#[ignore = "needs Postgres"]
async fn q3_a_bad_pattern_or_a_lost_source_is_an_error_for_the_rules_concerned() {
    let sql = "CREATE TABLE codes (code text); INSERT INTO codes VALUES ('a'), (NULL)";
    let remote = Database::with(Engine::Postgres, sql).await;
    let (shop, proxy) = (Shop::new(PIPELINE).await, Proxy::to(&remote.url).await);
    shop.add_source("remote", &proxy.url).await;
    shop.not_null("raw/id").await;
    shop.not_null("codes/code").await;
    for number in 0..19 {
        let pattern = if number == 7 { "(".into() } else { format!("a|{number}") };
        shop.rule(&number.to_string(), "codes/code", json!({ "regex": { "pattern": pattern } }))
            .await;
    }
    let task = run(&shop).await;
    assert_eq!(task["message"], "19 passed, 1 failed, 1 could not run");
    assert_holds(&task["results"]["7"]["message"], "regular expression");

    proxy.set(Mode::Cut);
    assert_eq!(run(&shop).await["message"], "1 passed, 0 failed, 20 could not run");
    proxy.set(Mode::Pass);
    run(&shop).await;
    let mut open = shop.alerts().await;
    assert_eq!(open.len(), 21);
    open.retain(|alert| alert.ends_with("OPEN"));
    open.sort();
    assert_eq!(open, ["7 CHECK_ERROR OPEN", "codes/code CHECK_FAILED OPEN"]);
}

async fn q6_custom_sql_neither_writes_nor_outlasts_its_time(engine: Engine) {
    let shop = Shop::on(setup().with(&["--check-timeout", "2s"]), engine, PIPELINE).await;
    let custom = |sql: &str| json!({ "customSql": { "sql": sql, "mode": "FAILING_ROWS" } });
    for sql in ["DELETE FROM raw", "SELECT 1; DELETE FROM raw", "SELECT * INTO copy FROM raw"] {
        let input = shop.input("write", "raw", custom(sql), json!({})).await;
        shop.refuses(CREATE_RULE, input, "BAD_INPUT", "read-only").await;
    }
    // The second statement of each pair fails for as long as the first is at work.
    let (slow, probe) = match engine {
        Engine::Sqlite => (
            "WITH RECURSIVE n(i) AS (SELECT id FROM raw UNION ALL SELECT i FROM n) SELECT i FROM n",
            "BEGIN EXCLUSIVE; COMMIT",
        ),
        Engine::Postgres => {
            ("SELECT id FROM raw WHERE pg_sleep(3600) IS NULL", "BEGIN; LOCK raw NOWAIT; COMMIT")
        }
        Engine::Mysql => (
            "SELECT id FROM raw WHERE sleep(3600) = 1",
            "SET lock_wait_timeout = 1; LOCK TABLES raw WRITE",
        ),
    };
    shop.rule("slow", "raw", custom(slow)).await;
    let task = run(&shop).await;
    assert_eq!(task["results"]["slow"]["outcome"], "ERROR", "{task}");
    assert_holds(&task["results"]["slow"]["message"], "time limit");
    eventually("the source has let go", async || shop.source.try_run(probe).await.ok()).await;
}

#[tokio::test]
async fn a_dropped_table_raises_an_alert_until_it_returns() {
    let shop = Shop::new(PIPELINE).await;
    shop.not_null("raw/id").await;
    shop.source.run("DROP TABLE raw").await;
    shop.crawl("shop").await;
    assert_holds(&run(&shop).await["results"]["raw/id"]["message"], "is deleted");
    assert_eq!(shop.alerts().await, ["raw/id CHECK_ERROR OPEN"]);
    shop.source.run("CREATE TABLE raw (id integer)").await;
    shop.crawl("shop").await;
    run(&shop).await;
    assert_eq!(shop.alerts().await, ["raw/id CHECK_ERROR RESOLVED"]);
}

#[tokio::test]
async fn deleting_a_source_switches_its_rules_off() {
    let shop = Shop::new(PIPELINE).await;
    shop.not_null("raw/id").await;
    shop.spoil("raw/id", true).await;
    run(&shop).await;
    shop.get("mutation { deleteSource(name: \"shop\") { name } }").await;
    assert_eq!(shop.alerts().await, ["raw/id CHECK_FAILED RESOLVED"]);
    let task = run(&shop).await;
    assert_eq!(
        json!([task["state"], task["message"]]),
        json!(["FAILED", "there is no rule to run"])
    );
}
