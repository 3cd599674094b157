//! Subscriptions to alerts and to catalog changes.

use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::time::timeout;
use tokio_tungstenite::{
    connect_async,
    tungstenite::{ClientRequestBuilder, Message},
};
use veinway_tests::{Engine, Gateway, Mode, PATIENCE, Proxy, each, eventually};

use super::{PIPELINE, Shop, rows, run};
use crate::setup;

const ALERTS: &str = "subscription($filter: AlertFilter, $after: String) {
    qualityAlerts(filter: $filter, after: $after) { cursor state alert { title } } }";

#[derive(Clone, Copy, Debug)]
enum Transport {
    Socket,
    /// The protocol of `subscriptions-transport-ws`.
    OlderSocket,
    EventStream,
}

/// The first `count` events of `qualityAlerts`.
async fn events(gateway: &Gateway, by: Transport, variables: Value, count: usize) -> Value {
    let (request, mut replies) = (json!({ "query": ALERTS, "variables": variables }), Vec::new());
    let url = format!("{}/graphql", gateway.url);
    match by {
        Transport::Socket => {
            let mut subscription = gateway.subscribe(ALERTS, variables).await;
            while replies.len() < count {
                replies.push(subscription.reply().await);
            }
        }
        Transport::OlderSocket => {
            let upgrade = ClientRequestBuilder::new(url.replace("http", "ws").parse().unwrap());
            let (mut socket, _) =
                connect_async(upgrade.with_sub_protocol("graphql-ws")).await.unwrap();
            let start = json!({ "type": "start", "id": "1", "payload": request });
            for message in [json!({ "type": "connection_init" }), start] {
                socket.send(Message::text(message.to_string())).await.unwrap();
            }
            while replies.len() < count {
                let message = timeout(PATIENCE, socket.next()).await.unwrap().unwrap().unwrap();
                let message: Value = serde_json::from_str(message.to_text().unwrap()).unwrap();
                replies.extend((message["type"] == "data").then(|| message["payload"].clone()));
            }
        }
        Transport::EventStream => {
            let post = gateway.http.post(url).header("accept", "text/event-stream").json(&request);
            let (mut response, mut text) =
                (post.timeout(PATIENCE).send().await.unwrap(), String::new());
            while replies.len() < count {
                let Some((line, rest)) = text.split_once('\n') else {
                    text += str::from_utf8(&response.chunk().await.unwrap().unwrap()).unwrap();
                    continue;
                };
                let data = line.strip_prefix("data:");
                replies.extend(data.map(|data| serde_json::from_str::<Value>(data).unwrap()));
                text = rest.into();
            }
        }
    }
    replies.iter().map(|reply| reply["data"]["qualityAlerts"].clone()).collect()
}

fn told(events: &Value) -> Vec<String> {
    rows(events, &["/alert/title", "/state"])
}

#[tokio::test]
async fn each_transport_filters_and_resumes() {
    let shop = Shop::new(PIPELINE).await;
    shop.label("Tag", json!({ "name": "Money" }), "raw.amount").await;
    shop.label("Owner", json!({ "name": "finance" }), "clean").await;
    shop.not_null("raw/id").await;
    shop.not_null("raw/amount").await;
    let critical = json!({ "severity": "CRITICAL" });
    shop.rule_with("clean/id", "clean/id", json!({ "notNull": {} }), critical).await;
    let start = shop.cursor().await;
    for is_spoilt in [true, false] {
        for place in ["raw/id", "clean/id", "raw/amount"] {
            shop.spoil(place, is_spoilt).await;
            run(&shop).await;
        }
    }
    let clean = ["clean/id OPEN", "clean/id RESOLVED"];
    let cases = json!([
        [{ "tableIds": [shop.id("clean").await] }, clean, 1],
        [{ "owners": ["Finance"] }, clean, 1],
        [{ "severities": ["CRITICAL"] }, clean, 1],
        [{ "tags": ["money"] }, ["raw/amount OPEN", "raw/amount RESOLVED"], 1],
        [{ "states": ["RESOLVED"], "kinds": ["CHECK_FAILED"], "severities": ["WARNING"] }, ["raw/id RESOLVED", "raw/amount RESOLVED"], 2],
    ]);
    for by in [Transport::Socket, Transport::OlderSocket, Transport::EventStream] {
        for case in cases.as_array().unwrap() {
            let both = events(&shop, by, json!({ "filter": case[0], "after": start }), 2).await;
            assert_eq!(json!(told(&both)), case[1], "{case} by {by:?}");
            let resume = json!({ "filter": case[0], "after": both[0]["cursor"] });
            assert_eq!(events(&shop, by, resume, 1).await[0], both[1], "{case} by {by:?}");
        }
    }
    for case in cases.as_array().unwrap() {
        let list = "query($filter: AlertFilter) { alerts(filter: $filter) { totalCount } }";
        assert_eq!(shop.ask(list, json!({ "filter": case[0] })).await["totalCount"], case[2]);
    }
}

