//! Saving, testing, changing and deleting sources.

use std::fs;

use serde_json::{Value, json};
use veinway_tests::{Database, Engine, each, on_each_engine};

use super::{engines::on_each_server, support::*};
use crate::{setup, start};

on_each_engine!(a_source_is_saved_changed_deleted_and_added_again);
on_each_server!(a_password_is_in_no_reply_log_or_stored_row);

const TEST_URL: &str = "mutation($url: String!) { testConnection(url: $url) }";

async fn a_source_is_saved_changed_deleted_and_added_again(engine: Engine) {
    let (gateway, shop) = tokio::join!(start(engine), Database::new(engine));
    shop.run(&create_tables(0..4)).await;
    let input =
        json!({ "name": "shop", "url": shop.url, "include": ["*.t[0-2]"], "exclude": ["t2"] });
    let id = put(&gateway, CREATE_SOURCE, input.clone()).await;
    gateway.refuses(CREATE_SOURCE, json!({ "input": input }), "CONFLICT", "already exists").await;
    let read = "{ source(name: \"shop\") { description include exclude schedule } }";
    assert_eq!(
        gateway.get(read).await,
        json!({ "description": null, "include": ["*.t[0-2]"], "exclude": ["t2"], "schedule": "0 * * * *" })
    );
    let version = gateway.get("mutation { testSource(name: \"shop\") }").await;
    assert!(version.as_str().unwrap().contains(|c: char| c.is_ascii_digit()));
    assert_eq!(gateway.ask(TEST_URL, json!({ "url": shop.url })).await, version);
    recrawl(&gateway).await;
    assert_eq!(table_names(&gateway).await, ["t0", "t1"]);

    let change =
        json!({ "description": "Orders", "include": [], "exclude": ["t1"], "schedule": null });
    put(&gateway, UPDATE_SOURCE, change.clone()).await;
    assert_eq!(gateway.get(read).await, change);
    recrawl(&gateway).await;
    assert_eq!(table_names(&gateway).await, ["t0", "t2", "t3"]);

    let t0 = gateway.id("t0").await;
    tag(&gateway, &t0, "gold").await;
    let rule =
        json!({ "name": "Has an id", "tableId": t0, "column": "id", "check": { "notNull": {} } });
    super::labels::create(&gateway, "QualityRule", rule).await;
    gateway.get("mutation { deleteSource(name: \"shop\") { id } }").await;
    assert_eq!(gateway.get(read).await, Value::Null);
    assert_eq!(gateway.get("{ sources { totalCount } }").await["totalCount"], 0);
    assert_eq!(gateway.get("{ assets { totalCount } }").await["totalCount"], 0);

    gateway.add_source("shop", &shop.url).await;
    assert_eq!(
        table(&gateway, "t0", "id tags { name } source { id }").await,
        json!({ "id": t0, "tags": [{ "name": "gold" }], "source": { "id": id } })
    );
    let rules = table(&gateway, "t0", "rules { isEnabled }").await;
    assert_eq!(rules["rules"], json!([{ "isEnabled": false }]));
}

async fn a_password_is_in_no_reply_log_or_stored_row(engine: Engine) {
    let shop = Database::with(engine, &create_tables(0..1)).await;
    let gateway = setup().env("VEINWAY_LOG", "debug").start().await;
    let password = shop.url.rsplit_once('@').unwrap().0.rsplit_once(':').unwrap().1;
    // Each holds the real password, so that one search finds any of them.
    let wrong = shop.url.replace(password, &format!("{password}x"));
    let malformed = shop.url.replace(password, &format!("{password}/x"));

    gateway.add_source("shop", &shop.url).await;
    let mut replies = Vec::new();
    for (url, words) in [(&wrong, "cannot connect"), (&malformed, "percent-encode")] {
        replies.push(
            gateway
                .refuses(UPDATE_SOURCE, json!({ "input": { "url": url } }), "BAD_INPUT", words)
                .await,
        );
        replies.push(gateway.send(TEST_URL, json!({ "url": url })).await);
    }
    put(&gateway, UPDATE_SOURCE, json!({ "url": wrong, "skipTest": true })).await;
    let task = gateway.crawl("shop").await;
    assert_eq!(task["state"], "FAILED");
    replies.extend([task, gateway.get("{ sources { nodes { url } } }").await]);

    let files = ["catalog.db", "catalog.db-wal"]
        .map(|name| fs::read(gateway.setup.data().join(name)).unwrap());
    let stored = String::from_utf8_lossy(&files.concat()).into_owned();
    assert!(stored.contains(&shop.name));
    for (place, text) in
        [("reply", json!(replies).to_string()), ("log", gateway.log()), ("record", stored)]
    {
        assert!(!text.contains(password), "the password is in the {place}");
    }
}

#[tokio::test]
async fn bad_sources_are_refused_and_change_nothing() {
    let (gateway, shop) = crawled(Engine::Sqlite, "CREATE TABLE t (a)").await;
    let text = shop.file().with_extension("txt");
    fs::write(&text, "Long enough for SQLite to take it for a header. ".repeat(20)).unwrap();
    let before = gateway.cursor().await;
    for (field, value, words) in [
        ("name", json!(" "), "empty"),
        ("url", json!("shop.db"), "must start with"),
        ("url", json!(format!("{}x", shop.url)), "does not exist"),
        ("url", json!(format!("sqlite://{}", text.display())), "not a database"),
        (
            "url",
            json!(format!("sqlite://{}/catalog.db", gateway.setup.data().display())),
            "own store",
        ),
        ("include", json!(["[a"]), "unclosed"),
        ("schedule", json!("hourly"), "cron"),
        ("schedule", json!("0 0 31 2 *"), "cron"),
    ] {
        let mut input = json!({ "name": "other", "url": shop.url });
        input[field] = value;
        let error =
            gateway.refuses(CREATE_SOURCE, json!({ "input": input }), "BAD_INPUT", words).await;
        assert_eq!(error["extensions"]["field"], field);
    }
    for call in [
        "updateSource(name: \"other\", input: {}) { id }",
        "deleteSource(name: \"other\") { id }",
        "crawlSource(name: \"other\") { id }",
        "testSource(name: \"other\")",
    ] {
        let error = gateway
            .refuses(&format!("mutation {{ {call} }}"), json!({}), "NOT_FOUND", "other")
            .await;
        assert_eq!(error["extensions"]["field"], "name");
    }
    assert_eq!(gateway.cursor().await, before);
    assert_eq!(
        each(&gateway.get("{ sources { nodes { name } } }").await["nodes"], "/name"),
        ["shop"]
    );
}

#[tokio::test]
async fn a_sqlite_source_must_lie_under_a_root() {
    let (inside, outside) =
        tokio::join!(Database::new(Engine::Sqlite), Database::new(Engine::Sqlite));
    let rootless = setup().env("VEINWAY_SQLITE_ROOT", "").start().await;
    rootless.refuses(TEST_URL, json!({ "url": inside.url }), "BAD_INPUT", "--sqlite-root").await;

    let root = inside.file().parent().unwrap().to_owned();
    let gateway = setup().env("VEINWAY_SQLITE_ROOT", root.to_str().unwrap()).start().await;
    gateway.add_source("inside", &inside.url).await;
    std::os::unix::fs::symlink(outside.file(), root.join("link.db")).unwrap();
    for url in [outside.url.clone(), format!("sqlite://{}/link.db", root.display())] {
        gateway.refuses(TEST_URL, json!({ "url": url }), "BAD_INPUT", "--sqlite-root").await;
    }
}
