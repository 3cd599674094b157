//! What is accepted as a pipeline, and who sees what of it.

use serde_json::json;
use veinway_tests::{Engine, each, on_each_engine};

use super::*;

on_each_engine!(a_pipeline_is_kept_through_a_backup_and_never_shows_its_passwords);

#[tokio::test]
async fn without_a_cluster_the_feature_is_off() {
    let (gateway, connect) = (crate::start(Engine::Sqlite).await, Connect::start().await);
    assert_eq!(gateway.get("{ pipelinesEnabled }").await, false);
    assert_eq!(gateway.get("{ pipelines { totalCount } }").await["totalCount"], 0);
    gateway
        .refuses(CREATE, input(&connect, json!({ "from": "users" })), "CONFLICT", "--kafka-connect")
        .await;
}

#[tokio::test]
async fn a_bad_pipeline_is_refused_with_its_cause_and_starts_nothing() {
    let (gateway, connect) = start(Engine::Sqlite).await;
    gateway.put_table("shop.dbo.log", &["line"]).await;
    gateway.put_table("other.dbo.far", &["id"]).await;
    let filter = json!([{ "column": "age", "is": "IS_NULL" }]);
    for (table, code, words) in [
        (json!({ "from": "nothing" }), "NOT_FOUND", "declare it"),
        (json!({ "from": "log" }), "BAD_INPUT", "no primary key"),
        (json!({ "from": "far" }), "BAD_INPUT", "not in the database"),
        (json!({ "from": "users", "to": "" }), "BAD_INPUT", "can't use the name"),
        (
            json!({ "from": "users", "columns": [{ "name": "mail", "mask": true }] }),
            "BAD_INPUT",
            "no column `mail`",
        ),
        (json!({ "from": "users", "rowFilter": filter }), "BAD_INPUT", "--row-filters"),
    ] {
        gateway.refuses(CREATE, input(&connect, table), code, words).await;
    }

    let good = input(&connect, json!({ "from": "users" }));
    connect.cluster().objection = Some(format!("login with {PASSWORD} failed"));
    gateway
        .refuses(CREATE, good.clone(), "BAD_INPUT", "database.hostname: login with *** failed")
        .await;
    connect.cluster().outage = Some(axum::http::StatusCode::SERVICE_UNAVAILABLE);
    gateway.refuses(CREATE, good, "UNAVAILABLE", "Kafka Connect").await;
    assert_eq!(gateway.get("{ pipelines { totalCount } }").await["totalCount"], 0);
    assert!(connect.cluster().changes.is_empty());
}

#[tokio::test]
async fn the_workers_are_kept_to_the_hosts_that_sources_may_be_on() {
    let connect = Connect::start().await;
    let gateway = setup(&connect).with(&["--source-host", "localhost"]).start().await;
    gateway
        .refuses(CREATE, input(&connect, json!({ "from": "users" })), "BAD_INPUT", "--source-host")
        .await;
}

async fn a_pipeline_is_kept_through_a_backup_and_never_shows_its_passwords(store: Engine) {
    let (gateway, connect) = start(store).await;
    let wanted = input(
        &connect,
        json!({ "from": "users", "to": "people", "columns": [{ "name": "EMAIL", "mask": true }] }),
    );
    let name = create(&gateway, wanted.clone()).await;
    assert!(name.starts_with("veinway.default."), "{name}");
    gateway.refuses(CREATE, wanted, "CONFLICT", "already exists").await;
    assert_eq!(connect.settings(&format!("{name}.source")).await["database.password"], PASSWORD);

    let all = "{ pipelines { nodes { name mode source { engine url } target { engine } job { name }
        tables { fromName toName columns { name mask } } } } }";
    let expected = json!([{
        "name": "copy", "mode": "FULL_COPY_AND_CHANGES", "job": { "name": "pipeline:copy" },
        "source": { "engine": "SQL_SERVER", "url": format!("sqlserver://app@{}/shop", connect.address) },
        "target": { "engine": "ORACLE" },
        "tables": [{ "fromName": "shop.dbo.users", "toName": "APP.people", "columns": [{ "name": "email", "mask": true }] }],
    }]);
    assert_eq!(gateway.get(all).await["nodes"], expected);
    assert!(!gateway.log().contains(PASSWORD));

    let old = gateway.stop().await;
    let file = old.data().join("backup");
    old.run(&["backup", file.to_str().unwrap()]).await.unwrap();
    let mut new = setup(&connect).on(store).await;
    if store == Engine::Sqlite {
        let key = std::fs::read_to_string(old.data().join("secret.key")).unwrap();
        new = new.env("VEINWAY_SECRET_KEY", key.trim());
    }
    new.run(&["restore", file.to_str().unwrap()]).await.unwrap();
    connect.cluster().connectors.clear();
    let gateway = new.start().await;
    assert_eq!(gateway.get(all).await["nodes"], expected);
    assert_eq!(connect.settings(&format!("{name}.sink")).await["connection.password"], PASSWORD);
    gateway.get(DELETE).await;
    await_pipeline(&gateway, "it is gone", Value::is_null).await;
}

