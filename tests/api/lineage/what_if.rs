//! What a proposed change would do to jobs, views and dashboards.

use serde_json::json;
use veinway_tests::{Engine, on_each_engine};

use super::*;
use crate::start;

on_each_engine!(a_dropped_column_breaks_only_those_that_name_it);

/// Each finding as `VERDICT subject reason`.
pub(super) async fn judge(gateway: &Gateway, input: Value) -> Vec<String> {
    let query = "query($input: ChangeImpactInput!) { changeImpact(input: $input) {
        verdict findings { verdict subject reason } } }";
    let impact = gateway.ask(query, json!({ "input": input })).await;
    let [verdicts, subjects, reasons] =
        ["/verdict", "/subject", "/reason"].map(|field| each(&impact["findings"], field));
    assert_eq!(impact["verdict"], verdicts.first().map_or("SAFE", String::as_str));
    itertools::izip!(verdicts, subjects, reasons).map(|(a, b, c)| format!("{a} {b} {c}")).collect()
}

/// Each change must give findings that start as these do, and no others.
pub(super) async fn expect(gateway: &Gateway, settings: Value, changes: &[(&str, &[&str])]) {
    let mut misjudged = Vec::new();
    for (sql, expected) in changes {
        let mut input = settings.clone();
        input["sql"] = json!(sql);
        let found = judge(gateway, input).await;
        if found.len() != expected.len()
            || !found.iter().zip(*expected).all(|(one, start)| one.starts_with(start))
        {
            misjudged.push(format!("{sql}\ngave {found:#?}\nand not {expected:#?}"));
        }
    }
    assert!(misjudged.is_empty(), "{}", misjudged.join("\n\n"));
}

fn hive() -> Value {
    json!({ "dialect": "HIVE" })
}

const LOAD: &str = "INSERT INTO d.sales\nSELECT o.id, amount FROM d.orders o\nJOIN d.users u ON o.buyer = u.id\nWHERE state = 'paid'";

async fn shop(store: Engine) -> Gateway {
    let gateway = start(store).await;
    declare(
        &gateway,
        &["d.orders(id buyer amount state note)", "d.users(id name)", "d.sales(id total)"],
    )
    .await;
    gateway.record("load", LOAD).await;
    dashboard(&gateway, "revenue", "SELECT sum(total) AS sales FROM d.sales").await;
    dashboard(&gateway, "traffic", "SELECT count(id) AS visits FROM d.sales").await;
    gateway
}

