//! A crawl follows what a source renamed, and only suggests what it can't be sure of.

use serde_json::{Value, json};
use veinway_tests::{Database, Engine, Gateway, each, on_each_engine};

use super::support::*;

on_each_engine!(
    a_renamed_column_keeps_all_that_it_had,
    a_renamed_table_keeps_all_that_it_had,
    what_is_doubtful_is_suggested_and_can_be_merged,
    a_recorded_rename_settles_a_doubt,
);

const SHOP: &str = "CREATE TABLE customer (id int, email varchar(80), city varchar(40), age int);
    CREATE TABLE mailing (address varchar(80));
    CREATE TABLE orders (id int, total int)";
const MERGE: &str =
    "mutation($from: ID!, $into: ID!) { mergeAssets(from: $from, into: $into) { id } }";
const CURATED: &str = "status description tags { name } edits { totalCount }";

/// Describes and tags an asset. Returns its id, and what is then to be found on it.
async fn curate(gateway: &Gateway, name: &str) -> (Value, Value) {
    let id = gateway.id(name).await;
    gateway.ask(DESCRIBE, json!({ "id": id, "text": format!("About {name}") })).await;
    tag(gateway, &id, &format!("on {name}")).await;
    let curated = node(gateway, &id, CURATED).await;
    (id, curated)
}

async fn migrate(gateway: &Gateway, shop: &Database, sql: &str) {
    shop.run(sql).await;
    recrawl(gateway).await;
}

async fn record(gateway: &Gateway, job: &str, sql: &str) {
    gateway.record_with(json!({ "job": job, "sql": sql, "source": "shop" })).await;
}

async fn script(gateway: &Gateway, job: &str) -> Value {
    let fields = "... on Job { sql { isBroken diagnostics { kind message } } }";
    node(gateway, &gateway.id(job).await, fields).await["sql"].take()
}

async fn suggestions(gateway: &Gateway) -> Vec<String> {
    let all = gateway.get("{ renameSuggestions { nodes { from { name } into { name } } } }").await;
    let [from, into] = ["/from/name", "/into/name"].map(|end| each(&all["nodes"], end));
    let mut pairs: Vec<_> =
        from.iter().zip(into).map(|(from, into)| format!("{from} > {into}")).collect();
    pairs.sort();
    pairs
}

async fn outcomes(gateway: &Gateway) -> Vec<String> {
    let run = "mutation { runQualityChecks(wait: true) { results { nodes { outcome } } } }";
    each(&gateway.get(run).await["results"]["nodes"], "/outcome")
}

async fn a_renamed_column_keeps_all_that_it_had(engine: Engine) {
    let (gateway, shop) = crawled(engine, SHOP).await;
    let ((email, curated), customer) =
        (curate(&gateway, "customer.email").await, gateway.id("customer").await);
    let rules = json!([
        { "name": "own", "tableId": customer, "column": "email", "check": { "notNull": {} } },
        { "name": "key", "tableId": customer, "check": { "uniqueTogether": { "columns": ["email", "city"] } } },
        { "name": "known", "tableId": gateway.id("mailing").await, "column": "address",
          "check": { "foreignKey": { "referencedTableId": customer, "referencedColumns": ["email"] } } }]);
    let apply = "mutation($rules: [CreateQualityRuleInput!]!) { applyDefinitions(input: { rules: $rules }) { rules } }";
    gateway.ask(apply, json!({ "rules": rules })).await;
    record(&gateway, "mail", "INSERT INTO mailing SELECT email FROM customer").await;

    migrate(&gateway, &shop, "ALTER TABLE customer RENAME COLUMN email TO email_address").await;
    assert_eq!(gateway.id("customer.email_address").await, email);
    assert_eq!(gateway.id("customer.email").await, email);
    assert_eq!(node(&gateway, &email, CURATED).await, curated);
    assert!(
        node(&gateway, &email, "aliases").await["aliases"][0]
            .to_string()
            .ends_with("customer.email\"")
    );
    let versions =
        table(&gateway, "customer", "schemaVersions { nodes { changes { kind } } }").await;
    assert_eq!(versions["schemaVersions"]["nodes"][0]["changes"], json!([{ "kind": "RENAMED" }]));
    assert_eq!(outcomes(&gateway).await, ["PASSED"; 3]);
    assert_eq!(suggestions(&gateway).await, [""; 0]);

    // The job would fail now, and still shows what it fed.
    let (address, broken) = (gateway.id("mailing.address").await, script(&gateway, "mail").await);
    assert_eq!(
        (&broken["isBroken"], each(&broken["diagnostics"], "/kind")),
        (&json!(true), vec!["BROKEN".into()])
    );
    assert!(broken["diagnostics"][0]["message"].to_string().contains("`email_address`"));
    assert_eq!(inputs(&gateway, &address).await, ["email_address"]);
    record(&gateway, "mail", "INSERT INTO mailing SELECT email_address FROM customer").await;
    assert_eq!(script(&gateway, "mail").await, json!({ "isBroken": false, "diagnostics": [] }));

    // A new column may take the former name.
    migrate(&gateway, &shop, "ALTER TABLE customer ADD COLUMN email int").await;
    assert_ne!(gateway.id("customer.email").await, email);
}

