//! What released versions stored opens whole, and gives the answers that it gave then.

use std::{fs, io::Read, path::PathBuf};

use serde_json::{Value, json};
use sqlx::{Connection, SqliteConnection};
use veinway_tests::{Engine, Gateway, Setup, each, eventually, on_each_engine};

use crate::{catalog::labels::ADD_TAGS, setup};

on_each_engine!(the_released_backup_restores_with_the_same_answers);

pub(super) fn file(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../tests/released/1", name].iter().collect()
}

fn unpacked(file: PathBuf) -> Vec<u8> {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(fs::File::open(file).unwrap()).read_to_end(&mut bytes).unwrap();
    bytes
}

fn noted() -> Value {
    serde_json::from_slice(&fs::read(file("answers.json")).unwrap()).unwrap()
}

fn with_its_key(setup: Setup) -> Setup {
    setup.env("VEINWAY_SECRET_KEY", noted()["secretKey"].as_str().unwrap())
}

/// The path of the first place at which two values differ.
fn difference(was: &Value, is: &Value) -> Option<String> {
    match (was, is) {
        (Value::Object(was), _) if is.is_object() => was.iter().find_map(|(name, was)| {
            difference(was, &is[name]).map(|rest| format!("/{name}{rest}"))
        }),
        (Value::Array(was), Value::Array(is)) if was.len() == is.len() => {
            let mut pairs = was.iter().zip(is).enumerate();
            pairs.find_map(|(at, (was, is))| difference(was, is).map(|rest| format!("/{at}{rest}")))
        }
        _ => (was != is).then(|| format!(" was {was}, and is {is}")),
    }
}

async fn start_and_compare(setup: &Setup) -> Gateway {
    let (gateway, noted) = (start_as_admin(setup).await, noted());
    for answer in noted["answers"].as_array().unwrap() {
        let query = answer["query"].as_str().unwrap();
        let reply = gateway.send(query, json!({})).await;
        assert_eq!(reply.get("errors"), None, "{query}");
        assert_eq!(difference(&answer["data"], &reply["data"]), None, "{query}");
    }
    let waiting = r#"{ table(name: "waiting.rates") { id } }"#;
    eventually("the queued import has run", async || gateway.get(waiting).await.get("id").cloned())
        .await;
    // The source's file is long gone, and only its decrypted URL can say so.
    let test = r#"mutation { testSource(name: "shop") }"#;
    assert!(gateway.send(test, json!({})).await["errors"][0].to_string().contains("shop.db"));
    check_origins(&gateway).await;
    gateway
}

async fn check_origins(gateway: &Gateway) {
    let job = r#"{ asset(name: "pipeline:copy") { descriptionOrigin } }"#;
    assert_eq!(gateway.get(job).await["descriptionOrigin"], "PIPELINE");
    let copied = r#"{ column(name: "erp.dbo.users.email") { lineage { edges { origin } } } }"#;
    assert_eq!(each(&gateway.get(copied).await["lineage"]["edges"], "/origin"), ["PIPELINE"]);

    // A person may have written what was pushed, so it outranks the next push. Properties don't.
    let push = r#"mutation { putTable(input: { name: "erp.dbo.users", description: "Logins", properties: { tier: "2" } }) {
        descriptions { origin text } properties } }"#;
    let descriptions = json!([
        { "origin": "PERSON", "text": "Everyone with a login" },
        { "origin": "API", "text": "Logins" }]);
    let expected = json!({ "descriptions": descriptions, "properties": { "tier": "2" } });
    assert_eq!(gateway.get(push).await, expected);

    // A tag that was inherited is still known as such, and can be stopped.
    let (column, tag) =
        (gateway.id("mailing.address").await, gateway.get(r#"{ tag(name: "PII") { id } }"#).await);
    let stop = "mutation($column: ID!, $tag: ID!) { stopTag(columnId: $column, tagId: $tag) { tags { name } } }";
    let stopped = gateway.ask(stop, json!({ "column": column, "tag": tag["id"] })).await;
    assert_eq!(stopped["tags"], json!([]));
}

/// The released store, after some SQL has put it in another state that the release could leave.
async fn released_store(sql: &str) -> Setup {
    let setup = with_its_key(setup());
    let store = setup.data().join("catalog.db");
    fs::create_dir_all(setup.data()).unwrap();
    fs::write(&store, unpacked(file("catalog.db.gz"))).unwrap();
    let mut record = SqliteConnection::connect(store.to_str().unwrap()).await.unwrap();
    sqlx::raw_sql(sqlx::AssertSqlSafe(sql)).execute(&mut record).await.unwrap();
    record.close().await.unwrap();
    setup
}

async fn start_as_admin(setup: &Setup) -> Gateway {
    let mut gateway = setup.start().await;
    gateway.act_as(noted()["apiKey"].as_str().unwrap(), None);
    gateway
}

async fn rule_of_orders(gateway: &Gateway, name: &str) -> Value {
    let rules = r#"{ table(name: "shop.orders") { rules {
        name baselineRowCount latestRowCount history { nodes { actualValue message } } } } }"#;
    let table = gateway.get(rules).await;
    let rules = table["rules"].as_array().unwrap();
    rules.iter().find(|rule| rule["name"] == name).unwrap().clone()
}

