//! How a name finds an asset.

use serde_json::{Value, json};
use veinway_tests::{Engine, each, on_each_engine};

use super::support::*;
use crate::start;

on_each_engine!(two_sources_may_hold_one_name, hive_names_ignore_letter_case);

async fn two_sources_may_hold_one_name(engine: Engine) {
    let (gateway, shop) = crawled(engine, "CREATE TABLE orders (id int)").await;
    gateway.add_source("copy", &shop.url).await;
    for name in ["orders", "orders.id"] {
        let find = "query($name: String!) { asset(name: $name) { id } }";
        let error =
            gateway.refuses(find, json!({ "name": name }), "AMBIGUOUS_NAME", "2 assets").await;
        assert_eq!(each(&error["extensions"]["candidates"], "/source"), ["shop", "copy"]);
    }
    let found =
        gateway.get("{ table(name: \"orders\", source: \"COPY\") { source { name } } }").await;
    assert_eq!(found["source"]["name"], "copy");
    assert_eq!(
        gateway.get("{ table(name: \"orders\", source: \"other\") { id } }").await,
        Value::Null
    );
}

async fn hive_names_ignore_letter_case(store: Engine) {
    let gateway = start(store).await;
    gateway.record("one", "INSERT INTO DB.T SELECT a FROM db.s").await;
    gateway.record("two", "INSERT INTO db.t SELECT A FROM DB.S").await;
    assert_eq!(table_names(&gateway).await.len(), 2);
    assert_eq!(gateway.id("DB.T").await, gateway.id("db.t").await);
    assert_eq!(table(&gateway, "s", "columns { totalCount }").await["columns"]["totalCount"], 1);
}

#[tokio::test]
async fn a_shortened_name_matches_whole_parts_and_a_whole_name_wins() {
    let gateway = start(Engine::Sqlite).await;
    let long = gateway.put_table("eu.ods.orders", &[]).await;
    assert_eq!(gateway.id("ODS.orders").await, long);
    for name in ["ds.orders", "eu.orders", "", "\"", "\0"] {
        assert_eq!(table(&gateway, name, "id").await, Value::Null, "{name}");
    }
    let short = gateway.put_table("ods.orders", &[]).await;
    let dotted = gateway.put_table("eu.\"ods.orders\"", &[]).await;
    assert_eq!(gateway.id("ods.orders").await, short);
    assert_eq!(gateway.id("\"ods.orders\"").await, dotted);
}

#[tokio::test]
async fn every_qualified_name_finds_its_own_asset() {
    let gateway = start(Engine::Sqlite).await;
    let names = ["a.b", "zip code", "say \"hi\"", "名称"];
    gateway.put_table("\"my.db\".\"a \"\"b\"\"\"", &names).await;
    let columns = names.map(|name| json!({ "name": name }));
    for name in ["../exports/a.csv", "Sales \"Q1\""] {
        put(&gateway, PUT_ASSET, json!({ "kind": "FILE", "name": name, "columns": columns })).await;
    }
    let all = "{ assets(kinds: [TABLE, FILE]) { nodes { id qualifiedName
        ... on Table { columns { nodes { id qualifiedName } } }
        ... on File { columns { nodes { id qualifiedName } } } } } }";
    let datasets = gateway.get(all).await["nodes"].take();
    let datasets = datasets.as_array().unwrap();
    let columns =
        datasets.iter().flat_map(|dataset| dataset["columns"]["nodes"].as_array().unwrap());
    let assets: Vec<_> = datasets.iter().chain(columns).collect();
    assert_eq!(assets.len(), 15);
    for asset in assets {
        assert_eq!(gateway.id(asset["qualifiedName"].as_str().unwrap()).await, asset["id"]);
    }
}

#[tokio::test]
async fn sqlite_tells_apart_the_case_of_letters_beyond_ascii() {
    let (gateway, _shop) = crawled(Engine::Sqlite, "CREATE TABLE É (a); CREATE TABLE é (b)").await;
    let before = gateway.cursor().await;
    recrawl(&gateway).await;
    assert_eq!(gateway.cursor().await, before);
    assert_ne!(gateway.id("É").await, gateway.id("é").await);
}

#[tokio::test]
async fn an_asset_of_another_kind_does_not_hide_a_tables_columns() {
    let gateway = start(Engine::Sqlite).await;
    gateway.put_table("mart.daily", &["n", "day"]).await;
    let (n, day) = (gateway.id("mart.daily.n").await, gateway.id("mart.daily.day").await);
    let column = async |name: &str| {
        let find = "query($name: String!) { column(name: $name) { id } }";
        gateway.ask(find, json!({ "name": name })).await["id"].take()
    };
    gateway.record("daily", "INSERT INTO mart.other SELECT n FROM mart.daily").await;
    gateway.put_table("daily.loads", &[]).await;
    assert_eq!((column("daily.n").await, gateway.id("daily.n").await), (n.clone(), n.clone()));

    // A whole name still wins, for the columns that it has.
    let file = json!({ "kind": "FILE", "name": "daily", "columns": [{ "name": "n" }] });
    put(&gateway, PUT_ASSET, file).await;
    assert!(![Value::Null, n].contains(&column("daily.n").await));
    assert_eq!(column("daily.day").await, day);
}
