//! One pipeline's whole life.

use veinway_tests::{each, eventually};

use super::*;
use crate::pipelines::{UPDATE, await_alerts, await_state, control, create, impact};

const SHOP: &str = r#"
    CREATE TABLE app_users (id int PRIMARY KEY, name varchar(20) NOT NULL, email varchar(40), ssn text,
        country text DEFAULT 'DE', age int DEFAULT 7, story text);
    INSERT INTO app_users VALUES
        (1, 'Ada', 'hidden-1', 'hidden-2', 'DE', NULL, (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 500) n)),
        (2, 'Bo', NULL, NULL, 'd''${x:y}\', 20, NULL),
        (3, 'hidden-3', NULL, NULL, 'FR', 30, NULL),
        (4, 'hidden-4', NULL, NULL, NULL, 40, NULL),
        (5, 'Eve', NULL, NULL, 'DE', 50, NULL);
    CREATE TABLE "App_Users" (id int PRIMARY KEY, email text);
    INSERT INTO "App_Users" VALUES (1, 'hidden-5');
    CREATE TABLE 订单 (id bigint PRIMARY KEY, total numeric(20, 4), at timestamptz, day date, local timestamp);
    INSERT INTO 订单 VALUES (0, 1234567890123456.1234, '2024-01-02 03:04:05.678901+02', '2024-01-02', '2024-01-02 03:04:05.678901');
    CREATE TABLE signals (id varchar(64) PRIMARY KEY, type varchar(32) NOT NULL, data varchar(2048));"#;

const PEOPLE: &str = "SELECT CONCAT_WS('|', person_id, `full name`, IFNULL(email, '-'), IFNULL(age, '-'), LENGTH(story))
    FROM people ORDER BY person_id";
const ORDERS: &str = "SELECT CONCAT_WS('|', COUNT(*), SUM(id)) FROM 订单";

#[tokio::test]
#[ignore = "needs Kafka"]
async fn rows_arrive_masked_through_changes_and_a_killed_worker() {
    let (shop, dw) =
        (Database::with(Engine::Postgres, SHOP).await, Database::new(Engine::Mysql).await);
    let secrets = folder().join("secrets");
    fs::create_dir_all(secrets.join("default")).unwrap();
    let password = |database: &Database| {
        url::Url::parse(&database.url).unwrap().password().unwrap().to_owned()
    };
    fs::write(secrets.join("default/shop"), password(&shop)).unwrap();
    fs::write(secrets.join("default/dw"), password(&dw)).unwrap();
    let reference = format!("${{dir:{}/{{tenant}}:{{name}}}}", secrets.display());
    let gateway =
        setup().env(PLAIN_PASSWORDS, "").with(&["--connect-secrets", &reference]).start().await;

    let users = json!({
        "from": "public.app_users", "to": "people",
        "columns": [
            { "name": "id", "rename": "person_id" }, { "name": "name", "rename": "full name" },
            { "name": "email", "mask": true }, { "name": "ssn", "drop": true }, { "name": "age", "cast": "TEXT" },
        ],
        "rowFilter": [
            { "column": "country", "is": "IN", "values": ["DE", r"d'${x:y}\"] },
            { "column": "id", "is": "GREATER", "values": ["-0.5"] },
        ],
    });
    let mut wanted = between(&gateway, &shop, &dw, json!([users, { "from": "订单" }])).await;
    wanted["input"]["signalTable"] = "public.signals".into();
    let name = create(&gateway, wanted).await;

    await_rows(&gateway, &dw, PEOPLE, &["1|Ada|***|-|16000", "2|Bo|-|20", "5|Eve|-|50"]).await;
    let exact = "SELECT CONCAT_WS('|', total, UNIX_TIMESTAMP(at), day, local) FROM 订单";
    await_rows(
        &gateway,
        &dw,
        exact,
        &["1234567890123456.1234|1704157445.678901|2024-01-02|2024-01-02 03:04:05.678901"],
    )
    .await;

    shop.run(
        "INSERT INTO app_users (id, name, email) VALUES (6, 'Flo', 'hidden-6');
         UPDATE app_users SET name = 'Ada L', email = 'hidden-7' WHERE id = 1;
         DELETE FROM app_users WHERE id = 5;
         UPDATE app_users SET country = 'FR' WHERE id = 2;
         UPDATE app_users SET country = 'DE', name = 'Cy' WHERE id = 3;",
    )
    .await;
    let people = ["1|Ada L|***|-|16000", "3|Cy|-|30", "6|Flo|***|7"];
    await_rows(&gateway, &dw, PEOPLE, &people).await;

    a_new_column_arrives(&gateway, &shop, &dw).await;
    a_killed_worker_loses_no_row(&gateway, &shop, &dw).await;

    dw.run("DELETE FROM people").await;
    assert_eq!(compare(&gateway).await, "1 passed, 1 failed, 0 could not run");
    gateway.get(r#"mutation { snapshotPipeline(name: "copy", table: "app_users") { id } }"#).await;
    await_rows(&gateway, &dw, PEOPLE, &people).await;
    assert_eq!(compare(&gateway).await, "2 passed, 0 failed, 0 could not run");

    let report = json!({ "job": "Names", "kind": "DASHBOARD", "source": "dw", "sql": "SELECT `full name` FROM people" });
    gateway.record_with(report).await;
    let reached = impact(&gateway, "public.app_users.name").await;
    assert!(reached.iter().any(|name| name.starts_with("Names")), "{reached:?}");

    a_renamed_masked_column_stops_it_until_it_is_masked_again(&gateway, &shop, &dw, users).await;
    assert!(topics_hold(&name, "Ada L"));
    assert!(!topics_hold(&name, "hidden-"));
    let settings =
        reqwest::get(format!("{}/connectors/{name}.source", server("CONNECT"))).await.unwrap();
    assert!(!settings.text().await.unwrap().contains(&password(&shop)));

    let slots =
        "SELECT slot_name::text FROM pg_replication_slots WHERE database = current_database()";
    assert_eq!(rows(&shop, slots).await.unwrap().len(), 1);
    gateway
        .refuses(
            r#"mutation { deleteSource(name: "shop") { id } }"#,
            json!({}),
            "CONFLICT",
            "`copy`",
        )
        .await;
    let moved =
        r#"mutation($url: String) { updateSource(name: "shop", input: { url: $url }) { id } }"#;
    gateway.refuses(moved, json!({ "url": server("POSTGRES") }), "CONFLICT", "`copy`").await;
    delete(&gateway).await;
    assert!(rows(&shop, slots).await.unwrap().is_empty());
}

async fn a_new_column_arrives(gateway: &Gateway, shop: &Database, dw: &Database) {
    shop.run(
        "ALTER TABLE app_users ADD city text; UPDATE app_users SET city = 'Bonn' WHERE id = 6",
    )
    .await;
    await_rows(gateway, dw, "SELECT city FROM people WHERE person_id = 6", &["Bonn"]).await;
    gateway.crawl("shop").await;
    let copy = format!("{}.people.city", dw.name);
    let is_traced =
        async || impact(gateway, "public.app_users.city").await.contains(&copy).then_some(());
    eventually("the catalog has the new column at both ends", is_traced).await;
    await_pipeline(gateway, "the target is crawled", |seen| {
        each(&seen["tables"], "/to/status") == ["ACTIVE"; 2]
    })
    .await;
}

async fn a_killed_worker_loses_no_row(gateway: &Gateway, shop: &Database, dw: &Database) {
    let insert = async |first: u32, last: u32| {
        shop.run(&format!("INSERT INTO 订单 (id) SELECT generate_series({first}, {last})")).await;
    };
    let count = async || {
        rows(dw, "SELECT CONCAT(COUNT(*)) FROM 订单").await.unwrap()[0].parse::<u32>().unwrap()
    };
    for batch in 0..20 {
        insert(batch * 1000 + 1, batch * 1000 + 1000).await;
    }
    eventually("rows are arriving", async || (count().await > 1).then_some(())).await;
    kafka("kill-worker").await;
    assert!(count().await < 20_001, "the worker was to die in mid-stream");
    insert(20_001, 21_000).await;
    shop.run("DELETE FROM 订单 WHERE id BETWEEN 1 AND 1000").await;
    await_state(gateway, "UNKNOWN").await;
    kafka("start").await;
    await_rows(gateway, dw, ORDERS, &[&format!("20001|{}", (1001..=21_000).sum::<u64>())]).await;

    let has_caught_up = |seen: &Value| {
        seen["recordsPending"] == 0.0 && seen["lagSeconds"].as_i64().is_some_and(|lag| lag < 15)
    };
    let seen = await_pipeline(gateway, "it has caught up", has_caught_up).await;
    assert!(seen["recordsWritten"].as_f64().unwrap() > 22_000.0, "{seen}");

    control(gateway, "pause").await;
    await_state(gateway, "PAUSED").await;
    shop.run("DELETE FROM 订单 WHERE id > 1001").await;
    control(gateway, "resume").await;
    await_rows(gateway, dw, ORDERS, &["2|1001"]).await;
}

async fn compare(gateway: &Gateway) -> Value {
    gateway.get(r#"mutation { comparePipeline(name: "copy", schedule: null) { id } }"#).await;
    gateway.get("mutation { runQualityChecks(wait: true) { message } }").await["message"].take()
}

async fn a_renamed_masked_column_stops_it_until_it_is_masked_again(
    gateway: &Gateway,
    shop: &Database,
    dw: &Database,
    mut users: Value,
) {
    shop.run(
        "ALTER TABLE app_users RENAME email TO mail; UPDATE app_users SET age = 8 WHERE id = 6",
    )
    .await;
    gateway.crawl("shop").await;
    let changed = format!("`{}.public.app_users` changed under the pipeline `copy`", shop.name);
    await_alerts(gateway, &["The pipeline `copy` has failed", &changed]).await;

    users["columns"][2] = json!({ "name": "mail", "rename": "email", "mask": true });
    gateway.ask(UPDATE, json!({ "input": { "tables": [users, { "from": "订单" }] } })).await;
    await_state(gateway, "STREAMING").await;
    await_rows(gateway, dw, PEOPLE, &["1|Ada L|***|-|16000", "3|Cy|-|30", "6|Flo|***|8"]).await;
    await_alerts(gateway, &[]).await;
}
