//! Dated and partitioned paths are one dataset.

use veinway_tests::{Engine, eventually, on_each_engine};

use super::*;
use crate::{setup, start};

on_each_engine!(what_the_release_kept_apart_is_joined_with_all_that_people_wrote);

fn lake(path: &str) -> Value {
    dataset("s3://lake", path)
}

fn daily(day: u32) -> Value {
    let raw = lake(&format!("/raw/dt=2026-03-{day:02}")).with("facets.schema", schema(&["email"]));
    let export = lake(&format!("/out/users_202603{day:02}.csv"));
    let export = export.with("facets.columnLineage", copied(&raw, &["email"]));
    event("COMPLETE", day, "export", &format!("day{day}")).moving(&[raw], &[export])
}

const FILES: [&str; 2] = ["s3://lake/out/users_*.csv", "s3://lake/raw"];

#[tokio::test]
async fn daily_runs_add_no_asset_and_no_change() {
    let gateway = start(Engine::Sqlite).await;
    send(&gateway, &daily(1)).await;
    let before = gateway.cursor().await;
    send_batch(&gateway, &(2..=31).map(daily).collect_vec()).await;
    assert_eq!(gateway.cursor().await, before);
    assert_eq!(names(&gateway, "FILE").await, FILES);
    assert_eq!(around(&gateway, FILES[1]).await, [format!("{} > {}", FILES[1], FILES[0])]);
    assert_eq!(column_edges(&gateway).await.len(), 1);

    let expired = lake("/raw/dt=2026-03-01");
    let expired = expired.with("facets.lifecycleStateChange.lifecycleStateChange", "DROP".into());
    send(&gateway, &event("COMPLETE", 40, "expire", "e").moving(&[], &[expired])).await;
    assert_eq!(names(&gateway, "FILE").await, FILES);
}

#[tokio::test]
async fn a_partition_is_its_table_and_a_dated_table_keeps_its_folder() {
    let gateway = start(Engine::Sqlite).await;
    let located = |name, path| lake(path).with("facets.symlinks", symlink(table(name), "TABLE"));
    let outputs = [
        located("dw.orders", "/dw/orders"),
        located("dw.hits_20260301", "/dw/hits_20260301"),
        located("dw.hits_20260302", "/dw/hits_20260302"),
    ];
    send(&gateway, &event("COMPLETE", 1, "load", "l").moving(&[], &outputs)).await;
    let partition = lake("/dw/orders/dt=2026-03-01/part-00000.parquet");
    send(&gateway, &event("COMPLETE", 2, "sum", "s").moving(&[partition], &[table("sums")])).await;
    let tables = ["dw.hits_20260301", "dw.hits_20260302", "dw.orders", "sums"];
    assert_eq!(names(&gateway, "TABLE, FILE").await, tables);
    assert!(around(&gateway, "sums").await.contains(&"dw.orders > sums".into()));
    assert_eq!(
        asset(&gateway, "s3://lake/dw/hits_20260302", "name").await["name"],
        "hits_20260302"
    );
}

/// `tests/released/series.py` had the first release write this backup.
async fn what_the_release_kept_apart_is_joined_with_all_that_people_wrote(engine: Engine) {
    let key = "dGhpcyBrZXkgaXMgZm9yIHRlc3RzIGFuZCBubyBtb3I=";
    let setup = setup().on(engine).await.env("VEINWAY_SECRET_KEY", key);
    let backup = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/released/1/series.gz");
    setup.run(&["restore", backup]).await.unwrap();
    let (gateway, _) = setup.start_guarded().await;
    let joined = ["dw.report", "dw.tmp_users_*", "s3://lake/raw"];
    eventually("the series are joined", async || {
        (names(&gateway, "TABLE, FILE").await == joined).then_some(())
    })
    .await;

    let page = "qualifiedName description tags { name } owners { name }
        ... on File { columns { nodes { name description tags { name } } } }";
    assert_eq!(
        asset(&gateway, "s3://lake/raw/dt=2026-01-02", page).await,
        json!({ "qualifiedName": "s3://lake/raw", "tags": [{ "name": "raw" }], "owners": [{ "name": "data" }],
            "description": "Sign-ups\n\n`s3://lake/raw/dt=2026-01-03`: Half of this day is missing",
            "columns": { "nodes": [{ "name": "email", "description": "As typed", "tags": [{ "name": "PII" }] }] } })
    );
    let staging = asset(&gateway, "dw.tmp_users_20260101", "description").await;
    assert_eq!(staging["description"], "Safe to drop");
    let edges = ["dw.tmp_users_* > dw.report", "s3://lake/raw > dw.tmp_users_*"];
    assert_eq!(around(&gateway, "dw.report").await, edges);
    assert_eq!(column_edges(&gateway).await.len(), 2);
    let masks = asset(&gateway, "report.email", "... on Column { masks { mask } }").await;
    assert!(each(&masks["masks"], "/mask").contains(&"EMAIL".into()), "{masks}");
    assert_eq!(job(&gateway, "stage", "runs { totalCount }").await["runs"]["totalCount"], 5);

    send(&gateway, &daily(1)).await;
    assert_eq!(names(&gateway, "FILE").await, FILES);
}
