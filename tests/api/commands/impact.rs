//! `veinway impact`.

use serde_json::json;
use veinway_tests::Engine;

use super::Files;
use crate::{lineage::declare, start};

#[tokio::test]
async fn the_exit_code_and_the_report_follow_the_verdict() {
    let gateway = start(Engine::Sqlite).await;
    declare(&gateway, &["d.orders(id state note)", "d.sales(id)"]).await;
    let files = Files::new(&[
        ("jobs/daily/load.sql", "INSERT INTO d.sales SELECT id FROM d.orders\nWHERE state = 1"),
        ("safe.sql", "ALTER TABLE d.orders DROP COLUMN note -- unused"),
        ("drop.sql", "ALTER TABLE d.orders DROP COLUMN state"),
        ("typo.sql", "-- tidy up\nALTER TABLE d.orders DROP COLUMN stat"),
    ]);
    let run = async |line: &str| files.run(&format!("{line} --url {}", gateway.url)).await;
    run("record jobs").await.exits(0);

    assert!(run("impact safe.sql").await.exits(0).out.starts_with("## SAFE"));
    let expected = "\
## BREAKS: this change would make something fail

### Breaks (1)

- `daily/load` (job): filters on `d.orders.state`, which would be dropped
  - At line 2 of `daily/load`
  - Path: `d.orders` → `daily/load`
";
    assert_eq!(run("impact safe.sql drop.sql").await.exits(1).out, expected);
    let found = &run("impact safe.sql typo.sql --format json").await.exits(2).json()["findings"][0];
    assert_eq!((&found["file"], &found["line"]), (&json!("typo.sql"), &json!(2)));

    files.write("jobs/daily/load.sql", "INSERT INTO d.sales SELECT id FROM d.orders");
    assert!(
        run("impact drop.sql jobs/daily/load.sql --jobs jobs")
            .await
            .exits(0)
            .out
            .starts_with("## CHANGES")
    );
    files.write("jobs/new.sql", "SELECT id FROM d.sales");
    run("impact jobs/new.sql --jobs jobs").await.exits(2);
    run("impact jobs/new.sql --jobs jobs --allow-new-jobs").await.exits(0);
    run("impact safe.sql --source nowhere").await.fails_with("NOT_FOUND");
}

#[tokio::test]
async fn names_from_the_catalog_cannot_become_markup() {
    let gateway = start(Engine::Sqlite).await;
    let markup = "` @all ![x](//example/x) <img> ``*b*";
    gateway.put_table("t", &["id", markup]).await;
    let sql = format!("SELECT \"{markup}\" FROM t");
    gateway.record_with(json!({ "job": markup, "sql": sql, "dialect": "POSTGRES" })).await;
    let files = Files::new(&[("drop.sql", &format!("ALTER TABLE t DROP COLUMN \"{markup}\""))]);
    let report = files
        .run(&format!("impact drop.sql --dialect postgres --url {}", gateway.url))
        .await
        .exits(1)
        .out;
    assert!(report.contains("@all") && !report.contains("``"), "{report}");
    for line in report.lines() {
        let prose: String = line.split('`').step_by(2).collect();
        assert!(
            line.matches('`').count() % 2 == 0 && !prose.contains(['@', '[', '<', '*', '/']),
            "{line}"
        );
    }
}
