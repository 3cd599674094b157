//! Keeping the cluster as the pipelines say, whatever it does.

use std::time::Duration;

use axum::http::StatusCode;
use serde_json::json;
use veinway_tests::{Engine, on_each_engine};

use super::{connect::Connector, *};

on_each_engine!(a_failing_task_is_restarted_ever_more_slowly_and_then_raises_an_alert);

async fn running(store: Engine) -> (Gateway, Connect, String) {
    let (gateway, connect) = start(store).await;
    let name = create(&gateway, input(&connect, json!({ "from": "users" }))).await;
    await_state(&gateway, "COPYING").await;
    let past_the_copy = json!({ "partition": {}, "offset": { "commit_lsn": "1" } });
    connect.edit(&format!("{name}.source"), |source| source.offsets = vec![past_the_copy]).await;
    await_state(&gateway, "STREAMING").await;
    (gateway, connect, name)
}

fn offset(topic: &str, count: i64) -> Value {
    json!({ "partition": { "kafka_topic": topic, "kafka_partition": 0 }, "offset": { "kafka_offset": count } })
}

#[tokio::test]
async fn connectors_are_made_once_put_right_and_removed_and_no_others_are_touched() {
    let (gateway, connect, name) = running(Engine::Sqlite).await;
    let [source, sink] = ["source", "sink"].map(|role| format!("{name}.{role}"));
    connect.cluster().connectors.insert(format!("{name}.theirs"), Connector::default());
    connect.rounds().await;
    assert_eq!(connect.cluster().changes.len(), 3);

    connect.edit(&sink, |sink| sink.settings["insert.mode"] = "insert".into()).await;
    connect.cluster().connectors.remove(&source);
    connect.until("both are right again", |cluster| cluster.changes.len() == 5).await;
    assert_eq!(connect.settings(&sink).await["insert.mode"], "upsert");

    let paused = |cluster: &connect::Cluster| {
        cluster.connectors.values().filter(|each| each.is_paused).count()
    };
    control(&gateway, "pause").await;
    await_state(&gateway, "PAUSED").await;
    assert_eq!(paused(&connect.cluster()), 3);
    control(&gateway, "resume").await;
    await_state(&gateway, "COPYING").await;
    assert_eq!(paused(&connect.cluster()), 0);
    control(&gateway, "restart").await;
    connect.rounds().await;
    assert_eq!(connect.cluster().times_of(&format!("POST {sink}/restart")).len(), 1);

    let theirs = json!({ "connector.class": "Theirs" });
    connect.edit(&sink, |sink| sink.settings = theirs.clone()).await;
    assert!(
        await_state(&gateway, "FAILED").await["lastError"].to_string().contains("someone else")
    );
    let deletion = gateway.get(DELETE).await;
    assert_eq!(deletion["pipeline"]["state"], "DELETING");
    assert!(deletion["leftBehind"].to_string().contains("APP.users"), "{deletion}");
    await_pipeline(&gateway, "it is gone", Value::is_null).await;
    assert_eq!(
        Vec::from_iter(connect.cluster().connectors.keys()),
        [&sink, &format!("{name}.theirs")]
    );
    assert_eq!(connect.settings(&sink).await, theirs);
    assert_eq!(
        gateway.get("{ alerts(filter: { states: [OPEN] }) { totalCount } }").await["totalCount"],
        0
    );
}

#[tokio::test]
async fn what_is_asked_during_a_rebalance_or_an_outage_is_done_afterwards() {
    let (gateway, connect, name) = running(Engine::Sqlite).await;
    connect.cluster().outage = Some(StatusCode::CONFLICT);
    connect.rounds().await;
    let seen = pipeline(&gateway).await;
    assert_eq!((&seen["state"], &seen["lastError"]), (&json!("STREAMING"), &Value::Null));

    connect.cluster().outage = Some(StatusCode::INTERNAL_SERVER_ERROR);
    gateway.ask(UPDATE, json!({ "input": { "maxLagSeconds": 1 } })).await;
    control(&gateway, "pause").await;
    let seen = await_alerts(&gateway, &["The pipeline `copy` is not running"]).await;
    assert_eq!(seen["state"], "UNKNOWN");

    let gateway = gateway.stop().await.start().await;
    connect.cluster().outage = None;
    await_state(&gateway, "PAUSED").await;
    await_alerts(&gateway, &[]).await;
    assert!(connect.edit(&format!("{name}.source"), |source| source.is_paused).await);
}

