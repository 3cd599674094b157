//! Full and incremental sync, their schedules, their status, and verifying them.

use reqwest::Method;
use serde_json::json;
use veinway_tests::{Engine, Gateway, each, eventually, on_each_engine};

use super::{
    await_task, change, outside::Outside, put_many, settle, status, statuses, succeed, task,
    task_state, world::World,
};
use crate::{setup, start};

on_each_engine!(embedded_projections_equal_a_rebuild_and_the_model);

async fn embedded_projections_equal_a_rebuild_and_the_model(store: Engine) {
    let gateway = start(store).await;
    after_random_writes([&gateway, &gateway], store as u64).await;
}

#[tokio::test]
#[ignore = "needs Postgres, Elasticsearch, Neo4j and Redis"]
async fn shared_projections_equal_a_rebuild_and_the_model() {
    let outside = Outside::new();
    let (a, b) = outside.two_replicas().await;
    after_random_writes([&a, &b], 3).await;
    let counts =
        async || [outside.indexes().await, outside.cypher("RETURN c.scope AS result").await];
    let are_single = async || counts().await.iter().all(|all| all.len() == 1).then_some(());
    eventually("the old generations are removed", are_single).await;
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn replicas_keep_their_own_projections_in_step() {
    let a = start(Engine::Postgres).await;
    let b = a.setup.replica().start().await;
    after_random_writes([&a, &b], 4).await;
}

async fn after_random_writes([a, b]: [&Gateway; 2], seed: u64) {
    let mut world = World::new(a, seed).await;
    for (writer, reader) in [(a, b), (b, a)] {
        world.write(writer, 40).await;
        world.check_lineage(reader).await;
        settle(writer).await;
        world.check(reader).await;
    }
    world.check_and_rebuild(a).await;
}

#[tokio::test]
async fn a_full_sync_of_tantivy_leaves_no_gap() {
    a_full_sync_leaves_no_gap(&start(Engine::Sqlite).await, "EMBEDDED").await;
}

#[tokio::test]
#[ignore = "needs Elasticsearch"]
async fn a_full_sync_of_elasticsearch_leaves_no_gap() {
    let outside = Outside::new();
    let gateway = outside.add(setup(), "ELASTICSEARCH").start().await;
    a_full_sync_leaves_no_gap(&gateway, "ELASTICSEARCH").await;
}

async fn a_full_sync_leaves_no_gap(gateway: &Gateway, backend: &str) {
    put_many(gateway, 300, 5).await;
    let mut world = World::new(gateway, 5).await;
    settle(gateway).await;
    let search =
        r#"{ search(query: "events", filter: { kinds: [TABLE] }) { backend totalCount } }"#;
    for call in ["syncSearch(mode: FULL)", "syncSearch(mode: FULL, kind: TABLE)"] {
        let before = status(gateway, "SEARCH").await["fullSyncAt"].take();
        let sync = task(gateway, call).await;
        let ended = async || {
            world.write(gateway, 1).await;
            assert_eq!(gateway.get(search).await, json!({ "backend": backend, "totalCount": 300 }));
            (task_state(gateway, &sync).await == "SUCCEEDED").then_some(())
        };
        eventually("the sync ends", ended).await;
        let is_new = status(gateway, "SEARCH").await["fullSyncAt"] != before;
        assert_eq!(is_new, !call.contains("kind"));
        world.check(gateway).await;
    }
    let tags = succeed(gateway, "syncSearch(mode: FULL, kind: TAG, wait: true)").await;
    assert_eq!([&tags["done"], &tags["total"]], [2, 2]);
    let all = succeed(gateway, "syncSearch(mode: FULL, wait: true)").await;
    assert!(all["done"] == all["total"] && all["done"].as_u64() > Some(300), "{all}");
}

#[tokio::test]
async fn the_status_follows_the_syncs_and_a_restart_keeps_the_index() {
    let gateway = setup().with(&["--replica-name", "only"]).start().await;
    settle(&gateway).await;
    let mut world = World::new(&gateway, 6).await;
    world.check(&gateway).await;
    for (status, backend) in statuses(&gateway).await.iter().zip(["EMBEDDED", "MEMORY"]) {
        assert_eq!([&status["backend"], &status["leaseHolder"]], [backend, "only"]);
        let [full, incremental] = ["fullSyncAt", "incrementalSyncAt"].map(|at| status[at].as_str());
        assert!(
            full.is_some() && full < incremental && status["behindSince"].is_null(),
            "{status}"
        );
    }
    succeed(&gateway, "syncGraph(mode: INCREMENTAL, wait: true)").await;

    world.write(&gateway, 5).await;
    let built = status(&gateway, "SEARCH").await["fullSyncAt"].take();
    let gateway = gateway.kill().await.start().await;
    world.check(&gateway).await;
    let begun = status(&gateway, "SEARCH").await["fullSyncAt"].take();
    assert!(begun.as_str().unwrap() <= built.as_str().unwrap(), "it was rebuilt");
}

#[tokio::test]
async fn both_schedules_fire() {
    let often = "*/2 * * * * *";
    let gateway = setup().with(&["--full-sync", often, "--sweep", often]).start().await;
    for kind in ["SYNC_SEARCH", "SYNC_GRAPH"] {
        let ran = async || {
            let tasks = format!("{{ tasks(kind: {kind}) {{ nodes {{ message }} }} }}");
            let messages = each(&gateway.get(&tasks).await["nodes"], "/message").join(" ");
            (messages.contains("Built a new copy") && messages.contains("Up to date")).then_some(())
        };
        eventually("a full sync and a sweep have run", ran).await;
    }
    let refusal = setup().with(&["--sweep", "often"]).try_start().await.err().unwrap();
    assert!(refusal.contains("--sweep") && refusal.contains("cron"), "{refusal}");
}

#[tokio::test]
async fn what_cannot_be_synced_is_refused() {
    let gateway = setup().with(&["--no-search-index"]).start().await;
    assert_eq!(each(&statuses(&gateway).await.into(), "/kind"), ["GRAPH"]);
    let sync = "mutation { syncSearch(mode: FULL) { id } }";
    gateway.refuses(sync, json!({}), "UNAVAILABLE", "switched off").await;
    await_task(&gateway, &task(&gateway, "verifyProjections").await, "SUCCEEDED").await;
}

#[tokio::test]
#[ignore = "needs Elasticsearch and Neo4j"]
async fn verify_finds_planted_differences_and_a_sync_repairs_them() {
    let outside = Outside::new();
    let gateway = outside.add(outside.add(setup(), "ELASTICSEARCH"), "NEO4J").start().await;
    let mut world = World::new(&gateway, 7).await;
    world.add_job(&gateway).await;
    change(&gateway, r#"createTag(input: { name: "planted" })"#).await;
    world.check(&gateway).await;

    let [index] = &outside.indexes().await[..] else { panic!("there must be one index") };
    let tag = json!({ "query": { "term": { "literal": "planted" } } });
    let tag =
        outside.call_indexes(Method::POST, "_search", Some(tag)).await["hits"]["hits"][0].take();
    let mut wrong = tag["_source"].clone();
    wrong["digest"] = 0.into();
    outside.overwrite(index, tag["_id"].as_str().unwrap(), wrong).await;
    let unlink = "MATCH (:Table {qualifiedName: 'flow.t0', scope: c.scope})-[r]->()
        WITH r LIMIT 1 DELETE r RETURN '' AS result";
    outside.cypher(unlink).await;

    let verify = async || task(&gateway, "verifyProjections(wait: true)").await;
    let found = verify().await;
    assert_eq!(found["state"], "FAILED");
    assert_eq!(found["message"].as_str().unwrap().matches("differs from the record").count(), 2);
    succeed(&gateway, "syncSearch(mode: FULL, kind: TAG, wait: true)").await;
    assert!(verify().await["message"].as_str().unwrap().contains("(ELASTICSEARCH) agrees"));
    succeed(&gateway, "syncGraph(mode: FULL, wait: true)").await;
    world.check(&gateway).await;

    // A checkpoint begins with the version of the mapping that the index was built under.
    outside.overwrite(index, "checkpoint", json!({ "checkpoint": "v0:1-0" })).await;
    let rebuilt = async || (!outside.indexes().await.contains(index)).then_some(());
    eventually("an index with another mapping is replaced", rebuilt).await;
    world.check(&gateway).await;
}
