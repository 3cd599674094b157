//! Events recorded from Spark, Flink, Hive, Airflow and dbt.
//!
//! `VEINWAY_TEST_SHARED` names a folder that holds them under `data/openlineage`.

use veinway_tests::{Engine, server};
use walkdir::WalkDir;

use super::*;
use crate::setup;

fn files() -> Vec<String> {
    let all = WalkDir::new(server("SHARED") + "/data/openlineage").sort_by_file_name();
    let paths = all.into_iter().map(|entry| entry.unwrap().path().to_str().unwrap().to_owned());
    paths.filter(|path| path.ends_with(".jsonl")).collect()
}

fn events(file: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(file).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

async fn all_load_in_any_order(engine: Engine) {
    let (mut gateway, operator) = setup().on(engine).await.start_guarded().await;
    let files = files();
    let command = ["import", "openlineage", "--token", &operator];
    let output = gateway
        .cli(&command.into_iter().chain(files.iter().map(String::as_str)).collect_vec())
        .await;
    assert_eq!(String::from_utf8(output.stdout).unwrap(), "Imported 129 events; refused 0\n");
    let imported = picture(&gateway).await;

    // Spark names it by its path, and Hive by its name.
    let readers = around(&gateway, "mydatabase.source_table").await;
    let written = ["mydatabase.target_table", "mydb.myschema.mytable"];
    assert_eq!(readers, written.map(|table| format!("mydatabase.source_table > {table}")));
    assert_eq!(around(&gateway, "input_topic").await, ["input_topic > output_topic"]);
    // The dbt model's FAIL leaves out the output that its START named.
    let parallel = "random-gcp-project.dbt_test1.test_second_parallel_dbt_model";
    let edge = format!("random-gcp-project.dbt_test1.source_table > {parallel}");
    assert!(around(&gateway, parallel).await.contains(&edge));

    let all = files.iter().flat_map(|file| events(file)).collect_vec();
    assert_columns_arrive(&gateway, &all).await;
    move_to_new_tenant(&mut gateway, &operator).await;
    for event in all.iter().rev() {
        send(&gateway, event).await;
    }
    send_batch(&gateway, &all).await;
    assert_same(&imported, &picture(&gateway).await, "sent backwards, and again");
}

/// Every input field of every event's column lineage has an edge under that event's job.
async fn assert_columns_arrive(gateway: &Gateway, events: &[Value]) {
    let lines = picture(gateway)
        .await
        .into_iter()
        .map(|line| serde_json::from_str::<Value>(&line).unwrap());
    let edges = lines.filter(|line| line["use"].is_string()).collect_vec();
    let mut count = 0;
    for event in events {
        let outputs = event["outputs"].as_array().into_iter().flatten();
        let fields =
            outputs.filter_map(|output| output["facets"]["columnLineage"]["fields"].as_object());
        for input in
            fields.flatten().flat_map(|(_, field)| field["inputFields"].as_array().unwrap())
        {
            let column = format!(".{}", input["field"].as_str().unwrap());
            let is_it = |edge: &Value| {
                edge["job"]["name"] == event["job"]["name"]
                    && edge["fromAsset"]["qualifiedName"].as_str().unwrap().ends_with(&column)
            };
            assert!(edges.iter().any(is_it), "no edge for {input} of {}", event["job"]["name"]);
            count += 1;
        }
    }
    assert!(count > 74);
}

#[tokio::test]
#[ignore = "needs the recorded events"]
async fn sqlite() {
    all_load_in_any_order(Engine::Sqlite).await;
}

#[tokio::test]
#[ignore = "needs Postgres and the recorded events"]
async fn postgres() {
    all_load_in_any_order(Engine::Postgres).await;
}

#[tokio::test]
#[ignore = "needs MySQL or MariaDB, and the recorded events"]
async fn mysql() {
    all_load_in_any_order(Engine::Mysql).await;
}

#[tokio::test]
#[ignore = "needs the recorded events"]
async fn what_airflow_s_parser_gets_wrong_is_put_right() {
    let gateway = crate::start(Engine::Sqlite).await;
    for event in events(&(server("SHARED") + "/data/airflow-sql.jsonl")) {
        send(&gateway, &event).await;
    }
    let tables = ["d2", "daily", "orders", "users"].map(|name| format!("shop.public.{name}"));
    assert_eq!(names(&gateway, "TABLE").await, tables);
    let mut edges = vec![
        "orders.amount > d2.amount",
        "orders.amount > daily.amount",
        "orders.id > d2.id",
        "orders.id > daily.id",
    ];
    assert_eq!(column_edges(&gateway).await, edges);

    gateway.put_table("shop.public.orders", &["id", "user_id", "amount", "ts"]).await;
    gateway.put_table("shop.public.users", &["id", "region"]).await;
    edges.push("users.region > daily.region");
    assert_eq!(column_edges(&gateway).await, edges);
}
