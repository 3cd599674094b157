//! API keys, their rate, and the audit trail that names them.

use serde_json::json;
use veinway_tests::{Engine, each, eventually, on_each_engine, server, unique_name};

use super::{assert_refused, post, refusal, typename};
use crate::setup;

on_each_engine!(a_key_works_until_it_is_revoked_or_expires, every_change_is_audited);

async fn a_key_works_until_it_is_revoked_or_expires(store: Engine) {
    let setup = setup().on(store).await;
    let (mut gateway, operator) = setup.start_guarded().await;
    let anonymous =
        reqwest::Client::new().post(format!("{}/graphql", gateway.url)).json(&typename());
    assert_refused(refusal(anonymous).await, 401, "UNAUTHENTICATED");
    let admin = gateway.new_key("admin", "ADMIN").await;
    let brief = setup.run(&["key", "create", "brief", "--expires-in", "1s"]).await.unwrap();

    gateway.act_as(&admin, None);
    gateway
        .refuses(
            "mutation { createApiKey(input: { name: \"x\", role: OPERATOR }) { token } }",
            json!({}),
            "FORBIDDEN",
            "above your own",
        )
        .await;
    setup.run(&["key", "revoke", "admin"]).await.unwrap();
    assert_refused(refusal(post(&gateway, &typename())).await, 401, "revoked");
    gateway.act_as(&format!("{admin}x"), None);
    assert_refused(refusal(post(&gateway, &typename())).await, 401, "not known");
    gateway.act_as(&brief, None);
    eventually("the key expires", async || {
        refusal(post(&gateway, &typename())).await.1.contains("expired").then_some(())
    })
    .await;

    let listed = setup.run(&["key", "list"]).await.unwrap();
    assert!(
        listed.contains("OPERATOR")
            && !listed.contains(&operator)
            && !gateway.log().contains(&operator)
    );
    for file in std::fs::read_dir(setup.data())
        .unwrap()
        .filter_map(|entry| std::fs::read(entry.unwrap().path()).ok())
    {
        assert!(!String::from_utf8_lossy(&file).contains(&operator[3..]));
    }
}

async fn every_change_is_audited(store: Engine) {
    let (mut gateway, operator) = setup().on(store).await.start_guarded().await;
    gateway.act_as(&gateway.new_key("curator", "EDITOR").await, None);
    let table = gateway.put_table("dwd.orders", &[]).await;
    let tag =
        gateway.get("mutation { createTag(input: { name: \"gold\" }) { id } }").await["id"].take();
    gateway.get(&format!("mutation {{ addTags(assetId: {table}, tagIds: [{tag}]) {{ id }} deleteTag(id: {tag}) {{ id }} }}")).await;
    gateway
        .refuses(
            "mutation { createTag(input: { name: \"\" }) { id } }",
            json!({}),
            "BAD_INPUT",
            "empty",
        )
        .await;
    assert_eq!(
        gateway.get("{ search(query: \"gold\", fresh: true) { totalCount } }").await["totalCount"],
        0
    );

    gateway.act_as(&operator, None);
    let trail = "query($filter: AuditFilter) { auditTrail(filter: $filter) { nodes { actor action subjects { name } } } }";
    let all = gateway.ask(trail, json!({ "filter": { "actor": "key:curator" } })).await;
    assert_eq!(
        each(&all["nodes"], "/action"),
        ["DELETE_LABEL", "ATTACH", "CREATE_LABEL", "PUT_ASSET"]
    );
    let about =
        gateway.ask(trail, json!({ "filter": { "subjectId": tag, "actions": ["ATTACH"] } })).await;
    assert_eq!(
        about["nodes"],
        json!([{ "actor": "key:curator", "action": "ATTACH", "subjects": [{ "name": "gold" }, { "name": "dwd.orders" }] }])
    );
    let found = gateway
        .get("{ search(query: \"gold\", filter: { kinds: [AUDIT] }, fresh: true) { totalCount } }")
        .await;
    assert_eq!(found["totalCount"], 3);
}

#[tokio::test]
async fn each_credential_has_its_own_rate() {
    let (mut gateway, operator) = setup().with(&["--rate-limit", "5"]).start_guarded().await;
    gateway.act_as(&gateway.new_key("busy", "VIEWER").await, None);
    // A new minute may begin part-way.
    let refused = eventually("it is refused", async || {
        post(&gateway, &typename()).send().await.ok().filter(|reply| reply.status() == 429)
    })
    .await;
    assert!(refused.headers().contains_key("retry-after"));
    assert!(refused.text().await.unwrap().contains("RATE_LIMITED"));
    gateway.act_as(&operator, None);
    assert_refused(refusal(post(&gateway, &typename())).await, 200, "no error");
}

#[tokio::test]
#[ignore = "needs Postgres and Redis"]
async fn replicas_share_a_rate_through_redis() {
    let setup = setup().on(Engine::Postgres).await.with(&[
        "--rate-limit",
        "1000",
        "--redis",
        &server("REDIS"),
        "--prefix",
        &unique_name(),
    ]);
    let ((first, key), mut second) = (setup.start_guarded().await, setup.replica().start().await);
    second.act_as(&key, None);
    // Alone, the second would let a thousand through; it gets at most twenty a second here.
    eventually("the second refuses", async || {
        for _ in 0..50 {
            post(&first, &json!(vec![typename(); 20])).send().await.unwrap();
        }
        let reply = post(&second, &typename()).send().await.unwrap();
        (reply.status() == 429).then_some(())
    })
    .await;
}
