//! Rules that run through a Spark Thrift Server.

use serde_json::{Value, json};
use url::Url;
use veinway_tests::{Setup, Warehouse, server};

use super::{CREATE_RULE, Shop, assert_holds, rule_types::find_each_fault, run, run_rules};
use crate::setup;

const CONNECT: &str = "mutation($url: String!) { testConnection(url: $url) }";
const SAMPLE: &str = "query($id: ID!) { failingRows(ruleId: $id) { columns rows } }";

async fn shop(setup: Setup, sql: &str, url: fn(&Warehouse) -> String) -> Shop<Warehouse> {
    let (gateway, source) = tokio::join!(setup.start(), Warehouse::with(sql));
    gateway.add_source("shop", &url(&source)).await;
    Shop { gateway, source }
}

fn guarded(source: &Warehouse) -> String {
    let certificate = std::fs::read_to_string(server("HIVE_CERTIFICATE")).unwrap();
    let mut url = source.url_through("HIVE_GUARDED");
    url.query_pairs_mut().extend_pairs([("sslmode", "verify-full"), ("sslrootcert", &certificate)]);
    url.into()
}

fn listing(sql: &str) -> Value {
    json!({ "customSql": { "sql": sql, "mode": "FAILING_ROWS" } })
}

async fn each_rule_type_finds_its_fault(url: fn(&Warehouse) -> String, lists_rows: bool) {
    let orders = "
        CREATE TABLE customers (id int) STORED AS PARQUET; INSERT INTO customers VALUES (1), (2);
        CREATE TABLE orders (id bigint, customer int, price decimal(8,2), code varchar(9), at timestamp)
            STORED AS PARQUET;
        INSERT INTO orders VALUES (1, 1, 10.25, 'A-1', timestamp '2020-01-01 00:00:00'),
            (2, 2, -1.50, 'a-2', NULL), (2, 2, 20.00, NULL, NULL), (4, 9, 0.25, 'A-1', NULL),
            (5, NULL, NULL, NULL, NULL)";
    let mend = "INSERT INTO customers VALUES (9);
        INSERT OVERWRITE TABLE orders VALUES (1, 1, 10.25, 'A-1', current_timestamp()),
            (2, 2, -1.50, 'a-2', NULL), (4, 9, 0.25, 'A-1', NULL), (5, NULL, NULL, NULL, NULL);
        ALTER TABLE orders ADD COLUMNS (note string)";
    let shop = shop(setup(), orders, url).await;
    find_each_fault(&shop, mend, async |sql| {
        if lists_rows || sql == mend {
            shop.source.run(sql).await;
        }
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Hive and Spark"]
async fn each_rule_type_runs_with_no_authentication() {
    each_rule_type_finds_its_fault(Warehouse::url, true).await;
}

#[tokio::test]
#[ignore = "needs Hive and Spark"]
async fn each_rule_type_runs_with_a_password_over_tls() {
    // The SQL for failing rows is the same as without a password, and slow to try.
    each_rule_type_finds_its_fault(guarded, false).await;
}

#[tokio::test]
#[ignore = "needs Hive and Spark"]
async fn a_connection_test_names_both_servers_or_what_is_wrong() {
    let (gateway, source) =
        tokio::join!(crate::start(veinway_tests::Engine::Sqlite), Warehouse::with(""));
    let url = guarded(&source);
    for url in [&url, source.url_through("HIVE_NOSASL").as_str()] {
        let version = gateway.ask(CONNECT, json!({ "url": url })).await;
        assert_holds(&version, "Hive Metastore 2 or 3; Spark SQL 4.");
    }
    let password = Url::parse(&url).unwrap().password().unwrap().to_owned();
    let untrusted = format!("{}&sslmode=verify-full", source.url_through("HIVE_GUARDED"));
    for (url, code, cause) in [
        (url.replace(&password, "wrong"), "UNAVAILABLE", "refused the login"),
        (untrusted, "UNAVAILABLE", "certificate"),
        (source.url_through("HIVE_GUARDED").into(), "UNAVAILABLE", "certificate"),
        (
            format!("{}&sslmode=disable", source.url_through("HIVE_GUARDED")),
            "UNAVAILABLE",
            "query server at",
        ),
        (source.url() + "&auth=nosasl", "UNAVAILABLE", "query server at"),
        (source.url().replace(&source.name, "nowhere"), "BAD_INPUT", "`nowhere` is missing"),
    ] {
        gateway.refuses(CONNECT, json!({ "url": url }), code, cause).await;
    }
    gateway.add_source("lake", &url).await;
    let saved = gateway.get("{ source(name: \"lake\") { kind url } }").await;
    assert_eq!(saved["kind"], "SPARK");
    assert!(!format!("{saved}{}", gateway.log()).contains(&password));
}

#[tokio::test]
#[ignore = "needs Hive and Spark"]
async fn q2_awkward_names_and_values_stay_what_they_are() {
    // Written in hexadecimal, so that no quoting here can share a fault with the gateway's.
    let values =
        ["it's", r"a\", r"\d\u0041", "${env:HOME}", "x --- y", "two\nlines", "北京", "50\\%"];
    let hex = |text: &str| text.bytes().map(|byte| format!("{byte:02x}")).collect::<String>();
    let rows = values
        .map(|text| format!("(9223372036854775807, CAST(unhex('{}') AS string), 'ab')", hex(text)));
    let sql = format!(
        "CREATE TABLE t (`order` bigint, `zip code` string, `Seat``No` char(5)) STORED AS PARQUET;
        INSERT INTO t VALUES {}",
        rows.join(", ")
    );
    let shop = shop(setup(), &sql, Warehouse::url).await;
    let total = json!({ "measure": "SUM", "bounds": { "min": 0 } });
    let cases = json!([
        ["t/zip code", { "enum": { "values": values } }, "0"],
        ["t/zip code", { "enum": { "values": values[1..] } }, "1"],
        ["t/zip code", { "regex": { "pattern": r"^\w+'s$|\\$|\$\{" } }, "5"],
        ["t/Seat`No", { "enum": { "values": ["ab"] } }, "0"],
        ["t/order", { "singleValue": total }, "73786976294838206456"],
    ]);
    for (index, case) in cases.as_array().unwrap().iter().enumerate() {
        shop.rule(&index.to_string(), case[0].as_str().unwrap(), case[1].clone()).await;
    }
    let filter = json!({ "rowFilter": r#"`zip code` IN ('it\'s', "a\\")"# });
    shop.rule_with("filtered", "t", json!({ "volume": { "min": 1 } }), filter).await;
    shop.rule("bad", "t/zip code", json!({ "regex": { "pattern": "(" } })).await;
    let results = run(&shop).await["results"].take();
    for (index, case) in cases.as_array().unwrap().iter().enumerate() {
        let result = &results[index.to_string()];
        assert_eq!(result["actualValue"], case[2], "{case} gave {result}");
    }
    assert_eq!(results["filtered"]["actualValue"], "2");
    assert_holds(&results["bad"]["message"], "the source rejected");
}

#[tokio::test]
#[ignore = "needs Hive and Spark"]
async fn a_sample_has_each_type_as_text_and_masks_what_is_sensitive() {
    let sql = "CREATE TABLE t STORED AS ORC AS SELECT 1Y AS a, 2S AS b, true AS c, 0.25D AS d,
            unhex('ff00') AS e, array(1, 2) AS f, CAST(NULL AS int) AS g, 'reader@example.com' AS email
        FROM (SELECT explode(array(1, 2)) AS n) AS twice";
    let shop = shop(setup(), sql, Warehouse::url).await;
    shop.label("Tag", json!({ "name": "email", "mask": "EMAIL" }), "t.email").await;
    let id = shop.rule("pair", "t", json!({ "uniqueTogether": { "columns": ["a", "b"] } })).await;
    let row = json!(["1", "2", "true", "0.25", r"\xff00", "[1,2]", null, "r***@example.com"]);
    let columns = ["a", "b", "c", "d", "e", "f", "g", "email"];
    let sample = shop.ask(SAMPLE, json!({ "id": id })).await;
    assert_eq!(sample, json!({ "columns": columns, "rows": [row, row] }));
}

#[tokio::test]
#[ignore = "needs Hive and Spark"]
async fn q7_freshness_is_the_true_delay_in_any_zone() {
    // The server's clock is Shanghai's, an hour behind Tokyo's.
    let sql = "CREATE TABLE t STORED AS ORC AS SELECT current_timestamp() - INTERVAL 2 HOURS AS at,
            CAST(current_timestamp() - INTERVAL 1 HOUR AS string) AS in_tokyo, 'never' AS junk";
    let shop = shop(setup().env("TZ", "America/Denver"), sql, Warehouse::url).await;
    for (column, zone) in [("at", None), ("in_tokyo", Some("Asia/Tokyo")), ("junk", None)] {
        let check = json!({ "freshness": { "maxDelaySeconds": 3600, "timeZone": zone } });
        shop.rule(column, &format!("t/{column}"), check).await;
    }
    let results = run(&shop).await["results"].take();
    for result in [&results["at"], &results["in_tokyo"]] {
        let delay: Option<i64> = result["actualValue"].as_str().map(|text| text.parse().unwrap());
        assert!(delay.is_some_and(|delay| (7199..8000).contains(&delay)), "{result}");
    }
    assert_holds(&results["junk"]["message"], "no rows have a usable time");
}

#[tokio::test]
#[ignore = "needs Hive and Spark"]
async fn q6_custom_sql_neither_writes_nor_outlasts_its_time() {
    let table = "CREATE TABLE t (n int) STORED AS PARQUET";
    let shop = shop(setup().with(&["--check-timeout", "4s"]), table, Warehouse::url).await;
    let input = shop.input("write", "t", listing("INSERT INTO t VALUES (1)"), json!({})).await;
    shop.refuses(CREATE_RULE, input, "BAD_INPUT", "read-only").await;
    let slow = listing("SELECT id FROM range(0, 1000000000000000, 1, 8) WHERE sin(id) > 2");
    let slow = shop.rule("slow", "t", slow).await;
    let task = run_rules(&shop, json!([slow])).await;
    assert_holds(&task["results"]["slow"]["message"], "time limit");
    // It took every core, so this ends only if it was stopped.
    let insert = shop.source.run("INSERT INTO t VALUES (1)");
    tokio::time::timeout(veinway_tests::PATIENCE, insert).await.unwrap();
}
