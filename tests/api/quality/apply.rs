//! `veinway apply`.

use serde_json::{Value, json};
use tempfile::NamedTempFile;
use veinway_tests::each;

use super::{PIPELINE, Shop, check::cli};

const DEFINITIONS: &str = include_str!("definitions.yaml");

async fn shop() -> Shop {
    let shop = Shop::new(PIPELINE).await;
    shop.get(
        "mutation { createOwner(input: { name: \"finance\" }) { id }
        createClassification(input: { name: \"Sensitivity\" }) { id } }",
    )
    .await;
    shop
}

async fn apply(shop: &Shop, yaml: &str, options: &[&str]) -> (i32, String) {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, yaml).unwrap();
    let path = file.path().to_str().unwrap();
    let (status, text) = cli(shop, &[&["apply", path], options].concat()).await;
    (status, text.replace(path, "FILE"))
}

#[tokio::test]
async fn a_file_is_applied_once_and_a_dry_run_changes_nothing() {
    let shop = shop().await;
    let start = shop.cursor().await;
    let (status, text) = apply(&shop, DEFINITIONS, &["--dry-run"]).await;
    assert!(status == 0 && text.contains("8 created, 0 updated, 0 unchanged"), "{text}");
    assert!(text.contains("nothing was changed"), "{text}");
    assert_eq!(shop.cursor().await, start);

    assert_eq!(apply(&shop, DEFINITIONS, &[]).await.0, 0);
    assert_eq!(cli(&shop, &["check"]).await.0, 0);
    let saved = "{ tag(name: \"PII\") { mask classification { name } } term(name: \"Revenue\") { synonyms owner { name } }
        table(name: \"raw\") { rules { severity schedule rowFilter check } } }";
    let saved = shop.send(saved, json!({})).await["data"].take();
    assert_eq!(
        saved["tag"],
        json!({ "mask": "WHOLE", "classification": { "name": "Sensitivity" } })
    );
    assert_eq!(
        saved["term"],
        json!({ "synonyms": ["GMV", "销售额"], "owner": { "name": "finance" } })
    );
    let rules = &saved["table"]["rules"];
    assert_eq!(
        json!([rules[0]["severity"], rules[0]["schedule"], rules[1]["rowFilter"]]),
        json!(["CRITICAL", "0 6 * * *", "id > 0"])
    );
    assert_eq!(rules[1]["check"]["range"]["max"], "10.000000000000000001");

    let applied = shop.cursor().await;
    let as_windows_saves_it = format!("\u{feff}{}", DEFINITIONS.replace('\n', "\r\n"));
    let (_, text) = apply(&shop, &as_windows_saves_it, &[]).await;
    assert!(text.contains("0 created, 0 updated, 8 unchanged"), "{text}");
    assert_eq!(shop.cursor().await, applied);

    let (_, text) =
        apply(&shop, &DEFINITIONS.replace("CRITICAL", "INFO"), &["--format", "json"]).await;
    let report: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(
        each(&report["definitions"], "/outcome")[1..4],
        ["UNCHANGED", "UPDATED", "UNCHANGED"]
    );
}

#[tokio::test]
async fn every_check_of_the_api_can_be_written_in_a_file() {
    let shop = shop().await;
    let checks = shop.get("{ __type(name: \"CheckInput\") { inputFields { name } } }").await;
    let (_, known) = apply(&shop, &DEFINITIONS.replace("notNull", "notNul"), &[]).await;
    for name in each(&checks["inputFields"], "/name") {
        assert!(known.contains(&format!("`{name}`")), "no {name} in {known}");
    }
}

#[tokio::test]
async fn a_mistake_is_named_by_its_line_and_changes_nothing() {
    let shop = shop().await;
    let start = shop.cursor().await;
    for (right, wrong, line, words) in [
        ("Sensitivity", "Secrecy", 3, "no classification named `Secrecy`"),
        ("mask: WHOLE", "mask: ALL", 4, "WHOLE"),
        ("owner: finance", "owner: nobody", 11, "no owner named `nobody`"),
        ("    severity", "    severty", 17, "severty"),
        ("    severity", "   severity", 17, ""),
        ("0 6 * * *", "daily", 18, "not a cron"),
        ("Sane amount", "HAS AN ID", 21, "defined twice"),
        ("source: shop", "source: shops", 22, "no table named `raw` in `shops`"),
        ("id > 0", "ids > 0", 25, "no column ids"),
        ("min: 0,", "min: 11,", 27, "above max"),
        ("min: 0,", "min: low,", 27, "expected a number"),
        ("min: 0,", "mn: 0,", 27, "mn"),
        ("20.50", "many", 33, "holds numbers"),
        ("clean\n    column: id", "clean\n    column: key", 36, "no column `key`"),
        ("clean\n    column: id", "clean", 34, "needs a column"),
        ("referencedTable: raw", "referencedTable: row", 39, "no table named `row`"),
        ("SELECT *", "DELETE", 51, "read-only"),
    ] {
        let (status, text) = apply(&shop, &DEFINITIONS.replace(right, wrong), &[]).await;
        let is_named = text.contains(&format!("FILE:{line}: ")) && text.contains(words);
        assert!(status == 2 && is_named, "`{wrong}` gave {text}");
    }
    assert!(apply(&shop, "# Soon.\n", &[]).await.1.contains("defines no"));
    assert_eq!(shop.cursor().await, start);
}
