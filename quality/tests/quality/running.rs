//! Rules together: their shared scan, awkward tables, and trouble.

use std::time::Duration;

use veinway_model::{
    SourceId, SourceKind,
    quality::CheckOutcome::{Error, Failed, Passed},
};
use veinway_quality::{Execute, Rows, SourceError, run};

use crate::{
    fixture::{SHOP, Sources, against, filtered},
    rule,
};

on_every_engine!(
    rules_share_one_scan_with_distinct_counts_beside_it,
    an_empty_table_invents_nothing,
    awkward_names_and_values_stay_what_they_are,
    a_bad_rule_hinders_no_other,
    custom_sql_neither_writes_nor_outstays_its_limit,
);

async fn rules_share_one_scan_with_distinct_counts_beside_it(engine: SourceKind) {
    let sources = Sources::new(engine, SHOP).await;
    let orders = sources.table("orders").await;
    let at_most = |max: i32| (rule!("id", {"range": {"max": max}}), Passed, "0");
    let mut cases: Vec<_> = (6..26).map(at_most).collect();
    cases.push((filtered("id > 4", rule!("code", {"notNull": {}})), Failed, "2"));
    cases.push((rule!("code", {"distinctCount": {"min": 1}}), Passed, "3"));
    sources.expect(&orders, cases).await;
    let asked = sources.asked.lock().unwrap().clone();
    assert_eq!(asked.iter().map(|sql| sql.contains("DISTINCT")).collect::<Vec<_>>(), [false, true]);

    // More than any engine allows in one query.
    sources.expect(&orders, (6..2100).map(at_most).collect()).await;
}

async fn an_empty_table_invents_nothing(engine: SourceKind) {
    let sources = Sources::new(engine, "CREATE TABLE t (n integer, seen date)").await;
    let table = sources.table("t").await;
    let compare = rule!("n", {"compare": {"measure": "MAX", "otherTableId": "asset_1"}});
    let cases = vec![
        (rule!("n", {"notNull": {"maxFailingRatio": 0.1}}), Passed, "0"),
        (rule!("", {"uniqueTogether": {"columns": ["n", "seen"]}}), Passed, "0"),
        (rule!("n", {"singleValue": {"measure": "MAX", "bounds": {"max": 5}}}), Passed, ""),
        (rule!("n", {"singleValue": {"measure": "AVERAGE", "bounds": {"equals": 0}}}), Failed, ""),
        (rule!("n", {"singleValue": {"measure": "SUM", "bounds": {"min": 1}}}), Failed, ""),
        (rule!("seen", {"freshness": {"maxDelaySeconds": 60}}), Failed, ""),
        (rule!("", {"volume": {"min": 1}}), Failed, "0"),
        (against(&table, compare), Passed, ""),
    ];
    for finding in sources.expect(&table, cases).await {
        assert!(finding.message.contains("no rows"), "{finding:?}");
    }
}

async fn awkward_names_and_values_stay_what_they_are(engine: SourceKind) {
    // Only Postgres can have both spellings; elsewhere they are one column.
    let (twin, twin_nulls) =
        if engine == SourceKind::Postgres { ("seatno", "0") } else { ("x", "1") };
    let sql = format!(
        r#"CREATE TABLE "a.b `c""d" (
            "SeatNo" integer, {twin} integer, "order" integer, "zip code" text, "`""座?" text
        );
        INSERT INTO "a.b `c""d" VALUES
            (NULL, 1, NULL, NULL, '\''; --'), (1, 1, NULL, NULL, '座😀'), (1, 1, 1, NULL, '座😀 ')"#
    );
    let sources = Sources::new(engine, &sql).await;
    let strict = |column| rule!(column, {"notNull": {}});
    let cases = vec![
        (strict("SeatNo"), Failed, "1"),
        (rule!("seatno", {"nullCount": {"min": 0}}), Passed, twin_nulls),
        (strict("order"), Failed, "2"),
        (strict("zip code"), Failed, "3"),
        (rule!("`\"座?", {"enum": {"values": [r"\'; --", "座😀"]}}), Failed, "1"),
        (rule!("`\"座?", {"regex": {"pattern": "^座.$"}}), Failed, "2"),
    ];
    sources.expect(&sources.table("a.b `c\"d").await, cases).await;
}