async fn a_dropped_column_breaks_only_those_that_name_it(store: Engine) {
    let gateway = shop(store).await;
    let (revenue, traffic) = (
        "CHANGES revenue reads `d.sales`, which would no longer be kept up to date",
        "CHANGES traffic",
    );
    expect(&gateway, hive(), &[
        ("ALTER TABLE d.orders DROP COLUMN state", &["BREAKS load filters on `d.orders.state`, which would be dropped", revenue, traffic]),
        ("ALTER TABLE d.orders CHANGE buyer who INT", &["BREAKS load joins on `d.orders.buyer`, which would be renamed to `who`", revenue, traffic]),
        ("ALTER TABLE d.users RENAME TO d.people", &["BREAKS load reads `d.users`, which would be renamed to `d.people`", revenue, traffic]),
        ("ALTER TABLE d.users ADD COLUMNS (amount INT)", &["BREAKS load names `amount` without its table", revenue, traffic]),
        ("DROP TABLE d.sales", &["BREAKS load writes `d.sales`, which would be dropped", "BREAKS revenue", "BREAKS traffic"]),
        ("ALTER TABLE d.orders CHANGE amount amount DOUBLE", &[
            "CHANGES load reads `d.orders.amount`, whose type would become `DOUBLE`",
            "CHANGES revenue reads `d.sales.total`, whose values would change",
        ]),
        ("DELETE FROM d.sales WHERE id = 1", &["CHANGES revenue reads `d.sales`, whose rows may change", traffic]),
        ("ALTER TABLE d.orders DROP COLUMN note", &[]),
        ("ALTER TABLE d.orders ADD COLUMNS (extra INT); CREATE TABLE d.fresh (a INT)", &[]),
        ("DROP TABLE IF EXISTS d.fresh; CREATE TABLE d.fresh (a INT)", &[]),
        ("ALTER TABLE d.orders DROP COLUMN stat", &["UNKNOWN d.orders has no column `stat`"]),
        ("DROP TABLE IF EXISTS d.order", &["UNKNOWN d.order is no table that the catalog has"]),
        ("TRUNCATE TABLE d.order", &["UNKNOWN d.order is no table"]),
        ("ALTER TABLE d.users RENAME TO d.orders", &["UNKNOWN d.users cannot take the name"]),
        ("ALTER TABLE d.sales DROP PARTITION (id = 1)", &["CHANGES revenue", traffic]),
        ("ALTER TABLE d.sales ADD INDEX i (id); DROP INDEX i; COMMENT ON TABLE d.sales IS 'Paid'", &[]),
        ("ALTER TABLE d.sale ADD INDEX i (id)", &["UNKNOWN d.sale is no table"]),
        ("ALTER TABLE d.sales ALTER COLUMN id SET NOT NULL", &["UNKNOWN d.sales has a step whose effects are not judged: `ALTER COLUMN id SET NOT NULL`"]),
        ("ALTER TABLE d.orders CHANGE note note STRING FIRST", &["UNKNOWN d.orders has a step"]),
        ("DROP FUNCTION clean", &["UNKNOWN the change has a step"]),
        ("DROP DATABASE d CASCADE", &["UNKNOWN the change cannot all be read"]),
        ("ALTR TABLE d.orders DROP COLUMN state", &["UNKNOWN the change cannot all be read"]),
    ]).await;
    assert_eq!(columns(&gateway, "d.orders").await.len(), 5);
    assert!(asset(&gateway, "d.fresh", "id").await.is_null());
}

#[tokio::test]
async fn a_finding_has_its_line_owners_and_path() {
    let gateway = shop(Engine::Sqlite).await;
    let owner = create(&gateway, "Owner", json!({ "name": "finance", "kind": "TEAM" })).await;
    let revenue = gateway.id("revenue").await;
    gateway
        .get(&format!("mutation {{ addOwners(assetId: {revenue}, ownerIds: [{owner}]) {{ id }} }}"))
        .await;
    let query = "{ changeImpact(input: { sql: \"ALTER TABLE orders DROP COLUMN state\" }) {
        findings { asset { name } line lineIn owners { name } path { qualifiedName } } } }";
    let found = &gateway.get(query).await["findings"];
    assert_eq!(each(found, "/asset/name"), ["load", "revenue", "traffic"]);
    assert_eq!((&found[0]["line"], &found[0]["lineIn"]), (&json!(4), &json!("load")));
    assert_eq!(each(&found[1]["owners"], "/name"), ["finance"]);
    assert_eq!(path(&found[1]["path"]), "d.orders > load > d.sales > revenue");
}

