//! The lineage that pipelines and other people's connectors give, and what changes under it.

use serde_json::json;
use veinway_tests::Engine;

use super::{connect::Connector, *};
use crate::quality::receiver::Receiver;

#[tokio::test]
async fn lineage_follows_the_mapping_and_the_source_and_a_loss_raises_an_alert() {
    let (connect, mut receiver) = (Connect::start().await, Receiver::new(0).await);
    let gateway = setup(&connect).with(&["--row-filters", "--notify-after", "0s"]).start().await;
    declare_users(&gateway, &[("email", "text"), ("age", "int"), ("ssn", "text")]).await;
    let columns = json!([{ "name": "age", "rename": "years", "cast": "TEXT" }, { "name": "ssn", "drop": true }]);
    let filter = json!([{ "column": "email", "is": "IS_NOT_NULL" }]);
    let table = json!({ "from": "users", "to": "people", "columns": columns, "rowFilter": filter });
    create(&gateway, input(&connect, table)).await;
    gateway
        .record_with(
            json!({ "job": "Ages", "kind": "DASHBOARD", "sql": "SELECT years FROM APP.people" }),
        )
        .await;
    let reached = impact(&gateway, "users.age").await;
    assert!(
        reached.contains(&"APP.people.years".into())
            && reached.iter().any(|name| name.starts_with("Ages")),
        "{reached:?}"
    );
    assert!(impact(&gateway, "users.ssn").await.is_empty());
    let edges = r#"{ asset(name: "users.email") { lineage(uses: [FILTER], downstream: 1) { edges { use job { name } } } } }"#;
    assert_eq!(
        gateway.get(edges).await["lineage"]["edges"],
        json!([{ "use": "FILTER", "job": { "name": "pipeline:copy" } }])
    );

    declare_users(
        &gateway,
        &[("email", "text"), ("age", "int"), ("ssn", "text"), ("city", "text")],
    )
    .await;
    eventually("the new column is traced", async || {
        impact(&gateway, "users.city").await.contains(&"APP.people.city".into()).then_some(())
    })
    .await;
    assert_eq!(pipeline(&gateway).await["openAlerts"], json!([]));

    let channel = "mutation($url: String) { putNotificationChannel(input: { name: \"hook\", kind: WEBHOOK, url: $url, secret: \"a secret that is long enough\" }) { __typename } }";
    gateway.ask(channel, json!({ "url": receiver.url })).await;
    declare_users(&gateway, &[("email", "text"), ("ssn", "text"), ("city", "int")]).await;
    let title = "`shop.dbo.users` changed under the pipeline `copy`";
    let message = await_alerts(&gateway, &[title]).await["openAlerts"][0]["message"].to_string();
    for words in
        ["`age` was dropped", "`APP.people.years`", "`Ages", "`city` was retyped from text to int"]
    {
        assert!(message.contains(words), "{message}");
    }
    let told = receiver.json().await;
    assert_eq!(
        (&told["title"], &told["affectedDashboards"][0]["name"]),
        (&json!(title), &json!("Ages"))
    );

    gateway.put_table("shop.dbo.signals", &SIGNAL_COLUMNS).await;
    let tables = json!([{ "from": "users", "to": "people" }]);
    gateway
        .ask(UPDATE, json!({ "input": { "tables": tables, "signalTable": "dbo.signals" } }))
        .await;
    await_alerts(&gateway, &[]).await;
    gateway.get(DELETE).await;
    await_pipeline(&gateway, "it is gone", Value::is_null).await;
    assert!(impact(&gateway, "shop.dbo.users").await.is_empty());
}

#[tokio::test]
async fn a_changed_key_raises_an_alert() {
    let (gateway, connect) = start(Engine::Sqlite).await;
    create(&gateway, input(&connect, json!({ "from": "users" }))).await;
    let columns = ["id", "email", "age", "region"]
        .map(|name| json!({ "name": name, "isPrimaryKey": name == "id" || name == "region" }));
    let put = "mutation($input: PutTableInput!) { putTable(input: $input) { id } }";
    gateway.ask(put, json!({ "input": { "name": "shop.dbo.users", "columns": columns } })).await;
    let is_told = |seen: &Value| seen.to_string().contains("`region` has joined the primary key");
    await_pipeline(&gateway, "an alert tells of the key", is_told).await;
}

#[tokio::test]
async fn other_connectors_are_read_for_lineage_and_left_alone() {
    let (gateway, connect) = start(Engine::Sqlite).await;
    let source = json!({
        "connector.class": "io.debezium.connector.sqlserver.SqlServerConnector",
        "database.hostname": "127.0.0.1", "database.names": "shop", "topic.prefix": "erp",
        "table.include.list": "dbo\\..*", "column.exclude.list": "dbo.users.age",
    });
    let sink = json!({
        "connector.class": "io.confluent.connect.jdbc.JdbcSinkConnector",
        "connection.url": "jdbc:postgresql://127.0.0.1/dw?ssl=true", "topics.regex": "erp\\..*",
        "table.name.format": "raw.${topic}", "transforms": "rename, route",
        "transforms.rename.type": "org.apache.kafka.connect.transforms.ReplaceField$Value",
        "transforms.rename.renames": "email:mail",
        "transforms.route.type": "org.apache.kafka.connect.transforms.RegexRouter",
        "transforms.route.regex": ".*\\.(\\w+)", "transforms.route.replacement": "$1_copy",
    });
    for (name, settings) in [
        ("erp", source),
        ("to-dw", sink),
        ("files", json!({ "connector.class": "FileStreamSink" })),
    ] {
        let connector =
            Connector { settings, topics: vec!["erp", "erp.shop.dbo.users"], ..Default::default() };
        connect.cluster().connectors.insert(name.into(), connector);
    }

    let import = "mutation { importConnectors { jobs { name } notes } }";
    let read = gateway.get(import).await;
    assert_eq!(read["jobs"], json!([{ "name": "connector:to-dw" }]));
    assert_eq!(
        read["notes"],
        json!(["`files` is not part of a copy from a Debezium source to a JDBC sink"])
    );
    assert!(impact(&gateway, "users.email").await.contains(&"dw.raw.users_copy.mail".into()));
    assert!(impact(&gateway, "users.age").await.is_empty());
    let cursor = gateway.cursor().await;
    assert_eq!(gateway.get(import).await, read);
    assert_eq!(gateway.cursor().await, cursor, "reading them again changes nothing");
    assert!(connect.cluster().changes.is_empty());
}