async fn a_failing_task_is_restarted_ever_more_slowly_and_then_raises_an_alert(store: Engine) {
    let (gateway, connect, name) = running(store).await;
    let events = "subscription($after: String) { qualityAlerts(after: $after) {
        state alert { kind severity rule { id } pipeline { name } asset { name } } } }";
    let mut events = gateway.subscribe(events, json!({ "after": gateway.cursor().await })).await;
    let (sink, restart) = (format!("{name}.sink"), format!("POST {name}.sink/restart"));
    connect.edit(&sink, |sink| sink.trace = Some(format!("no login with {PASSWORD}"))).await;

    let alert = json!({ "kind": "PIPELINE", "severity": "CRITICAL", "rule": null, "pipeline": { "name": "copy" }, "asset": { "name": "pipeline:copy" } });
    assert_eq!(events.event().await, json!({ "state": "OPEN", "alert": alert }));
    assert!(connect.cluster().times_of(&restart).len() >= 3);
    let seen = await_state(&gateway, "FAILED").await;
    assert_eq!(seen["lastError"], "Its sink connector has failed.\nno login with ***");
    connect.until("it has gone on trying", |cluster| cluster.times_of(&restart).len() >= 6).await;
    let times = connect.cluster().times_of(&restart);
    // A wait counts from the start of its round, which is only known to follow the restart before.
    for (n, three) in times.windows(3).take(4).enumerate() {
        assert!(three[2] - three[0] >= Duration::from_millis(80 << n), "wait {n} ended early");
    }

    connect.edit(&sink, |sink| sink.trace = None).await;
    assert_eq!(events.event().await["state"], "RESOLVED");
    await_pipeline(&gateway, "all is well", |seen| {
        seen["state"] == "STREAMING" && seen["lastError"].is_null()
    })
    .await;
}

#[tokio::test]
async fn a_backlog_shows_as_lag_and_raises_an_alert_that_can_be_muted() {
    let (gateway, connect, name) = running(Engine::Sqlite).await;
    gateway.ask(UPDATE, json!({ "input": { "maxLagSeconds": 1 } })).await;
    let (users, beats) = (format!("{name}.dbo.users"), format!("{name}.heartbeat.{name}"));
    let (beat, meter, sink) =
        (std::cell::Cell::new(0), format!("{name}.meter"), format!("{name}.sink"));
    let beat_until = async |written, titles: &[&str]| {
        connect.edit(&sink, |sink| sink.offsets = vec![offset(&users, written)]).await;
        let look = async || {
            beat.set(beat.get() + 1);
            let offsets = vec![offset(&users, 100), offset(&beats, beat.get())];
            connect.edit(&meter, |meter| meter.offsets = offsets).await;
            let seen = pipeline(&gateway).await;
            let is_fresh = seen["recordsWritten"] == written as f64;
            (is_fresh && each(&seen["openAlerts"], "/title") == titles).then_some(seen)
        };
        eventually("the lag is known", look).await
    };

    let seen = beat_until(30, &["The pipeline `copy` is lagging"]).await;
    assert_eq!(
        (&seen["recordsPending"], &seen["tables"][0]["recordsWritten"]),
        (&json!(70.0), &json!(30.0))
    );
    let mute =
        r#"mutation($id: ID!) { muteAlert(id: $id, until: "2999-01-01T00:00:00Z") { state } }"#;
    assert_eq!(
        gateway.ask(mute, json!({ "id": seen["openAlerts"][0]["id"] })).await["state"],
        "OPEN"
    );
    assert_eq!(beat_until(100, &[]).await["recordsPending"], 0.0);
}

#[tokio::test]
async fn a_pipeline_outlives_a_slot_that_can_not_be_dropped() {
    let (gateway, connect) = start(Engine::Sqlite).await;
    let mut wanted = input(&connect, json!({ "from": "users" }));
    wanted["input"]["source"]["url"] = format!("postgres://app@{}/shop", connect.address).into();
    create(&gateway, wanted).await;
    await_state(&gateway, "COPYING").await;
    let force = r#"mutation { deletePipeline(name: "copy", force: true) { leftBehind } }"#;
    gateway.refuses(force, json!({}), "BAD_INPUT", "without it first").await;

    gateway.get(DELETE).await;
    let seen = await_alerts(&gateway, &["The pipeline `copy` can't be deleted"]).await;
    assert!(
        seen["openAlerts"][0]["message"].to_string().contains("pg_drop_replication_slot('veinway_")
    );
    assert!(connect.cluster().connectors.is_empty());
    assert!(
        gateway.get(force).await["leftBehind"].to_string().contains("pg_drop_replication_slot")
    );
    assert_eq!(pipeline(&gateway).await, Value::Null);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn replicas_take_turns() {
    let (first, connect, name) = running(Engine::Postgres).await;
    let second = first.setup.replica().start().await;
    for times in 1..=5 {
        control(&second, "restart").await;
        connect.rounds().await;
        assert_eq!(connect.cluster().times_of(&format!("POST {name}.source/restart")).len(), times);
    }
    first.stop().await;
    control(&second, "pause").await;
    await_state(&second, "PAUSED").await;
}
