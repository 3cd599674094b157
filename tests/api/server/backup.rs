//! Moving a whole catalog between stores.

use std::{fs, io::Read};

use itertools::Itertools;
use serde_json::{Value, json};
use veinway_tests::{Engine, Gateway, Setup, each, on_each_engine};

use crate::setup;

on_each_engine!(a_backup_taken_under_writes_restores_with_the_same_answers);

/// Touches every table that the demo fills.
async fn answers(gateway: &Gateway) -> Value {
    let everything = "{
        assets(first: 500, filter: { owners: [] }) { nodes { id qualifiedName aliases createdAt properties descriptions { origin text }
            tags { id name classification { name } } terms { name synonyms } owners { email } source { url schedule }
            lineage(upstream: 9, downstream: 9) { edges { edgeId from to since } }
            ... on Job { sql { text } }
            ... on Table { sizeBytes foreignKeys { columns } schemaVersions { nodes { columns { name } } }
                columns { nodes { id dataType tagFlows { inheritedFrom { id } } } }
                rules { id check history { nodes { outcome checkedAt } } } } } }
        alerts { nodes { id state likelyCauses { summary } } }
        auditTrail(filter: { actions: [ATTACH] }) { nodes { id at subjects { name } } }
        search(query: \"订单\", fresh: true) { backend nodes { name } } }";
    let mut reply = gateway.send(everything, json!({})).await;
    assert_eq!(reply.get("errors"), None);
    reply["data"]["assets"]["nodes"]
        .as_array_mut()
        .unwrap()
        .retain(|asset| !asset["qualifiedName"].as_str().unwrap().starts_with("live"));
    reply["data"].take()
}

async fn a_backup_taken_under_writes_restores_with_the_same_answers(store: Engine) {
    let (demo, folder) = (setup().with(&["--demo"]).start().await, tempfile::tempdir().unwrap());
    let [file, again] =
        ["backup.gz", "again.gz"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    let data = demo.setup.data().join("demo");
    let arguments = ["backup", &file, "--data", data.to_str().unwrap()];
    let write = async |n: usize| {
        demo.record(
            &format!("live{n}"),
            &format!("INSERT INTO live.to{n} SELECT a FROM live.from{n}"),
        )
        .await
    };
    write(0).await;
    let writes = async {
        for n in 1..150 {
            write(n).await;
        }
        std::future::pending().await
    };
    tokio::select! {
        done = demo.setup.run(&arguments) => drop(done.unwrap()),
        () = writes => {}
    }
    let (expected, old_cursor) = (answers(&demo).await, demo.cursor().await);

    let key = fs::read_to_string(data.join("secret.key")).unwrap();
    let target = setup().on(store).await;
    assert!(target.run(&["restore", &file]).await.unwrap_err().contains("--secret-key"));
    let target = target
        .env("VEINWAY_SQLITE_ROOT", data.to_str().unwrap())
        .env("VEINWAY_SECRET_KEY", key.trim());
    target.run(&["restore", &file]).await.unwrap();
    let restored = target.start().await;
    assert_eq!(answers(&restored).await, expected);

    // Each job came in one commit with its two tables and its edge.
    let live = restored
        .get("{ assets(kinds: [JOB], first: 500) { nodes { name lineage { edges { from } } } } }")
        .await;
    let jobs = live["nodes"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|job| job["name"].as_str().unwrap().starts_with("live"))
        .collect_vec();
    assert!(
        !jobs.is_empty()
            && jobs.iter().all(|job| job["lineage"]["edges"].as_array().unwrap().len() == 2)
    );
    assert_eq!(
        restored.get("{ tables(filter: { database: \"live\" }) { totalCount } }").await["totalCount"],
        2 * jobs.len()
    );
    let resumed = restored.subscribe(
        "subscription($after: String) { qualityAlerts(after: $after) { cursor } }",
        json!({ "after": old_cursor }),
    );
    assert_eq!(resumed.await.reply().await["errors"][0]["extensions"]["code"], "CURSOR_EXPIRED");
    assert_eq!(restored.crawl("ods").await["state"], "SUCCEEDED");
    let expected = answers(&restored).await;

    // And back, from this engine to SQLite.
    target.run(&["backup", &again]).await.unwrap();
    let home = setup().env("VEINWAY_SECRET_KEY", key.trim());
    home.run(&["restore", &again]).await.unwrap();
    assert_eq!(answers(&home.start().await).await, expected);
    restored.stop().await;
    assert!(target.run(&["restore", &file]).await.unwrap_err().contains("already holds a catalog"));
}

#[tokio::test]
async fn a_backup_has_every_table_and_a_damaged_one_restores_nothing() {
    let (origin, folder) = (
        setup().env("VEINWAY_SECRET_KEY", &format!("{}=", "A".repeat(43))),
        tempfile::tempdir().unwrap(),
    );
    let file = folder.path().join("backup.gz");
    let run = async |setup: &Setup, command| setup.run(&[command, file.to_str().unwrap()]).await;
    assert!(run(&origin, "backup").await.unwrap_err().contains("holds no catalog"));
    origin.start().await.put_table("t", &["a"]).await;
    run(&origin, "backup").await.unwrap();
    assert!(run(&origin, "backup").await.unwrap_err().contains("already exists"));

    let (whole, mut text) = (fs::read(&file).unwrap(), String::new());
    flate2::read::GzDecoder::new(&whole[..]).read_to_string(&mut text).unwrap();
    let header: Value = serde_json::from_str(text.lines().next().unwrap()).unwrap();
    let mut record = <sqlx::SqliteConnection as sqlx::Connection>::connect(
        origin.data().join("catalog.db").to_str().unwrap(),
    )
    .await
    .unwrap();
    let tables: Vec<String> =
        sqlx::query_scalar("SELECT name FROM sqlite_master WHERE type = 'table'")
            .fetch_all(&mut record)
            .await
            .unwrap();
    let saved = each(&header["tables"], "");
    assert_eq!(
        tables.iter().filter(|table| !saved.contains(table)).sorted().collect_vec(),
        ["change_log", "follower", "veinway_migration"]
    );

    let target = origin.replica();
    for (bytes, words) in [
        (&whole[..whole.len() - 20], "damaged or incomplete"),
        (&whole[..whole.len() - 2], "damaged or incomplete"),
        (b"name,type\n", "not a backup"),
    ] {
        fs::write(&file, bytes).unwrap();
        assert!(run(&target, "restore").await.unwrap_err().contains(words));
    }
    fs::write(&file, whole).unwrap();
    run(&target, "restore").await.unwrap();
    target.start().await.id("t.a").await;
}
