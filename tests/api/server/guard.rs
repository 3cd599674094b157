//! Costly documents are refused on every transport, and ordinary ones are not.

use itertools::Itertools;
use serde_json::{Value, json};
use veinway_tests::{Engine, Gateway};

use super::post;
use crate::{setup, start};

/// The first reply by POST, by WebSocket and by server-sent events.
async fn on_each_transport(gateway: &Gateway, query: &str, variables: Value) -> [Value; 3] {
    let events = post(gateway, &json!({ "query": query, "variables": variables }))
        .header("accept", "text/event-stream");
    let events = events.send().await.unwrap().text().await.unwrap();
    let event = events.lines().find_map(|line| line.strip_prefix("data: ")).unwrap();
    let by_socket = gateway.subscribe(query, variables.clone()).await.reply().await;
    [gateway.send(query, variables).await, by_socket, serde_json::from_str(event).unwrap()]
}

fn fragments(count: usize, spreads: usize) -> String {
    let fragment =
        |n| format!("fragment F{n} on Query {{ {} }}", format!("...F{} ", n + 1).repeat(spreads));
    format!("{} fragment F{count} on Query {{ __typename }}", (0..count).map(fragment).join(" "))
}

#[tokio::test]
async fn costly_documents_are_refused_in_little_memory() {
    let gateway = start(Engine::Sqlite).await;
    let aliases = (0..6_000).map(|n| format!("a{n}: __typename")).join(" ");
    let entities = |fields: usize| {
        let field = |n| format!("a{n}: _entities(representations: $all) {{ __typename }}");
        format!("query($all: [_Any!]!) {{ {} }}", (0..fields).map(field).join(" "))
    };
    let copies = (0..1_000).map(|n| format!("a{n}: table(name: $text) {{ id }}")).join(" ");
    let tags = |count| json!(vec![json!({ "__typename": "Tag", "id": "tag_1" }); count]);
    let all =
        [("all", tags(20_000)), ("some", tags(2_000)), ("text", json!("x".repeat(1_000_000)))];
    for (query, code) in [
        (format!("{{ ...F0 }} {}", fragments(10_000, 1)), "TOO_EXPENSIVE"),
        (format!("{{ ...F0 }} {}", fragments(150, 1)), "TOO_EXPENSIVE"),
        (format!("{{ ...F0 }} {}", fragments(40, 2)), "TOO_EXPENSIVE"),
        (format!("{{ __typename }} {}", fragments(40, 2)), "TOO_EXPENSIVE"),
        ("{ ...A } fragment A on Query { ...B } fragment B on Query { ...A }".into(), "BAD_INPUT"),
        (format!("{{ {aliases} }}"), "TOO_EXPENSIVE"),
        (
            format!("{{ node(id: {}1{}) {{ id }} }}", "[".repeat(100_000), "]".repeat(100_000)),
            "TOO_EXPENSIVE",
        ),
        (format!("{{ __typename }} #{}", "x".repeat(600_000)), "TOO_EXPENSIVE"),
        ("{ tables(first: -1) { totalCount } }".into(), "BAD_INPUT"),
        ("{ tables(first: 501) { totalCount } }".into(), "BAD_INPUT"),
        (entities(1), "TOO_EXPENSIVE"),
        (entities(3).replace("$all", "$some"), "TOO_EXPENSIVE"),
        (format!("query($text: String!) {{ {copies} }}"), "TOO_EXPENSIVE"),
        (
            format!(
                "{{ __schema {{ types {{ {}name{} }} }} }}",
                "fields { type { ofType { ".repeat(8),
                " } } }".repeat(8)
            ),
            "TOO_EXPENSIVE",
        ),
        (
            "subscription { a: qualityAlerts { cursor } b: qualityAlerts { cursor } }".into(),
            "BAD_INPUT",
        ),
    ] {
        let variables = all.iter().filter(|(name, _)| query.contains(&format!("${name}")));
        let variables = variables.cloned().collect::<Value>();
        for reply in on_each_transport(&gateway, &query, variables).await {
            assert_eq!(
                reply["errors"][0]["extensions"]["code"], code,
                "{query:.100} gave {reply:.300}"
            );
        }
    }
    assert!(gateway.peak_megabytes() < 300, "it held {} MB", gateway.peak_megabytes());
    let brackets = format!("{{ table(name: \"{0}\\\"\") {{ id }} }} # {0}", "(".repeat(100));
    assert_eq!(gateway.get(&brackets).await, Value::Null);
}

#[tokio::test]
async fn a_reply_is_paid_for_by_what_it_holds() {
    let gateway = setup().with(&["--request-timeout", "5m"]).start().await;
    let columns = (0..40).map(|n| json!({ "name": format!("c{n}") })).collect_vec();
    let tables =
        (0..100).map(|n| json!({ "name": format!("db.t{n}"), "columns": columns })).collect_vec();
    gateway
        .ask(
            "mutation($all: [PutTableInput!]!) { putTables(inputs: $all) { id } }",
            json!({ "all": tables }),
        )
        .await;

    let ordinary = "{ tables(first: 100) { nodes { tags { name } columns { nodes { name tags { name } } } lineage { nodes { depth } } } } }";
    let reply = gateway.send(ordinary, json!({})).await;
    assert_eq!(reply.get("errors"), None);
    assert!(
        (16_000..20_000).contains(&reply["extensions"]["cost"]["values"].as_u64().unwrap()),
        "{}",
        reply["extensions"]
    );

    // Under an interface and in a named fragment, where the executor's own costs don't look.
    let multiplied = "{ assets(kinds: [TABLE], first: 100) { nodes { ...Columns } } } fragment Columns on Table {
        columns { nodes { table { columns { nodes { table { columns { nodes { table { columns { nodes { name } } } } } } } } } } } }";
    gateway.refuses(multiplied, json!({}), "TOO_EXPENSIVE", "smaller pages").await;
    assert!(gateway.peak_megabytes() < 1_000, "it held {} MB", gateway.peak_megabytes());
}

#[tokio::test]
async fn queries_have_a_deadline_and_subscriptions_a_number() {
    let gateway =
        setup().with(&["--request-timeout", "1ms", "--max-subscriptions", "2"]).start().await;
    let slow = "query($sql: String!) { analyzeSql(input: { sql: $sql }) { sourceTables } }";
    gateway
        .refuses(
            slow,
            json!({ "sql": "SELECT a FROM t;".repeat(20_000) }),
            "TOO_EXPENSIVE",
            "--request-timeout",
        )
        .await;

    let follow = "subscription { qualityAlerts { cursor } }";
    let held = post(&gateway, &json!({ "query": follow }))
        .header("accept", "text/event-stream")
        .send()
        .await
        .unwrap();
    let refused = gateway.subscribe(follow, json!({})).await.reply().await;
    assert!(refused["errors"][0]["message"].as_str().unwrap().contains("--max-subscriptions"));
    drop(held);
    let metrics = async || {
        gateway
            .http
            .get(format!("{}/metrics", gateway.url))
            .send()
            .await
            .unwrap()
            .text()
            .await
            .unwrap()
    };
    veinway_tests::eventually("its place is free", async || {
        metrics().await.contains("veinway_subscribers 0").then_some(())
    })
    .await;
}
