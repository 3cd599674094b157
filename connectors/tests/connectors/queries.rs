//! A user's query: exact, read-only, single and limited in time.

use std::time::Duration;

use futures::future::join_all;
use veinway_connectors::{Connector, Error};
use veinway_model::SourceKind;

use crate::database::Database;

on_every_engine!(
    values_are_exact_text,
    rows_past_the_limit_are_left_unread,
    only_one_reading_statement_runs,
    a_slow_query_is_stopped_at_the_source,
    many_queries_wait_their_turn,
);

pub const PATIENT: Duration = Duration::from_secs(60);
const NUMBERS: &str = "CREATE TABLE n (x bigint); INSERT INTO n VALUES (1), (2), (3)";

pub async fn value(connector: &Connector, sql: &str) -> String {
    connector.query(sql, PATIENT, 1).await.unwrap().rows[0][0].clone().unwrap()
}

pub async fn assert_rejected(connector: &Connector, sql: &str) -> String {
    match connector.query(sql, PATIENT, 1).await {
        Err(Error::Rejected(reason)) => reason,
        other => panic!("{sql}: {other:?}"),
    }
}

async fn values_are_exact_text(engine: SourceKind) {
    let database = Database::new(engine, NUMBERS).await;
    let connector = database.connect().await;
    let sql = "-- why\nSELECT 9007199254740993 AS big, 0.1 AS part, NULL AS missing, '' AS blank,
        'a;''座' AS word; ";
    let result = connector.query(sql, PATIENT, 10).await.unwrap();
    assert_eq!(result.columns, ["big", "part", "missing", "blank", "word"]);
    let row: Vec<_> = result.rows[0].iter().map(Option::as_deref).collect();
    assert_eq!(row, [Some("9007199254740993"), Some("0.1"), None, Some(""), Some("a;'座")]);

    let none = connector.query("SELECT x FROM n WHERE x > 3", PATIENT, 10).await.unwrap();
    assert_eq!((none.columns, none.rows.len()), (vec!["x".to_owned()], 0));
}

async fn rows_past_the_limit_are_left_unread(engine: SourceKind) {
    let database = Database::new(engine, NUMBERS).await;
    let connector = database.connect().await;
    let whole = connector.query("SELECT x FROM n", PATIENT, 3).await.unwrap();
    assert_eq!((whole.rows.len(), whole.truncated), (3, false));
    let cut = connector.query(&endless("t0.x"), PATIENT, 2).await.unwrap();
    assert_eq!((cut.rows.len(), cut.truncated), (2, true));
}

/// A query over 3 to the power of 30 rows.
fn endless(outputs: &str) -> String {
    let tables: Vec<_> = (0..30).map(|index| format!("n t{index}")).collect();
    format!("SELECT {outputs} FROM {}", tables.join(" CROSS JOIN "))
}

async fn only_one_reading_statement_runs(engine: SourceKind) {
    let database = Database::new(engine, NUMBERS).await;
    let connector = database.connect().await;
    for sql in [
        "DELETE FROM n",
        "DELETE FROM n RETURNING x",
        "DROP TABLE n",
        "SELECT 1; SELECT 2",
        "SELECT 1; COMMIT; DELETE FROM n",
        "WITH gone AS (DELETE FROM n RETURNING x) SELECT * FROM gone",
        "WITH one AS (SELECT 1) DELETE FROM n RETURNING x",
        "SELECT x INTO copy FROM n",
        "SELECT nonesuch FROM n",
        "SELECT 1\0",
        "",
    ] {
        assert_rejected(&connector, sql).await;
    }
    assert_eq!(value(&connector, "SELECT count(*) FROM n").await, "3");
}

async fn a_slow_query_is_stopped_at_the_source(engine: SourceKind) {
    let database = Database::new(engine, NUMBERS).await;
    let connector = database.connect().await;
    let limit = Duration::from_millis(300);
    let sleep = match engine {
        SourceKind::Postgres => "SELECT pg_sleep(3600) FROM n",
        SourceKind::Mysql => "SELECT sleep(3600) FROM n",
        _ => "WITH r (i) AS (SELECT x FROM n UNION ALL SELECT i FROM r) SELECT max(i) FROM r",
    };
    for sql in [sleep, &endless("sum(t0.x + t29.x)")] {
        assert_eq!(connector.query(sql, limit, 1).await, Err(Error::TimedOut(limit)));
    }
    // A query that was still running would hold a lock on the table.
    let dropped = tokio::time::timeout(PATIENT, database.execute("DROP TABLE n")).await;
    assert!(dropped.is_ok());
}

async fn many_queries_wait_their_turn(engine: SourceKind) {
    let database = Database::new(engine, NUMBERS).await;
    let connector = database.connect().await;
    let running = match engine {
        SourceKind::Postgres => {
            "SELECT count(*), pg_sleep(0.2) FROM pg_stat_activity
             WHERE datname = current_database() AND application_name = 'veinway' AND state = 'active'"
        }
        SourceKind::Mysql => {
            "SELECT count(*), sleep(0.2) FROM information_schema.processlist
             WHERE db = database() AND command = 'Query'"
        }
        _ => "SELECT 1",
    };
    let tasks = (0..10).map(|_| {
        let connector = connector.clone();
        tokio::spawn(async move { value(&connector, running).await })
    });
    for count in join_all(tasks).await {
        assert!((1..=4).contains(&count.unwrap().parse::<u32>().unwrap()));
    }
}
