//! Every rule type on every engine, on data with planted faults.

use serde_json::json;
use veinway_tests::{Database, Engine, on_each_engine};

use super::{Shop, assert_holds, run};
use crate::setup;

on_each_engine!(
    each_rule_type_finds_its_fault,
    q1_an_empty_table_gives_no_invented_number,
    q2_each_rule_runs_on_the_column_that_it_names,
    q7_freshness_is_the_true_delay_in_any_zone,
);

const ORDERS: &str = "
    CREATE TABLE customers (id integer); INSERT INTO customers VALUES (1), (2);
    CREATE TABLE orders (id integer, customer integer, price decimal(8,2), code varchar(9), at timestamp NULL);
    INSERT INTO orders VALUES (1, 1, 10.25, 'A-1', '2020-01-01 00:00:00'), (2, 2, -1.50, 'a-2', NULL),
        (2, 2, 20.00, NULL, NULL), (4, 9, 0.25, 'A-1', NULL), (5, NULL, NULL, NULL, NULL);";

async fn each_rule_type_finds_its_fault(engine: Engine) {
    let shop = Shop::on(setup(), engine, ORDERS).await;
    let mend = "DELETE FROM orders WHERE price = 20; INSERT INTO customers VALUES (9);
        UPDATE orders SET at = CURRENT_TIMESTAMP; ALTER TABLE orders ADD note text";
    find_each_fault(&shop, mend, async |sql| {
        // In SQLite, REGEXP is the client's to provide.
        if engine != Engine::Sqlite || !sql.contains("REGEXP") {
            shop.source.run(sql).await;
        }
    })
    .await;
}

/// On tables like [`ORDERS`], before and after `mend` has been run in their source.
pub(super) async fn find_each_fault<Source>(
    shop: &Shop<Source>,
    mend: &str,
    run_in_source: impl AsyncFn(&str),
) {
    let copy = "CREATE TABLE ledger (price real); INSERT INTO ledger VALUES (28.5)";
    let copy = Database::with(Engine::Sqlite, copy).await;
    shop.add_source("books", &copy.url).await;
    let (customers, ledger) = (shop.id("customers").await, shop.id("ledger").await);
    let verdict = "SELECT max(id) AS result, CASE WHEN max(id) < 5 THEN 'T' ELSE 'F' END AS is_pass FROM orders";
    // Each rule's column and check, and what it must find in the first run and in the second.
    let cases = json!([
        ["/code", { "notNull": {} }, "FAILED 2", "FAILED 1"],
        ["/code", { "notNull": { "maxFailingRatio": 0.25 } }, "FAILED 2", "PASSED 1"],
        ["/id", { "unique": {} }, "FAILED 1", "PASSED 0"],
        ["", { "uniqueTogether": { "columns": ["id", "customer"] } }, "FAILED 1", "PASSED 0"],
        ["/price", { "range": { "min": 0, "max": 15 } }, "FAILED 2", "FAILED 1"],
        ["/code", { "regex": { "pattern": "^A-[0-9]$" } }, "FAILED 1", "FAILED 1"],
        ["/code", { "regex": { "pattern": "^A", "maxFailingRows": 1 } }, "PASSED 1", "PASSED 1"],
        ["/code", { "enum": { "values": ["A-1", "A-2"] } }, "FAILED 1", "FAILED 1"],
        ["/customer", { "foreignKey": { "referencedTableId": customers, "referencedColumns": ["id"] } }, "FAILED 1", "PASSED 0"],
        ["", { "volume": { "min": 5 } }, "PASSED 5", "FAILED 4"],
        ["", { "volumeChange": { "bounds": { "min": -0.1 }, "relative": true } }, "PASSED -", "FAILED -0.2"],
        ["/code", { "distinctCount": { "equals": 2 } }, "PASSED 2", "PASSED 2"],
        ["/code", { "nullCount": { "max": 1 } }, "FAILED 2", "PASSED 1"],
        ["/price", { "singleValue": { "measure": "MIN", "bounds": { "min": 0 } } }, "FAILED -1.5", "FAILED -1.5"],
        ["/price", { "singleValue": { "measure": "MAX", "bounds": { "max": 15 } } }, "FAILED 20", "PASSED 10.25"],
        ["/price", { "singleValue": { "measure": "SUM", "bounds": { "equals": 29 } } }, "PASSED 29", "FAILED 9"],
        ["/price", { "singleValue": { "measure": "AVERAGE", "bounds": { "max": 7 } } }, "FAILED 7.25", "PASSED 3"],
        ["/at", { "freshness": { "maxDelaySeconds": 3600 } }, "FAILED ", "PASSED "],
        ["/price", { "compare": { "measure": "SUM", "otherTableId": ledger, "maxDifference": 0.5 } }, "PASSED 29", "FAILED 9"],
        ["", { "schemaChange": {} }, "PASSED 0", "FAILED 1"],
        ["", { "customSql": { "sql": "SELECT * FROM orders WHERE id = 2", "mode": "FAILING_ROWS" } }, "FAILED 2", "FAILED 1"],
        ["", { "customSql": { "sql": verdict, "mode": "VERDICT" } }, "FAILED 5", "FAILED 5"],
    ]);
    let cases = cases.as_array().unwrap();
    for (index, case) in cases.iter().enumerate() {
        let place = format!("orders{}", case[0].as_str().unwrap());
        shop.rule(&index.to_string(), &place, case[1].clone()).await;
    }
    for expected in [2, 3] {
        let task = run(shop).await;
        assert_eq!(task["state"], "SUCCEEDED", "{task}");
        for (index, case) in cases.iter().enumerate() {
            let result = &task["results"][index.to_string()];
            let is_timed = case[1].get("freshness").is_some();
            let actual = if is_timed { "" } else { result["actualValue"].as_str().unwrap_or("-") };
            let found = format!("{} {actual}", result["outcome"].as_str().unwrap());
            assert_eq!(found, case[expected], "{case} gave {result}");
            if let Some(sql) = result["failingRowsSql"].as_str() {
                run_in_source(sql).await;
            }
        }
        if expected == 2 {
            run_in_source(mend).await;
            shop.crawl("shop").await;
        }
    }
}

