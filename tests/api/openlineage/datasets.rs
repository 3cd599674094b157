//! What a dataset's names make of it.

use veinway_tests::{Engine, on_each_engine};

use super::*;
use crate::start;

on_each_engine!(a_path_and_a_table_name_are_one_table);

fn writing(second: u32, job: &str, output: Value) -> Value {
    event("COMPLETE", second, job, &format!("{job}{second}")).moving(&[table("src")], &[output])
}

fn folder(path: &str) -> Value {
    dataset("hdfs://namenode:8020", path)
}

async fn a_path_and_a_table_name_are_one_table(engine: Engine) {
    let gateway = start(engine).await;
    let location = "hdfs://namenode:8020/dw/orders";
    send(&gateway, &writing(1, "by_path", folder("/dw/orders/"))).await;
    let file = gateway.id(location).await;
    let reading =
        event("COMPLETE", 2, "by_name", "n").moving(&[table("DW.Orders")], &[table("dw.sums")]);
    send(&gateway, &reading).await;
    let tag = gateway.get("mutation { createTag(input: { name: \"gold\" }) { id } }").await;
    let tagged = gateway.id("dw.orders").await;
    let add =
        format!("mutation {{ addTags(assetId: {tagged}, tagIds: [{}]) {{ id }} }}", tag["id"]);
    gateway.get(&add).await;

    let spark = folder("/dw/orders").with("facets.symlinks", symlink(table("dw.orders"), "TABLE"));
    let hive =
        table("dw.orders").with("facets.symlinks", symlink(folder("/dw/orders"), "LOCATION"));
    send(&gateway, &writing(3, "spark", spark)).await;
    send(&gateway, &writing(4, "hive", hive)).await;
    assert_eq!(names(&gateway, "TABLE, FILE").await, ["dw.orders", "dw.sums", "src"]);
    assert_eq!(
        asset(&gateway, location, "id kind tags { name } ... on Table { storage { location } }")
            .await,
        json!({ "id": file, "kind": "TABLE", "tags": [{ "name": "gold" }], "storage": { "location": location } })
    );
    let edges = around(&gateway, "dw.orders").await;
    assert_eq!(
        edges,
        ["dw.orders > dw.sums", "src > dw.orders", "src > dw.orders", "src > dw.orders"]
    );
    let search = "{ search(query: \"orders\", filter: { kinds: [TABLE, FILE] }, fresh: true) { nodes { kind } } }";
    assert_eq!(each(&gateway.get(search).await["nodes"], "/kind"), ["TABLE"]);
}

#[tokio::test]
async fn namespaces_decide_kinds_and_tell_namesakes_apart() {
    let gateway = start(Engine::Sqlite).await;
    let sql_name = |topic| {
        let link = symlink(dataset("kafka://broker:9092", "catalog.db.sink"), "TABLE");
        dataset("kafka://broker:9092", topic).with("facets.symlinks", link)
    };
    let inputs = [
        dataset("s3a://lake", "/raw/a.csv"),
        dataset("s3://lake/raw", "a.csv"),
        dataset("file", "/tmp/b"),
        dataset("bigquery", "project.sales.t"),
        dataset("postgres://etl:hunter2@live", "shop.public.t"),
        dataset("postgresql://live:5432", "shop.public.t"),
        dataset("postgres://staging:5432", "shop.public.t"),
        dataset("arn:aws:glue:eu-west-1:1", "table/lake/t"),
        sql_name("clicks"),
        sql_name("views"),
    ];
    send(&gateway, &event("START", 1, "job", "r").moving(&inputs, &[])).await;
    assert_eq!(names(&gateway, "FILE").await, ["file:///tmp/b", "s3://lake/raw/a.csv"]);
    assert_eq!(names(&gateway, "TOPIC").await, ["clicks", "views"]);
    let tables = ["lake.t", "project.sales.t", "shop.public.t", "shop.public.t"];
    assert_eq!(names(&gateway, "TABLE").await, tables);
    let live = asset(&gateway, "\"postgres://live:5432/shop.public.t\"", "properties").await;
    assert_eq!(live["properties"], json!({ "openlineage.namespace": "postgres://live:5432" }));
    assert!(!picture(&gateway).await.concat().contains("hunter2"));
}