#[tokio::test]
async fn a_star_carries_a_change_through_views_and_copies() {
    let gateway = start(Engine::Sqlite).await;
    declare(&gateway, &["d.s(a b)", "d.t(a b)", "d.v(a b)"]).await;
    gateway.record("typed", "CREATE TABLE d.u (a INT, b INT)").await;
    gateway.record("views", "CREATE VIEW d.all AS SELECT * FROM d.s").await;
    gateway
        .record("copy", "DROP TABLE IF EXISTS d.copy; CREATE TABLE d.copy AS SELECT * FROM d.all")
        .await;
    gateway.record("fill", "INSERT INTO d.t SELECT * FROM d.copy").await;
    gateway.record("shift", "INSERT INTO d.v SELECT * FROM d.u").await;
    gateway.record("seed", "INSERT INTO d.u VALUES (1, 2)").await;
    dashboard(&gateway, "board", "SELECT b FROM d.all").await;
    expect(&gateway, hive(), &[
        ("ALTER TABLE d.s ADD COLUMNS (c INT)", &[
            "BREAKS fill would give 3 columns where `d.t` takes 2, as `d.copy` would gain `c`",
            "CHANGES d.all would gain `c`",
            "CHANGES copy would make `d.copy` gain `c`",
        ]),
        ("ALTER TABLE d.s DROP COLUMN b", &[
            "BREAKS board reads `d.all.b`, which would be dropped", "BREAKS fill", "CHANGES d.all would lose `b`", "CHANGES copy",
        ]),
        ("DROP TABLE d.s", &[
            "BREAKS d.all reads `d.s`", "BREAKS views", "BREAKS board reads `d.all`, which would fail", "BREAKS copy", "CHANGES fill",
        ]),
        ("CREATE OR REPLACE VIEW d.all AS SELECT a, 0 AS b FROM d.s; ALTER TABLE d.s DROP COLUMN b", &[
            "CHANGES d.all would run new SQL", "CHANGES board", "CHANGES copy", "CHANGES fill",
        ]),
        ("CREATE VIEW d.late AS SELECT a FROM d.v; ALTER TABLE d.v RENAME COLUMN a TO z", &["BREAKS d.late reads `d.v.a`"]),
        ("ALTER TABLE d.u ADD COLUMNS (c INT)", &["BREAKS seed would give 2 columns", "BREAKS shift would give 3 columns"]),
        ("ALTER TABLE d.u REPLACE COLUMNS (b INT, a INT)", &[
            "CHANGES seed may fill `d.u` by position, and that would have its columns in another order", "CHANGES shift reads `d.u`, whose rows may change",
            "CHANGES shift would fill `d.v.a` from other columns", "CHANGES shift would fill `d.v.b`",
        ]),
    ]).await;
}

