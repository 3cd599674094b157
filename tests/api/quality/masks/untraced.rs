//! What can't be traced to unmasked columns is hidden.

use serde_json::json;
use veinway_tests::{Database, Engine, on_each_engine};

use super::{PEOPLE, Shop, assert_hidden, custom, event, shop, temporary};
use crate::quality::run;

on_each_engine!(a_view_is_masked_whether_or_not_the_tag_propagates);

async fn a_view_is_masked_whether_or_not_the_tag_propagates(source: Engine) {
    let views =
        "CREATE VIEW near AS SELECT id, upper(name) AS loud, lower(ssn) AS code FROM people;
        CREATE VIEW far AS SELECT n.* FROM near n JOIN spare USING (id);";
    let shop = shop(source, views).await;
    shop.mask("people.ssn").await;
    assert_eq!([shop.row("near").await, shop.row("far").await], ["1 ANN ***"; 2]);
    // No crawl has seen this column.
    let wider = "DROP VIEW far; CREATE VIEW far AS SELECT id, ssn AS other FROM people";
    shop.source.run(wider).await;
    assert_eq!(shop.row("far").await, "1 ***");
}

async fn a_users_function_could_return_anything(source: Engine, function: &str) {
    let views = "CREATE VIEW looked_up AS SELECT id, ssn_of(id) AS found FROM spare;
        CREATE VIEW above AS SELECT * FROM looked_up;
        CREATE VIEW joined AS SELECT id FROM spare WHERE id = 0 UNION SELECT ssn_of(1) + 0;";
    let shop = shop(source, &format!("{function}; {views}")).await;
    assert_eq!(shop.row("above").await, "1 918273645");
    shop.mask("people.ssn").await;
    assert_eq!([shop.row("looked_up").await, shop.row("above").await], ["1 ***"; 2]);
    assert_eq!(shop.reasons("looked_up.found").await, ["LINEAGE ssn"]);
    assert_eq!(shop.sample("joined/id", json!({ "range": { "max": 0 } })).await, "***");
    let called = custom("SELECT id, ssn_of(id) AS found FROM spare", "FAILING_ROWS");
    assert_eq!(shop.sample("spare", called).await, "1 ***");
    shop.rule("verdict", "spare", custom("SELECT ssn_of(1) AS result, 'F' AS is_pass", "VERDICT"))
        .await;
    assert_eq!(run(&shop).await["results"]["verdict"]["actualValue"], "***");
    shop.job("load", "INSERT INTO copy (id, label, code) SELECT id, name, ssn_of(id) FROM people")
        .await;
    assert_eq!(shop.row("copy").await, "1 Ann ***");

    shop.lift("looked_up").await;
    shop.crawl("shop").await;
    assert_eq!(shop.row("looked_up").await, "1 918273645");
    shop.change(
        "CREATE OR REPLACE VIEW looked_up AS SELECT id, ssn_of(id + 0) AS found FROM spare",
    )
    .await;
    assert_eq!(shop.row("looked_up").await, "1 ***");
    shop.change("CREATE OR REPLACE VIEW looked_up AS SELECT id, abs(id) AS found FROM spare").await;
    // The crawled function's body gave lineage too, and a mask that came by lineage stays.
    for view in ["looked_up", "above"] {
        shop.lift(view).await;
    }
    shop.crawl("shop").await;
    assert_eq!([shop.row("looked_up").await, shop.row("above").await], ["1 1"; 2]);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_users_function_could_return_anything_on_postgres() {
    let function = "CREATE FUNCTION ssn_of(who integer) RETURNS integer LANGUAGE sql
        AS 'SELECT ssn::integer FROM people WHERE id = who'";
    a_users_function_could_return_anything(Engine::Postgres, function).await;
}

#[tokio::test]
#[ignore = "needs MySQL or MariaDB"]
async fn a_users_function_could_return_anything_on_mysql() {
    let function = "CREATE FUNCTION ssn_of(who integer) RETURNS integer READS SQL DATA
        RETURN (SELECT ssn FROM people WHERE id = who)";
    a_users_function_could_return_anything(Engine::Mysql, function).await;
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn postgres_has_no_side_door_to_a_masked_column() {
    let views = "INSERT INTO people SELECT * FROM people; ANALYZE people;
        CREATE VIEW whole AS SELECT id, to_jsonb(p) AS all_of_it FROM people p;
        CREATE VIEW common AS SELECT 1 AS id, most_common_vals::text FROM pg_stats WHERE attname = 'ssn';
        CREATE VIEW dumped AS SELECT id, table_to_xml('people', true, false, '') AS xml FROM spare;
        CREATE FUNCTION everyone() RETURNS SETOF people LANGUAGE sql AS 'TABLE people';
        CREATE VIEW listed AS SELECT * FROM everyone();
        CREATE MATERIALIZED VIEW stored AS SELECT id, ssn FROM people;";
    let shop = shop(Engine::Postgres, views).await;
    shop.mask("people.ssn").await;
    for view in ["whole", "common", "dumped", "listed", "stored"] {
        assert!(shop.row(view).await.ends_with(" ***"), "{view}");
    }
    for (index, output) in [
        "p::text FROM people p",
        "CASE WHEN true THEN ssn ELSE name END FROM people",
        "row_to_json(p.*)::text FROM people p",
        "name FROM people AS p (id, ssn, name)",
        "most_common_vals::text FROM pg_stats WHERE attname = 'ssn'",
        "ssn FROM everyone()",
        "query_to_xml('TABLE people', true, false, '')::text FROM spare",
    ]
    .into_iter()
    .enumerate()
    {
        let listing = custom(&format!("SELECT {output}"), "FAILING_ROWS");
        assert_eq!(shop.sample("spare", listing).await, "***", "{output}");
        let verdict = format!("SELECT (SELECT {output} LIMIT 1) AS result, 'F' AS is_pass");
        shop.rule(&index.to_string(), "spare", custom(&verdict, "VERDICT")).await;
        assert_eq!(
            run(&shop).await["results"][index.to_string()]["actualValue"],
            "***",
            "{output}"
        );
    }
    assert_hidden(&shop.everything().await);
}

#[tokio::test]
async fn a_job_without_column_lineage_masks_all_that_it_writes_until_it_has_some() {
    let shop = shop(Engine::Sqlite, "").await;
    shop.mask("people.ssn").await;
    let (people, copy) = (shop.dataset("people").await, shop.dataset("copy").await);
    let mut run = event("load", &people, &copy, &[]);
    let traced = event("load", &people, &copy, &[("id", "id"), ("name", "label"), ("ssn", "code")]);
    (run["eventType"], run["run"]) = ("START".into(), traced["run"].clone());
    shop.report(&[run]).await;
    assert_eq!(shop.row("copy").await, "*** *** ***");
    shop.report(&[traced]).await;
    assert_eq!(shop.row("copy").await, "1 Ann ***");

    // Nothing is known of the columns between.
    let spare = shop.dataset("spare").await;
    shop.report(&[event("out", &people, &temporary("between"), &[])]).await;
    shop.report(&[event("in", &temporary("between"), &spare, &[])]).await;
    shop.report(&[event("in", &temporary("unrelated"), &spare, &[])]).await;
    assert_eq!(shop.row("spare").await, "***");
    shop.lift("spare").await;
    assert_eq!(shop.row("spare").await, "1");
}

#[tokio::test]
async fn neither_a_rename_nor_a_later_runs_lineage_explains_an_untraced_run() {
    let shop = shop(Engine::Sqlite, "").await;
    shop.mask("people.ssn").await;
    let (people, copy) = (shop.dataset("people").await, shop.dataset("copy").await);
    shop.report(&[event("load", &people, &copy, &[])]).await;
    shop.report(&[event("load", &people, &copy, &[("name", "label")])]).await;
    assert_eq!(shop.row("copy").await, "*** *** ***");

    shop.report(&[event("count", &people, &shop.dataset("spare").await, &[])]).await;
    shop.change("ALTER TABLE spare RENAME TO moved").await;
    assert_eq!(shop.row("moved").await, "***");
}

#[tokio::test]
async fn a_view_of_a_table_that_no_crawl_lists_is_hidden() {
    let views = "CREATE VIEW unlisted AS SELECT ssn FROM people;
        CREATE VIEW shown AS SELECT s.id, u.ssn FROM spare s, unlisted u;";
    let source = Database::with(Engine::Sqlite, &format!("{PEOPLE} {views}")).await;
    let gateway = crate::setup().start().await;
    let create = "mutation($input: CreateSourceInput!) { createSource(input: $input) { id } }";
    let input =
        json!({ "name": "shop", "url": source.url, "schedule": null, "exclude": ["*.unlisted"] });
    gateway.ask(create, json!({ "input": input })).await;
    gateway.crawl("shop").await;
    let shop = Shop { gateway, source };
    shop.mask("people.ssn").await;
    assert_eq!(shop.row("shown").await, "1 ***");
    assert_eq!(shop.sample("spare", custom("SELECT * FROM unlisted", "FAILING_ROWS")).await, "***");
}
