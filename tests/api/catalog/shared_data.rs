//! Three well-known sample databases crawl to the counts that their engines give.
//!
//! `VEINWAY_TEST_SHARED` names a folder that holds their scripts under `data/databases`.

use std::{path::PathBuf, process::Stdio};

use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, process::Command};
use veinway_tests::{Database, Engine, Gateway, each};

use super::{labels::create, support::*};
use crate::start;

const TABLES: &str =
    "{ tables { nodes { id name tableType rowCount foreignKeys { referencedTable { id } }
    partitions { nodes { foreignKeys { name } } } sql { diagnostics { message } }
    columns { nodes { name lineage(downstream: 0) { edges { use } } } } } } }";

fn scripts(files: &[&str]) -> String {
    let shared = std::env::var("VEINWAY_TEST_SHARED").expect("VEINWAY_TEST_SHARED is not set");
    let read = |file| {
        std::fs::read_to_string(PathBuf::from(&shared).join("data/databases").join(file)).unwrap()
    };
    files.iter().map(read).collect::<Vec<_>>().join("\n")
}

/// The scripts use `COPY` and `DELIMITER`, which only the engines' own clients know.
async fn feed(client: &mut Command, script: &str) {
    let mut client = client.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    client.stdin.take().unwrap().write_all(script.as_bytes()).await.unwrap();
    assert!(client.wait().await.unwrap().success());
}

fn list<'a>(value: &'a Value, pointer: &str) -> &'a [Value] {
    value.pointer(pointer).unwrap().as_array().unwrap()
}

/// Crawls a database, checks that each column of each view has lineage, and counts what was found.
async fn census(database: &Database) -> (Gateway, Value) {
    let gateway = start(database.engine).await;
    gateway.add_source("shop", &database.url).await;
    let all = gateway.get(TABLES).await;
    let (tables, views): (Vec<_>, Vec<_>) =
        list(&all, "/nodes").iter().partition(|table| table["tableType"] == "MANAGED");
    for view in &views {
        assert_eq!(view["sql"]["diagnostics"], json!([]), "{}", view["name"]);
        for column in list(view, "/columns/nodes") {
            assert_ne!(
                column["lineage"]["edges"],
                json!([]),
                "{}.{}",
                view["name"],
                column["name"]
            );
        }
    }
    let keys = tables.iter().flat_map(|table| list(table, "/foreignKeys"));
    assert!(keys.into_iter().all(|key| key["referencedTable"].is_object()));
    let count = |items: &[&Value], pointer| {
        items.iter().map(|item| list(item, pointer).len()).sum::<usize>()
    };
    let partitions: Vec<_> =
        tables.iter().flat_map(|table| list(table, "/partitions/nodes")).collect();
    let counts = json!({
        "tables": [tables.len(), count(&tables, "/columns/nodes"), count(&tables, "/foreignKeys")],
        "views": [views.len(), count(&views, "/columns/nodes")],
        "partitions": [partitions.len(), count(&partitions, "/foreignKeys")],
    });
    (gateway, counts)
}

async fn assert_rows(gateway: &Gateway, counts: &[(&str, u32)]) {
    for (name, rows) in counts {
        assert_eq!(table(gateway, name, "rowCount").await["rowCount"], f64::from(*rows), "{name}");
    }
}

#[tokio::test]
#[ignore = "needs Postgres, psql and the sample databases"]
async fn pagila() {
    let pagila = Database::new(Engine::Postgres).await;
    let script = scripts(&["pagila/pagila-schema.sql", "pagila/pagila-data.sql"]) + "ANALYZE;";
    feed(Command::new("psql").args(["-X", "-v", "ON_ERROR_STOP=1", &pagila.url]), &script).await;
    let (gateway, counts) = census(&pagila).await;
    assert_eq!(counts, json!({ "tables": [15, 87, 18], "views": [8, 44], "partitions": [7, 18] }));
    assert_rows(
        &gateway,
        &[("film", 1000), ("customer", 599), ("rental", 16044), ("payment", 16049)],
    )
    .await;
    for (view, tables) in [
        ("actor_info", 5),
        ("customer_list", 4),
        ("film_list", 5),
        ("nicer_but_slower_film_list", 5),
        ("sales_by_film_category", 6),
        ("sales_by_store", 8),
        ("staff_list", 4),
    ] {
        assert_eq!(inputs(&gateway, &gateway.id(view).await).await.len(), tables, "{view}");
    }
    one_query_shows_the_whole_page_for_film(&gateway).await;
}

