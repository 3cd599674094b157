//! Bad events, large bodies, and who may send at all.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use veinway_tests::Engine;

use super::*;
use crate::{setup, start};

fn good() -> Value {
    event("COMPLETE", 1, "job", "r").moving(&[table("a")], &[table("b")])
}

fn zipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

async fn post_zipped(gateway: &Gateway, route: &str, body: Vec<u8>) -> (u16, String) {
    // A connection of its own, as the server closes one whose body it has not read.
    let request = reqwest::Client::new().post(format!("{}/api/v1/lineage{route}", gateway.url));
    let request =
        request.header("content-type", "application/json").header("content-encoding", "gzip");
    let response = request.body(body).send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

#[tokio::test]
async fn a_malformed_event_is_refused_with_its_field() {
    let gateway = start(Engine::Sqlite).await;
    let output = |path, value| json!([table("b").with(path, value)]);
    let many = |count: usize| (0..count).map(|number| table(&format!("t{number}"))).collect_vec();
    let cases = [
        (good().with("eventTime", "yesterday".into()), "eventTime: expected a time"),
        (good().with("eventType", "DONE".into()), "eventType: unknown variant `DONE`"),
        (good().with("job", Value::Null), "job: is missing"),
        (good().with("job", json!({ "namespace": "etl" })), "job: missing field `name`"),
        (good().with("job.name", "a\nb".into()), "job.name: may not hold a line break"),
        (good().with("run.runId", "".into()), "run.runId: may not be missing or empty"),
        (good().with("inputs", json!([table("a"), 7])), "inputs[1]: invalid type"),
        (
            good().with("outputs", output("name", "x".repeat(2001).into())),
            "outputs[0].name: has 2001 characters",
        ),
        (good().moving(&many(5001), &[]), "inputs: has 5001 datasets, and the limit is 5000"),
        (good().moving(&many(400), &many(400)), "outputs: has 160000 pairs"),
        (json!("text"), "event: invalid type"),
    ];
    for (event, words) in cases {
        let response = post(&gateway, "", &event).await;
        let (status, reply) = (response.status(), response.json::<Value>().await.unwrap());
        assert!(
            status == 400 && reply["message"].as_str().unwrap().starts_with(words),
            "{words} is not in {reply}"
        );
    }
    assert_eq!(picture(&gateway).await, [""; 0]);
}

#[tokio::test]
async fn a_batch_keeps_its_good_events_and_tells_of_the_rest() {
    let gateway = start(Engine::Sqlite).await;
    let response =
        post(&gateway, "/batch", &json!([good().with("job", Value::Null), good()])).await;
    assert_eq!(response.status(), 200);
    assert_eq!(
        response.json::<Value>().await.unwrap(),
        json!({ "status": "partial_success", "summary": { "received": 2, "successful": 1, "failed": 1 },
            "failed_events": [{ "index": 0, "reason": "job: is missing", "retriable": false }] })
    );
    assert_eq!(around(&gateway, "a").await, ["a > b"]);
    send_batch(&gateway, &[]).await;
    assert_eq!(post(&gateway, "/batch", &good()).await.status(), 400);
}

#[tokio::test]
async fn an_event_that_takes_its_run_past_a_limit_fails_alone() {
    let gateway = start(Engine::Sqlite).await;
    let many = (0..320).map(|number| table(&format!("t{number}"))).collect_vec();
    let half = event("RUNNING", 1, "wide", "w");
    let batch = json!([half.clone().moving(&many, &[]), half.moving(&[], &many), good()]);
    let reply: Value = post(&gateway, "/batch", &batch).await.json().await.unwrap();
    assert_eq!(each(&reply["failed_events"], "/index"), ["1"]);
    assert!(each(&reply["failed_events"], "/reason")[0].starts_with("outputs: has 102400 pairs"));
    assert_eq!(around(&gateway, "a").await, ["a > b"]);
}

#[tokio::test]
async fn a_zipped_body_is_read_up_to_the_limit() {
    let gateway = start(Engine::Sqlite).await;
    let body = zipped(good().to_string().as_bytes());
    assert_eq!(post_zipped(&gateway, "", body[..body.len() / 2].to_vec()).await.0, 400);
    assert_eq!(post_zipped(&gateway, "", body).await.0, 200);
    assert_eq!(around(&gateway, "a").await, ["a > b"]);

    // Its end is cut off, so a server that unzipped it all would call it malformed.
    let mut bomb = zipped(&vec![b' '; 12 << 20]);
    bomb.truncate(bomb.len() - 100);
    for route in ["", "/batch"] {
        let (status, reply) = post_zipped(&gateway, route, bomb.clone()).await;
        assert!(status == 413 && reply.contains("body: is over 8388608 bytes"), "{status} {reply}");
    }
}

#[tokio::test]
async fn events_need_an_ingester_and_stay_in_its_tenant() {
    let (mut gateway, operator) = setup().start_guarded().await;
    let (viewer, ingester) =
        (gateway.new_key("v", "VIEWER").await, gateway.new_key("i", "INGESTER").await);
    for (key, status) in [("vw_wrong", 401), (&viewer, 403), (&ingester, 200)] {
        gateway.act_as(key, None);
        let child = good().with("run.facets.parent", parent("app", "p"));
        assert_eq!(post(&gateway, "", &child).await.status(), status);
    }
    gateway.act_as(&operator, None);
    move_to_new_tenant(&mut gateway, &operator).await;
    assert_eq!(gateway.get("{ jobRun(runId: \"r\") { state } }").await, Value::Null);
    send(&gateway, &event("START", 1, "app", "p")).await;
    let children = gateway.get("{ jobRun(runId: \"p\") { children { totalCount } } }").await;
    assert_eq!(children["children"]["totalCount"], 0);
    assert_eq!(names(&gateway, "TABLE, JOB").await, ["app"]);
}
