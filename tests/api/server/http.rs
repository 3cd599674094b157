//! `/graphql` as HTTP, and the safe defaults of a server with no authentication.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use veinway_tests::Engine;

use super::{assert_refused, post, refusal, typename};
use crate::{setup, start};

const CREATE_TAG: &str = "mutation { createTag(input: { name: \"x\" }) { id } }";

#[tokio::test]
async fn another_sites_page_can_neither_read_nor_write() {
    let gateway = start(Engine::Sqlite).await;
    let (url, write) = (format!("{}/graphql", gateway.url), json!({ "query": CREATE_TAG }));
    assert_refused(
        refusal(post(&gateway, &write).header("host", "rebound.test")).await,
        403,
        "Host",
    );
    for origin in ["http://other.test", "http://localhost:1", "null"] {
        assert_refused(
            refusal(post(&gateway, &write).header("origin", origin)).await,
            403,
            "--cors-origin",
        );
    }
    let socket =
        gateway.http.get(&url).header("upgrade", "websocket").header("origin", "http://other.test");
    assert_refused(refusal(socket).await, 403, "--cors-origin");
    assert_refused(
        refusal(gateway.http.get(&url).query(&[("query", CREATE_TAG)])).await,
        405,
        "POST",
    );
    for form in ["text/plain", "application/x-www-form-urlencoded", "multipart/form-data"] {
        assert_refused(
            refusal(gateway.http.post(&url).header("content-type", form).body(write.to_string()))
                .await,
            415,
            "application/json",
        );
    }
    assert_eq!(gateway.get("{ tags { totalCount } }").await["totalCount"], 0);
    assert_refused(
        refusal(post(&gateway, &typename()).header("origin", &gateway.url)).await,
        200,
        "no error",
    );
}

#[tokio::test]
async fn a_named_origin_may_call() {
    let gateway = setup().with(&["--cors-origin", "http://LOCALHOST:5173/"]).start().await;
    let preflight =
        gateway.http.request(reqwest::Method::OPTIONS, format!("{}/graphql", gateway.url));
    let preflight = preflight
        .header("access-control-request-method", "POST")
        .header("access-control-request-headers", "authorization");
    for request in [preflight, post(&gateway, &typename())] {
        let response = request.header("origin", "http://localhost:5173").send().await.unwrap();
        assert_eq!(response.headers()["access-control-allow-origin"], "http://localhost:5173");
    }
}

#[tokio::test]
async fn bodies_and_batches_have_limits() {
    let gateway = start(Engine::Sqlite).await;
    let padded =
        json!({ "query": "{ __typename }", "variables": { "x": "x".repeat(8 * 1024 * 1024) } });
    assert_refused(refusal(post(&gateway, &padded)).await, 413, "TOO_EXPENSIVE");
    assert_refused(
        refusal(post(&gateway, &json!(vec![typename(); 21]))).await,
        400,
        "from 1 to 20",
    );
    assert_refused(refusal(post(&gateway, &json!({ "query": 1 }))).await, 400, "BAD_INPUT");
    let replies: Value = post(&gateway, &json!([typename(), { "query": "{" }]))
        .send()
        .await
        .unwrap()
        .json()
        .await
        .unwrap();
    assert_eq!(
        (&replies[0]["data"]["__typename"], &replies[1]["errors"][0]["extensions"]["code"]),
        (&json!("Query"), &json!("BAD_INPUT"))
    );
}

#[tokio::test]
async fn variables_and_repeats_follow_the_specification() {
    let gateway = start(Engine::Sqlite).await;
    let reply = gateway.send("query($on: Boolean = true) { a: viewer @include(if: $on) { name } b: viewer @skip(if: $on) { name } }", json!({})).await;
    assert_eq!(reply["data"], json!({ "a": { "name": "local" } }));
    gateway
        .refuses(
            "query($name: String!) { table(name: $name) { id } }",
            json!({}),
            "BAD_INPUT",
            "`$name` is required",
        )
        .await;
    let twice = "mutation { createTag(input: { name: \"x\" }) { name } createTag(input: { name: \"x\" }) { color } }";
    assert_eq!(gateway.get(twice).await, json!({ "name": "x", "color": null }));
    let disguised = "mutation { ...F ...F } fragment F on Mutation { createTag(input: { name: \"y\" }) { id } }";
    gateway.refuses(disguised, json!({}), "BAD_INPUT", "twice").await;
}

