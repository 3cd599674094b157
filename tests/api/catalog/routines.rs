//! A crawl finds a database's own procedures and triggers, and traces them as jobs.

use serde_json::{Value, json};
use veinway_tests::{Engine, Gateway, each, on_each_engine};

use super::support::*;

on_each_engine!(routines_and_triggers_are_jobs_with_column_lineage);

const TABLES: &str = "CREATE TABLE orders (id int, total int); CREATE TABLE audit (order_id int);
    CREATE TABLE revenue (amount int);";

async fn jobs(gateway: &Gateway) -> Value {
    let all = "{ assets(kinds: [JOB]) { nodes { id name source { name } ... on Job { sql { diagnostics { message } } } } } }";
    gateway.get(all).await["nodes"].take()
}

async fn routines_and_triggers_are_jobs_with_column_lineage(engine: Engine) {
    let (routines, drop_trigger) = match engine {
        Engine::Postgres => (
            "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
                $$ BEGIN INSERT INTO audit VALUES (NEW.id); RETURN NEW; END $$;
            CREATE TRIGGER noting AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION note();
            CREATE PROCEDURE add_up(least_id int) LANGUAGE plpgsql AS $$ DECLARE n int; BEGIN
                SELECT sum(total) INTO n FROM orders WHERE id >= least_id;
                INSERT INTO revenue VALUES (n); END $$",
            "DROP TRIGGER noting ON orders",
        ),
        Engine::Mysql => (
            "CREATE TRIGGER noting AFTER INSERT ON orders FOR EACH ROW INSERT INTO audit VALUES (NEW.id);
            CREATE PROCEDURE add_up(least_id int) BEGIN DECLARE n int;
                SELECT sum(total) INTO n FROM orders WHERE id >= least_id;
                INSERT INTO revenue VALUES (n); END",
            "DROP TRIGGER noting",
        ),
        Engine::Sqlite => (
            "CREATE TRIGGER noting AFTER INSERT ON orders BEGIN INSERT INTO audit VALUES (NEW.id); END;
            CREATE TRIGGER add_up AFTER DELETE ON orders BEGIN
                INSERT INTO revenue SELECT sum(total) FROM orders; END",
            "DROP TRIGGER noting",
        ),
    };
    let (gateway, shop) = crawled(engine, &format!("{TABLES} {routines}")).await;
    let found = jobs(&gateway).await;
    assert_eq!(each(&found, "/source/name"), ["shop"; 2]);
    assert_eq!(each(&found, "/sql/diagnostics"), ["[]"; 2]);
    let (order_id, amount) =
        (gateway.id("audit.order_id").await, gateway.id("revenue.amount").await);
    assert_eq!(inputs(&gateway, &order_id).await, ["id"]);
    assert_eq!(inputs(&gateway, &amount).await, ["total"]);
    let impact =
        "query($sql: String!) { changeImpact(input: { sql: $sql, source: \"shop\" }) { verdict } }";
    let verdict =
        gateway.ask(impact, json!({ "sql": "ALTER TABLE orders DROP COLUMN total" })).await;
    assert_eq!(verdict["verdict"], "BREAKS");

    let cursor = gateway.cursor().await;
    recrawl(&gateway).await;
    assert_eq!(gateway.cursor().await, cursor);
    shop.run(drop_trigger).await;
    recrawl(&gateway).await;
    assert_eq!(inputs(&gateway, &order_id).await, [""; 0]);
    assert!(each(&jobs(&gateway).await, "/name").concat().contains("add_up"));

    // One that returns has its id and its lineage again.
    shop.run(
        routines
            .split_inclusive(';')
            .take_while(|part| !part.contains("add_up"))
            .collect::<String>()
            .replace("CREATE FUNCTION", "CREATE OR REPLACE FUNCTION")
            .as_str(),
    )
    .await;
    recrawl(&gateway).await;
    assert_eq!(jobs(&gateway).await, found);
    assert_eq!(inputs(&gateway, &order_id).await, ["id"]);
}

#[tokio::test]
async fn a_call_reaches_the_routine_that_another_job_defines() {
    let gateway = crate::start(Engine::Sqlite).await;
    let record = async |job: &str, sql: &str| {
        gateway.record_with(json!({ "job": job, "sql": sql, "dialect": "POSTGRES" })).await;
    };
    let lookup = |column: &str| {
        format!(
            "CREATE FUNCTION contact(n int) RETURNS text LANGUAGE sql AS $$ SELECT {column} FROM person $$"
        )
    };
    let fill = "CREATE PROCEDURE fill() LANGUAGE sql AS $$ INSERT INTO mailing (address) SELECT contact(1) $$";
    // The caller comes first, and what it calls through another comes last.
    record("nightly", "CALL fill()").await;
    record("fill", fill).await;
    let by_job = async || {
        let edges = "lineage(downstream: 0) { edges { job { name } fromAsset { name } } }";
        let edges =
            node(&gateway, &gateway.id("mailing.address").await, edges).await["lineage"]["edges"]
                .take();
        let mut pairs: Vec<_> = each(&edges, "/job/name")
            .into_iter()
            .zip(each(&edges, "/fromAsset/name"))
            .map(|(job, from)| format!("{job} {from}"))
            .collect();
        pairs.sort();
        pairs
    };
    for column in ["email", "phone"] {
        record("contact", &lookup(column)).await;
        assert_eq!(by_job().await, [format!("fill {column}"), format!("nightly {column}")]);
    }
    gateway.ask(DELETE, json!({ "id": gateway.id("contact").await })).await;
    assert_eq!(by_job().await, [""; 0]);
}
