//! A project's tables and the crawled ones are the same assets.

use veinway_tests::{Database, Engine};

use super::*;
use crate::start;

const WAREHOUSE: &str = "
    CREATE TABLE orders (id int, customer_id int, amount int);
    CREATE TABLE customers (id int, name text);
    CREATE TABLE stg_orders (id int, customer_id int, amount int);
    CREATE TABLE revenue (name text, total int);";

/// The project, and how to import it, for a warehouse on this engine.
fn project_on(warehouse: &Database) -> (Project, Value) {
    let mut shop = Project::shop(&warehouse.name);
    let (adapter, prefix, options) = match warehouse.engine {
        Engine::Postgres => return (shop, json!({})),
        Engine::Mysql => ("mysql", format!("`{}`.", warehouse.name), json!({})),
        Engine::Sqlite => ("sqlite", "main.".into(), json!({ "source": "dw" })),
    };
    let qualifier = format!(r#"\"{}\".\"public\"."#, warehouse.name);
    let manifest = shop.manifest.to_string().replace(&qualifier, &prefix).replace(r#"\""#, "`");
    shop.manifest = serde_json::from_str(&manifest).unwrap();
    shop.manifest["metadata"]["adapter_type"] = adapter.into();
    (shop, options)
}

async fn tables_meet_as_one(engine: Engine, is_crawled_first: bool) {
    let (gateway, warehouse) = tokio::join!(start(engine), Database::with(engine, WAREHOUSE));
    let (mut shop, options) = project_on(&warehouse);
    let add = "mutation($url: String!) { createSource(input: { name: \"dw\", url: $url, schedule: null }) { id } }";
    gateway.ask(add, json!({ "url": warehouse.url })).await;
    if is_crawled_first {
        gateway.crawl("dw").await;
    }
    assert!(try_import(&gateway, &shop, options.clone()).await.starts_with("SUCCEEDED"));
    let revenue = gateway.id("revenue").await;
    assert_eq!(gateway.crawl("dw").await["state"], "SUCCEEDED");

    assert_eq!(gateway.id("revenue").await, revenue);
    let tables = gateway.get("{ tables { nodes { source { name } } } }").await;
    assert_eq!(each(&tables["nodes"], "/source/name"), ["dw"; 4]);
    assert_eq!(asset(&gateway, "revenue.name", "description").await["description"], "In full");
    let data_type = asset(&gateway, "orders.id", "... on Column { dataType }").await;
    assert!(data_type["dataType"].as_str().unwrap().to_lowercase().starts_with("int"));
    let lineage = crate::lineage::edges(&gateway, "revenue.total", "upstream: 9").await;
    assert_eq!(lineage.len(), TOTAL_LINEAGE.len(), "{lineage:?}");
    try_import(&gateway, &shop, options.clone()).await;
    repeat(&gateway, &shop, options.clone()).await;

    shop.remove(&["board", "unique_revenue", "revenue"]);
    try_import(&gateway, &shop, options).await;
    let left = asset(&gateway, "revenue", "status description tags { id } properties").await;
    assert_eq!((&left["status"], &left["description"]), (&json!("ACTIVE"), &json!(null)));
    assert_eq!((&left["tags"], left["properties"].get("dbt.project")), (&json!([]), None));
    assert!(upstream(&gateway, "revenue").await.is_empty());
}

async fn tables_meet_whichever_comes_first(engine: Engine) {
    tables_meet_as_one(engine, true).await;
    tables_meet_as_one(engine, false).await;
}

veinway_tests::on_each_engine!(tables_meet_whichever_comes_first);

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_description_ranks_between_a_persons_and_a_crawls() {
    let commented = format!("{WAREHOUSE} COMMENT ON TABLE revenue IS 'Sums';");
    let warehouse = Database::with(Engine::Postgres, &commented).await;
    let (gateway, mut shop) = (start(Engine::Sqlite).await, Project::shop(&warehouse.name));
    gateway.add_source("dw", &warehouse.url).await;
    import(&gateway, &shop).await;
    let revenue = gateway.id("revenue").await;
    change(&gateway, format!("setDescription(assetId: {revenue}, description: \"Mine\")")).await;
    repeat(&gateway, &shop, json!({})).await;
    let all =
        async || asset(&gateway, "revenue", "descriptions { text }").await["descriptions"].take();
    assert_eq!(each(&all().await, "/text"), ["Mine", "What each customer paid", "Sums"]);
    shop.node("revenue")["description"].take();
    import(&gateway, &shop).await;
    assert_eq!(each(&all().await, "/text"), ["Mine", "Sums"]);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_name_in_two_sources_needs_the_source() {
    let warehouse = Database::with(Engine::Postgres, WAREHOUSE).await;
    let (gateway, shop) = (start(Engine::Sqlite).await, Project::shop(&warehouse.name));
    for source in ["primary", "replica"] {
        gateway.add_source(source, &warehouse.url).await;
    }
    let ended = try_import(&gateway, &shop, json!({})).await;
    assert!(ended.starts_with("FAILED") && ended.contains("give a `source`"), "{ended}");
    try_import(&gateway, &shop, json!({ "source": "replica" })).await;
    let described =
        gateway.get("{ table(name: \"revenue\", source: \"replica\") { description } }");
    assert_eq!(described.await["description"], "What each customer paid");
    repeat(&gateway, &shop, json!({})).await;
}

#[tokio::test]
async fn a_table_dropped_from_its_source_stays_deleted_and_returns_whole() {
    let warehouse = Database::with(Engine::Sqlite, WAREHOUSE).await;
    let (gateway, (mut shop, options)) = (start(Engine::Sqlite).await, project_on(&warehouse));
    gateway.add_source("dw", &warehouse.url).await;
    try_import(&gateway, &shop, options.clone()).await;
    warehouse.run("DROP TABLE revenue").await;
    gateway.crawl("dw").await;
    shop.node("revenue")["description"] = "To be built again".into();
    try_import(&gateway, &shop, options.clone()).await;
    assert_eq!(asset(&gateway, "revenue", "id").await, json!(null));
    repeat(&gateway, &shop, options).await;

    warehouse.run("CREATE TABLE revenue (name text, total int)").await;
    gateway.crawl("dw").await;
    assert_eq!(asset(&gateway, "revenue", "description").await["description"], "To be built again");
    assert_eq!(labels(&gateway, "revenue.name", "tags").await, ["pii"]);
}

#[tokio::test]
async fn what_dbt_says_follows_a_merge_and_stays_dbts() {
    let (gateway, mut shop) = (start(Engine::Sqlite).await, Project::shop("dw"));
    import(&gateway, &shop).await;
    let (from, into) =
        (gateway.id("revenue").await, gateway.put_table("mart.income", &["name", "total"]).await);
    change(&gateway, format!("mergeAssets(from: {from}, into: {into})")).await;
    assert_eq!(labels(&gateway, "income.name", "tags").await, ["pii"]);
    assert!(
        upstream(&gateway, "dbt/shop/board").await.contains(&"mart.income > dbt/shop/board".into())
    );
    repeat(&gateway, &shop, json!({})).await;

    shop.remove(&["board", "unique_revenue", "revenue"]);
    import(&gateway, &shop).await;
    let left = table(&gateway, "income", "description tags { id } rules { id }").await;
    assert_eq!(left, json!({ "description": null, "tags": [], "rules": [] }));
}
