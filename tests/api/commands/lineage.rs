//! `veinway lineage`, which needs no server.

use serde_json::json;
use veinway_tests::each;

use super::Files;

const LOAD: &str =
    "INSERT INTO sales\nSELECT id, price\n  * 2 FROM orders -- doubled\nWHERE state = 1;\n";

fn project() -> Files {
    Files::new(&[
        (
            "schema.sql",
            "CREATE TABLE orders (id int, price int); ALTER TABLE orders ADD state int; CREATE TABLE sales (id int, total int)",
        ),
        ("jobs/load.sql", LOAD),
        ("jobs/a/second.SQL", "CREATE VIEW later AS SELECT * FROM copy"),
        ("jobs/b.hql", "CREATE TABLE copy AS SELECT * FROM sales"),
        ("jobs/notes.txt", "not SQL"),
        (
            "report.sql",
            "SELECT concat('test', name) AS label FROM (SELECT user_name AS name FROM users) u",
        ),
    ])
}

#[tokio::test]
async fn a_tree_shows_targets_and_derivations() {
    let ran = project().run("lineage jobs/load.sql report.sql --schema schema.sql").await.exits(0);
    let expected = "\
jobs/load.sql
└─ sales ← orders
   ├─ id
   │  └─ orders.id
   ├─ total = price * 2
   │  └─ orders.price
   └─ FILTER orders.state

report.sql
└─ label = concat('test', name)
   ├─ 'test'
   └─ name = user_name
      └─ users.user_name
";
    assert_eq!((ran.out.as_str(), ran.err.as_str()), (expected, ""));
}

#[tokio::test]
async fn files_in_a_folder_see_each_others_tables() {
    let ran = project()
        .run("lineage jobs --schema schema.sql --dialect Hive --format json")
        .await
        .exits(0);
    assert_eq!(each(&ran.json(), "/file"), ["jobs/a/second.SQL", "jobs/b.hql", "jobs/load.sql"]);
    let edge =
        json!({ "from": "copy.total", "to": "later.total", "use": "DIRECT", "expression": null });
    assert_eq!(ran.json()[0]["columnEdges"][1], edge);
}

#[tokio::test]
async fn names_stay_text_in_diagrams() {
    let files = Files::new(&[(
        "odd.sql",
        "CREATE TABLE t AS SELECT `a\"]<b>` FROM s WHERE end = 1; INSERT INTO u SELECT * FROM v",
    )]);
    let dot = files.run("lineage odd.sql --dialect spark --format dot").await.exits(0).out;
    assert!(dot.contains(r#"<td port="c0">a&#34;&#93;&#60;b&#62;</td>"#), "{dot}");
    let mermaid = files.run("lineage odd.sql --dialect spark --format mermaid").await.exits(0).out;
    assert!(mermaid.contains(r#"t0_c0["a#34;#93;#60;b#62;"]"#), "{mermaid}");
    assert!(
        mermaid.ends_with("  t0_c0 --> t2_c0\n  t0_c1 -. FILTER .-> t2\n  t1 --> t3\n"),
        "{mermaid}"
    );
}

#[tokio::test]
async fn a_tree_of_shared_steps_stays_short() {
    let doubled: String = (1..=200)
        .map(|n| {
            format!(", c{n} AS (SELECT l.x + r.y AS x, l.x - r.y AS y FROM c{0} l, c{0} r)", n - 1)
        })
        .collect();
    let files = Files::new(&[(
        "deep.sql",
        &format!("WITH c0 AS (SELECT x, y FROM s){doubled} SELECT x FROM c200"),
    )]);
    assert!(files.run("lineage deep.sql").await.exits(0).out.lines().count() < 1000);
}

#[tokio::test]
async fn files_are_read_as_people_save_them_or_refused_by_name() {
    let files = project();
    let run = async || files.run("lineage jobs/load.sql --format json").await;
    let plain = run().await.exits(0);
    for ending in ["\r\n", "\r"] {
        files.write("jobs/load.sql", format!("\u{feff}{}", LOAD.replace('\n', ending)));
        assert_eq!(run().await, plain);
    }
    for bytes in
        [b"SELECT 'caf\xe9'".to_vec(), LOAD.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        files.write("jobs/load.sql", bytes);
        run().await.fails_with("jobs/load.sql is not UTF-8");
    }
    let marked = format!("\u{feff}{LOAD}");
    files.write(
        "jobs/load.sql",
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>(),
    );
    assert_eq!(run().await, plain);
    files.run("lineage nowhere.sql").await.fails_with("nowhere.sql");

    files.write("jobs/load.sql", "SELECT a FROM s;\nSELEC 1");
    let ran = run().await.exits(1);
    assert!(ran.err.starts_with("jobs/load.sql:2:1: SYNTAX"), "{ran:?}");
    assert_eq!(ran.json()[0]["sourceTables"], json!(["s"]));
}

#[tokio::test]
async fn a_file_in_another_encoding_costs_only_itself() {
    let files = Files::new(&[("jobs/a.sql", "SELECT a FROM s")]);
    files.write("jobs/b.sql", b"SELECT a FROM \xb6\xa9\xb5\xa5");
    let ran = files.run("lineage jobs --format json").await.exits(2);
    assert!(ran.err.contains("jobs/b.sql is not UTF-8"), "{ran:?}");
    assert_eq!(each(&ran.json(), "/file"), ["jobs/a.sql"]);
    let ran = files.run("lineage jobs --encoding gbk --format json").await.exits(0);
    assert_eq!(ran.json()[1]["sourceTables"], json!(["订单"]));
}

#[tokio::test]
async fn a_folder_is_read_in_order_with_its_routines_and_shell_scripts() {
    let files = Files::new(&[
        ("m/V1__table.sql", "CREATE TABLE s (a int)"),
        ("m/V2__column.sql", "ALTER TABLE s ADD b int"),
        ("m/V10__routine.sql", "CREATE PROCEDURE fill() CREATE TABLE t AS SELECT * FROM s"),
        ("m/build.sh", "make all"),
        ("m/run.sh", "mysql -e \"CALL $ROUTINE()\""),
    ]);
    let ran =
        files.run("lineage m --dialect mysql --var ROUTINE=fill --format json").await.exits(0);
    let order = ["m/V1__table.sql", "m/V2__column.sql", "m/V10__routine.sql", "m/run.sh"];
    assert_eq!(each(&ran.json(), "/file"), order);
    assert_eq!(each(&ran.json()[3]["columnEdges"], "/to"), ["t.a", "t.b"]);
}