async fn a_bad_rule_hinders_no_other(engine: SourceKind) {
    let sources = Sources::new(engine, SHOP).await;
    let orders = sources.table("orders").await;
    sources.databases[0].execute("ALTER TABLE orders DROP COLUMN parent").await;
    let mut cases: Vec<_> =
        (6..22).map(|max| (rule!("id", {"range": {"max": max}}), Passed, "0")).collect();
    cases.insert(7, (rule!("email", {"regex": {"pattern": "(["}}), Error, ""));
    cases.push((rule!("parent", {"notNull": {}}), Error, ""));
    cases.push((filtered("nonesuch(id) = 1", rule!("id", {"notNull": {}})), Error, ""));
    cases.push((rule!("code", {"notNull": {}}), Failed, "2"));
    let findings = sources.expect(&orders, cases).await;
    assert!(findings[7].message.to_lowercase().contains("reg"), "{:?}", findings[7]);
    assert!(findings[17].message.contains("parent"));
}

async fn custom_sql_neither_writes_nor_outstays_its_limit(engine: SourceKind) {
    let mut sources = Sources::new(engine, SHOP).await;
    let orders = sources.table("orders").await;
    let custom = |sql: &str| rule!("", {"customSql": {"sql": sql, "mode": "FAILING_ROWS"}});
    let sleep = match engine {
        SourceKind::Postgres => "SELECT 1 AS n FROM pg_sleep(3600)",
        SourceKind::Mysql => "SELECT id FROM orders WHERE sleep(3600) = 1",
        _ => "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT n FROM r",
    };
    sources.limit = Duration::from_millis(500);
    let cases = vec![(custom(sleep), Error, ""), (custom("DELETE FROM orders"), Error, "")];
    assert!(sources.expect(&orders, cases).await[0].message.contains("time limit"));
    assert_eq!(sources.asked.lock().unwrap().len(), 1);
}

#[tokio::test]
async fn a_source_that_is_down_is_asked_once_and_fails_only_its_own_rules() {
    struct HalfDown(Sources);

    impl Execute for HalfDown {
        async fn execute(&self, source: SourceId, sql: &str) -> Result<Rows, SourceError> {
            let rows = self.0.execute(SourceId(0), sql).await;
            if source == SourceId(0) { rows } else { Err(SourceError::Unavailable("down".into())) }
        }
    }

    let sources = HalfDown(Sources::new(SourceKind::Sqlite, SHOP).await);
    let orders = sources.0.table("orders").await;
    let away = veinway_quality::Table { source: SourceId(1), ..orders.clone() };
    let compare = rule!("price", {"compare": {"measure": "AVERAGE", "otherTableId": "asset_1"}});
    let findings =
        run(&orders, &[against(&away, compare), rule!("id", {"notNull": {}})], &sources).await;
    assert_eq!((findings[0].outcome, &*findings[0].message), (Error, "down"));
    assert_eq!(findings[1].outcome, Passed);
    assert_eq!(sources.0.asked.lock().unwrap().len(), 2);
}

#[tokio::test]
async fn text_in_a_sqlite_column_of_numbers_fails() {
    let sql = "CREATE TABLE t (n integer); INSERT INTO t VALUES (1), ('n/a')";
    let sources = Sources::new(SourceKind::Sqlite, sql).await;
    let cases = vec![
        (rule!("n", {"range": {"min": 0}}), Failed, "1"),
        (rule!("n", {"singleValue": {"measure": "MAX", "bounds": {"min": 0}}}), Failed, ""),
    ];
    sources.expect(&sources.table("t").await, cases).await;
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn postgres_enums_domains_money_and_nan_are_checked() {
    let sql = "CREATE TYPE mood AS ENUM ('up', 'down'); CREATE DOMAIN year AS integer;
        CREATE TABLE t (m mood, y year, paid money, x float8);
        INSERT INTO t VALUES ('up', 1999, 1000.5, 1), ('down', 2999, 2, 'NaN')";
    let sources = Sources::new(SourceKind::Postgres, sql).await;
    let cases = vec![
        (rule!("m", {"enum": {"values": ["up", "sideways"]}}), Failed, "1"),
        (rule!("y", {"range": {"max": 2100}}), Failed, "1"),
        (
            rule!("paid", {"singleValue": {"measure": "SUM", "bounds": {"min": 0}}}),
            Passed,
            "1002.5",
        ),
        (rule!("x", {"singleValue": {"measure": "SUM", "bounds": {"min": 0}}}), Failed, ""),
    ];
    sources.expect(&sources.table("t").await, cases).await;
}