#[tokio::test]
async fn a_released_volume_rule_that_is_failing_gets_its_last_good_count_back() {
    for (before, count) in [("10 rows", 10.0), ("1 row", 1.0), ("no rows", 0.0)] {
        let failed = format!(
            "UPDATE quality_result SET outcome = 'FAILED',
                message = '{before} before, 2 rows now; expected a relative change of from -0.1 to 0.1'
            WHERE id = (SELECT last_result_id FROM quality_rule WHERE name = 'volumeChange')"
        );
        let setup = released_store(&failed).await;
        let rule = rule_of_orders(&start_as_admin(&setup).await, "volumeChange").await;
        assert_eq!([&rule["baselineRowCount"], &rule["latestRowCount"]], [count, 2.0], "{before}");
    }
}

#[tokio::test]
async fn a_new_mask_hides_what_a_released_rule_measured_before_it_was_edited() {
    // It sums `amount` now, and took the greatest `status` before.
    let edited = "
        INSERT INTO quality_result (tenant_id, id, rule_id, task_id, duration_ms, checked_at, outcome, message, actual)
        SELECT tenant_id, 1, id, 1, 1, unixepoch() * 1000000, 'FAILED', 'the maximum of status is s3cret', 's3cret'
        FROM quality_rule WHERE name = 'singleValue';
        INSERT INTO audit_subject SELECT tenant_id, id, 1 FROM quality_rule WHERE name = 'singleValue'";
    let setup = released_store(edited).await;
    let gateway = start_as_admin(&setup).await;
    let history = async || rule_of_orders(&gateway, "singleValue").await.to_string();
    assert!(history().await.contains("s3cret"));

    let tag = gateway.get(r#"{ tag(name: "PII") { id } }"#).await;
    let input = json!({ "asset": gateway.id("shop.orders.status").await, "tags": [tag["id"]] });
    gateway.ask(ADD_TAGS, input).await;
    assert!(!history().await.contains("s3cret"), "{}", history().await);
}

#[tokio::test]
async fn the_released_store_opens_with_the_same_answers_and_its_log() {
    // However long ago it was written, the log is to be within its 7 days.
    let setup = released_store("UPDATE change_log SET committed_at = unixepoch() * 1000000").await;
    let (gateway, after) = (start_and_compare(&setup).await, json!({ "after": noted()["cursor"] }));
    let changes = "subscription($after: String) { catalogChanges(after: $after) { ids } }";
    let source = gateway.get(r#"{ source(name: "shop") { id } }"#).await["id"].take();
    let first = gateway.subscribe(changes, after.clone()).await.reply().await;
    assert_eq!(first["data"]["catalogChanges"]["ids"], json!([source]));
    let alerts = "subscription($after: String) { qualityAlerts(after: $after) { state } }";
    let first = gateway.subscribe(alerts, after).await.reply().await;
    assert_eq!(first["data"]["qualityAlerts"]["state"], "OPEN");
}

async fn the_released_backup_restores_with_the_same_answers(store: Engine) {
    let setup = with_its_key(setup().on(store).await);
    setup.run(&["restore", file("backup.gz").to_str().unwrap()]).await.unwrap();
    start_and_compare(&setup).await;
}

/// What no query shows, such as a queued notification or a pipeline's gauge, is kept too.
#[tokio::test]
async fn every_released_row_is_written_back_with_all_that_it_held() {
    let (setup, folder) = (with_its_key(setup()), tempfile::tempdir().unwrap());
    let again = folder.path().join("again.gz");
    setup.run(&["restore", file("backup.gz").to_str().unwrap()]).await.unwrap();
    setup.run(&["backup", again.to_str().unwrap()]).await.unwrap();
    let rows = |backup: PathBuf| -> Vec<Value> {
        let text = String::from_utf8(unpacked(backup)).unwrap();
        text.lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let (released, again) = (rows(file("backup.gz")), rows(again));
    // A restore starts a new log, and the upgrade gives some writers origins of their own.
    let renewed = ["revision", "nonce", "committed_at", "origin", "description_origin"];
    for mut row in released.into_iter().filter(|row| row[0] != "end") {
        row[1].as_object_mut().unwrap().retain(|name, _| !renewed.contains(&name.as_str()));
        assert!(again.iter().any(|other| difference(&row, other).is_none()), "lost: {row}");
    }
}