async fn a_renamed_table_keeps_all_that_it_had(engine: Engine) {
    let (gateway, shop) = crawled(engine, SHOP).await;
    let ((customer, curated), email) =
        (curate(&gateway, "customer").await, gateway.id("customer.email").await);
    record(&gateway, "old", "INSERT INTO mailing SELECT email FROM customer").await;
    record(&gateway, "new", "INSERT INTO orders SELECT id, age FROM client").await;

    shop.run("ALTER TABLE customer RENAME TO client").await;
    assert!(gateway.crawl("shop").await["message"].to_string().contains("0 deleted; 1 renamed"));
    assert_eq!(
        (gateway.id("client").await, gateway.id("customer").await),
        (customer.clone(), customer.clone())
    );
    assert_eq!(gateway.id("client.email").await, email);
    assert_eq!(node(&gateway, &customer, CURATED).await, curated);
    assert_eq!(table_names(&gateway).await, ["client", "mailing", "orders"]);
    for (job, target, is_broken) in [("old", "mailing", true), ("new", "orders", false)] {
        assert_eq!(script(&gateway, job).await["isBroken"], is_broken, "{job}");
        assert_eq!(inputs(&gateway, &gateway.id(target).await).await, ["client"]);
    }

    // A table that is rebuilt and swapped into place is the same table, even with the old one kept.
    let swap = "CREATE TABLE next (id int, email varchar(80), city varchar(40), age int);
        ALTER TABLE client RENAME TO client_backup; ALTER TABLE next RENAME TO client";
    migrate(&gateway, &shop, swap).await;
    assert_eq!(gateway.id("client").await, customer);
    let cursor = gateway.cursor().await;
    recrawl(&gateway).await;
    assert_eq!(gateway.cursor().await, cursor);
}

async fn what_is_doubtful_is_suggested_and_can_be_merged(engine: Engine) {
    let (gateway, shop) =
        crawled(engine, &format!("{SHOP}; CREATE TABLE log_1 (a int, b int, c int)")).await;
    let ((age, of_age), (orders, of_orders)) =
        (curate(&gateway, "customer.age").await, curate(&gateway, "orders").await);
    let rule = format!(
        r#"name: "x", tableId: {}, column: "age", check: {{ notNull: {{}} }}"#,
        gateway.id("customer").await
    );
    gateway.get(&format!("mutation {{ createQualityRule(input: {{ {rule} }}) {{ id }} }}")).await;
    let copies = "ALTER TABLE customer ADD COLUMN years int; ALTER TABLE customer DROP COLUMN age;
        CREATE TABLE sales (id int, total int); DROP TABLE orders;
        CREATE TABLE log_2 (a int, b int, c int); DROP TABLE log_1;
        ALTER TABLE mailing ADD COLUMN subject varchar(80); ALTER TABLE mailing DROP COLUMN address";
    let (address, log) = (gateway.id("mailing.address").await, gateway.id("log_1").await);
    migrate(&gateway, &shop, copies).await;
    assert_eq!(suggestions(&gateway).await, ["address > subject", "age > years", "orders > sales"]);
    assert_ne!(gateway.id("log_2").await, log);
    let (years, sales) = (gateway.id("customer.years").await, gateway.id("sales").await);
    assert_eq!(node(&gateway, &years, "description").await["description"], Value::Null);

    let dismiss = "mutation($from: ID!) { dismissRenameSuggestion(from: $from) { evidence } }";
    gateway.ask(dismiss, json!({ "from": address })).await;
    gateway.refuses(MERGE, json!({ "from": address, "into": years }), "BAD_INPUT", "same").await;
    for (from, into, curated) in [(&age, &years, of_age), (&orders, &sales, of_orders)] {
        gateway.ask(MERGE, json!({ "from": from, "into": into })).await;
        let merged = node(&gateway, into, CURATED).await;
        assert_eq!(
            (&merged["description"], &merged["tags"]),
            (&curated["description"], &curated["tags"])
        );
        assert!(merged["edits"]["totalCount"].as_u64() > curated["edits"]["totalCount"].as_u64());
    }
    assert_eq!(suggestions(&gateway).await, [""; 0]);
    assert_eq!((gateway.id("customer.age").await, gateway.id("orders").await), (years, sales));
    assert_eq!(outcomes(&gateway).await, ["PASSED"]);
}

