//! Saving rules, and reading what they found.

use serde_json::json;
use veinway_tests::{Engine, each, eventually, on_each_engine};

use super::{CREATE_RULE, PIPELINE, Shop, UPDATE_RULE, rows, run};
use crate::setup;

on_each_engine!(results_make_a_history_and_a_report);

#[tokio::test]
async fn a_rule_is_checked_when_it_is_saved() {
    let shop = Shop::new(PIPELINE).await;
    shop.put_table("by_hand", &["id"]).await;
    let id = shop.not_null("raw/id").await;
    let custom = |sql| json!({ "customSql": { "sql": sql, "mode": "FAILING_ROWS" } });
    let cases = json!([
        ["raw/amont", { "notNull": {} }, {}, "column", "has no column `amont`"],
        ["raw", { "notNull": {} }, {}, "column", "needs a column"],
        ["raw/id", { "range": { "min": 2, "max": 1 } }, {}, "check.range.min", "above max"],
        ["raw/id", { "regex": { "pattern": "(" } }, {}, "check.regex.pattern", "unclosed"],
        ["raw/id", { "notNull": {} }, { "rowFilter": "amont > 1" }, "rowFilter", "no column amont"],
        ["raw/id", { "notNull": {} }, { "schedule": "daily" }, "schedule", "not a cron"],
        ["raw/id", { "notNull": {} }, { "schedule": "daily", "isEnabled": false }, "schedule", "not a cron"],
        ["raw", custom("SELEC 1"), {}, "check.customSql.sql", "read-only query"],
        ["by_hand/id", { "notNull": {} }, {}, "tableId", "in no source"],
    ]);
    for case in cases.as_array().unwrap() {
        let place = case[0].as_str().unwrap();
        let input = shop.input("new", place, case[1].clone(), case[2].clone()).await;
        let error = shop.refuses(CREATE_RULE, input, "BAD_INPUT", case[4].as_str().unwrap()).await;
        assert_eq!(error["extensions"]["field"], case[3], "{error}");
    }
    let twin = shop.input("RAW/id", "raw/id", json!({ "unique": {} }), json!({})).await;
    shop.refuses(CREATE_RULE, twin, "CONFLICT", "already has a rule").await;
    let change = json!({ "id": id, "input": { "column": "nope" } });
    shop.refuses(UPDATE_RULE, change, "BAD_INPUT", "no column `nope`").await;
    let saved = shop.get("{ qualityRules { nodes { name column { name } } } }").await;
    assert_eq!(rows(&saved["nodes"], &["/name", "/column/name"]), ["raw/id id"]);
}

async fn results_make_a_history_and_a_report(store: Engine) {
    let shop = Shop::on(setup().on(store).await, Engine::Sqlite, PIPELINE).await;
    let id = shop.not_null("raw/amount").await;
    shop.rule("rows", "raw", json!({ "volume": { "min": 1 } })).await;
    let filter = json!({ "rowFilter": "amount > 0" });
    shop.rule_with("key", "raw/id", json!({ "unique": {} }), filter).await;
    let broken = json!({ "customSql": { "sql": "SELECT * FROM nowhere", "mode": "FAILING_ROWS" } });
    shop.rule("broken", "raw", broken).await;
    shop.rule_with("off", "raw", json!({ "volume": { "max": 0 } }), json!({ "isEnabled": false }))
        .await;
    let report = "{ table(name: \"raw\") { quality {
        score ruleCount passedCount failedCount errorCount dimensions { dimension score } } } }";
    assert_eq!(shop.get(report).await["quality"]["score"], json!(null));

    run(&shop).await;
    for _ in 0..2 {
        shop.source.run("INSERT INTO raw VALUES (1, NULL)").await;
        assert_eq!(run(&shop).await["state"], "PARTIAL");
    }
    assert_eq!(
        shop.get(report).await["quality"],
        json!({ "score": 50.0, "ruleCount": 4, "passedCount": 2, "failedCount": 1, "errorCount": 1, "dimensions": [
            { "dimension": "COMPLETENESS", "score": 50.0 },
            { "dimension": "ACCURACY", "score": 0.0 },
            { "dimension": "CONSISTENCY", "score": 100.0 },
        ] })
    );

    let history = "query($id: ID!, $after: String) { node(id: $id) { ... on QualityRule {
        latestResult { message } history(first: 2, after: $after) {
            totalCount pageInfo { endCursor } nodes { outcome actualValue expectedValue } } } } }";
    let rule = shop.ask(history, json!({ "id": id })).await;
    assert_eq!(rule["latestResult"]["message"], "2 of 3 rows have no value in amount");
    let (page, fields) = (&rule["history"], ["/outcome", "/actualValue", "/expectedValue"]);
    assert_eq!(page["totalCount"], 3);
    assert_eq!(rows(&page["nodes"], &fields), ["FAILED 2 0", "FAILED 1 0"]);
    let rest = shop.ask(history, json!({ "id": id, "after": page["pageInfo"]["endCursor"] })).await;
    assert_eq!(rows(&rest["history"]["nodes"], &fields), ["PASSED 0 0"]);

    // What the rule found before says nothing of what it asks now.
    shop.ask(UPDATE_RULE, json!({ "id": id, "input": { "column": "id" } })).await;
    assert_eq!(shop.ask(history, json!({ "id": id })).await["latestResult"], json!(null));
}

