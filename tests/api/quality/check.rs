//! `veinway check`.

use serde_json::{Value, json};

use super::{PIPELINE, Shop, rows};

/// The exit status, and all that was printed.
pub(super) async fn cli(shop: &Shop, arguments: &[&str]) -> (i32, String) {
    let output = shop.cli(arguments).await;
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

#[tokio::test]
async fn the_exit_status_tells_passed_from_failed_from_could_not_run() {
    let shop = Shop::new(PIPELINE).await;
    let (good, bad) = (shop.not_null("raw/id").await, shop.not_null("clean/id").await);
    let broken = shop.not_null("clean/amount").await;
    shop.source.run("UPDATE clean SET id = NULL; ALTER TABLE clean DROP amount").await;
    let [good, bad, broken] = [&good, &bad, &broken].map(|id| id.as_str().unwrap());
    let cases: [(&[&str], _, _); 8] = [
        (&["--table", "raw"], 0, "1 passed, 0 failed, 0 could not run"),
        (&["--rule", good, "--rule", bad], 1, "1 of 1 row has no value in id"),
        (&["--rule", good, "--rule", broken], 2, "no such column"),
        (&[], 1, "1 passed, 1 failed, 1 could not run"),
        (&["--table", "report"], 2, "no rule to run"),
        (&["--table", "missing"], 2, "no table named `missing`"),
        (&["--table", "raw", "--rule", bad], 2, "on that table"),
        (&["--rule", "rule_1"], 2, "no rule with the id"),
    ];
    for (arguments, status, words) in cases {
        let found = cli(&shop, &[&["check"], arguments].concat()).await;
        assert!(found.0 == status && found.1.contains(words), "{arguments:?} gave {found:?}");
    }
    let report: Value =
        serde_json::from_str(&cli(&shop, &["check", "--format", "json"]).await.1).unwrap();
    assert_eq!(json!([report["passed"], report["failed"], report["errors"]]), json!([1, 1, 1]));
    assert_eq!(
        rows(&report["results"], &["/outcome", "/rule/name", "/actualValue"]),
        ["PASSED raw/id 0", "FAILED clean/id 1", "ERROR clean/amount null"]
    );
}

#[tokio::test]
async fn a_failure_beyond_the_first_page_counts() {
    let shop = Shop::new(PIPELINE).await;
    let table = shop.id("raw").await;
    let rule = |n: usize| json!({ "name": n.to_string(), "tableId": table, "check": { "volume": { "max": n } } });
    let apply = "mutation($rules: [CreateQualityRuleInput!]!) { applyDefinitions(input: { rules: $rules }) { rules } }";
    shop.ask(apply, json!({ "rules": (0..502).map(rule).collect::<Value>() })).await;
    let (status, text) = cli(&shop, &["check", "--format", "json"]).await;
    let report: Value = serde_json::from_str(&text).unwrap();
    assert_eq!((status, report["results"].as_array().unwrap().len()), (1, 502));
}
