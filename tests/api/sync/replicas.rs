//! Two gateways on one record, one of which freezes, crashes or loses Redis.

use std::time::Duration;

use futures::StreamExt;
use serde_json::json;
use tokio::time::{sleep, timeout};
use veinway_tests::{Engine, Gateway, Mode, PATIENCE, each, eventually, server};

use super::{
    await_task, change,
    outside::{Outside, Session, redis},
    put_many, settle, status, statuses, task, task_state,
    world::World,
};
use crate::start;

async fn await_holder(gateway: &Gateway, name: &str) {
    let holds_both = async || {
        statuses(gateway).await.iter().all(|status| status["leaseHolder"] == name).then_some(())
    };
    eventually(&format!("{name} holds both leases"), holds_both).await;
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_frozen_writer_loses_the_lock_on_postgres() {
    let waiters = "SELECT 1 FROM pg_stat_activity
        WHERE datname = current_database() AND wait_event_type = 'Lock'
          AND query LIKE 'INSERT INTO \"tag\"%'";
    let locking = ["BEGIN; LOCK TABLE tag IN SHARE MODE", "ROLLBACK"];
    a_frozen_writer_loses_the_lock(Engine::Postgres, locking, waiters).await;
}

#[tokio::test]
#[ignore = "needs MySQL or MariaDB"]
async fn a_frozen_writer_loses_the_lock_on_mysql() {
    let waiters = "SELECT 1 FROM information_schema.processlist
        WHERE db = DATABASE() AND info LIKE 'INSERT INTO `tag`%' AND state LIKE 'Waiting%'";
    let locking = ["LOCK TABLES tag READ", "UNLOCK TABLES"];
    a_frozen_writer_loses_the_lock(Engine::Mysql, locking, waiters).await;
}

async fn a_frozen_writer_loses_the_lock(store: Engine, [lock, unlock]: [&str; 2], waiters: &str) {
    let a = start(store).await;
    let b = a.setup.replica().start().await;
    let mut world = World::new(&a, 1).await;
    let record = &a.setup.record.as_ref().unwrap().url;
    let (mut holder, mut watcher) = (Session::on(record).await, Session::on(record).await);

    // The write is held up at its own INSERT, so it has the tenant's lock when it is frozen. At the
    // tenant's row, the server's upkeep would wait too, and could be taken for it.
    holder.rows(lock).await;
    let frozen = a.send(r#"mutation { createTag(input: { name: "late" }) { id } }"#, json!({}));
    let meanwhile = async {
        eventually("it waits", async || (watcher.rows(waiters).await > 0).then_some(())).await;
        a.signal("STOP").await;
        holder.rows(unlock).await;
        let free = "SELECT 1 FROM tenant FOR UPDATE SKIP LOCKED";
        assert_eq!(watcher.rows(free).await, 0, "it has the lock");
        world.write(&b, 5).await;
        a.signal("CONT").await;
    };
    let (reply, ()) = tokio::join!(frozen, meanwhile);
    assert_eq!(reply["errors"][0]["extensions"]["code"], "UNAVAILABLE", "{reply}");
    assert!(b.get(r#"{ tag(name: "late") { id } }"#).await.is_null());
    world.write(&a, 5).await;
    settle(&b).await;
    world.check_and_rebuild(&a).await;
}

#[tokio::test]
#[ignore = "needs Postgres, Elasticsearch, Neo4j and Redis"]
async fn a_crash_between_a_write_and_its_cursor_changes_nothing() {
    let outside = Outside::new();
    let (a, b) = outside.two_replicas().await;
    let mut world = World::new(&a, 2).await;
    settle(&a).await;

    // Neo4j will be ahead of the cursor in the record, and the index ahead of its own checkpoint.
    let mut session = Session::on(&a.setup.record.as_ref().unwrap().url).await;
    let checkpoint = async || outside.cypher("RETURN c.value AS result").await;
    let before = checkpoint().await;
    session.rows("BEGIN; SELECT 1 FROM follower FOR UPDATE").await;
    a.elasticsearch.set(Mode::CutAt("_refresh"));
    b.record("halfway", "INSERT INTO other.halfway SELECT 1 FROM other.start").await;
    let written = async || {
        (outside.has_document("halfway").await && checkpoint().await != before).then_some(())
    };
    eventually("both servers have the write", written).await;
    a.gateway.kill().await;
    assert_eq!(each(&statuses(&b).await.into(), "/commitsBehind"), ["1", "1"]);
    let end_waiters = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE datname = current_database() AND wait_event_type = 'Lock'; ROLLBACK";
    session.rows(end_waiters).await;

    let built = each(&statuses(&b).await.into(), "/fullSyncAt");
    world.write(&b, 10).await;
    await_holder(&b, "b").await;
    world.check(&b).await;
    assert_eq!(each(&statuses(&b).await.into(), "/fullSyncAt"), built);
    world.check_and_rebuild(&b).await;
}

#[tokio::test]
#[ignore = "needs Postgres, Elasticsearch, Neo4j and Redis"]
async fn a_worker_that_wakes_after_its_lease_does_no_harm() {
    let outside = Outside::new();
    let (a, b) = outside.two_replicas().await;
    let mut world = World::new(&a, 3).await;
    settle(&a).await;

    // It freezes while it retries a document, and in the middle of a full sync of the graph.
    outside.block("read_only_allow_delete", true).await;
    let doomed = b.put_table("other.doomed", &[]).await;
    let failed = async || status(&b, "SEARCH").await["lastError"].as_str().map(String::from);
    let error = eventually("the retries run out", failed).await;
    assert!(error.contains("failed 5 times") && error.contains("cluster_block"), "{error}");
    a.neo4j.set(Mode::Hang);
    let sync = task(&b, "syncGraph(mode: FULL)").await;
    await_task(&b, &sync, "RUNNING").await;
    sleep(Duration::from_millis(500)).await;
    a.signal("STOP").await;
    outside.block("read_only_allow_delete", false).await;

    change(&b, &format!("deleteAsset(id: {doomed})")).await;
    world.write(&b, 10).await;
    await_task(&b, &sync, "SUCCEEDED").await;
    await_holder(&b, "b").await;
    settle(&b).await;
    let before = statuses(&b).await;
    a.neo4j.set(Mode::Pass);
    a.signal("CONT").await;
    world.check(&a).await;
    assert!(!outside.has_document("doomed").await);
    assert_eq!(statuses(&b).await, before);
    world.check_and_rebuild(&a).await;
}

#[tokio::test]
#[ignore = "needs Postgres, Elasticsearch, Neo4j and Redis"]
async fn another_replica_finishes_a_full_sync_that_crashed() {
    let outside = Outside::new();
    let (a, b) = outside.two_replicas().await;
    put_many(&a, 200, 10).await;
    let mut world = World::new(&a, 4).await;
    settle(&a).await;

    let caught_midway = async || {
        let before = (outside.indexes().await, status(&b, "SEARCH").await["fullSyncAt"].take());
        let sync = task(&b, "syncSearch(mode: FULL)").await;
        while outside.indexes().await.iter().all(|index| before.0.contains(index)) {
            assert_ne!(task_state(&b, &sync).await, "FAILED");
        }
        a.signal("STOP").await;
        if status(&b, "SEARCH").await["fullSyncAt"] == before.1 {
            return Some(sync);
        }
        a.signal("CONT").await;
        None
    };
    let sync = eventually("a sync is caught half done", caught_midway).await;
    a.gateway.kill().await;
    let search =
        r#"{ search(query: "events", filter: { kinds: [TABLE] }) { backend totalCount } }"#;
    let ended = async || {
        world.write(&b, 1).await;
        assert_eq!(b.get(search).await, json!({ "backend": "ELASTICSEARCH", "totalCount": 200 }));
        sleep(Duration::from_millis(200)).await;
        (task_state(&b, &sync).await == "SUCCEEDED").then_some(())
    };
    eventually("the sync ends", ended).await;
    world.check(&b).await;
    let tidy = async || (outside.indexes().await.len() == 1).then_some(());
    eventually("the half-built index is removed", tidy).await;
}

#[tokio::test]
#[ignore = "needs Postgres, Elasticsearch, Neo4j and Redis"]
async fn redis_hands_out_leases_and_wakes_replicas_but_is_not_needed() {
    let outside = Outside::new();
    let (a, b) = outside.two_replicas().await;
    let channel = format!("{}:bell", outside.prefix);
    let both_are_back = async || {
        let count = redis::cmd("PUBSUB").arg("NUMSUB").arg(&channel).clone();
        let (_, listeners): (String, u32) = count.query_async(&mut redis().await).await.unwrap();
        (listeners == 2 && outside.keys().await.len() == 2).then_some(())
    };
    eventually("there are two listeners and two leases", both_are_back).await;
    let client = redis::Client::open(server("REDIS")).unwrap();
    let mut bell = client.get_async_pubsub().await.unwrap();
    bell.subscribe(&channel).await.unwrap();
    let mut world = World::new(&b, 5).await;
    timeout(PATIENCE, bell.into_on_message().next()).await.expect("no write was announced");

    // The replica without the leases makes no call to bring anything up to date.
    b.elasticsearch.set(Mode::Cut);
    b.neo4j.set(Mode::Cut);
    world.write(&b, 5).await;
    world.check_search_and_lineage(&a).await;
    assert!(!b.log().contains("sync"), "{}", b.log());
    b.elasticsearch.set(Mode::Pass);
    b.neo4j.set(Mode::Pass);

    for mode in [Mode::Pass, Mode::Hang, Mode::Cut] {
        a.redis.set(mode);
        b.redis.set(mode);
        outside.wipe_keys().await;
        world.write(&b, 8).await;
        world.check(&b).await;
        assert_eq!(each(&statuses(&b).await.into(), "/leaseHolder"), ["a", "a"]);
    }
    a.redis.set(Mode::Pass);
    b.redis.set(Mode::Pass);
    eventually("both use Redis again", both_are_back).await;
    a.gateway.stop().await;
    await_holder(&b, "b").await;
    world.check_and_rebuild(&b).await;
}
