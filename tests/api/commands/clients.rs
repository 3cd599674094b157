//! `record`, `crawl`, `sync` and `verify`.

use axum::{Json, Router, http::HeaderMap, routing::post};
use serde_json::json;
use tokio::net::TcpListener;
use veinway_tests::{Database, Engine, each};

use super::{Files, Ran};
use crate::{lineage::edges, start};

#[tokio::test]
async fn a_folder_is_recorded_a_job_each_in_any_order() {
    let gateway = start(Engine::Sqlite).await;
    let files = Files::new(&[
        ("jobs/a/last.sql", "CREATE TABLE c AS SELECT * FROM b"),
        ("jobs/middle.sql", "\u{feff}CREATE TABLE b AS\r\nSELECT * FROM a\r\n"),
        ("jobs/z.sql", "CREATE TABLE a (x int)"),
        ("board.sql", "SELECT x FROM c"),
    ]);
    let run = async |line: &str| files.run(&format!("{line} --url {}", gateway.url)).await;
    let ran = run("record jobs --default-database d --format json").await.exits(0);
    assert_eq!(each(&ran.json(), "/job"), ["a/last", "middle", "z"]);
    assert!(run("record board.sql --dashboards").await.exits(0).out.contains("recorded"));
    assert_eq!(
        edges(&gateway, "board.x", "upstream: 9").await,
        ["d.a.x > d.b.x", "d.b.x > d.c.x", "d.c.x > board.x"]
    );

    files.write("bad/broken.sql", "SELEC 1");
    files.write("bad/deep.sql", format!("SELECT {}", "(".repeat(999)));
    files.write("bad/fine.sql", "SELECT 1");
    let ran = run("record bad").await.exits(1);
    assert!(
        ran.out.contains("recorded in part") && ran.out.contains("refused: sql: the SQL nests"),
        "{ran:?}"
    );
    gateway.id("fine").await;
    files.write("bad/fine.hql", "SELECT 2");
    run("record bad").await.fails_with("a second job named `fine`");
}

#[tokio::test]
async fn tasks_are_run_to_their_end() {
    let gateway = start(Engine::Sqlite).await;
    let shop =
        Database::with(Engine::Sqlite, "CREATE TABLE t (a); CREATE VIEW v AS SELECT a FROM t")
            .await;
    gateway.add_source("shop", &shop.url).await;
    let run = async |line: &str| Ran::from(gateway.cli(&line.split(' ').collect::<Vec<_>>()).await);
    for line in [
        "crawl shop",
        "sync search",
        "sync search --full",
        "sync search --full --kind table",
        "sync graph",
        "sync graph --full",
        "verify",
    ] {
        assert_eq!(
            run(&format!("{line} --format json")).await.exits(0).json()["state"],
            "SUCCEEDED",
            "{line}"
        );
    }
    assert!(run("verify").await.exits(0).out.starts_with("SUCCEEDED"));
    assert_eq!(
        each(&run("sync status --format json").await.exits(0).json(), "/backend"),
        ["EMBEDDED", "MEMORY"]
    );
    assert_eq!(run("sync status").await.exits(0).out.lines().count(), 3);

    run("sync search --kind table").await.fails_with("--full");
    run("crawl nowhere").await.fails_with("NOT_FOUND");
    std::fs::remove_file(shop.file()).unwrap();
    assert!(run("crawl shop").await.exits(1).out.starts_with("FAILED"));

    let url = gateway.url.clone();
    gateway.stop().await;
    Files::new(&[]).run(&format!("verify --url {url}")).await.fails_with("is a gateway running");
}

#[tokio::test]
async fn the_token_and_tenant_are_sent_and_a_refusal_keeps_its_code_and_field() {
    let echo = async |headers: HeaderMap| {
        let message = format!("{:?} {:?}", headers["authorization"], headers["x-tenant-id"]);
        let extensions = json!({ "code": "FORBIDDEN", "field": "name" });
        Json(json!({ "errors": [{ "message": message, "extensions": extensions }] }))
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().route("/graphql", post(echo))).into_future());
    let ran = Files::new(&[]).run(&format!("verify --url {url} --token key --tenant east")).await;
    ran.fails_with(r#""Bearer key" "east" (FORBIDDEN at name)"#);
}

#[tokio::test]
async fn pruning_deletes_only_the_jobs_of_its_folder_whose_files_are_gone() {
    let gateway = start(Engine::Sqlite).await;
    let files = Files::new(&[
        ("a/kept.sql", "SELECT 1"),
        ("a/gone.sql", "SELECT 2"),
        ("b/other.sql", "SELECT 3"),
    ]);
    let run = async |line: &str| files.run(&format!("{line} --url {}", gateway.url)).await.exits(0);
    run("record a b").await;
    std::fs::remove_file(files.0.path().join("a/gone.sql")).unwrap();
    let ran = run("record a --prune --format json").await;
    assert_eq!(ran.json()[1]["isDeleted"], true);
    let jobs = gateway.get("{ assets(kinds: [JOB]) { nodes { name } } }").await;
    assert_eq!(each(&jobs["nodes"], "/name"), ["kept", "other"]);
}
