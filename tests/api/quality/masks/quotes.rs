//! The paths that an engine's words and figures take.

use std::io::Read;

use serde_json::{Value, json};
use veinway_tests::{Engine, eventually, on_each_engine};

use super::{PEOPLE, SAMPLE, SECRET, Shop, assert_hidden, custom, event, failing_on, shop};
use crate::{
    quality::{assert_holds, notifications::webhook, run},
    setup,
};

on_each_engine!(
    an_error_of_a_view_is_kept_out_of_everything,
    a_new_mask_takes_its_values_out_of_all_that_is_stored,
);

async fn an_error_of_a_view_is_kept_out_of_everything(source: Engine) {
    let failing = failing_on(source, "ssn");
    let views = format!(
        "CREATE VIEW cast_out AS SELECT id, {failing} AS number FROM people;
        CREATE VIEW cast_in AS SELECT id FROM people WHERE {failing} IS NULL;"
    );
    let shop = shop(source, &views).await;
    shop.mask("people.ssn").await;
    let rules = [
        shop.rule("out", "cast_out/number", json!({ "regex": { "pattern": "a" } })).await,
        shop.rule("in", "cast_in/id", json!({ "range": { "min": 5 } })).await,
    ];
    let task = run(&shop).await;
    for (name, id) in ["out", "in"].into_iter().zip(rules) {
        assert_holds(&task["results"][name]["message"], "could quote a sensitive value");
        shop.refuses(SAMPLE, json!({ "id": id }), "UNAVAILABLE", "could quote a sensitive").await;
    }
    assert_hidden(&format!("{task} {} {}", shop.everything().await, shop.log()));
}

#[tokio::test]
async fn a_hidden_error_still_names_its_kind_and_another_tables_is_shown() {
    let shop = shop(Engine::Sqlite, "").await;
    shop.mask("people.ssn").await;
    shop.not_null("people/name").await;
    shop.not_null("copy/label").await;
    shop.source.run("ALTER TABLE people DROP name; ALTER TABLE copy DROP label").await;
    let results = run(&shop).await["results"].take();
    assert_holds(&results["people/name"]["message"], "a table, column or function does not exist");
    assert_holds(&results["copy/label"]["message"], "no such column: label");
}

async fn a_new_mask_takes_its_values_out_of_all_that_is_stored(store: Engine) {
    let sql = format!(
        "{PEOPLE} CREATE TABLE pay (id integer, sum integer); INSERT INTO pay VALUES (7, {SECRET});
        CREATE VIEW broken AS SELECT id FROM pay WHERE {} IS NULL;",
        failing_on(Engine::Sqlite, "sum")
    );
    let setup = setup().on(store).await.with(&["--notify-after", "0s"]);
    let shop = Shop::on(setup, Engine::Sqlite, &sql).await;
    let mut receiver = webhook(&shop, usize::MAX, json!({ "wantsDigest": true })).await;
    let most = json!({ "singleValue": { "measure": "MAX", "bounds": { "max": 5 } } });
    let pay = shop.id("pay").await;
    let compare =
        json!({ "compare": { "measure": "SUM", "otherTableId": pay, "otherColumn": "sum" } });
    shop.rule("ids", "pay/id", most.clone()).await;
    shop.rule("compared", "spare/id", compare).await;
    shop.rule(
        "verdict",
        "spare",
        custom("SELECT sum AS result, 'F' AS is_pass FROM pay", "VERDICT"),
    )
    .await;
    shop.not_null("broken/id").await;
    let deleted = shop.rule("deleted", "pay/sum", most.clone()).await;
    let edited = shop.rule("edited", "pay/sum", most).await;
    shop.job("load", "INSERT INTO spare SELECT id FROM pay").await;
    run(&shop).await;
    shop.get("mutation { sendDigest(wait: true) { id } }").await;
    shop.mutate(format!("deleteQualityRule(id: {deleted})")).await;
    shop.mutate(format!(
        "updateQualityRule(id: {edited}, input: {{ check: {{ notNull: {{}} }} }})"
    ))
    .await;
    assert!(shop.everything().await.contains("search finds"));
    let refused = loop {
        let body = receiver.json().await;
        if body["kind"] == "ALERTS_OPENED" && body.to_string().contains(SECRET) {
            break body["id"].clone();
        }
    };

    shop.mask("pay.sum").await;
    let stored = shop.everything().await;
    assert_hidden(&stored);
    assert!(stored.contains("the maximum of id is 7"), "{stored}");
    let is_clean = |body: &Value| body["id"] == refused && !body.to_string().contains(SECRET);
    eventually("it is sent without", async || is_clean(&receiver.json().await).then_some(())).await;

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("backup.gz");
    shop.setup.run(&["backup", file.to_str().unwrap()]).await.unwrap();
    let mut backup = String::new();
    flate2::read::GzDecoder::new(std::fs::File::open(file).unwrap())
        .read_to_string(&mut backup)
        .unwrap();
    assert_hidden(&backup);
}

#[tokio::test]
async fn what_a_job_reports_of_masked_data_is_hidden() {
    for is_tagged_first in [true, false] {
        let shop = shop(Engine::Sqlite, "").await;
        if is_tagged_first {
            shop.mask("people.ssn").await;
        }
        let (people, copy) = (shop.dataset("people").await, shop.dataset("copy").await);
        let mut failed = event("load", &people, &copy, &[("ssn", "code")]);
        let test = |name, column, actual| json!({ "assertion": name, "column": column, "success": false, "actual": actual });
        let tests =
            [test("max", "ssn", SECRET), test("max", "id", "41"), test("not_null", "ssn", "3")];
        failed["inputs"][0]["inputFacets"]["dataQualityAssertions"]["assertions"] = tests.into();
        failed["eventType"] = "FAIL".into();
        let words = format!("The value '{SECRET}' cannot be cast to INT");
        failed["run"]["facets"]["errorMessage"] = json!({ "message": words, "stackTrace": words });
        let mut other = event("other", &super::temporary("a"), &super::temporary("b"), &[]);
        other["run"]["facets"]["errorMessage"] = json!({ "message": "out of memory" });
        shop.report(&[failed, other]).await;
        shop.rule("late", "copy", json!({ "volume": { "min": 9 } })).await;
        run(&shop).await;
        if !is_tagged_first {
            assert!(shop.everything().await.contains(SECRET));
            shop.mask("people.ssn").await;
        }
        let stored = shop.everything().await;
        assert_hidden(&stored);
        for words in ["found 41", "A run of `load` failed", "out of memory"] {
            assert!(stored.contains(words), "no `{words}` in {stored}");
        }
    }
}