#[tokio::test]
async fn two_tables_in_one_folder_stay_two() {
    let gateway = start(Engine::Sqlite).await;
    for name in ["dw.b", "dw.a"] {
        let output = folder("/shared").with("facets.symlinks", symlink(table(name), "TABLE"));
        send(&gateway, &writing(1, name.trim_start_matches("dw."), output)).await;
    }
    assert_eq!(around(&gateway, "src").await, ["src > dw.a", "src > dw.b"]);
}

#[tokio::test]
async fn a_table_is_dropped_and_renamed_by_the_latest_completed_event() {
    let gateway = start(Engine::Sqlite).await;
    let changed = |name, change: Value| table(name).with("facets.lifecycleStateChange", change);
    let dropped = changed("dw.t", json!({ "lifecycleStateChange": "DROP" }));
    send(&gateway, &writing(1, "make", table("dw.t"))).await;
    let id = gateway.id("dw.t").await;
    send(&gateway, &event("FAIL", 2, "drop", "f").moving(&[], std::slice::from_ref(&dropped)))
        .await;
    assert_eq!(names(&gateway, "TABLE").await, ["dw.t", "src"]);
    send(&gateway, &event("COMPLETE", 4, "drop", "d").moving(&[], &[dropped])).await;
    send(&gateway, &writing(3, "make", table("dw.t"))).await;
    assert_eq!(names(&gateway, "TABLE").await, ["src"]);
    send(&gateway, &writing(5, "make", table("dw.t"))).await;
    assert_eq!(gateway.id("dw.t").await, id);

    let rename = json!({ "lifecycleStateChange": "RENAME", "previousIdentifier": table("dw.t") });
    send(&gateway, &event("COMPLETE", 6, "move", "m").moving(&[], &[changed("dw.u", rename)]))
        .await;
    assert_eq!(names(&gateway, "TABLE").await, ["dw.u", "src"]);
    assert!(around(&gateway, "src").await.contains(&"dw.t > dw.u".into()));
}

#[tokio::test]
async fn a_merge_by_hand_holds_for_later_events() {
    let gateway = start(Engine::Sqlite).await;
    let output = |name| table(name).with("facets.columnLineage", copied(&table("src"), &["id"]));
    send_batch(&gateway, &[writing(1, "one", output("a")), writing(1, "two", output("z"))]).await;
    let (from, into) = (gateway.id("a").await, gateway.id("z").await);
    gateway.get(&format!("mutation {{ mergeAssets(from: {from}, into: {into}) {{ id }} }}")).await;
    assert_eq!(around(&gateway, "src.id").await, ["src.id > z.id", "src.id > z.id"]);
    let described = output("a").with("facets.documentation.description", "Kept".into());
    send(&gateway, &writing(2, "one", described)).await;
    assert_eq!(names(&gateway, "TABLE").await, ["src", "z"]);
    assert_eq!(asset(&gateway, "z", "description").await["description"], "Kept");
}

#[tokio::test]
async fn a_deleted_job_returns_with_its_next_run() {
    let gateway = start(Engine::Sqlite).await;
    send(&gateway, &writing(1, "load", table("t"))).await;
    let id = gateway.id("load").await;
    gateway.get(&format!("mutation {{ deleteAsset(id: {id}) {{ id }} }}")).await;
    assert_eq!(around(&gateway, "t").await, [""; 0]);
    send(&gateway, &writing(2, "load", table("t"))).await;
    assert_eq!(
        (gateway.id("load").await, around(&gateway, "t").await),
        (id, vec!["src > t".into()])
    );
}
