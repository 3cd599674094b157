//! What those who run the server rely on.

use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};
use veinway_tests::{Engine, Gateway, Mode, Proxy, eventually, server, unique_name};

use super::{post, typename};
use crate::{setup, start};

async fn fetch(gateway: &Gateway, path: &str) -> (u16, String) {
    let response = gateway.http.get(format!("{}{path}", gateway.url)).send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

#[tokio::test]
async fn metrics_cover_what_the_example_alert_rules_use() {
    let mut gateway = setup().with(&["--demo"]).start().await;
    gateway.send("{ nothing }", json!({})).await;
    let (_, metrics) = fetch(&gateway, "/metrics").await;
    for line in [
        r#"veinway_http_requests_total{route="/graphql",status="200"} 1"#,
        r#"veinway_graphql_errors_total{code="BAD_INPUT"} 1"#,
        r#"veinway_recent_tasks{kind="CRAWL",state="SUCCEEDED"} 4"#,
        r#"veinway_recent_check_results{outcome="FAILED"} 3"#,
        r#"veinway_open_alerts{kind="CHECK_FAILED"} 3"#,
    ] {
        assert!(metrics.contains(line), "no {line} in {metrics}");
    }
    let rules = include_str!("../../../deploy/prometheus-rules.yml");
    for name in rules
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| word.starts_with("veinway_"))
    {
        assert!(metrics.contains(name), "the rules use {name}, which is not served");
    }

    (gateway, _) = setup().start_guarded().await;
    assert_eq!(fetch(&gateway, "/metrics").await.0, 200);
    gateway.act_as("", None);
    assert_eq!(
        (fetch(&gateway, "/metrics").await.0, fetch(&gateway, "/readyz").await.0),
        (401, 200)
    );
}

#[tokio::test]
async fn the_log_is_json_and_carries_each_requests_id() {
    let gateway =
        setup().with(&["--log-format", "json"]).env("VEINWAY_LOG", "veinway=debug").start().await;
    let given =
        post(&gateway, &typename()).header("x-request-id", "from-the-proxy").send().await.unwrap();
    let made = post(&gateway, &typename()).send().await.unwrap();
    assert_eq!(given.headers()["x-request-id"], "from-the-proxy");
    let lines: Vec<Value> =
        gateway.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for id in [&given, &made].map(|response| response.headers()["x-request-id"].to_str().unwrap()) {
        assert!(
            lines.iter().any(|line| line["span"]["id"] == id && line["status"] == 200),
            "no {id} in {lines:?}"
        );
    }
}

#[tokio::test]
async fn stopping_lets_requests_finish_and_ends_streams() {
    let gateway = start(Engine::Sqlite).await;
    let follow = json!({ "query": "subscription { qualityAlerts { cursor } }" });
    let stream =
        post(&gateway, &follow).header("accept", "text/event-stream").send().await.unwrap();
    let body = json!({ "query": "mutation { createTag(input: { name: \"late\" }) { name } }" });
    let (body, address) = (body.to_string(), gateway.url.trim_start_matches("http://"));
    let head = format!(
        "POST /graphql HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n\
         Expect: 100-continue\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    let mut socket = BufReader::new(TcpStream::connect(address).await.unwrap());
    socket.write_all(head.as_bytes()).await.unwrap();
    // The server asks for the body only once the request has begun.
    let mut reply = String::new();
    socket.read_line(&mut reply).await.unwrap();
    assert!(reply.contains("100 Continue"), "{reply}");

    let finish = async {
        assert!(!stream.text().await.unwrap().contains("complete"));
        socket.write_all(body.as_bytes()).await.unwrap();
        socket.read_to_string(&mut reply).await.unwrap();
    };
    tokio::join!(gateway.stop(), finish);
    assert!(reply.contains(r#"{"createTag":{"name":"late"}}"#), "{reply}");
}

#[tokio::test]
#[ignore = "needs Postgres and Redis"]
async fn readiness_names_each_dependency_and_only_the_record_decides() {
    let setup = setup().on(Engine::Postgres).await;
    let (record, redis) =
        (Proxy::to(&setup.record.as_ref().unwrap().url).await, Proxy::to(&server("REDIS")).await);
    let gateway = setup
        .env("VEINWAY_DATABASE", &record.url)
        .with(&["--redis", &redis.url, "--prefix", &unique_name()])
        .start()
        .await;
    let becomes = async |status: u16, words: &str| {
        eventually(words, async || {
            Some(fetch(&gateway, "/readyz").await)
                .filter(|said| said.0 == status && said.1.contains(words))
        })
        .await
    };
    becomes(200, r#"{"graph":"up","record":"up","redis":"up","search":"up"}"#).await;
    redis.set(Mode::Cut);
    becomes(200, r#""redis":"down""#).await;
    record.set(Mode::Cut);
    becomes(503, r#""record":"down""#).await;
    gateway.refuses("{ tags { totalCount } }", json!({}), "UNAVAILABLE", "database").await;
    assert_eq!(fetch(&gateway, "/healthz").await.0, 200);
    record.set(Mode::Pass);
    becomes(200, r#""record":"up""#).await;
}
