use veinway_connectors::Patterns;
use veinway_model::{CasePolicy, SourceKind::Mysql};

use crate::{
    connecting,
    database::Database,
    listing::{VENUE, columns, list, names, table, types},
    queries::{assert_rejected, value},
};

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn comments_types_and_partitions_are_there() {
    let sql = "
        ALTER DATABASE COMMENT 'Shared';
        CREATE TABLE sale (
            id int unsigned NOT NULL UNIQUE COMMENT 'Serial', mood enum('up','down'),
            word char(4) DEFAULT 'NULL'
        ) COMMENT '销售';
        CREATE TABLE log (at date, id int) PARTITION BY RANGE (year(at))
            SUBPARTITION BY HASH (id) SUBPARTITIONS 2
            (PARTITION old VALUES LESS THAN (2020), PARTITION new VALUES LESS THAN MAXVALUE)";
    let listing = list(&Database::new(Mysql, sql).await).await;
    assert_eq!(listing.databases[0].comment.as_deref(), Some("Shared"));
    let sale = table(&listing, "sale");
    assert_eq!(sale.comment.as_deref(), Some("销售"));
    assert_eq!(sale.columns[0].comment.as_deref(), Some("Serial"));
    assert_eq!(types(sale), ["int(10) unsigned", "enum('up','down')", "char(4)"]);
    assert_eq!(columns(sale, |column| column.default_value.is_some()), ["word"]);
    assert!(columns(sale, |column| column.is_primary_key).is_empty());
    assert!(sale.facts.created_at.is_some());

    let log = table(&listing, "log");
    assert_eq!(columns(log, |column| column.is_partition_key), ["at"]);
    let parts = &log.facts.partitions;
    let tree: Vec<_> = parts.iter().map(|part| (&*part.name, part.parent.as_deref())).collect();
    let old = Some("old");
    assert_eq!(tree[..4], [("old", None), ("oldsp0", old), ("oldsp1", old), ("new", None)]);
    assert_eq!(parts[0].bound.as_deref(), Some("2020"));
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn names_that_differ_in_case_are_two_tables() {
    let sql = "CREATE TABLE Seat (a int); CREATE TABLE seat (b int)";
    let listing = list(&Database::new(Mysql, sql).await).await;
    assert_eq!(listing.table_case, CasePolicy::Sensitive);
    assert_eq!(columns(table(&listing, "Seat"), |_| true), ["a"]);
    assert_eq!(columns(table(&listing, "seat"), |_| true), ["b"]);
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn a_broken_view_is_unreadable() {
    let database = Database::new(Mysql, &format!(r#"{VENUE} DROP TABLE "Seat""#)).await;
    let listing = list(&database).await;
    assert_eq!(names(&listing), ["hall", "tmp_v1.座位"]);
    assert_eq!(listing.unreadable[0].path, database.path("cheap"));
    assert!(listing.unreadable[0].reason.contains("invalid"), "{:?}", listing.unreadable);
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn with_no_database_a_user_lists_what_they_can_see() {
    let (mut database, other) = tokio::join!(
        Database::new(Mysql, VENUE),
        Database::new(Mysql, "CREATE TABLE elsewhere (x int)")
    );
    let (user, other_name) = (&database.name, &other.name);
    let sql = format!(
        r#"CREATE USER {user} IDENTIFIED BY 'p@ss/'; GRANT SELECT ON "Seat" TO {user};
           GRANT INSERT ON hall TO {user}; GRANT SELECT ON {other_name}.* TO {user}"#
    );
    database.execute(&sql).await;
    database.url.set_path("");
    let connector = connecting::as_own_user(&database).await;
    let listing = connector.list("", &Patterns::default()).await.unwrap();
    assert_eq!((listing.databases.len(), listing.tables.len()), (2, 2));
    assert_eq!(table(&listing, "elsewhere").path, other.path("elsewhere"));
    let seat = table(&listing, "Seat");
    assert_eq!(columns(seat, |column| column.is_primary_key), ["id"]);
    assert_eq!(seat.facts.foreign_keys.len(), 1);
    assert_eq!(listing.unreadable[0].path, database.path("hall"));
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn a_query_moves_no_files_and_keeps_the_sources_zone() {
    let database = Database::new(Mysql, "CREATE TABLE n (x int)").await;
    let connector = database.connect().await;
    assert!(connector.version().await.unwrap().starts_with("MariaDB 1"));
    assert_eq!(value(&connector, "SELECT @@time_zone = @@global.time_zone").await, "1");
    let file = database.folder.path().join("out").display().to_string();
    for sql in [
        format!("SELECT 1 INTO OUTFILE '{file}'"),
        format!("SELECT 1 /*! INTO OUTFILE '{file}' */"),
        format!("LOAD DATA LOCAL INFILE '{file}' INTO TABLE n"),
        "/*M! SET STATEMENT max_statement_time = 0 FOR */ SELECT 1".into(),
    ] {
        assert!(assert_rejected(&connector, &sql).await.contains("read-only query"));
    }
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn a_failed_login_names_its_cause() {
    connecting::a_failed_login_names_its_cause(Mysql, "Access denied", "Unknown database").await;
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn a_cut_crawl_is_an_error() {
    connecting::a_cut_crawl_is_an_error_wherever_it_is_cut(Mysql).await;
}