#[tokio::test]
async fn each_tenant_has_its_own_pipelines_topics_and_secrets() {
    let connect = Connect::start().await;
    let options = ["--connect-secrets", "${dir:/secrets/{tenant}:{name}}"];
    let (mut gateway, operator) =
        setup(&connect).env(PLAIN_PASSWORDS, "").with(&options).start_guarded().await;
    gateway.get(r#"mutation { createTenant(name: "acme") { name } }"#).await;
    gateway.act_as(&operator, Some("acme"));
    declare_users(&gateway, &[]).await;

    let mut wanted = input(&connect, json!({ "from": "users" }));
    gateway.refuses(CREATE, wanted.clone(), "BAD_INPUT", "`secret` must name").await;
    wanted["input"]["target"]["secret"] = "dw".into();
    wanted["input"]["source"]["secret"] = "../default/shop".into();
    gateway.refuses(CREATE, wanted.clone(), "BAD_INPUT", "`secret` must name").await;
    wanted["input"]["source"]["secret"] = "shop".into();
    let made = gateway.ask(CREATE, wanted).await;
    let name = made["namespace"].as_str().unwrap();
    let source = connect.settings(&format!("{name}.source")).await;
    assert_eq!(source["database.password"], "${dir:/secrets/acme:shop}");
    assert!(source["topic.prefix"].as_str().unwrap().starts_with("veinway.acme."));
    assert!(!connect.settings(&format!("{name}.meter")).await.to_string().contains(PASSWORD));
    let trail =
        gateway.get("{ auditTrail(first: 1) { nodes { action subjects { name } } } }").await;
    assert_eq!(
        trail["nodes"],
        json!([{ "action": "CREATE_PIPELINE", "subjects": [{ "name": "copy" }] }])
    );

    let trace = "DataException: bad value 'Ada'\n\tat a.B\nCaused by: Failed for record 'SourceRecord{raw}'";
    connect.edit(&format!("{name}.sink"), |sink| sink.trace = Some(trace.into())).await;
    let seen = await_state(&gateway, "FAILED").await;
    assert_eq!(
        seen["lastError"],
        "Its sink connector has failed.\nDataException: bad value 'Ada'\nCaused by: Failed"
    );
    gateway.act_as(&gateway.new_key("reader", "VIEWER").await, None);
    let seen = await_alerts(&gateway, &["The pipeline `copy` has failed"]).await;
    assert!(!seen.to_string().contains("Ada"), "a viewer may see no rows: {seen}");

    gateway.act_as(&operator, None);
    assert_eq!(pipeline(&gateway).await, Value::Null);
    let node = "query($id: ID!) { node(id: $id) { id } }";
    assert_eq!(gateway.ask(node, json!({ "id": made["id"] })).await, Value::Null);
    gateway.refuses(DELETE, json!({}), "NOT_FOUND", "pipeline").await;
}

#[tokio::test]
async fn a_table_is_copied_again_on_request_and_when_it_is_mapped_anew() {
    let (gateway, connect) = start(Engine::Sqlite).await;
    let source =
        format!("{}.source", create(&gateway, input(&connect, json!({ "from": "users" }))).await);
    let again =
        r#"mutation { snapshotPipeline(name: "copy", table: "users") { tables { snapshotAt } } }"#;
    let masked = json!([{ "from": "users", "columns": [{ "name": "email", "mask": true }] }]);
    gateway.refuses(again, json!({}), "CONFLICT", "signalTable").await;
    gateway
        .refuses(UPDATE, json!({ "input": { "tables": masked } }), "BAD_INPUT", "signalTable")
        .await;

    for (table, code, words) in
        [("signals", "NOT_FOUND", "declare it"), ("users", "BAD_INPUT", "id, type and data")]
    {
        gateway.refuses(UPDATE, json!({ "input": { "signalTable": table } }), code, words).await;
    }
    let elsewhere = json!({ "url": format!("sqlserver://app@{}/other", connect.address) });
    gateway
        .refuses(
            UPDATE,
            json!({ "input": { "source": elsewhere } }),
            "BAD_INPUT",
            "another pipeline",
        )
        .await;
    gateway.put_table("shop.dbo.signals", &SIGNAL_COLUMNS).await;

    let request = async |unlike: &Value| {
        let query = async || Some(connect.settings(&source).await["heartbeat.action.query"].take());
        eventually("it is asked to", async || query().await.filter(|query| query != unlike)).await
    };
    gateway
        .ask(UPDATE, json!({ "input": { "tables": masked, "signalTable": "dbo.signals" } }))
        .await;
    let first = request(&Value::Null).await;
    assert!(first.as_str().unwrap().starts_with("INSERT INTO [dbo].[signals] "), "{first}");
    assert_ne!(each(&gateway.get(again).await["tables"], "/snapshotAt"), ["null"]);
    request(&first).await;
}