async fn q1_an_empty_table_gives_no_invented_number(engine: Engine) {
    let shop = Shop::on(setup(), engine, "CREATE TABLE t (n integer, at timestamp NULL)").await;
    let cases = [
        ("t/n", json!({ "notNull": { "maxFailingRatio": 0.1 } }), "PASSED", Some("0")),
        (
            "t/n",
            json!({ "singleValue": { "measure": "MAX", "bounds": { "max": 5 } } }),
            "PASSED",
            None,
        ),
        ("t/at", json!({ "freshness": { "maxDelaySeconds": 60 } }), "FAILED", None),
        ("t", json!({ "volume": { "min": 1 } }), "FAILED", Some("0")),
    ];
    for (place, check, ..) in &cases {
        shop.rule(&check.to_string(), place, check.clone()).await;
    }
    let task = run(&shop).await;
    for (_, check, outcome, actual) in cases {
        let result = &task["results"][check.to_string()];
        assert_eq!(json!([result["outcome"], result["actualValue"]]), json!([outcome, actual]));
        assert_holds(&result["message"], "no rows");
    }
}

async fn q2_each_rule_runs_on_the_column_that_it_names(engine: Engine) {
    // Only Postgres can hold two columns that differ by case.
    let lower = if engine == Engine::Postgres { "seatno" } else { "seat_no" };
    let sql = format!(
        r#"CREATE TABLE t ("SeatNo" integer, {lower} integer, "order" integer, "zip code" integer);
        INSERT INTO t VALUES (0, 1, 2, 3)"#
    );
    let sql = if engine == Engine::Mysql { sql.replace('"', "`") } else { sql };
    let shop = Shop::on(setup(), engine, &sql).await;
    for (value, column) in ["SeatNo", lower, "order", "zip code"].iter().enumerate() {
        let check = json!({ "singleValue": { "measure": "MAX", "bounds": { "equals": value } } });
        shop.rule(&value.to_string(), &format!("t/{column}"), check).await;
    }
    assert_eq!(run(&shop).await["message"], "4 passed, 0 failed, 0 could not run");
}

async fn q7_freshness_is_the_true_delay_in_any_zone(engine: Engine) {
    // Two hours ago, as a clock in Shanghai showed it.
    let sql = match engine {
        Engine::Sqlite => "CREATE TABLE t AS SELECT datetime('now', '+6 hours') AS at",
        Engine::Postgres => {
            "CREATE TABLE t AS SELECT now() AT TIME ZONE 'UTC' + interval '6 hours' AS at"
        }
        Engine::Mysql => {
            "CREATE TABLE t (at datetime); INSERT INTO t VALUES (utc_timestamp() + INTERVAL 6 HOUR)"
        }
    };
    let source = Database::with(engine, sql).await;
    let mut zones = vec![Some("Asia/Shanghai")];
    if engine == Engine::Postgres {
        source.run(&format!("ALTER DATABASE {} SET timezone = 'Asia/Shanghai'", source.name)).await;
        zones.push(None);
    }
    let shop = Shop { gateway: setup().env("TZ", "America/Denver").start().await, source };
    shop.add_source("shop", &shop.source.url).await;
    for zone in zones {
        let check = json!({ "freshness": { "maxDelaySeconds": 3600, "timeZone": zone } });
        shop.rule(zone.unwrap_or("the source's zone"), "t/at", check).await;
    }
    for result in run(&shop).await["results"].as_object().unwrap().values() {
        let delay: i64 = result["actualValue"].as_str().unwrap().parse().unwrap();
        assert!((7199..7400).contains(&delay) && result["outcome"] == "FAILED", "{result}");
    }
}