#[tokio::test]
async fn a_bad_cursor_or_filter_is_refused() {
    let shop = Shop::new(PIPELINE).await;
    for (variables, code) in [
        (json!({ "after": "yesterday" }), "BAD_INPUT"),
        (json!({ "after": "1-0.x" }), "BAD_INPUT"),
        (json!({ "after": "1-0.1" }), "CURSOR_EXPIRED"),
        (json!({ "filter": { "tags": ["misspelt"] } }), "NOT_FOUND"),
        (json!({ "filter": { "owners": ["nobody"] } }), "NOT_FOUND"),
    ] {
        let reply = shop.subscribe(ALERTS, variables).await.reply().await;
        assert_eq!(reply["errors"][0]["extensions"]["code"], code, "{reply}");
    }
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn q4_fail_fail_pass_on_two_replicas_is_one_opening_and_one_end() {
    let shop = Shop::on(setup().on(Engine::Postgres).await, Engine::Sqlite, PIPELINE).await;
    let replica = shop.setup.replica().start().await;
    shop.not_null("raw/id").await;
    shop.not_null("report/id").await;
    let start = json!({ "after": shop.cursor().await });
    let listen = |gateway| events(gateway, Transport::Socket, start.clone(), 3);
    let work = async {
        for (place, is_spoilt) in
            [("raw/id", true), ("raw/id", true), ("raw/id", false), ("report/id", true)]
        {
            shop.spoil(place, is_spoilt).await;
            tokio::join!(run(&shop), run(&replica));
        }
    };
    let (here, there, ()) = tokio::join!(listen(&shop), listen(&replica), work);
    assert_eq!(told(&here), ["raw/id OPEN", "raw/id RESOLVED", "report/id OPEN"]);
    assert_eq!(here, there);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn f11_a_slow_subscriber_resumes_on_another_replica_and_misses_nothing() {
    let shop = Shop::on(setup().on(Engine::Postgres).await, Engine::Sqlite, PIPELINE).await;
    let replica = shop.setup.replica().start().await;
    for name in ["a", "b", "c"] {
        shop.rule(name, "raw/id", json!({ "notNull": {} })).await;
    }
    let mut slow = shop.subscribe(ALERTS, json!({ "after": shop.cursor().await })).await;
    let mut expected = Vec::new();
    for round in 0..4 {
        shop.spoil("raw/id", round % 2 == 0).await;
        run(&shop).await;
        expected.extend(
            ["a", "b", "c"].map(|name| format!("{name} {}", ["OPEN", "RESOLVED"][round % 2])),
        );
        // In all, more commits than a replica keeps in memory.
        let tags = (0..40)
            .map(|n| format!("t{n}: createTag(input: {{ name: \"{round} {n}\" }}) {{ id }}"));
        shop.get(&format!("mutation {{ {} }}", tags.collect::<String>())).await;
    }
    // It stops within the first commit.
    let first = json!([slow.event().await, slow.event().await]);
    shop.gateway.kill().await;
    let rest =
        events(&replica, Transport::EventStream, json!({ "after": first[1]["cursor"] }), 10).await;
    let mut all = [told(&first), told(&rest)].concat();
    all.chunks_mut(3).for_each(<[_]>::sort);
    assert_eq!(all, expected);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_subscription_waits_out_an_outage_of_the_record() {
    let shop = Shop::on(setup().on(Engine::Postgres).await, Engine::Sqlite, PIPELINE).await;
    let proxy = Proxy::to(&shop.setup.record.as_ref().unwrap().url).await;
    let replica = shop.setup.replica().env("VEINWAY_DATABASE", &proxy.url).start().await;
    shop.label("Tag", json!({ "name": "gold" }), "raw").await;
    shop.not_null("raw/id").await;
    let variables = json!({ "after": shop.cursor().await, "filter": { "tags": ["gold"] } });
    let mut subscription = replica.subscribe(ALERTS, variables).await;
    shop.spoil("raw/id", true).await;
    run(&shop).await;
    assert_eq!(subscription.event().await["state"], "OPEN");

    proxy.set(Mode::Cut);
    shop.spoil("raw/id", false).await;
    run(&shop).await;
    eventually("the outage is felt", async || replica.log().contains("unreachable").then_some(()))
        .await;
    proxy.set(Mode::Pass);
    assert_eq!(subscription.event().await["state"], "RESOLVED");
}

#[tokio::test]
async fn catalog_changes_tell_of_assets_labels_and_edges_but_not_of_checks() {
    let shop = Shop::new(PIPELINE).await;
    let changes = "subscription($after: String) { catalogChanges(after: $after) {
        cursor actor ids assets { name } edgeCount edges { from to } } }";
    let mut subscription = shop.subscribe(changes, json!({ "after": shop.cursor().await })).await;
    shop.not_null("raw/id").await;
    run(&shop).await;
    let tag = shop.label("Tag", json!({ "name": "gold" }), "raw.amount").await;
    shop.link("raw", "clean").await;

    let created = subscription.event().await;
    assert_eq!(json!([created["ids"], created["actor"]]), json!([[tag], "local"]));
    let tagged = subscription.event().await;
    assert_eq!(each(&tagged["assets"], "/name"), ["raw"]);
    let linked = subscription.event().await;
    let edge = json!({ "from": shop.id("raw").await, "to": shop.id("clean").await });
    assert!(linked["edges"].as_array().unwrap().contains(&edge), "{linked}");
    assert_eq!(linked["edgeCount"], 3);
    let mut resumed = shop.subscribe(changes, json!({ "after": created["cursor"] })).await;
    assert_eq!(resumed.event().await, tagged);
}
