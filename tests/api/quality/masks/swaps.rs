//! Masked values that arrive under the name of something that had none.

use veinway_tests::{Engine, on_each_engine};

use super::*;

on_each_engine!(a_mask_follows_a_table_or_column_that_is_swapped_into_place);

async fn a_mask_follows_a_table_or_column_that_is_swapped_into_place(engine: Engine) {
    let tables = "CREATE TABLE live (id integer, code varchar(20));
        CREATE TABLE staging AS SELECT id, code FROM copy;
        CREATE TABLE card (id integer, code varchar(20), code_new varchar(20));
        INSERT INTO card VALUES (1, NULL, '918273645');";
    let shop = shop(engine, tables).await;
    for column in ["staging.code", "card.code_new", "people.ssn"] {
        shop.mask(column).await;
    }
    shop.change(
        "DROP TABLE live; ALTER TABLE staging RENAME TO live; ALTER TABLE people DROP COLUMN ssn;
        ALTER TABLE card DROP COLUMN code; ALTER TABLE card RENAME COLUMN code_new TO code",
    )
    .await;
    assert_eq!([shop.row("live").await, shop.row("card").await], ["1 ***"; 2]);
    // Merely dropping a masked column hides no other.
    assert_eq!(shop.row("people").await, "1 Ann");
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn postgres_shows_a_swap_that_leaves_no_other_trace() {
    let shop = shop(Engine::Postgres, "").await;
    shop.mask("people.ssn").await;
    shop.change("ALTER TABLE people DROP name; ALTER TABLE people RENAME ssn TO name").await;
    assert_eq!(shop.row("people").await, "1 ***");
}

#[tokio::test]
async fn a_column_that_an_event_leaves_out_of_its_lineage_is_untraced() {
    let shop = shop(Engine::Sqlite, "").await;
    shop.mask("people.ssn").await;
    let (people, copy) = (shop.dataset("people").await, shop.dataset("copy").await);
    shop.report(&[event("load", &people, &copy, &[("id", "id"), ("name", "label")])]).await;
    assert_eq!(shop.row("copy").await, "1 Ann ***");
}
