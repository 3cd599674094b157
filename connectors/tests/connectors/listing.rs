//! What a crawl finds, alike on every engine.

use veinway_connectors::Patterns;
use veinway_model::{CasePolicy, Listing, ObservedColumn, ObservedTable, SourceKind, TableType};

use crate::database::Database;

on_every_engine!(
    tables_columns_and_keys_are_as_declared,
    a_view_has_its_columns_and_sql,
    patterns_choose_the_tables,
    statistics_come_from_the_engine,
    an_unchanged_source_lists_alike,
);

pub const VENUE: &str = r#"
    CREATE TABLE hall (city varchar(20) NOT NULL, number integer NOT NULL, PRIMARY KEY (number, city));
    CREATE TABLE "Seat" (
        id integer PRIMARY KEY,
        "zip code" varchar(10) DEFAULT 'none',
        price decimal(9,3) NOT NULL DEFAULT 5.125,
        hall_city varchar(20),
        hall_number integer,
        CONSTRAINT in_hall FOREIGN KEY (hall_number, hall_city) REFERENCES hall (number, city)
    );
    CREATE TABLE "tmp_v1.座位" ("order" integer);
    CREATE VIEW cheap AS SELECT id, price AS cost FROM "Seat" WHERE price < 10;
    INSERT INTO "Seat" (id) VALUES (1), (2), (3);
"#;

pub async fn list(database: &Database) -> Listing {
    database.connect().await.list(&database.name, &Patterns::default()).await.unwrap()
}

pub fn table<'a>(listing: &'a Listing, name: &str) -> &'a ObservedTable {
    listing.tables.iter().find(|table| table.path.name() == name).expect(name)
}

pub fn names(listing: &Listing) -> Vec<&str> {
    listing.tables.iter().map(|table| table.path.name()).collect()
}

pub fn columns(table: &ObservedTable, wanted: fn(&ObservedColumn) -> bool) -> Vec<&str> {
    table.columns.iter().filter(|column| wanted(column)).map(|column| &*column.name).collect()
}

pub fn types(table: &ObservedTable) -> Vec<&str> {
    table.columns.iter().map(|column| column.data_type.as_deref().unwrap()).collect()
}

async fn tables_columns_and_keys_are_as_declared(engine: SourceKind) {
    let database = Database::new(engine, VENUE).await;
    let listing = list(&database).await;
    assert_eq!(names(&listing), ["Seat", "cheap", "hall", "tmp_v1.座位"]);
    assert_eq!(listing.unreadable, []);
    assert_eq!(listing.databases.len(), 1);

    let seat = table(&listing, "Seat");
    assert_eq!(seat.path, database.path("Seat"));
    assert_eq!(seat.path.parent().unwrap(), listing.databases[0].path);
    assert_eq!(seat.table_type, TableType::Managed);
    assert_eq!(columns(seat, |_| true), ["id", "zip code", "price", "hall_city", "hall_number"]);
    assert_eq!(columns(seat, |column| column.is_nullable == Some(false)), ["id", "price"]);
    assert_eq!(columns(seat, |column| column.default_value.is_some()), ["zip code", "price"]);
    assert_eq!(seat.columns[2].default_value.as_deref(), Some("5.125"));
    assert_eq!(columns(seat, |column| column.is_primary_key), ["id"]);
    let hall = table(&listing, "hall");
    assert_eq!(columns(hall, |column| column.is_primary_key), ["city", "number"]);

    let [key] = &seat.facts.foreign_keys[..] else { panic!("{:?}", seat.facts) };
    assert_eq!(key.columns, ["hall_number", "hall_city"]);
    assert_eq!(key.referenced_table, hall.path);
    assert_eq!(key.referenced_columns, ["number", "city"]);

    let (spelled, column_case) = match engine {
        SourceKind::Postgres => (["character varying(10)", "numeric(9,3)"], CasePolicy::Sensitive),
        _ => (["varchar(10)", "decimal(9,3)"], CasePolicy::Insensitive),
    };
    assert_eq!(types(seat)[1..3], spelled);
    assert_eq!(listing.column_case, column_case);
}

async fn a_view_has_its_columns_and_sql(engine: SourceKind) {
    let listing = list(&Database::new(engine, VENUE).await).await;
    let view = table(&listing, "cheap");
    assert_eq!((view.table_type, &view.comment), (TableType::View, &None));
    assert_eq!(columns(view, |_| true), ["id", "cost"]);
    assert!(view.view_sql.as_ref().unwrap().contains("Seat"));
    assert_eq!((view.facts.row_count, view.facts.size_bytes), (None, None));
    assert_eq!(table(&listing, "Seat").view_sql, None);
}

async fn patterns_choose_the_tables(engine: SourceKind) {
    let database = Database::new(engine, VENUE).await;
    let connector = database.connect().await;
    let everything = format!("{}.*", database.name);
    let patterns = Patterns::new(&[everything], &["tmp_*".into(), "cheap".into()]).unwrap();
    assert_eq!(names(&connector.list(&database.name, &patterns).await.unwrap()), ["Seat", "hall"]);

    let nothing = Patterns::new(&["elsewhere.*".into()], &[]).unwrap();
    let listing = connector.list(&database.name, &nothing).await.unwrap();
    assert_eq!((listing.tables, listing.databases), (vec![], vec![]));
}

async fn statistics_come_from_the_engine(engine: SourceKind) {
    let database = Database::new(engine, VENUE).await;
    let analyze = match engine {
        SourceKind::Mysql => r#"ANALYZE TABLE "Seat" PERSISTENT FOR ALL"#,
        _ => r#"ANALYZE "Seat""#,
    };
    database.execute(analyze).await;
    let listing = list(&database).await;
    let facts = &table(&listing, "Seat").facts;
    assert_eq!(facts.row_count, Some(3));
    assert!(facts.size_bytes.unwrap() >= 4096);
    assert!(facts.storage.format.is_some());
    if engine != SourceKind::Sqlite {
        assert_eq!(facts.column_statistics["id"].distinct_count, Some(3.0));
        assert_eq!(facts.column_statistics["price"].distinct_count, Some(1.0));
        assert_eq!(facts.column_statistics["hall_city"].null_fraction, Some(1.0));
    }
}

async fn an_unchanged_source_lists_alike(engine: SourceKind) {
    let sql = "CREATE TABLE a (x integer PRIMARY KEY); CREATE TABLE b (x integer REFERENCES a (x))";
    let database = Database::new(engine, sql).await;
    assert_eq!(list(&database).await, list(&database).await);
}
