use std::{fs, os::unix::fs::symlink, path::Path};

use rand::{RngExt, SeedableRng, rngs::StdRng};
use veinway_connectors::{Connector, Error, SourceUrl, SqliteRoots};
use veinway_model::SourceKind::Sqlite;

use crate::{
    database::Database,
    listing::{columns, list, names, table},
    queries::{PATIENT, assert_rejected, value},
};

fn url(file: &Path) -> SourceUrl {
    SourceUrl::parse(&format!("sqlite://{}", file.display())).unwrap()
}

#[tokio::test]
async fn what_does_not_compile_is_unreadable_and_the_rest_is_listed() {
    let sql = "
        CREATE TABLE t (x); CREATE VIRTUAL TABLE words USING fts5(body);
        CREATE VIEW a AS SELECT x FROM t; CREATE VIEW \"it's broken\" AS SELECT x FROM gone;
        CREATE VIEW z AS SELECT x FROM t;
        PRAGMA writable_schema = on;
        INSERT INTO sqlite_schema
        VALUES ('table', 'odd', 'odd', 0, 'CREATE VIRTUAL TABLE odd USING nonesuch(x)')";
    let listing = list(&Database::new(Sqlite, sql).await).await;
    assert_eq!(names(&listing), ["a", "t", "words", "z"]);
    assert_eq!(columns(table(&listing, "words"), |_| true), ["body"]);
    assert_eq!(columns(table(&listing, "a"), |_| true), columns(table(&listing, "z"), |_| true));
    let reasons: Vec<_> = listing.unreadable.iter().map(|table| &*table.reason).collect();
    assert_eq!(reasons, ["no such table: main.gone", "no such module: nonesuch"]);
}

#[tokio::test]
async fn keys_are_spelled_as_their_tables_spell_them_and_rows_are_counted_from_pages() {
    let sql = "
        PRAGMA foreign_keys = off;
        CREATE TABLE Hall (City text, Number int, PRIMARY KEY (Number, City)) WITHOUT ROWID;
        CREATE TABLE seat (a, b, c REFERENCES HALL (city), FOREIGN KEY (a, b) REFERENCES hall);
        WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 5000)
        INSERT INTO Hall SELECT 'Oslo', i FROM n;
        INSERT INTO seat (a) SELECT Number FROM Hall";
    let database = Database::new(Sqlite, sql).await;
    let listing = list(&database).await;
    let keys = &table(&listing, "seat").facts.foreign_keys;
    assert!(keys.iter().all(|key| key.referenced_table == database.path("Hall")));
    assert_eq!(keys[0].referenced_columns, ["City"]);
    assert_eq!(keys[1].referenced_columns, ["Number", "City"]);
    assert!(listing.tables.iter().all(|table| table.facts.row_count == Some(5000)));
}

#[tokio::test]
async fn a_query_reaches_no_other_file() {
    let database = Database::new(Sqlite, "CREATE TABLE t (x)").await;
    let connector = database.connect().await;
    let other = database.folder.path().join("other.db");
    let file = other.display();
    for sql in [
        format!("ATTACH '{file}' AS other"),
        format!("VACUUM INTO '{file}'"),
        format!("SELECT 1; VACUUM INTO '{file}'"),
        format!("SELECT $a(') ; VACUUM INTO \"{file}\" --')"),
        "PRAGMA query_only = off".into(),
    ] {
        assert_rejected(&connector, &sql).await;
    }
    assert!(!other.exists());
    let extension = format!("SELECT load_extension('{file}')");
    assert_eq!(assert_rejected(&connector, &extension).await, "not authorized");
    assert_eq!(value(&connector, "SELECT x'ff00' AS [a;b] /* ; */ ; -- c").await, r"\xff00");
}

#[tokio::test]
async fn a_file_must_lie_under_a_root_and_not_be_the_store() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    for name in ["root", "root2"] {
        fs::create_dir(at(name)).unwrap();
    }
    for name in ["root/ok.db", "root/store.db", "root/store.db-wal", "root2/out.db"] {
        fs::write(at(name), "").unwrap();
    }
    symlink(at("root2/out.db"), at("root/link.db")).unwrap();
    fs::hard_link(at("root/store.db"), at("root/twin.db")).unwrap();

    let roots = SqliteRoots::new(vec![at("root")], vec![at("root/store.db")]);
    assert_eq!(roots.check(&url(&at("root/ok.db"))), Ok(()));
    assert!(SqliteRoots::default().check(&url(&at("root/ok.db"))).is_err());
    for (name, cause) in [
        ("root2/out.db", "--sqlite-root"),
        ("root2/missing.db", "--sqlite-root"),
        ("root/../root2/out.db", "--sqlite-root"),
        ("root/link.db", "--sqlite-root"),
        ("root/store.db", "own store"),
        ("root/store.db-wal", "own store"),
        ("root/twin.db", "own store"),
        ("root/missing.db", "does not exist"),
        ("root", "not a file"),
    ] {
        let error = Connector::connect(&url(&at(name)), &roots).await.unwrap_err();
        assert!(matches!(&error, Error::Invalid(text) if text.contains(cause)), "{name}: {error}");
    }
    assert!(!at("root/missing.db").exists());

    let connector = Connector::connect(&url(&at("root/ok.db")), &roots).await.unwrap();
    fs::rename(at("root/link.db"), at("root/ok.db")).unwrap();
    assert!(matches!(connector.query("SELECT 1", PATIENT, 1).await, Err(Error::Invalid(_))));

    fs::write(at("root/notes.txt"), "not a database at all, but long enough for one").unwrap();
    let error = Connector::connect(&url(&at("root/notes.txt")), &roots).await.unwrap_err();
    assert!(error.to_string().contains("not a database"), "{error}");
}

#[tokio::test]
async fn double_quotes_enclose_only_names_but_a_view_may_still_mean_text() {
    let sql = r#"CREATE TABLE t (x); INSERT INTO t VALUES ('a');
        CREATE VIEW loose AS SELECT x || "b" AS y FROM t WHERE x = "a""#;
    let database = Database::new(Sqlite, sql).await;
    let connector = database.connect().await;
    assert_eq!(value(&connector, r#"SELECT "y" || '"c"' FROM "loose" -- "d"#).await, r#"ab"c""#);
    assert_eq!(value(&connector, r#"SELECT "x"`y` FROM [t]"t""#).await, "a");
    let reason = assert_rejected(&connector, r#"SELECT x FROM t WHERE "gone" = 'a'"#).await;
    assert_eq!(reason, "no such column: gone");
    assert_rejected(&connector, r#"SELECT "x"#).await;
}

#[tokio::test]
async fn any_name_in_double_quotes_is_that_name() {
    let database = Database::new(Sqlite, "SELECT 1").await;
    let connector = database.connect().await;
    let (mut random, marks) =
        (StdRng::seed_from_u64(1), Vec::from_iter("\"\"``'[];-/*$ é".chars()));
    for _ in 0..200 {
        let name = String::from_iter((0..5).map(|_| marks[random.random_range(0..marks.len())]));
        let quoted = format!("\"{}\"", name.replace('"', "\"\""));
        let sql = format!("SELECT {quoted} FROM (SELECT 7 AS {quoted})");
        let found = connector.query(&sql, PATIENT, 1).await.unwrap();
        assert_eq!((&found.columns[0], found.rows[0][0].as_deref()), (&name, Some("7")));
        assert_rejected(&connector, &format!("SELECT {quoted}")).await;
    }
}
