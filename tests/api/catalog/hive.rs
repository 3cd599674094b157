//! A Hive Metastore as a source.

use serde_json::{Value, json};
use veinway_tests::{Engine, Gateway, Mode, Proxy, Warehouse, each};

use crate::{lineage::edges, setup, start};

const NESTED: &str = "map<string,array<struct<band:varchar(8),price:decimal(9,3)>>>";
const CONNECT: &str = "mutation($url: String!) { testConnection(url: $url) }";

async fn crawled(sql: &str) -> (Gateway, Warehouse) {
    let (gateway, lake) = tokio::join!(start(Engine::Sqlite), Warehouse::with(sql));
    gateway.add_source("lake", &lake.url()).await;
    (gateway, lake)
}

async fn table(gateway: &Gateway, name: &str) -> Value {
    let query = "query($name: String!) { table(name: $name) {
        status tableType description owners { name } properties rowCount sizeBytes sourceCreatedAt
        database { description } storage { location format inputFormat outputFormat }
        columns { nodes { name dataType description isPartitionKey statistics { distinctCount nullFraction } } } } }";
    gateway.ask(query, json!({ "name": name })).await
}

/// Each as `name type is-partition-key`.
fn columns(table: &Value) -> Vec<String> {
    let [names, types, flags] =
        ["/name", "/dataType", "/isPartitionKey"].map(|at| each(&table["columns"]["nodes"], at));
    (0..names.len()).map(|at| format!("{} {} {}", names[at], types[at], flags[at])).collect()
}

#[tokio::test]
#[ignore = "needs Hive and Spark"]
async fn c10_every_column_is_there_once_with_partition_keys_last() {
    // Hive has no `variant`, so Spark leaves a placeholder in place of that table's columns.
    let (gateway, lake) = crawled(&format!(
        "CREATE TABLE fares (id bigint, bands {NESTED}) PARTITIONED BY (day string, zone int) STORED AS ORC;
        CREATE TABLE events (day string, id bigint COMMENT 'Its number', bands {NESTED}, body variant)
            USING parquet PARTITIONED BY (day)"
    ))
    .await;
    let (id, bands) = ("id bigint false", &*format!("bands {NESTED} false"));
    let fares = table(&gateway, &format!("{}.FARES", lake.name.to_uppercase())).await;
    assert_eq!(columns(&fares), [id, bands, "day string true", "zone int true"]);
    let events = table(&gateway, "events").await;
    assert_eq!(columns(&events), [id, bands, "body variant false", "day string true"]);
    assert_eq!(events["columns"]["nodes"][0]["description"], "Its number");
    assert_eq!(events["storage"]["format"], "parquet");
    assert!(events["storage"]["location"].as_str().unwrap().ends_with(".db/events"), "{events}");
}

#[tokio::test]
#[ignore = "needs Hive and Spark"]
async fn a_table_has_its_comments_storage_properties_and_statistics() {
    let (gateway, _lake) = crawled(
        "CREATE TABLE seats (SeatNo int COMMENT '座位') COMMENT 'All seats' STORED AS PARQUET
            TBLPROPERTIES ('team' = 'rail', 'hive.sql.dbcp.password' = 'sesame');
        INSERT INTO seats VALUES (1), (1), (2), (NULL);
        ANALYZE TABLE seats COMPUTE STATISTICS FOR ALL COLUMNS;
        CREATE EXTERNAL TABLE feed (line string) STORED AS TEXTFILE LOCATION 'feed'",
    )
    .await;
    let seats = table(&gateway, "seats").await;
    for (at, expected) in [
        ("/tableType", json!("MANAGED")),
        ("/description", json!("All seats")),
        ("/database/description", json!("A test")),
        ("/storage/format", json!("parquet")),
        ("/properties/team", json!("rail")),
        ("/properties/hive.sql.dbcp.password", json!("***")),
        ("/rowCount", json!(4.0)),
        ("/columns/nodes/0/description", json!("座位")),
        ("/columns/nodes/0/statistics", json!({ "distinctCount": 2.0, "nullFraction": 0.25 })),
    ] {
        assert_eq!(seats.pointer(at), Some(&expected), "{at} in {seats}");
    }
    assert!(seats["sizeBytes"].as_f64() > Some(0.0) && seats["sourceCreatedAt"].is_string());
    assert_eq!(seats["owners"], json!([{ "name": seats["properties"]["owner"] }]));
    let feed = table(&gateway, "feed").await;
    assert_eq!(json!([feed["tableType"], feed["rowCount"]]), json!(["EXTERNAL", null]));
    assert_eq!(feed["storage"]["inputFormat"], "org.apache.hadoop.mapred.TextInputFormat");
}

