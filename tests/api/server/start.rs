//! Starting: settings, migrations and the secret key.

use serde_json::json;
use veinway_tests::{Database, Engine, Setup, on_each_engine};

use crate::setup;

on_each_engine!(replicas_that_start_together_migrate_once, a_newer_store_is_refused_untouched);

async fn refusal(setup: &Setup) -> String {
    setup.try_start().await.err().expect("it should not have started")
}

/// A record that the test can reach into, on any engine.
async fn shared_record(engine: Engine) -> (Setup, Database) {
    let record = Database::new(engine).await;
    (setup().env("VEINWAY_DATABASE", &record.url).env("VEINWAY_SECRET_KEY", &key('A')), record)
}

fn key(letter: char) -> String {
    format!("{}A=", letter.to_string().repeat(42))
}

async fn replicas_that_start_together_migrate_once(engine: Engine) {
    let (setup, _record) = shared_record(engine).await;
    let (second, third) = (setup.replica(), setup.replica());
    let (first, second, third) = tokio::join!(setup.start(), second.start(), third.start());
    let id = first.put_table("t", &[]).await;
    assert_eq!((second.id("t").await, third.id("t").await), (id.clone(), id));
}

async fn a_newer_store_is_refused_untouched(engine: Engine) {
    let (setup, record) = shared_record(engine).await;
    let gateway = setup.start().await;
    gateway.put_table("t", &[]).await;
    let head = gateway.cursor().await;
    gateway.stop().await;

    record
        .run("INSERT INTO veinway_migration (version, applied_at) VALUES ('m9999_later', 0)")
        .await;
    assert!(
        refusal(&setup.clone().with(&["--sweep", "1 1 1 1 *"]))
            .await
            .contains("newer Veinway (migration m9999_later)")
    );
    record.run("DELETE FROM veinway_migration WHERE version = 'm9999_later'").await;
    assert_eq!(setup.start().await.cursor().await, head);
}

#[tokio::test]
async fn the_secret_key_is_checked_and_can_be_replaced() {
    let source = Database::with(Engine::Sqlite, "CREATE TABLE t (a)").await;
    let with_key = |setup: &Setup, letter| setup.clone().env("VEINWAY_SECRET_KEY", &key(letter));
    let setup = setup();
    let gateway = with_key(&setup, 'A').start().await;
    gateway.add_source("s", &source.url).await;
    gateway.stop().await;

    assert!(refusal(&with_key(&setup, 'B')).await.contains("--secret-key: is not the key"));
    with_key(&setup, 'B').env("VEINWAY_PREVIOUS_SECRET_KEY", &key('A')).start().await.stop().await;
    assert!(refusal(&with_key(&setup, 'A')).await.contains("--secret-key"));
    let gateway = with_key(&setup, 'B').start().await;
    assert_eq!(gateway.crawl("s").await["state"], "SUCCEEDED");
    gateway.stop().await;

    let gateway = with_key(&setup, 'C').with(&["--adopt-secret-key"]).start().await;
    gateway.id("s.t").await;
    assert!(gateway.crawl("s").await["message"].as_str().unwrap().contains("enter it again"));
}

#[tokio::test]
async fn a_bad_setting_is_named() {
    let closed_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let unreachable = format!("postgres://user:hunter2@{closed_port}/db");
    for (options, words) in [
        (&["--listen", "0.0.0.0:0"][..], "only on a loopback address"),
        (&["--database", "oracle://db"], "--database: must start with"),
        (&["--database", &unreachable], "refused"),
        (&["--full-sync", "nightly"], "--full-sync: `nightly` is not a cron"),
        (&["--secret-key", "short"], "--secret-key: expected 32 bytes"),
        (&["--demo", "--database", "sqlite://mine.db"], "--demo keeps to its own folder"),
        (&["--jwt-secret", &"x".repeat(32)], "--jwt-issuer"),
        (&["--cors-origin", "*"], "--cors-origin"),
    ] {
        let said = refusal(&setup().with(options)).await;
        assert!(said.contains(words) && !said.contains("hunter2"), "{options:?} gave: {said}");
    }
}

#[tokio::test]
async fn one_server_has_a_data_folder() {
    let setup = setup();
    let first = setup.start().await;
    assert!(refusal(&setup).await.contains("another server is using"));
    first.kill().await.start().await;
}

#[tokio::test]
async fn a_file_gives_defaults_that_variables_override() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("veinway.toml");
    let setup = setup().with(&["--config", file.to_str().unwrap()]);
    let holder = "{ projections { kind leaseHolder } }";
    let holds = async |setup: &Setup, name: &str| {
        let gateway = setup.start().await;
        let wanted = json!([{ "kind": "GRAPH", "leaseHolder": name }]);
        veinway_tests::eventually(name, async || {
            (gateway.get(holder).await == wanted).then_some(())
        })
        .await;
        gateway.stop().await;
    };
    std::fs::write(&file, "\u{feff}replica-name = \"filed\"\r\nno_search_index = true\r\ncors-origin = [\"http://a.test\"]\r\n").unwrap();
    holds(&setup, "filed").await;
    holds(&setup.clone().env("VEINWAY_REPLICA_NAME", "varied"), "varied").await;

    for (text, words) in [
        ("databse = \"x\"", "`databse` is not a setting"),
        ("rate-limit = \"many\"", "--rate-limit"),
        ("\nredis = hunter2", "line 2"),
    ] {
        std::fs::write(&file, text).unwrap();
        let said = refusal(&setup).await;
        assert!(said.contains(words) && !said.contains("hunter2"), "{text} gave: {said}");
    }
}
