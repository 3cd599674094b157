//! No rule passes on data that it did not see.

use veinway_tests::{Authority, OwnServer, with_parameters};

use super::*;

fn listing(sql: &str) -> Value {
    json!({ "customSql": { "sql": sql, "mode": "FAILING_ROWS" } })
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn rows_that_row_security_hides_make_an_error() {
    let source = Database::new(Engine::Postgres).await;
    let reader = &source.name;
    source
        .run(&format!(
            "CREATE USER {reader} PASSWORD 'pw';
            CREATE TABLE guarded (x int); INSERT INTO guarded VALUES (NULL), (1);
            ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
            CREATE POLICY some_rows ON guarded USING (x = 1);
            CREATE TABLE parted (id int, x int) PARTITION BY RANGE (id);
            CREATE TABLE part PARTITION OF parted DEFAULT; INSERT INTO parted VALUES (1, NULL);
            ALTER TABLE parted ENABLE ROW LEVEL SECURITY;
            CREATE VIEW of_admin AS SELECT x FROM guarded;
            CREATE VIEW of_reader AS SELECT x FROM guarded; ALTER VIEW of_reader OWNER TO {reader};
            CREATE FUNCTION all_x() RETURNS SETOF int LANGUAGE plpgsql
                AS 'BEGIN RETURN QUERY SELECT x FROM guarded; END';
            CREATE VIEW of_function AS SELECT x FROM all_x() x;
            CREATE TABLE plain (x int); INSERT INTO plain VALUES (1);
            GRANT SELECT ON ALL TABLES IN SCHEMA public TO {reader}"
        ))
        .await;
    let gateway = crate::setup().start().await;
    let url = with_parameters(&source.url, &[("user", reader), ("password", "pw")]);
    gateway.add_source("shop", &url).await;
    let shop = Shop { gateway, source: &source };
    let hidden = ["guarded/x", "parted/x", "of_reader/x", "of_function/x", "custom"];
    let mut ids = Vec::new();
    for place in hidden[..4].iter().chain(&["of_admin/x", "plain/x"]) {
        ids.push(shop.not_null(place).await);
    }
    shop.rule("custom", "plain", listing("SELECT x FROM guarded WHERE x IS NULL")).await;

    let results = run(&shop).await["results"].take();
    for name in hidden {
        assert_eq!(results[name]["outcome"], "ERROR", "{name}: {results}");
        assert_holds(&results[name]["message"], "row security hides rows");
    }
    assert_holds(&results["parted/x"]["message"], r#"table "parted""#);
    // The owner of this view sees every row, and so does its reader.
    assert_eq!(results["of_admin/x"]["outcome"], "FAILED");
    assert_eq!(results["plain/x"]["outcome"], "PASSED");
    let sample = "query($id: ID!) { failingRows(ruleId: $id) { rows } }";
    shop.refuses(sample, json!({ "id": ids[0] }), "UNAVAILABLE", "row security hides rows").await;

    source.run(&format!("ALTER USER {reader} BYPASSRLS")).await;
    let results = run(&shop).await["results"].take();
    assert!(hidden.iter().all(|name| results[name]["outcome"] == "FAILED"), "{results}");
    source.run(&format!("DROP OWNED BY {reader}; DROP USER {reader}")).await;
}

#[tokio::test]
async fn a_column_that_sqlite_has_lost_is_not_read_as_text() {
    let shop = Shop::new(
        r#"CREATE TABLE items (id integer, category text, note text);
        INSERT INTO items VALUES (NULL, 'toys', NULL)"#,
    )
    .await;
    let filter = json!({ "rowFilter": r#""category" = 'toys'"# });
    shop.rule_with("filter", "items/id", json!({ "notNull": {} }), filter).await;
    shop.rule("custom", "items", listing(r#"SELECT id FROM items WHERE "category" = 'toys'"#))
        .await;
    shop.not_null("items/note").await;
    assert_eq!(run(&shop).await["message"], "0 passed, 3 failed, 0 could not run");

    shop.source.run("ALTER TABLE items DROP category; ALTER TABLE items DROP note").await;
    let results = run(&shop).await["results"].take();
    for name in ["filter", "custom", "items/note"] {
        assert_eq!(results[name]["outcome"], "ERROR", "{name}: {results}");
    }
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn freshness_is_in_the_servers_zone_for_any_user() {
    let zones = "-c timezone=Asia/Tokyo -c log_timezone=America/New_York";
    let server = OwnServer::start(Engine::Postgres, &Authority::generate().sign("db"), zones, &[]);
    let source = server
        .database(
            "CREATE TABLE loads (at timestamp); CREATE USER reader PASSWORD 'pw';
            INSERT INTO loads VALUES (now() AT TIME ZONE 'Asia/Tokyo' - interval '3 hours');
            GRANT SELECT ON loads TO reader",
        )
        .await;
    let gateway = crate::setup().start().await;
    let url = with_parameters(&source.url, &[("user", "reader"), ("password", "pw")]);
    gateway.add_source("shop", &url).await;
    let shop = Shop { gateway, source: &source };
    shop.rule("fresh", "loads/at", json!({ "freshness": { "maxDelaySeconds": 3600 } })).await;
    let hours = async || {
        let result = run(&shop).await["results"]["fresh"].take();
        assert_eq!(result["outcome"], "FAILED", "{result}");
        result["actualValue"].as_str().unwrap().parse::<i64>().unwrap() / 3600
    };
    assert_eq!(hours().await, 3);
    source.run("ALTER USER reader SET timezone = 'Asia/Shanghai'").await;
    assert_eq!(hours().await, 2);
}
