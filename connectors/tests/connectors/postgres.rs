use veinway_connectors::Patterns;
use veinway_model::{SourceKind::Postgres, TableType};

use crate::{
    connecting,
    database::Database,
    listing::{VENUE, columns, list, names, table, types},
    queries::{assert_rejected, value},
};

#[tokio::test]
#[ignore = "needs Postgres"]
async fn partitions_at_every_level_belong_to_their_root() {
    let sql = "
        CREATE TABLE sale (month int PRIMARY KEY, region text) PARTITION BY LIST (month);
        CREATE TABLE refund (month int REFERENCES sale);
        CREATE TABLE log (at date, line text) PARTITION BY RANGE (extract(year FROM at));
        DO $$ BEGIN FOR m IN 1..11 LOOP
            EXECUTE format('CREATE TABLE m%s PARTITION OF sale FOR VALUES IN (%s)', m, m);
        END LOOP; END $$;
        CREATE TABLE m12 PARTITION OF sale FOR VALUES IN (12) PARTITION BY HASH (month);
        CREATE SCHEMA cold;
        CREATE TABLE cold.deep PARTITION OF m12 FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        INSERT INTO sale SELECT generate_series(1, 12);
        ALTER TABLE m1 ADD FOREIGN KEY (month) REFERENCES m1;
        ANALYZE sale";
    let listing = list(&Database::new(Postgres, sql).await).await;
    assert_eq!(names(&listing), ["log", "refund", "sale"]);
    let sale = table(&listing, "sale");
    assert_eq!(columns(sale, |column| column.is_partition_key), ["month"]);
    assert_eq!(columns(table(&listing, "log"), |column| column.is_partition_key), ["at"]);
    assert_eq!(sale.properties["partitioned_by"], "LIST (month)");
    assert_eq!(table(&listing, "refund").facts.foreign_keys.len(), 1);
    assert_eq!((sale.facts.row_count, sale.facts.partitions.len()), (Some(12), 13));

    let [first, _, _, twelfth, deep, ..] = &sale.facts.partitions[..] else { panic!() };
    assert_eq!((&*first.name, first.foreign_keys.len()), ("m1", 1));
    assert_eq!(twelfth.bound.as_deref(), Some("FOR VALUES IN (12)"));
    assert_eq!((twelfth.row_count, &twelfth.parent), (Some(1), &None));
    assert_eq!(deep.parent.as_deref(), Some("m12"));
    assert_eq!(deep.path.as_ref().unwrap().parts()[1..], ["cold", "deep"]);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn every_kind_of_relation_and_type_is_there() {
    let sql = r#"
        CREATE TYPE mood AS ENUM ('up', 'down');
        CREATE DOMAIN code AS text NOT NULL;
        CREATE TABLE t (gone int, "Seat" mood, seat code, tags text[],
            twice int GENERATED ALWAYS AS (length(seat) * 2) STORED);
        ALTER TABLE t DROP COLUMN gone;
        COMMENT ON SCHEMA public IS 'Shared'; COMMENT ON TABLE t IS '座位';
        COMMENT ON COLUMN t.seat IS 'Lower';
        CREATE MATERIALIZED VIEW kept AS SELECT seat FROM t WITH NO DATA;
        CREATE FOREIGN DATA WRAPPER inert; CREATE SERVER afar FOREIGN DATA WRAPPER inert;
        CREATE FOREIGN TABLE remote (x int) SERVER afar"#;
    let listing = list(&Database::new(Postgres, sql).await).await;
    assert_eq!(listing.databases[0].comment.as_deref(), Some("Shared"));
    let t = table(&listing, "t");
    assert_eq!(columns(t, |_| true), ["Seat", "seat", "tags", "twice"]);
    assert_eq!(types(t), ["public.mood", "public.code", "text[]", "integer"]);
    assert_eq!(columns(t, |column| column.is_nullable == Some(false)), ["seat"]);
    assert_eq!(
        (t.comment.as_deref(), t.columns[1].comment.as_deref()),
        (Some("座位"), Some("Lower"))
    );
    assert_eq!((t.facts.row_count, t.facts.size_bytes), (None, None));

    let kept = table(&listing, "kept");
    assert_eq!((kept.table_type, kept.columns.len()), (TableType::MaterializedView, 1));
    assert!(kept.view_sql.as_ref().unwrap().ends_with("FROM public.t"));
    let remote = table(&listing, "remote");
    assert_eq!(remote.table_type, TableType::External);
    assert_eq!(remote.facts.storage.location.as_deref(), Some("afar"));
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_table_without_a_grant_is_unreadable() {
    let database = Database::new(Postgres, VENUE).await;
    let user = &database.name;
    let sql = format!(
        r#"CREATE USER {user} PASSWORD 'p@ss/'; GRANT SELECT ON "Seat", cheap, hall TO {user}"#
    );
    database.execute(&sql).await;
    let connector = connecting::as_own_user(&database).await;
    let listing = connector.list("", &Patterns::default()).await.unwrap();
    assert_eq!(names(&listing), ["Seat", "cheap", "hall"]);
    assert_eq!(listing.unreadable.len(), 1);
    assert_eq!(listing.unreadable[0].path, database.path("tmp_v1.座位"));
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_query_runs_in_the_sources_zone_and_cannot_write_through_a_function() {
    let database = Database::new(Postgres, "CREATE SEQUENCE counter").await;
    database
        .execute(&format!("ALTER DATABASE {} SET timezone = 'Asia/Tokyo'", database.name))
        .await;
    let connector = database.connect().await;
    assert!(connector.version().await.unwrap().starts_with("PostgreSQL 1"));
    assert_eq!(value(&connector, "SELECT current_setting('TimeZone')").await, "Asia/Tokyo");
    assert_rejected(&connector, "SELECT nextval('counter')").await;
    assert_rejected(&connector, "SELECT set_config('transaction_read_only', 'off', true)").await;
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_failed_login_names_its_cause() {
    let denied = "password authentication failed";
    connecting::a_failed_login_names_its_cause(Postgres, denied, "does not exist").await;
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_cut_crawl_is_an_error() {
    connecting::a_cut_crawl_is_an_error_wherever_it_is_cut(Postgres).await;
}
