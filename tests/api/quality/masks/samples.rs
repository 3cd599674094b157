//! What samples of failing rows, and results, show of a sensitive column.

use serde_json::json;

use super::{SAMPLE, Shop, custom};
use crate::quality::{assert_holds, run};

async fn people() -> Shop {
    let shop = Shop::new(
        "CREATE TABLE people (id integer, email text, phone text, pay integer);
        INSERT INTO people VALUES (1, 'reader@example.com', '555 010 7788', 91234), (2, NULL, NULL, NULL);
        CREATE TABLE visits (id integer, visitor text); INSERT INTO visits VALUES (1, 'guest@example.com');
        CREATE TABLE secrets (id integer, word text); INSERT INTO secrets VALUES (1, 'sesame');
        CREATE VIEW contacts AS SELECT id, email AS address FROM people;",
    )
    .await;
    let email = json!({ "name": "email", "mask": "EMAIL", "propagates": true });
    shop.label("Tag", email, "people.email").await;
    shop.label("Tag", json!({ "name": "phone", "mask": "PHONE" }), "people.phone").await;
    shop.label("Tag", json!({ "name": "pay", "mask": "WHOLE" }), "people.pay").await;
    shop.label("Tag", json!({ "name": "secret", "mask": "WHOLE" }), "secrets").await;
    shop
}

#[tokio::test]
async fn a_sample_masks_sensitive_values_however_the_rule_comes_by_them() {
    let shop = people().await;
    let (low, listing) = (json!({ "range": { "min": 2 } }), |sql| custom(sql, "FAILING_ROWS"));
    let key = json!({ "foreignKey": { "referencedTableId": shop.id("people").await, "referencedColumns": ["email"] } });
    // No crawl sees this, so no tag can be on the column.
    shop.source.run("ALTER TABLE people ADD passport text DEFAULT 'X123'").await;
    let cases = json!([
        ["people/id", low, [["1", "r***@example.com", "*** *** 7788", "***", "***"]]],
        ["people/email", { "notNull": {} }, [["2", null, null, null, "***"]]],
        ["visits/id", low, [["1", "guest@example.com"]]],
        ["contacts/id", low, [["1", "r***@example.com"]]],
        ["secrets/id", low, [["***", "***"]]],
        ["visits/visitor", key, [["1", "g***@example.com"]]],
        ["visits", listing("SELECT upper(visitor) AS loud FROM visits"), [["GUEST@EXAMPLE.COM"]]],
        ["visits", listing("SELECT v.id, p.email FROM visits v JOIN people p USING (id)"), [["1", "r***@example.com"]]],
        ["visits", listing("SELECT word FROM secrets"), [["***"]]],
        ["people", listing("SELECT email AS id, pay + 0 FROM people WHERE id = 1"), [["***", "***"]]],
        ["people", listing("SELECT id FROM people WHERE id = 0 UNION SELECT max(pay) FROM people"), [["***"]]],
        ["people", listing("WITH p(id) AS (SELECT max(pay) FROM people) SELECT id FROM p"), [["***"]]],
    ]);
    for (index, case) in cases.as_array().unwrap().iter().enumerate() {
        let id = shop.rule(&index.to_string(), case[0].as_str().unwrap(), case[1].clone()).await;
        assert_eq!(shop.ask(SAMPLE, json!({ "id": id })).await["rows"], case[2], "{case}");
    }
}

#[tokio::test]
async fn a_sample_is_as_long_as_asked_and_only_for_rules_on_rows() {
    let shop = people().await;
    let id = shop.rule("all", "people/id", json!({ "range": { "min": 9 } })).await;
    let sample = shop.ask(SAMPLE, json!({ "id": id, "first": 1 })).await;
    assert_eq!(sample["columns"], json!(["id", "email", "phone", "pay"]));
    assert_eq!(sample["rows"].as_array().unwrap().len(), 1);
    shop.refuses(SAMPLE, json!({ "id": id, "first": 101 }), "BAD_INPUT", "from 1 to 100").await;
    let id = shop.rule("rows", "people", json!({ "volume": { "min": 9 } })).await;
    assert_eq!(shop.ask(SAMPLE, json!({ "id": id })).await, json!(null));
}

#[tokio::test]
async fn a_result_keeps_no_sensitive_value() {
    let shop = people().await;
    let verdict = |result| {
        custom(&format!("SELECT {result} AS result, 'F' AS is_pass FROM people"), "VERDICT")
    };
    // SQLite quotes a bad JSON path in its error.
    let quoting = "json_extract('{}', email) IS NULL";
    let quoted = custom(&format!("SELECT id FROM people WHERE {quoting}"), "FAILING_ROWS");
    let cases = json!([
        ["people/pay", { "singleValue": { "measure": "MAX", "bounds": { "max": 5 } } }, null, "FAILED", "***"],
        ["people/pay", { "nullCount": { "max": 0 } }, null, "FAILED", "1"],
        ["visits/id", { "compare": { "measure": "SUM", "otherTableId": shop.id("people").await, "otherColumn": "pay" } }, null, "FAILED", "***"],
        ["visits", verdict("max(email)"), null, "FAILED", "***"],
        ["visits", verdict("count(email)"), null, "FAILED", "1"],
        ["visits", verdict("sum(id)"), null, "FAILED", "3"],
        ["people/id", { "notNull": {} }, quoting, "ERROR", null],
        ["visits", quoted, null, "ERROR", null],
    ]);
    let mut ids = Vec::new();
    for (index, case) in cases.as_array().unwrap().iter().enumerate() {
        let (name, place) = (index.to_string(), case[0].as_str().unwrap());
        ids.push(
            shop.rule_with(&name, place, case[1].clone(), json!({ "rowFilter": case[2] })).await,
        );
    }
    let task = run(&shop).await;
    for (index, case) in cases.as_array().unwrap().iter().enumerate() {
        let result = &task["results"][index.to_string()];
        assert_eq!([&result["outcome"], &result["actualValue"]], [&case[3], &case[4]], "{case}");
    }
    assert_holds(&task["results"]["6"]["message"], "sensitive");
    let refused = shop.send(SAMPLE, json!({ "id": ids[7] })).await;
    let told = format!("{task} {refused} {}", shop.get("{ alerts { nodes { message } } }").await);
    assert!(!told.contains("91234") && !told.contains("reader@"), "{told}");
}
