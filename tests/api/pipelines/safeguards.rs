//! What a pipeline needs before passwords and rows are entrusted to the workers.

use super::*;

#[tokio::test]
async fn a_new_pipeline_sends_no_password_unasked_and_an_old_one_runs_on() {
    let (gateway, connect) = start(Engine::Sqlite).await;
    let mut wanted = input(&connect, json!({ "from": "users" }));
    let source = format!("{}.source", create(&gateway, wanted.clone()).await);
    let await_password = async |password: &str| {
        let has_it = async || connect.settings(&source).await["database.password"] == password;
        eventually("the workers have that password", async || has_it().await.then_some(())).await;
    };

    let by_default = gateway.stop().await.env(PLAIN_PASSWORDS, "");
    connect.cluster().connectors.clear();
    let gateway = by_default.start().await;
    await_password(PASSWORD).await;
    wanted["input"]["name"] = "second".into();
    gateway.refuses(CREATE, wanted.clone(), "BAD_INPUT", "--connect-secrets").await;
    let url = wanted["input"]["source"]["url"].as_str().unwrap().replace(PASSWORD, "rotated");
    gateway.ask(UPDATE, json!({ "input": { "source": { "url": url } } })).await;
    await_password("rotated").await;

    // With a provider, each end keeps its password until it is given a name there.
    let provider = ["--connect-secrets", "${dir:/secrets/{tenant}:{name}}"];
    let with_provider = gateway.stop().await.with(&provider);
    connect.cluster().connectors.clear();
    let gateway = with_provider.start().await;
    await_password("rotated").await;
    gateway.refuses(CREATE, wanted, "BAD_INPUT", "`secret` must name").await;
    gateway.ask(UPDATE, json!({ "input": { "source": { "url": url, "secret": "shop" } } })).await;
    await_password("${dir:/secrets/default:shop}").await;
}

#[tokio::test]
async fn workers_that_would_turn_nulls_into_defaults_get_no_rows() {
    let (gateway, connect) = start(Engine::Sqlite).await;
    let wanted = input(&connect, json!({ "from": "users" }));
    connect.cluster().version = Some("3.8.1");
    gateway.refuses(CREATE, wanted.clone(), "CONFLICT", "version `3.8.1`").await;
    connect.cluster().version = Some("3.9.0");
    create(&gateway, wanted).await;
    await_state(&gateway, "COPYING").await;

    connect.cluster().version = Some("7.8.0-ccs");
    let seen = await_alerts(&gateway, &["The pipeline `copy` has failed"]).await;
    assert!(seen["lastError"].to_string().contains("need Kafka 3.9"), "{seen}");
    assert!(connect.cluster().connectors.values().all(|connector| connector.is_paused));
    connect.cluster().version = None;
    await_state(&gateway, "COPYING").await;
    assert!(connect.cluster().connectors.values().all(|connector| !connector.is_paused));
}

#[tokio::test]
async fn a_text_key_needs_a_declared_collation_in_a_target_that_cannot_be_asked() {
    let (gateway, connect) = start(Engine::Sqlite).await;
    let declare = async |table: &str, kind: &str| {
        let key = json!({ "name": "code", "dataType": kind, "isPrimaryKey": true });
        let put = "mutation($input: PutTableInput!) { putTable(input: $input) { id } }";
        gateway.ask(put, json!({ "input": { "name": table, "columns": [key] } })).await;
    };
    declare("shop.dbo.codes", "nvarchar(9)").await;
    let mut wanted = input(&connect, json!({ "from": "shop.dbo.codes", "to": "copies" }));
    wanted["input"]["target"]["url"] = format!("mysql://app@{}/dw", connect.address).into();
    gateway.refuses(CREATE, wanted.clone(), "BAD_INPUT", "COLLATE utf8mb4_0900_bin").await;
    for kind in
        ["varchar(9)", "varchar(9) COLLATE utf8mb4_0900_as_cs", "varchar(9) COLLATE utf8mb4_bin"]
    {
        declare("dw.copies", kind).await;
        gateway.refuses(CREATE, wanted.clone(), "BAD_INPUT", "could be merged").await;
    }
    declare("dw.copies", "varchar(9) COLLATE utf8mb4_0900_bin").await;
    create(&gateway, wanted).await;
}
