//! Two tenants with the same names see nothing of each other.

use serde_json::{Value, json};
use veinway_tests::{
    Engine, Gateway, Setup, each, eventually, on_each_engine, server, unique_name,
};

use super::{assert_refused, post, refusal, typename};
use crate::setup;

on_each_engine!(nothing_leaks_between_tenants);

async fn nothing_leaks_between_tenants(store: Engine) {
    check_isolation(setup().on(store).await).await;
}

#[tokio::test]
#[ignore = "needs Postgres, Neo4j and Elasticsearch"]
async fn nothing_leaks_through_shared_projections() {
    let (neo4j, elasticsearch) = (server("NEO4J"), server("ELASTICSEARCH"));
    let options =
        ["--neo4j", &neo4j, "--elasticsearch", &elasticsearch, "--prefix", &unique_name()];
    check_isolation(setup().on(Engine::Postgres).await.with(&options)).await;
}

/// The same names in each tenant, and one word that only this one has.
async fn fill(gateway: &Gateway, word: &str) -> Value {
    let table = gateway.put_table("ods.orders", &["id", word]).await;
    gateway.record("load", &format!("INSERT INTO dwd.{word} SELECT id FROM ods.orders")).await;
    let create = |kind: &str, name: &str| {
        format!("mutation {{ create{kind}(input: {{ name: \"{name}\" }}) {{ id }} }}")
    };
    gateway.get(&create("Tag", "gold")).await;
    let (tag, term) = (
        gateway.get(&create("Tag", word)).await["id"].take(),
        gateway.get(&create("Term", word)).await["id"].take(),
    );
    gateway
        .get(&format!("mutation {{ addTags(assetId: {table}, tagIds: [{tag}]) {{ id }} }}"))
        .await;
    let task =
        gateway.get("mutation { syncSearch(mode: INCREMENTAL, wait: true) { id } }").await["id"]
            .take();
    json!({ "table": table, "column": gateway.id(&format!("orders.{word}")).await, "tag": tag, "term": term, "task": task })
}

async fn check_isolation(setup: Setup) {
    let (mut gateway, operator) = setup.start_guarded().await;
    gateway.get("mutation { createTenant(name: \"second\") { name } }").await;
    let first_key = gateway.new_key("admin", "ADMIN").await;
    gateway.act_as(&operator, Some("second"));
    let second_key = gateway.new_key("admin", "ADMIN").await;

    gateway.act_as(&second_key, None);
    let changes = "subscription($after: String) { catalogChanges(after: $after) { assets { qualifiedName } } }";
    let mut stream = gateway.subscribe(changes, json!({ "after": gateway.cursor().await })).await;
    gateway.act_as(&first_key, None);
    let (theirs, their_cursor) = (fill(&gateway, "walrus").await, gateway.cursor().await);
    for tenant in ["second", "missing"] {
        gateway.act_as(&first_key, Some(tenant));
        assert_refused(
            refusal(post(&gateway, &typename())).await,
            403,
            "does not exist, or this credential is not for it",
        );
    }
    gateway.act_as(&second_key, None);
    let own = fill(&gateway, "otter").await;

    let everything = "{
        table(name: \"orders\") { id columns { nodes { name } } tags { name } impact { nodes { asset { name } } }
            lineage { backend nodes { asset { name } } } }
        named: asset(name: \"dwd.walrus\") { id }
        assets { nodes { qualifiedName } } tags { nodes { name assets { totalCount } } } terms { nodes { name } }
        search(query: \"\", fresh: true, first: 100) { backend nodes { name } facets { values { value } } }
        analyzeSql(input: { sql: \"INSERT INTO x SELECT * FROM orders\" }) { columnEdges { from } }
        auditTrail { nodes { subjects { name } } } apiKeys { totalCount } tasks { totalCount } }";
    let seen = eventually("the projections answer", async || {
        let seen = gateway.send(everything, json!({})).await;
        assert!(!seen.to_string().contains("walrus") && seen.get("errors").is_none(), "{seen}");
        (seen["data"]["search"]["backend"] != "DATABASE"
            && seen["data"]["table"]["lineage"]["backend"] != "DATABASE")
            .then_some(seen)
    });
    let seen = seen.await["data"].take();
    assert_eq!((&seen["table"]["id"], &seen["apiKeys"]["totalCount"]), (&own["table"], &json!(1)));
    assert_eq!(each(&seen["table"]["lineage"]["nodes"], "/asset/name"), ["orders", "otter"]);

    for id in theirs.as_object().unwrap().values() {
        assert_eq!(
            gateway.ask("query($id: ID!) { node(id: $id) { id } }", json!({ "id": id })).await,
            Value::Null
        );
    }
    let entities = json!({ "all": [{ "__typename": "Table", "id": theirs["table"] }, { "__typename": "Tag", "id": theirs["tag"] }] });
    let by_entity = "query($all: [_Any!]!) { _entities(representations: $all) { __typename } }";
    assert_eq!(gateway.ask(by_entity, entities).await, json!([null, null]));
    for call in [
        format!("setDescription(assetId: {}, description: \"x\") {{ id }}", theirs["column"]),
        format!("addTags(assetId: {}, tagIds: [{}]) {{ id }}", own["table"], theirs["tag"]),
        format!("deleteTerm(id: {}) {{ id }}", theirs["term"]),
        format!("mergeAssets(from: {}, into: {}) {{ id }}", theirs["table"], own["table"]),
        format!(
            "addLineageEdge(input: {{ from: {}, to: {} }}) {{ to }}",
            theirs["table"], own["table"]
        ),
    ] {
        let error = gateway
            .refuses(&format!("mutation {{ {call} }}"), json!({}), "NOT_FOUND", "there is no")
            .await;
        assert!(!error.to_string().contains("walrus"));
    }
    let borrowed = gateway.subscribe(changes, json!({ "after": their_cursor })).await.reply().await;
    assert_eq!(borrowed["errors"][0]["extensions"]["code"], "CURSOR_EXPIRED");

    // Five of its own commits changed the dictionary before the last, which tagged the table.
    let mut heard = Vec::new();
    for _ in 0..6 {
        heard.push(stream.event().await);
    }
    assert!(
        json!(heard).to_string().contains("otter") && !json!(heard).to_string().contains("walrus")
    );
    gateway.act_as(&operator, Some("second"));
    let key = gateway.get("{ apiKeys { nodes { id } } }").await["nodes"][0]["id"].take();
    gateway.get(&format!("mutation {{ revokeApiKey(id: {key}) {{ id }} }}")).await;
    gateway.put_table("after.revocation", &[]).await;
    assert_eq!(stream.reply().await["errors"][0]["extensions"]["code"], "UNAUTHENTICATED");
    assert!(stream.has_ended().await);
}