#[tokio::test]
#[ignore = "needs MariaDB, its client and the sample databases"]
async fn sakila() {
    let sakila = Database::new(Engine::Mysql).await;
    let script = scripts(&["sakila/sakila-mv-schema.sql", "sakila/sakila-mv-data.sql"])
        .replace("sakila;", &format!("{};", sakila.name))
        .replace("sakila.", &format!("{}.", sakila.name));
    let url = reqwest::Url::parse(&sakila.url).unwrap();
    let mut client = Command::new("mariadb");
    client.args([
        "--no-defaults",
        "--protocol=tcp",
        "-h",
        url.host_str().unwrap(),
        "-u",
        url.username(),
    ]);
    client.arg(format!("-P{}", url.port().unwrap())).env("MYSQL_PWD", url.password().unwrap());
    feed(&mut client, &(script + "ANALYZE TABLE film, customer;")).await;
    let (gateway, counts) = census(&sakila).await;
    assert_eq!(counts, json!({ "tables": [16, 89, 22], "views": [7, 42], "partitions": [0, 0] }));
    // InnoDB only estimates the larger tables.
    assert_rows(&gateway, &[("film", 1000), ("customer", 599)]).await;
    assert_eq!(inputs(&gateway, &gateway.id("staff_list.zip code").await).await, ["postal_code"]);
    one_query_shows_the_whole_page_for_film(&gateway).await;
}

#[tokio::test]
#[ignore = "needs the sample databases"]
async fn chinook() {
    let chinook = Database::with(Engine::Sqlite, &scripts(&["chinook/Chinook_Sqlite.sql"])).await;
    let (gateway, counts) = census(&chinook).await;
    assert_eq!(counts, json!({ "tables": [11, 64, 11], "views": [0, 0], "partitions": [0, 0] }));
    let rows = [
        ("Track", 3503),
        ("Invoice", 412),
        ("InvoiceLine", 2240),
        ("Customer", 59),
        ("PlaylistTrack", 8715),
    ];
    assert_rows(&gateway, &rows).await;
}

async fn one_query_shows_the_whole_page_for_film(gateway: &Gateway) {
    let film = gateway.id("film").await;
    tag(gateway, &film, "gold").await;
    let term = create(gateway, "Term", json!({ "name": "Film" })).await;
    let owner = create(gateway, "Owner", json!({ "name": "content" })).await;
    let curate = "mutation($id: ID!, $term: ID!, $owner: ID!) {
        addTerms(assetId: $id, termIds: [$term]) { id } addOwners(assetId: $id, ownerIds: [$owner]) { id }
        a: createQualityRule(input: { name: \"a\", tableId: $id, column: \"title\", check: { unique: {} } }) { id }
        b: createQualityRule(input: { name: \"b\", tableId: $id, column: \"original_language_id\", check: { notNull: {} } }) { id }
        runQualityChecks(tableId: $id, wait: true) { state } }";
    gateway.ask(curate, json!({ "id": film, "term": term, "owner": owner })).await;

    let fields = "tags { name } terms { name } owners { name } columns { nodes { name } }
        lineage { nodes { asset { name } } } quality { score results { outcome actualValue } }";
    let page = table(gateway, "film", fields).await;
    assert_eq!(
        ["tags", "terms", "owners"].map(|labels| each(&page[labels], "/name")),
        [["gold"], ["Film"], ["content"]]
    );
    assert_eq!(each(&page["columns"]["nodes"], "/name")[..3], ["film_id", "title", "description"]);
    assert!(each(&page["lineage"]["nodes"], "/asset/name").contains(&"film_list".into()));
    assert_eq!(
        page["quality"],
        json!({ "score": 50.0, "results": [{ "outcome": "PASSED", "actualValue": "0" }, { "outcome": "FAILED", "actualValue": "1000" }] })
    );
}