#[tokio::test]
async fn a_schedule_runs_a_rule_unasked() {
    let shop = Shop::new(PIPELINE).await;
    let rule = async |name, is_enabled: bool| {
        let more = json!({ "schedule": "* * * * * *", "isEnabled": is_enabled });
        shop.rule_with(name, "raw/id", json!({ "notNull": {} }), more).await
    };
    rule("off", false).await;
    rule("on", true).await;
    shop.spoil("raw/id", true).await;
    eventually("it fails", async || {
        (shop.alerts().await == ["on CHECK_FAILED OPEN"]).then_some(())
    })
    .await;
    shop.spoil("raw/id", false).await;
    let resolved = ["on CHECK_FAILED RESOLVED"];
    eventually("it passes", async || (shop.alerts().await == resolved).then_some(())).await;
    let rules = shop.get("{ qualityRules { nodes { history { totalCount } } } }").await;
    assert_eq!(each(&rules["nodes"], "/history/totalCount")[1], "0");
}

#[tokio::test]
async fn accepting_a_baseline_ends_a_schema_change() {
    let shop = Shop::new(PIPELINE).await;
    let id = shop.rule("columns", "raw", json!({ "schemaChange": {} })).await;
    shop.source.run("ALTER TABLE raw DROP amount; ALTER TABLE raw ADD note text").await;
    shop.crawl("shop").await;
    assert_eq!(run(&shop).await["results"]["columns"]["message"], "dropped amount; added note");
    let accept = "mutation($id: ID!) { acceptSchemaBaseline(ruleId: $id) { id } }";
    shop.ask(accept, json!({ "id": id })).await;
    run(&shop).await;
    assert_eq!(shop.alerts().await, ["columns CHECK_FAILED RESOLVED"]);
}

#[tokio::test]
async fn a_loss_of_rows_fails_until_it_is_repaired_or_accepted() {
    let (fill, halve) =
        ("INSERT INTO raw SELECT id + 1, amount FROM raw", "DELETE FROM raw WHERE id > 1");
    let shop = Shop::new(&format!("{PIPELINE} {fill}")).await;
    let within =
        |min| json!({ "volumeChange": { "bounds": { "min": min, "max": 0.2 }, "relative": true } });
    let id = shop.rule("rows", "raw", within(-0.2)).await;
    let accept = "mutation($id: ID!) { acceptVolumeBaseline(ruleId: $id) { baselineRowCount } }";
    shop.refuses(accept, json!({ "id": id }), "CONFLICT", "run it first").await;
    let other = shop.not_null("raw/id").await;
    shop.refuses(accept, json!({ "id": other }), "BAD_INPUT", "volumeChange").await;
    let after = async |sql| {
        shop.source.run(sql).await;
        run(&shop).await["results"]["rows"]["outcome"].take()
    };
    let steps =
        [("SELECT 1", "PASSED"), (halve, "FAILED"), ("SELECT 1", "FAILED"), (fill, "PASSED")];
    for (sql, outcome) in steps.into_iter().chain([(halve, "FAILED")]) {
        assert_eq!(after(sql).await, outcome, "after {sql}");
    }
    shop.ask(UPDATE_RULE, json!({ "id": id, "input": { "check": within(-0.3) } })).await;
    assert_eq!(after("SELECT 1").await, "FAILED");

    // What is accepted is the level that was seen, and not whatever comes next.
    assert_eq!(shop.ask(accept, json!({ "id": id })).await["baselineRowCount"], 1.0);
    assert_eq!(after("DELETE FROM raw").await, "FAILED");
    assert_eq!(after("INSERT INTO raw VALUES (1, 1)").await, "PASSED");
    assert_eq!(shop.alerts().await, ["rows CHECK_FAILED RESOLVED"; 2]);
}
