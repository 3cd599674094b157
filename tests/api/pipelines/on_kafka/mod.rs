//! On real Kafka, Kafka Connect and Debezium. `tests/pipelines/run` starts them, and runs these.

mod engines;
mod postgres_to_mariadb;
mod true_copies;

use std::{fs, path::PathBuf, time::Duration};

use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, MySqlConnection, PgConnection, query_scalar};
use tokio::{process::Command, time::Instant};
use veinway_tests::{Database, Engine, Gateway, PATIENCE, Setup, server};

use super::{DELETE, PLAIN_PASSWORDS, await_pipeline, pipeline};

fn setup() -> Setup {
    let (connect, brokers) = (server("CONNECT"), server("KAFKA"));
    let options = ["--kafka-connect", &connect, "--kafka-brokers", &brokers, "--row-filters"];
    crate::setup()
        .with(&options)
        .with(&["--pipeline-interval", "500ms"])
        .env(PLAIN_PASSWORDS, "true")
}

fn folder() -> PathBuf {
    server("KAFKA_FOLDER").into()
}

async fn kafka(command: &str) {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/pipelines/kafka.sh");
    assert!(Command::new(script).arg(command).output().await.unwrap().status.success());
}

/// Whether any topic whose name begins so holds this text. Records are stored uncompressed.
fn topics_hold(prefix: &str, text: &str) -> bool {
    let entries = |folder| fs::read_dir(folder).into_iter().flatten().map(Result::unwrap);
    let topics = entries(folder().join("topics"));
    let topics = topics.filter(|topic| topic.file_name().to_string_lossy().starts_with(prefix));
    let mut files = topics.flat_map(|topic| entries(topic.path())).map(|file| file.path());
    files.any(|file| {
        file.extension().is_some_and(|kind| kind == "log")
            && String::from_utf8_lossy(&fs::read(&file).unwrap()).contains(text)
    })
}

/// The one text column of a query.
async fn rows(database: &Database, sql: &str) -> sqlx::Result<Vec<String>> {
    let (url, sql) = (&database.url, AssertSqlSafe(sql.to_owned()));
    match database.engine {
        Engine::Mysql => {
            query_scalar(sql).fetch_all(&mut MySqlConnection::connect(url).await?).await
        }
        _ => query_scalar(sql).fetch_all(&mut PgConnection::connect(url).await?).await,
    }
}

async fn await_rows(gateway: &Gateway, database: &Database, sql: &str, expected: &[&str]) {
    let deadline = Instant::now() + PATIENCE * 2;
    loop {
        let found = rows(database, sql).await;
        if found.as_ref().is_ok_and(|found| found == expected) {
            return;
        }
        let seen = pipeline(gateway).await;
        let may_come = Instant::now() < deadline && seen["state"] != "FAILED";
        assert!(may_come, "{sql} gives {found:?}, not {expected:?}; the pipeline is {seen}");
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
}

/// The pipeline `copy`, from the source `shop` to the source `dw`.
async fn between(gateway: &Gateway, source: &Database, target: &Database, tables: Value) -> Value {
    gateway.add_source("shop", &source.url).await;
    gateway.add_source("dw", &target.url).await;
    json!({ "input": { "name": "copy", "source": { "source": "shop" }, "target": { "source": "dw" }, "tables": tables } })
}

async fn delete(gateway: &Gateway) {
    gateway.get(DELETE).await;
    await_pipeline(gateway, "it is gone", Value::is_null).await;
    let connectors = reqwest::get(format!("{}/connectors", server("CONNECT"))).await.unwrap();
    assert_eq!(connectors.json::<Value>().await.unwrap(), json!([]));
}