#[tokio::test]
async fn ddl_and_changed_jobs_are_judged_together() {
    let gateway = shop(Engine::Sqlite).await;
    let with = |job: &str, sql: &str| json!({ "jobs": [{ "job": job, "sql": sql }] });
    let (rename, downstream) = (
        "ALTER TABLE d.orders RENAME COLUMN state TO status",
        ["CHANGES revenue", "CHANGES traffic"],
    );
    let then = |first: &[&'static str]| [first, &downstream].concat();

    let fixed = with("load", &LOAD.replace("state", "status"));
    expect(
        &gateway,
        fixed,
        &[
            (rename, &then(&["CHANGES load would run new SQL"])),
            ("", &then(&["UNKNOWN load cannot all be resolved: there is no column `status`"])),
        ],
    )
    .await;
    let unfixed = with("load", &LOAD.replace("paid", "sent"));
    expect(&gateway, unfixed, &[(rename, &then(&["BREAKS load filters on `d.orders.state`"]))])
        .await;
    expect(&gateway, with("load", LOAD), &[("", &[])]).await;
    expect(
        &gateway,
        with("load", "SELECT 1"),
        &[(
            "",
            &then(&[
                "CHANGES load would run new SQL",
                "CHANGES load would no longer write `d.sales`",
            ]),
        )],
    )
    .await;
    expect(
        &gateway,
        with("laod", "SELECT 1"),
        &[("", &["UNKNOWN laod is no job", "CHANGES laod is new"])],
    )
    .await;
    let new =
        json!({ "jobs": [{ "job": "new", "sql": "SELECT id FROM d.user", "mayBeNew": true }] });
    assert!(
        judge(&gateway, json!({ "sql": "", "jobs": new["jobs"] })).await[0]
            .starts_with("UNKNOWN new reads `d.user`")
    );
}

#[tokio::test]
async fn what_cannot_be_read_is_never_safe() {
    let gateway = start(Engine::Sqlite).await;
    declare(
        &gateway,
        &["d.a(x y)", "d.b(x y)", "d.c(x y)", "d.e(x y)", "d.twin(x y)", "e.twin(x y)", "d.f(x y)"],
    )
    .await;
    gateway.record("garbled", "\nINSERT INTO d.out SELEC x FROM D.A").await;
    gateway.record("blind", "INSERT INTO d.unknown SELECT * FROM d.b").await;
    gateway
        .record("named", "INSERT INTO d.unknown SELECT x FROM d.c JOIN d.vague v ON v.k = 1")
        .await;
    gateway.record("template", "SELECT y FROM ${db}.e").await;
    gateway.record("either", "SELECT y FROM twin").await;
    gateway.record("partial", "INSERT INTO d.f (x) SELECT 1").await;
    expect(
        &gateway,
        hive(),
        &[
            (
                "ALTER TABLE d.a DROP COLUMN y",
                &["UNKNOWN garbled may use `d.a`, but cannot all be read"],
            ),
            ("ALTER TABLE d.b ADD COLUMNS (z INT)", &["UNKNOWN blind may fail"]),
            ("ALTER TABLE d.c DROP COLUMN y", &[]),
            ("ALTER TABLE d.c DROP COLUMN x", &["BREAKS named reads `d.c.x`"]),
            ("ALTER TABLE d.vague DROP COLUMN k", &["BREAKS named joins on `d.vague.k`"]),
            (
                "ALTER TABLE d.vague DROP COLUMN other",
                &["UNKNOWN d.vague is not known to have a column `other`"],
            ),
            (
                "ALTER TABLE d.e DROP COLUMN y",
                &["UNKNOWN template reads `${db}.e`, which may or may not be `d.e`"],
            ),
            (
                "ALTER TABLE d.twin DROP COLUMN y",
                &["UNKNOWN either reads `twin`, which may or may not be `d.twin`"],
            ),
            (
                "ALTER TABLE d.f ADD COLUMN z INT NOT NULL",
                &["UNKNOWN partial does not fill `d.f.z`"],
            ),
        ],
    )
    .await;
    let ambiguous = judge(&gateway, json!({ "sql": "ALTER TABLE twin DROP COLUMN x" })).await;
    assert!(
        ambiguous.iter().any(|found| found.starts_with("UNKNOWN twin is ambiguous")),
        "{ambiguous:?}"
    );
}

#[tokio::test]
async fn a_cycle_settles_and_a_walk_that_is_cut_off_is_unknown() {
    let gateway = start(Engine::Sqlite).await;
    declare(&gateway, &["d.a(x)", "d.b(x)", "d.v0(x)"]).await;
    gateway.record("there", "INSERT INTO d.b SELECT x FROM d.a").await;
    gateway.record("back", "INSERT INTO d.a SELECT x FROM d.b").await;
    expect(&gateway, hive(), &[("TRUNCATE TABLE d.a", &["CHANGES there", "CHANGES back"])]).await;

    for n in 0..110 {
        gateway
            .record(
                &format!("step{n}"),
                &format!("CREATE TABLE d.v{} AS SELECT x FROM d.v{n}", n + 1),
            )
            .await;
    }
    let found = judge(&gateway, json!({ "sql": "TRUNCATE TABLE d.v0" })).await;
    assert!(found[0].starts_with("UNKNOWN the change reaches more than 100 steps"), "{found:?}");
}

#[tokio::test]
async fn an_edge_drawn_by_hand_is_taken_at_its_word() {
    let gateway = start(Engine::Sqlite).await;
    declare(&gateway, &["d.a(x y)", "d.b(x)", "d.c(x y)", "d.e(x)"]).await;
    draw(&gateway, "d.a.x", "d.b.x").await;
    draw(&gateway, "d.c", "d.e").await;
    dashboard(&gateway, "board", "SELECT x FROM d.b").await;
    expect(
        &gateway,
        hive(),
        &[
            (
                "ALTER TABLE d.a DROP COLUMN x",
                &["BREAKS d.b reads `d.a.x`, which would be dropped", "CHANGES board"],
            ),
            ("ALTER TABLE d.a CHANGE x x INT", &["CHANGES d.b", "CHANGES board reads `d.b.x`"]),
            ("ALTER TABLE d.a DROP COLUMN y", &[]),
            ("ALTER TABLE d.c DROP COLUMN y", &["UNKNOWN d.e reads unknown columns of `d.c`"]),
            ("DROP TABLE d.e", &["BREAKS d.c writes `d.e`"]),
        ],
    )
    .await;
}
