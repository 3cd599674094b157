//! With authentication on, tenants are kept from the gateway's own files, database and network.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use axum::response::Redirect;
use serde_json::{Value, json};
use veinway_tests::{Database, Engine, Gateway, eventually, on_each_engine};

use crate::setup;

on_each_engine!(the_record_is_no_source);

const CONNECT: &str = "mutation($url: String!) { testConnection(url: $url) }";

async fn the_record_is_no_source(store: Engine) {
    let setup = setup().on(store).await;
    let (gateway, _) = setup.start_guarded().await;
    let embedded = format!("sqlite://{}/catalog.db", setup.data().display());
    let url = setup
        .record
        .as_ref()
        .map_or(embedded, |record| record.url.replace("127.0.0.1", "localhost"));
    gateway.refuses(CONNECT, json!({ "url": url }), "BAD_INPUT", "the gateway's own").await;
}

#[tokio::test]
async fn each_tenant_has_its_own_files() {
    let (root, file) =
        (tempfile::tempdir().unwrap(), Database::with(Engine::Sqlite, "CREATE TABLE t (a)").await);
    let url = |folder: &str| {
        std::fs::create_dir_all(root.path().join(folder)).unwrap();
        std::fs::copy(file.file(), root.path().join(folder).join("x.db")).unwrap();
        json!({ "url": format!("sqlite://{}/{folder}/x.db", root.path().display()) })
    };
    let (mut gateway, operator) =
        setup().env("VEINWAY_SQLITE_ROOT", root.path().to_str().unwrap()).start_guarded().await;
    gateway.get("mutation { createTenant(name: \"a\") { name } }").await;
    for (tenant, own, others) in [
        ("default", "mine", ["tenants/a", "tenants/b"]),
        ("a", "tenants/a", ["mine", "tenants/a/../b"]),
    ] {
        gateway.act_as(&operator, Some(tenant));
        gateway.ask(CONNECT, url(own)).await;
        for other in others {
            gateway.refuses(CONNECT, url(other), "BAD_INPUT", "--sqlite-root").await;
        }
    }
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn sources_can_be_held_to_a_list() {
    let source = Database::new(Engine::Postgres).await;
    let by_name = json!({ "url": source.url.replace("127.0.0.1", "localhost") });
    for (allowed, admitted, refused) in [
        ("127.0.0.0/8", json!({ "url": source.url }), by_name.clone()),
        ("localhost", by_name, json!({ "url": source.url })),
    ] {
        let gateway = setup().with(&["--source-host", allowed]).start().await;
        gateway.ask(CONNECT, admitted).await;
        gateway.refuses(CONNECT, refused, "BAD_INPUT", "--source-host").await;
    }
}

/// The first attempt to deliver a test notification to a URL.
async fn deliver(gateway: &Gateway, url: &str) -> Value {
    let put = "mutation($url: String!) { putNotificationChannel(input: { name: $url, kind: SLACK, url: $url }) { id } }";
    let channel = gateway.ask(put, json!({ "url": url })).await;
    gateway
        .ask(
            "mutation($id: ID!) { testNotificationChannel(id: $id) { attempts } }",
            channel.clone(),
        )
        .await;
    let deliveries = "query($id: ID!) { node(id: $id) { ... on NotificationChannel { deliveries { nodes { deliveredAt lastError } } } } }";
    eventually("it has been tried", async || {
        let delivery =
            gateway.ask(deliveries, channel.clone()).await["deliveries"]["nodes"][0].take();
        (delivery != json!({ "deliveredAt": null, "lastError": null })).then_some(delivery)
    })
    .await
}

#[tokio::test]
async fn webhooks_reach_a_private_address_only_if_allowed_and_follow_no_redirect() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (port, arrivals) = (listener.local_addr().unwrap().port(), Arc::new(AtomicUsize::new(0)));
    let counter = arrivals.clone();
    let receiver = axum::Router::new()
        .route("/moved", axum::routing::post(async || Redirect::temporary("/")))
        .fallback(move || std::future::ready(counter.fetch_add(1, SeqCst).to_string()));
    tokio::spawn(axum::serve(listener, receiver).into_future());

    let (closed, _) = setup().start_guarded().await;
    for host in ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "2130706433"] {
        let delivery = deliver(&closed, &format!("http://{host}:{port}/")).await;
        assert!(
            delivery["lastError"].as_str().unwrap().contains("--webhook-network"),
            "{delivery}"
        );
    }
    let (open, _) = setup().with(&["--webhook-network", "127.0.0.1/32"]).start_guarded().await;
    assert!(
        deliver(&open, &format!("http://127.0.0.1:{port}/moved")).await["lastError"]
            .as_str()
            .unwrap()
            .contains("307")
    );
    assert_eq!(arrivals.load(SeqCst), 0);
    assert!(deliver(&open, &format!("http://localhost:{port}/")).await["deliveredAt"].is_string());
}
