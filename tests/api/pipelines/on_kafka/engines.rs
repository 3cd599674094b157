//! The other modes and engines, and connectors that were made by hand.

use tokio::net::TcpListener;

use super::*;
use crate::pipelines::{CREATE, SIGNAL_COLUMNS, await_state, create, impact};

const ITEMS: &str = "SELECT concat_ws('|', id, name) FROM items ORDER BY id";

#[tokio::test]
#[ignore = "needs Kafka"]
async fn a_full_copy_completes_and_holds_no_slot() {
    let shop = "CREATE TABLE items (id int PRIMARY KEY, name text) PARTITION BY RANGE (id);
        CREATE TABLE all_items PARTITION OF items DEFAULT;
        INSERT INTO items VALUES (1, 'pen'), (2, 'ink')";
    let shop = Database::with(Engine::Postgres, shop).await;
    let (dw, gateway) =
        (Database::with(Engine::Postgres, r#"CREATE SCHEMA "Raw""#).await, setup().start().await);
    let mut wanted =
        between(&gateway, &shop, &dw, json!([{ "from": "items", "to": "It$ems" }])).await;
    (wanted["input"]["mode"], wanted["input"]["targetSchema"]) = ("FULL_COPY".into(), "Raw".into());

    let mut wrong = wanted.clone();
    let mut url = url::Url::parse(&shop.url).unwrap();
    url.set_password(Some("wrong")).unwrap();
    wrong["input"]["source"]["url"] = url.as_str().into();
    gateway.refuses(CREATE, wrong, "BAD_INPUT", "password authentication failed").await;

    create(&gateway, wanted).await;
    assert_eq!(await_state(&gateway, "COMPLETED").await["recordsWritten"], 2.0);
    assert_eq!(
        rows(&dw, &ITEMS.replace("items", r#""Raw"."It$ems""#)).await.unwrap(),
        ["1|pen", "2|ink"]
    );
    let slots =
        "SELECT slot_name::text FROM pg_replication_slots WHERE database = current_database()";
    assert!(rows(&shop, slots).await.unwrap().is_empty());
    delete(&gateway).await;
}

#[tokio::test]
#[ignore = "needs Kafka"]
async fn only_changes_flow_from_mariadb_to_postgres_until_a_copy_is_asked_for() {
    let shop = "CREATE TABLE items (id int PRIMARY KEY, name varchar(20), cost_code varchar(20));
        INSERT INTO items VALUES (1, 'pen', 'hidden-1');
        CREATE TABLE signals (id varchar(64) PRIMARY KEY, type varchar(32) NOT NULL, data varchar(2048))";
    let shop = Database::with(Engine::Mysql, shop).await;
    let dw = Database::with(Engine::Postgres, "CREATE TABLE items (id int PRIMARY KEY, name text)")
        .await;
    let (gateway, columns) =
        (setup().start().await, json!([{ "name": "cost_code", "drop": true }]));
    let mut wanted =
        between(&gateway, &shop, &dw, json!([{ "from": "items", "columns": columns }])).await;
    wanted["input"]["mode"] = "CHANGES_ONLY".into();
    wanted["input"]["signalTable"] = format!("{}.signals", shop.name).into();
    let name = create(&gateway, wanted).await;
    await_state(&gateway, "STREAMING").await;

    shop.run(
        "INSERT INTO items VALUES (2, 'ink', 'hidden-2'), (3, 'nib', NULL);
         UPDATE items SET name = 'red ink' WHERE id = 2; DELETE FROM items WHERE id = 3",
    )
    .await;
    await_rows(&gateway, &dw, ITEMS, &["2|red ink"]).await;
    gateway.get(r#"mutation { snapshotPipeline(name: "copy", table: "items") { id } }"#).await;
    await_rows(&gateway, &dw, ITEMS, &["1|pen", "2|red ink"]).await;
    assert!(topics_hold(&name, "red ink") && !topics_hold(&name, "hidden-"));
    await_pipeline(&gateway, "its lag is known", |seen| seen["lagSeconds"].is_number()).await;
    delete(&gateway).await;
}

/// There is no server for these. Debezium checks every setting before it tries to connect, so a
/// complaint about the connection alone means that it has no other.
#[tokio::test]
#[ignore = "needs Kafka"]
async fn debezium_accepts_the_settings_for_mysql_sql_server_and_oracle() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move { while listener.accept().await.is_ok() {} });
    let (gateway, dw) = (setup().start().await, Database::new(Engine::Postgres).await);
    for (scheme, database, schema) in
        [("mysql", "shop", "shop"), ("sqlserver", "shop", "shop.dbo"), ("oracle", "CDB/PDB", "APP")]
    {
        let columns = json!([{ "name": "ID", "isPrimaryKey": true }, { "name": "MAIL" }]);
        let (table, put) = (
            format!("{schema}.T"),
            "mutation($input: PutTableInput!) { putTable(input: $input) { id } }",
        );
        gateway.ask(put, json!({ "input": { "name": table, "columns": columns } })).await;
        gateway.put_table(&format!("{schema}.SIGNALS"), &SIGNAL_COLUMNS).await;
        let wanted = json!({ "input": {
            "name": "copy", "signalTable": format!("{schema}.SIGNALS"), "target": { "url": dw.url },
            "source": { "url": format!("{scheme}://app:secret@{address}/{database}") },
            "tables": [{ "from": table, "columns": [{ "name": "MAIL", "mask": true }] }],
        } });
        let error = gateway
            .refuses(CREATE, wanted, "BAD_INPUT", "settings: database.hostname: Unable to connect")
            .await;
        assert!(!error["message"].to_string().contains("transforms"), "{error}");
    }
}

#[tokio::test]
#[ignore = "needs Kafka"]
async fn the_lineage_of_connectors_made_by_hand_is_where_their_rows_go() {
    let shop = "CREATE TABLE items (id int PRIMARY KEY, name text, cost int); INSERT INTO items VALUES (1, 'pen', 2)";
    let (shop, dw) =
        (Database::with(Engine::Postgres, shop).await, Database::new(Engine::Mysql).await);
    let gateway = setup().start().await;
    let [from, to] = [&shop, &dw].map(|database| url::Url::parse(&database.url).unwrap());
    let source = json!({
        "connector.class": "io.debezium.connector.postgresql.PostgresConnector", "plugin.name": "pgoutput",
        "database.hostname": "127.0.0.1", "database.port": from.port().unwrap().to_string(), "database.dbname": shop.name,
        "database.user": "postgres", "database.password": from.password(), "snapshot.mode": "initial_only",
        "topic.prefix": shop.name, "column.exclude.list": "public.items.cost",
        "topic.creation.default.partitions": "1", "topic.creation.default.replication.factor": "1",
    });
    let sink = json!({
        "connector.class": "io.debezium.connector.jdbc.JdbcSinkConnector", "schema.evolution": "basic",
        "connection.url": format!("jdbc:mariadb://127.0.0.1:{}/{}", to.port().unwrap(), dw.name),
        "connection.username": "root", "connection.password": to.password(), "topics": format!("{}.public.items", shop.name),
    });
    let url = |name| format!("{}/connectors/{name}", server("CONNECT"));
    for (name, settings) in [("theirs-in", source), ("theirs-out", sink)] {
        gateway
            .http
            .put(url(name) + "/config")
            .json(&settings)
            .send()
            .await
            .unwrap()
            .error_for_status()
            .unwrap();
    }
    let copy = format!("{}_public_items", shop.name);
    await_rows(&gateway, &dw, &ITEMS.replace("items", &copy), &["1|pen"]).await;
    gateway.add_source("shop", &shop.url).await;
    gateway.add_source("dw", &dw.url).await;

    let read = gateway.get("mutation { importConnectors { jobs { name } notes } }").await;
    for name in ["theirs-in", "theirs-out"] {
        gateway.http.delete(url(name)).send().await.unwrap().error_for_status().unwrap();
    }
    assert_eq!(read, json!({ "jobs": [{ "name": "connector:theirs-out" }], "notes": [] }));
    assert!(
        impact(&gateway, "public.items.name").await.contains(&format!("{}.{copy}.name", dw.name))
    );
    assert!(impact(&gateway, "public.items.cost").await.is_empty());
}
