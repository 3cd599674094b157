//! How a run's events add up, and which runs a job's edges come from.

use futures::future::join_all;
use veinway_tests::{Engine, on_each_engine};

use super::*;
use crate::{setup, start};

on_each_engine!(
    a_failed_run_keeps_its_edge_in_any_order,
    only_a_newer_completed_run_retires_edges,
    concurrent_events_are_all_durable,
    old_runs_are_forgotten_unless_edges_rest_on_them,
);

fn copy(kind: &str, second: u32, run: &str, from: &str) -> Value {
    event(kind, second, "load", run).moving(&[table(from)], &[table("dw.out")])
}

async fn inputs(gateway: &Gateway) -> Vec<String> {
    let edges = around(gateway, "dw.out").await;
    edges.iter().map(|edge| edge.replace(" > dw.out", "")).collect()
}

async fn a_failed_run_keeps_its_edge_in_any_order(engine: Engine) {
    let gateway = start(engine).await;
    for (number, order) in (0..3).permutations(3).enumerate() {
        let (name, from, to) =
            (format!("job{number}"), format!("in{number}"), format!("out{number}"));
        let error = json!({ "message": "out of\u{0} memory", "stackTrace": "at a\nat b" });
        let events = [
            event("START", 1, &name, &name).moving(&[table(&from)], &[]),
            event("RUNNING", 2, &name, &name).moving(&[], &[table(&to)]),
            event("FAIL", 3, &name, &name).moving(&[], &[]).with("run.facets.errorMessage", error),
        ];
        for index in order.iter().chain(&order) {
            send(&gateway, &events[*index]).await;
        }
        assert_eq!(around(&gateway, &to).await, [format!("{from} > {to}")]);
        let runs = "runs { nodes { state startedAt endedAt error { message stackTrace } } }";
        assert_eq!(
            job(&gateway, &name, runs).await["runs"]["nodes"],
            json!([{ "state": "FAILED", "startedAt": "2026-03-01T00:00:01Z", "endedAt": "2026-03-01T00:00:03Z",
                "error": { "message": "out of memory", "stackTrace": "at a\nat b" } }])
        );
    }
    assert_eq!(names(&gateway, "JOB").await.len(), 6);
}

async fn only_a_newer_completed_run_retires_edges(engine: Engine) {
    let gateway = start(engine).await;
    let steps: [(Value, &[&str]); 8] = [
        (copy("COMPLETE", 10, "a", "a"), &["a"]),
        (copy("FAIL", 20, "b", "b"), &["a", "b"]),
        (copy("COMPLETE", 5, "old", "old"), &["a", "b"]),
        (event("COMPLETE", 25, "load", "mute"), &["a", "b"]),
        (copy("START", 30, "c", "c"), &["a", "b", "c"]),
        (event("COMPLETE", 31, "load", "c"), &["c"]),
        (event("OTHER", 40, "load", "a"), &["c"]),
        // Spark may say both.
        (event("FAIL", 31, "load", "c"), &["a", "b", "c"]),
    ];
    for (event, expected) in steps {
        send(&gateway, &event).await;
        assert_eq!(inputs(&gateway).await, expected, "after {event}");
    }
}

#[tokio::test]
async fn the_steps_of_one_application_do_not_retire_each_other() {
    let gateway = start(Engine::Sqlite).await;
    let step = |second, from: &str, application| {
        copy("COMPLETE", second, from, from).with("run.facets.parent", parent("app", application))
    };
    send_batch(&gateway, &[step(1, "a", "monday"), step(2, "b", "monday")]).await;
    assert_eq!(inputs(&gateway).await, ["a", "b"]);
    send(&gateway, &step(3, "c", "tuesday")).await;
    assert_eq!(inputs(&gateway).await, ["c"]);
}

#[tokio::test]
async fn a_job_event_declares_lineage_and_is_no_run() {
    let gateway = start(Engine::Sqlite).await;
    let declared = |second, from| copy("OTHER", second, "", from).with("run", Value::Null);
    send_batch(&gateway, &[declared(2, "b"), declared(1, "a")]).await;
    assert_eq!(inputs(&gateway).await, ["b"]);
    assert_eq!(job(&gateway, "load", "runs { totalCount }").await["runs"]["totalCount"], 0);
    send(&gateway, &copy("COMPLETE", 3, "c", "c")).await;
    assert_eq!(inputs(&gateway).await, ["c"]);
}

