//! A projection's store is down, hanging, refusing, wiped or corrupt; or the record is restored.

use std::{collections::BTreeSet, fs, path::Path, time::Duration};

use serde_json::json;
use tokio::time::{sleep, timeout};
use veinway_tests::{Database, Engine, Gateway, Mode, eventually, server};

use super::{
    outside::{Outside, Session},
    settle, status, statuses,
    world::World,
};
use crate::start;

/// Asserts that the answers are right, and that the record gives them.
async fn check_fallback(world: &World, gateway: &Gateway) {
    let backends = &world.check_search(gateway).await | &world.check_lineage(gateway).await;
    assert_eq!(backends, BTreeSet::from(["DATABASE".into()]));
}

async fn await_rebuild(gateway: &Gateway, kind: &str, damage: impl AsyncFnOnce()) {
    let before = status(gateway, kind).await["fullSyncAt"].take();
    damage().await;
    let rebuilt = async || (status(gateway, kind).await["fullSyncAt"] != before).then_some(());
    eventually("it is rebuilt unasked", rebuilt).await;
}

#[tokio::test]
#[ignore = "needs Postgres, Elasticsearch, Neo4j and Redis"]
async fn the_record_answers_while_servers_are_down_or_hang() {
    let outside = Outside::new();
    let (a, b) = outside.two_replicas().await;
    let mut world = World::new(&a, 1).await;
    let set = |mode| [&a.elasticsearch, &a.neo4j, &b.elasticsearch, &b.neo4j].map(|p| p.set(mode));
    for mode in [Mode::Cut, Mode::Hang] {
        world.check(&b).await;
        set(mode);
        // These are 21 requests, which would take 105 seconds if each waited for its time-out.
        let checked = timeout(Duration::from_secs(50), check_fallback(&world, &b)).await;
        checked.expect("more than the first requests were slow");
        world.write(&b, 8).await;
        check_fallback(&world, &b).await;
        let is_reported = async || {
            let statuses = statuses(&a).await;
            let mut statuses = statuses.iter();
            statuses.all(|s| s["isServing"] == false && s["lastError"].is_string()).then_some(())
        };
        eventually("the status shows the outage", is_reported).await;
        set(Mode::Pass);
    }
    world.check_and_rebuild(&b).await;
}

#[tokio::test]
#[ignore = "needs Postgres, Elasticsearch, Neo4j and Redis"]
async fn wiped_servers_are_filled_again() {
    let outside = Outside::new();
    let (a, b) = outside.two_replicas().await;
    let world = World::new(&a, 2).await;
    world.check(&b).await;
    let wipe_indexes = async || {
        outside.wipe_indexes().await;
        world.check_search(&b).await;
    };
    await_rebuild(&b, "SEARCH", wipe_indexes).await;
    let wipe_graph = async || {
        outside.wipe_graph().await;
        world.check_lineage(&b).await;
    };
    await_rebuild(&b, "GRAPH", wipe_graph).await;
    world.check(&b).await;
}

#[tokio::test]
#[ignore = "needs Postgres, Elasticsearch, Neo4j and Redis"]
async fn refused_documents_are_reported_and_written_later() {
    let outside = Outside::new();
    let (a, b) = outside.two_replicas().await;
    let mut world = World::new(&a, 3).await;
    settle(&a).await;
    outside.block("write", true).await;
    world.write(&a, 10).await;
    let failing = async || Some(status(&b, "SEARCH").await).filter(|s| s["lastError"].is_string());
    let status = eventually("the failure shows", failing).await;
    let error = status["lastError"].as_str().unwrap();
    assert!(error.contains("documents") && error.contains("cluster_block_exception"), "{error}");
    assert!(status["commitsBehind"].as_u64() > Some(0) && status["behindSince"].is_string());
    assert_eq!(world.check_search(&b).await, BTreeSet::from(["DATABASE".into()]));
    outside.block("write", false).await;
    world.check_and_rebuild(&b).await;
}

/// Zeroes every term dictionary under `folder`.
fn corrupt(folder: &Path) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            corrupt(&path);
        } else if path.extension().is_some_and(|kind| kind == "term") {
            // A merge may have removed it since.
            _ = fs::read(&path).and_then(|bytes| fs::write(&path, vec![0; bytes.len()]));
        }
    }
}

#[tokio::test]
async fn a_damaged_tantivy_folder_is_rebuilt() {
    let gateway = start(Engine::Sqlite).await;
    let folder = gateway.setup.data().join("search");
    let world = World::new(&gateway, 4).await;
    let wipe = |folder: &Path| fs::rename(folder, folder.with_extension("gone")).unwrap();
    for damage in [wipe, corrupt] {
        world.check(&gateway).await;
        let damage = async || {
            damage(&folder);
            world.check_search(&gateway).await;
        };
        await_rebuild(&gateway, "SEARCH", damage).await;
    }
    let setup = gateway.kill().await;
    corrupt(&folder);
    let gateway = setup.start().await;
    world.check_search(&gateway).await;
    world.check(&gateway).await;
}

#[tokio::test]
#[ignore = "needs Postgres, Elasticsearch, Neo4j and Redis"]
async fn shared_projections_follow_a_restore() {
    let outside = Outside::new();
    let (a, b) = outside.two_replicas().await;
    projections_follow_a_restore([&a, &b]).await;
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn embedded_projections_follow_a_restore() {
    let a = start(Engine::Postgres).await;
    projections_follow_a_restore([&a, &a.setup.replica().start().await]).await;
}

/// Makes the database `to` a copy of `from`, under the feet of the gateways.
async fn copy(gateways: [&Gateway; 2], from: &str, to: &str) {
    let mut admin = Session::on(&server("POSTGRES")).await;
    for gateway in gateways {
        gateway.signal("STOP").await;
    }
    let disconnect = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname";
    admin.rows(&format!("{disconnect} = '{from}'")).await;
    admin.rows(&format!("DROP DATABASE {to} WITH (FORCE)")).await;
    admin.rows(&format!("CREATE DATABASE {to} TEMPLATE {from}")).await;
    // A gateway trusts its connections and its copies for a second, which any real restore takes.
    sleep(Duration::from_millis(1100)).await;
    for gateway in gateways {
        gateway.signal("CONT").await;
    }
    // A connection that was in use when its gateway froze is trusted from the thaw.
    sleep(Duration::from_secs(2)).await;
}

async fn projections_follow_a_restore(gateways @ [a, b]: [&Gateway; 2]) {
    let (record, backup) =
        (a.setup.record.as_ref().unwrap(), Database::new(Engine::Postgres).await);
    let mut world = World::new(a, 5).await;
    settle(a).await;
    world.check(b).await;
    copy(gateways, &record.name, &backup.name).await;

    let mut lost = world.clone();
    lost.write(a, 15).await;
    lost.add_job(a).await;
    settle(a).await;
    lost.check(b).await;
    let cursor = a.cursor().await;
    copy(gateways, &backup.name, &record.name).await;

    tokio::join!(world.check_lineage(b), world.check_search(b));
    // Past the revision that the lost writes had reached.
    world.write(b, 30).await;
    settle(b).await;
    world.check_and_rebuild(a).await;
    let follow = "subscription($after: String) { catalogChanges(after: $after) { cursor } }";
    let reply = b.subscribe(follow, json!({ "after": cursor })).await.reply().await;
    assert_eq!(reply["errors"][0]["extensions"]["code"], "CURSOR_EXPIRED", "{reply}");
}