#[tokio::test]
async fn a_failed_panel_leaves_the_rest_of_a_page() {
    let gateway = start(Engine::Sqlite).await;
    gateway.put_table("t", &[]).await;
    let reply = gateway
        .send("{ table(name: \"t\") { name lineage(upstream: -1) { truncated } } }", json!({}))
        .await;
    assert_eq!(reply["data"], json!({ "table": { "name": "t", "lineage": null } }));
    assert_eq!(
        reply["errors"][0]["extensions"],
        json!({ "code": "BAD_INPUT", "field": "upstream" })
    );
    assert_eq!(reply["errors"][0]["path"], json!(["table", "lineage"]));
}

#[tokio::test]
async fn a_query_is_known_by_its_hash_once_it_has_been_sent() {
    let gateway = start(Engine::Sqlite).await;
    let hash: String =
        Sha256::digest("{ __typename }").iter().map(|byte| format!("{byte:02x}")).collect();
    let extensions = json!({ "persistedQuery": { "version": 1, "sha256Hash": hash } });
    let by_hash = || {
        gateway
            .http
            .get(format!("{}/graphql", gateway.url))
            .query(&[("extensions", extensions.to_string())])
    };
    assert_refused(
        refusal(by_hash()).await,
        200,
        "PERSISTED_QUERY_NOT_FOUND \"PersistedQueryNotFound\"",
    );
    assert_refused(
        refusal(post(&gateway, &json!({ "query": CREATE_TAG, "extensions": extensions }))).await,
        200,
        "not that of the query",
    );
    assert_refused(
        refusal(post(&gateway, &json!({ "query": "{ __typename }", "extensions": extensions })))
            .await,
        200,
        "no error",
    );
    assert_eq!(
        by_hash().send().await.unwrap().json::<Value>().await.unwrap()["data"]["__typename"],
        "Query"
    );
}

#[tokio::test]
async fn a_view_of_the_explorer_opens_from_its_address() {
    let gateway = setup().start().await;
    let fetch =
        async |path| gateway.http.get(format!("{}{path}", gateway.url)).send().await.unwrap();
    for path in ["/", "/search?q=orders", "/asset/asset_1/lineage", "/alerts/alert_1"] {
        let page = fetch(path).await;
        let policy = page.headers()["content-security-policy"].to_str().unwrap();
        assert!(policy.contains("default-src 'self'"), "{path}");
        assert!(page.text().await.unwrap().contains(r#"id="explorer""#), "{path}");
    }
    for path in ["/nothing", "/assets/nothing.js"] {
        assert_eq!(fetch(path).await.status(), 404, "{path}");
    }
}

#[tokio::test]
async fn graphiql_is_served_with_examples_that_run_on_the_demo() {
    let gateway = setup().with(&["--demo"]).start().await;
    let page = gateway.http.get(format!("{}/graphiql", gateway.url)).send().await.unwrap();
    assert!(
        page.headers()["content-security-policy"].to_str().unwrap().contains("default-src 'self'")
    );
    assert!(page.text().await.unwrap().contains("/assets/"));

    let examples =
        gateway.http.get(format!("{}/graphiql/examples", gateway.url)).send().await.unwrap();
    let examples = veinway_tests::each(&examples.json().await.unwrap(), "/query");
    let (subscriptions, others): (Vec<_>, Vec<_>) =
        examples.iter().partition(|query| query.contains("\nsubscription "));
    assert_eq!((subscriptions.len(), others.len()), (1, 6));
    for query in others {
        let answer = gateway.get(query).await;
        let lists = answer
            .as_object()
            .unwrap()
            .values()
            .filter(|value| value.is_array() || value.is_object());
        assert!(lists.map(Value::to_string).any(|list| list.len() > 50), "{query} gave {answer}");
    }
    let resumed = subscriptions[0]
        .replace("qualityAlerts", &format!("qualityAlerts(after: {})", gateway.cursor().await));
    let mut alerts = gateway.subscribe(&resumed, json!({})).await;
    let id = gateway.get("{ alerts { nodes { id } } }").await["nodes"][0]["id"].take();
    gateway
        .ask("mutation($id: ID!) { acknowledgeAlert(id: $id) { id } }", json!({ "id": id }))
        .await;
    assert_eq!(alerts.event().await["state"], "ACKNOWLEDGED");
}