/// Before the crawl or after it.
async fn a_recorded_rename_settles_a_doubt(engine: Engine) {
    let (gateway, shop) = crawled(engine, SHOP).await;
    let ((age, _), (_, of_total)) =
        (curate(&gateway, "customer.age").await, curate(&gateway, "orders.total").await);
    let [first, second] =
        ["customer RENAME COLUMN age TO years", "orders RENAME COLUMN total TO amount"]
            .map(|change| format!("ALTER TABLE {change}"));
    record(&gateway, "v1", &first).await;
    migrate(&gateway, &shop, &format!("{first}; {second}")).await;
    record(&gateway, "v2", &second).await;
    assert_eq!(gateway.id("customer.years").await, age);
    let amount = node(&gateway, &gateway.id("orders.amount").await, CURATED).await;
    assert_eq!(
        (&amount["description"], &amount["tags"]),
        (&of_total["description"], &of_total["tags"])
    );
    assert_eq!(suggestions(&gateway).await, [""; 0]);
    assert_eq!(script(&gateway, "v1").await["isBroken"], false);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn postgres_is_followed_by_its_own_ids_until_they_change() {
    let (gateway, shop) = crawled(Engine::Postgres, SHOP).await;
    let ids = async |names: &[&str]| {
        futures::future::join_all(names.iter().map(|name| gateway.id(name))).await
    };
    let before =
        ids(&["public", "customer", "orders", "customer.email", "customer.city", "orders.total"])
            .await;
    let changes =
        "ALTER TABLE customer RENAME email TO x; ALTER TABLE customer RENAME city TO email;
        ALTER TABLE customer RENAME x TO city; ALTER TABLE orders RENAME total TO amount;
        ALTER TABLE orders ALTER amount TYPE text; ALTER TABLE orders RENAME TO sales;
        ALTER SCHEMA public RENAME TO core";
    migrate(&gateway, &shop, changes).await;
    assert_eq!(
        ids(&["core", "core.customer", "sales", "customer.city", "customer.email", "sales.amount"])
            .await,
        before
    );

    // As a restore does, this gives `customer` a new id, and its columns other numbers.
    migrate(&gateway, &shop, "ALTER TABLE core.customer DROP id").await;
    let restore = "CREATE TABLE core.t (LIKE core.customer); DROP TABLE core.customer;
        ALTER TABLE core.t RENAME TO customer; CREATE SCHEMA old; ALTER TABLE core.sales SET SCHEMA old";
    migrate(&gateway, &shop, restore).await;
    assert_eq!(
        ids(&["core", "customer", "old.sales", "customer.city", "customer.email", "sales.amount"])
            .await,
        before
    );
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_bare_name_is_resolved_as_postgres_would() {
    let sql = "CREATE TABLE member (id int); CREATE SCHEMA mart; CREATE TABLE mart.member (id int);
        CREATE VIEW mart.relations AS SELECT relname FROM pg_class";
    let (gateway, shop) = crawled(Engine::Postgres, sql).await;
    let qualified =
        async |name| table(&gateway, name, "qualifiedName").await["qualifiedName"].take();
    assert_eq!(qualified("member").await, format!("{}.public.member", shop.name));
    assert_eq!(qualified("pg_class").await, "pg_class");
    let job = json!({ "job": "copy", "sql": "INSERT INTO mart.member SELECT id FROM member", "source": "shop" });
    let analysis = gateway.record_with(job).await;
    assert_eq!(
        (&analysis["sourceTables"][0], &analysis["diagnostics"]),
        (&qualified("member").await, &json!([]))
    );

    migrate(
        &gateway,
        &shop,
        &format!("ALTER DATABASE {} SET search_path = mart, public", shop.name),
    )
    .await;
    let gateway = gateway.stop().await.start().await;
    recrawl(&gateway).await;
    assert_eq!(gateway.id("member.id").await, gateway.id("mart.member.id").await);
}

#[tokio::test]
async fn a_placeholder_goes_when_nothing_names_it_and_nobody_curated_it() {
    let gateway = crate::start(Engine::Sqlite).await;
    gateway.record("ddl", "CREATE TABLE declared (a int)").await;
    gateway.record("seed", "INSERT INTO seeded VALUES (1)").await;
    let first = "CREATE TABLE ${ETL_SCHEMA}.clean AS SELECT a FROM raw.events;
        INSERT INTO seeded SELECT a FROM declared; INSERT INTO noted SELECT a FROM typo";
    gateway.record("load", first).await;
    gateway.ask(DESCRIBE, json!({ "id": gateway.id("noted.a").await, "text": "Kept" })).await;
    gateway.record("load", "CREATE TABLE etl.clean AS SELECT a FROM raw.events").await;
    assert_eq!(table_names(&gateway).await, ["declared", "clean", "noted", "events", "seeded"]);
    let databases = gateway.get("{ assets(kinds: [DATABASE]) { nodes { name } } }").await;
    assert_eq!(each(&databases["nodes"], "/name"), ["etl", "raw"]);

    // It was not dropped, so SQL can name it again.
    gateway.record("report", "SELECT a FROM typo").await;
    assert_eq!(table(&gateway, "typo", "status").await["status"], "INFERRED");
    gateway.ask(DELETE, json!({ "id": gateway.id("report").await })).await;
    assert_eq!(table(&gateway, "typo", "status").await, Value::Null);
}