#[tokio::test]
async fn a_parent_that_only_the_start_names_is_kept() {
    let gateway = start(Engine::Sqlite).await;
    send(&gateway, &event("COMPLETE", 3, "task", "T")).await;
    send(&gateway, &event("START", 2, "task", "t").with("run.facets.parent", parent("dag", "d")))
        .await;
    assert_eq!(names(&gateway, "JOB").await, ["dag", "task"]);
    let fields = "parent { name } runs { nodes { state parentRunId parent { state } } }";
    assert_eq!(
        job(&gateway, "task", fields).await,
        json!({ "parent": { "name": "dag" },
            "runs": { "nodes": [{ "state": "COMPLETED", "parentRunId": "d", "parent": null }] } })
    );

    send(&gateway, &event("START", 1, "dag", "d")).await;
    let family =
        "{ jobRun(runId: \"T\") { parent { job { name } state children { nodes { runId } } } } }";
    assert_eq!(
        gateway.get(family).await["parent"],
        json!({ "job": { "name": "dag" }, "state": "RUNNING", "children": { "nodes": [{ "runId": "t" }] } })
    );
}

#[tokio::test]
async fn runs_are_paged_newest_first_and_filtered_by_state() {
    let gateway = start(Engine::Sqlite).await;
    let kinds = ["COMPLETE", "FAIL", "ABORT", "START", "OTHER"];
    let events = (0..).zip(kinds).map(|(second, kind)| event(kind, second, "load", kind));
    send_batch(&gateway, &events.collect_vec()).await;
    let (mut states, mut after) = (Vec::new(), Value::Null);
    for _ in 0..3 {
        let page = format!(
            "runs(first: 2, after: {after}) {{ nodes {{ state }} pageInfo {{ endCursor }} }}"
        );
        let mut page = job(&gateway, "load", &page).await["runs"].take();
        states.extend(each(&page["nodes"], "/state"));
        after = page["pageInfo"]["endCursor"].take();
    }
    assert_eq!(states, ["UNKNOWN", "RUNNING", "ABORTED", "FAILED", "COMPLETED"]);
    let bad = job(&gateway, "load", "runs(states: [FAILED, ABORTED]) { totalCount }").await;
    assert_eq!(bad["runs"]["totalCount"], 2);
}

async fn concurrent_events_are_all_durable(engine: Engine) {
    let gateway = start(engine).await;
    let events = (0..60).map(|run| copy("COMPLETE", run, &run.to_string(), "a")).collect_vec();
    join_all(events.iter().map(|event| send(&gateway, event))).await;
    let gateway = gateway.kill().await.start().await;
    assert_eq!(job(&gateway, "load", "runs { totalCount }").await["runs"]["totalCount"], 60);
    assert_eq!(inputs(&gateway).await, ["a"]);
}

#[tokio::test]
async fn a_run_like_the_last_adds_nothing_to_the_audit_trail() {
    let gateway = start(Engine::Sqlite).await;
    for run in 0..3 {
        let start = event("START", 2 * run, "load", &run.to_string());
        send(&gateway, &copy("COMPLETE", 2 * run + 1, &run.to_string(), "a")).await;
        send(&gateway, &start.moving(&[table("a")], &[])).await;
    }
    let trail = gateway.get("{ auditTrail { nodes { action subjects { name } } } }").await;
    assert_eq!(each(&trail["nodes"], "/action"), ["REPORT_LINEAGE"]);
    assert!(each(&trail["nodes"][0]["subjects"], "/name").contains(&"load".into()));
}

async fn old_runs_are_forgotten_unless_edges_rest_on_them(engine: Engine) {
    let record = veinway_tests::Database::new(engine).await;
    let key = "dGhpcyBrZXkgaXMgZm9yIHRlc3RzIGFuZCBubyBtb3I=";
    let gateway = setup().env("VEINWAY_DATABASE", &record.url).env("VEINWAY_SECRET_KEY", key);
    let gateway = gateway.start().await;
    let long_ago =
        copy("COMPLETE", 0, "retired", "a").with("eventTime", "2026-01-01T00:00:00Z".into());
    let events = [long_ago, copy("COMPLETE", 1, "last", "b"), event("COMPLETE", 2, "load", "mute")];
    send_batch(&gateway, &events).await;
    let stopped = gateway.stop().await;
    record.run("UPDATE job_run SET received_at = 0").await;

    let gateway = stopped.start().await;
    veinway_tests::eventually("the old runs are gone", async || {
        let runs = job(&gateway, "load", "runs { nodes { runId } }").await;
        (each(&runs["runs"]["nodes"], "/runId") == ["last"]).then_some(())
    })
    .await;
    send(&gateway, &copy("START", 3, "next", "a")).await;
    assert_eq!(inputs(&gateway).await, ["a", "b"]);
}