#[tokio::test]
#[ignore = "needs Hive and Spark"]
async fn a_view_has_column_lineage_from_the_database_that_was_current() {
    let marts = Warehouse::with("CREATE TABLE orders (price int, count int) STORED AS ORC").await;
    let raw = Warehouse::with(&format!(
        "CREATE TABLE orders (price int, count int) STORED AS ORC;
        CREATE VIEW {}.totals AS SELECT price * count AS total FROM orders",
        marts.name
    ))
    .await;
    let (from, to) = (&raw.name, &marts.name);
    raw.run(&format!("CREATE VIEW spelled AS SELECT price FROM spark_catalog.{to}.orders")).await;
    let gateway = start(Engine::Sqlite).await;
    let create =
        "mutation($input: CreateSourceInput!) { createSource(input: $input) { schedule } }";
    let (url, include) = (veinway_tests::server("HIVE"), format!("{{{from},{to}}}.*"));
    let input = json!({ "input": { "name": "lake", "url": url, "include": [include] } });
    assert_eq!(gateway.ask(create, input).await["schedule"], "0 * * * *");
    assert_eq!(gateway.crawl("lake").await["message"], "Found 4 tables and views; 0 deleted");
    assert_eq!(table(&gateway, "totals").await["tableType"], "VIEW");
    let expected =
        ["count", "price"].map(|name| format!("{from}.orders.{name} > {to}.totals.total"));
    assert_eq!(edges(&gateway, "totals.total", "upstream: 1").await, expected);
    let expected = [format!("{to}.orders.price > {from}.spelled.price")];
    assert_eq!(edges(&gateway, "spelled.price", "upstream: 1").await, expected);
}

#[tokio::test]
#[ignore = "needs Hive and Spark"]
async fn c2_a_cut_crawl_deletes_only_what_a_whole_listing_lacks() {
    let tables = ["a", "b", "c"].map(|name| format!("CREATE TABLE {name} (n int) STORED AS ORC"));
    let script = tables.join(";");
    let (gateway, lake) = tokio::join!(start(Engine::Sqlite), Warehouse::with(&script));
    let proxy = Proxy::to(&lake.url()).await;
    gateway.add_source("lake", &proxy.url).await;
    lake.run("DROP TABLE a").await;
    let live = async || gateway.get("{ tables { totalCount } }").await["totalCount"].take();
    for method in ["get_database", "get_all_tables"] {
        proxy.set(Mode::CutAt(method));
        let task = gateway.crawl("lake").await;
        assert!(task["state"] == "FAILED" && task.to_string().contains("metastore"), "{task}");
        assert_eq!(live().await, 3);
    }
    // The listing is whole now, so only what it lacks is deleted.
    proxy.set(Mode::CutAt("get_table_objects"));
    assert_eq!(gateway.crawl("lake").await["state"], "PARTIAL");
    assert_eq!(live().await, 2);
    proxy.set(Mode::Pass);
    assert_eq!(gateway.crawl("lake").await["message"], "Found 2 tables and views; 0 deleted");
}

#[tokio::test]
async fn both_of_a_warehouses_hosts_must_be_allowed() {
    let gateway = setup().with(&["--source-host", "127.0.0.1"]).start().await;
    for url in ["thrift://localhost:1?hive=127.0.0.1:1", "thrift://127.0.0.1:1?hive=localhost:1"] {
        gateway.refuses(CONNECT, json!({ "url": url }), "BAD_INPUT", "--source-host").await;
    }
}

#[tokio::test]
async fn a_warehouse_may_gain_a_query_server_but_not_become_another_engine() {
    let gateway = start(Engine::Sqlite).await;
    let create = "mutation { createSource(input:
        { name: \"lake\", url: \"thrift://127.0.0.1:1\", skipTest: true, schedule: null }) { kind } }";
    assert_eq!(gateway.get(create).await["kind"], "HIVE");
    let update = "mutation($url: String!) {
        updateSource(name: \"lake\", input: { url: $url, skipTest: true }) { kind url } }";
    let url = json!({ "url": "thrift://reader:secret@127.0.0.1:1?impala=127.0.0.1:2" });
    let saved =
        json!({ "kind": "IMPALA", "url": "thrift://reader@127.0.0.1:1?impala=127.0.0.1:2" });
    assert_eq!(gateway.ask(update, url).await, saved);
    let url = json!({ "url": "mysql://reader@127.0.0.1:1" });
    gateway.refuses(update, url, "BAD_INPUT", "must be for").await;
}
