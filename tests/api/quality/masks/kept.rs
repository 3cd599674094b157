//! A mask that has reached a column stays until an admin lifts it.

use serde_json::json;
use veinway_tests::{Database, Engine, each, on_each_engine};

use super::{COPY, LIFT, PEOPLE, SAMPLE, Shop, event, shop, temporary};
use crate::setup;

on_each_engine!(
    a_mask_outlives_the_renaming_and_dropping_of_its_origin,
    a_renamed_table_keeps_its_masks,
    a_generated_column_is_masked_like_its_inputs,
    a_lifted_mask_returns_only_with_new_lineage,
);

const MASKED: &str = "1 Ann ***";
const PLAIN: &str = "1 Ann 918273645";

async fn copied(source: Engine) -> Shop {
    let shop = shop(source, "").await;
    shop.job("load", COPY).await;
    shop.mask("people.ssn").await;
    shop
}

async fn a_mask_outlives_the_renaming_and_dropping_of_its_origin(source: Engine) {
    let shop = copied(source).await;
    assert_eq!(shop.row("copy").await, MASKED);
    shop.source.run("ALTER TABLE people RENAME COLUMN ssn TO tax_id").await;
    assert_eq!(shop.row("people").await, MASKED);
    shop.crawl("shop").await;
    assert_eq!([shop.row("people").await, shop.row("copy").await], [MASKED; 2]);
    // Only Postgres can tell that its last column was renamed.
    let (reason, origin) =
        if source == Engine::Postgres { ("TAGGED", "tax_id") } else { ("RENAMED", "ssn") };
    assert_eq!(shop.reasons("people.tax_id").await, [format!("{reason} {origin}")]);
    assert_eq!(shop.reasons("copy.code").await, [format!("LINEAGE {origin}")]);

    shop.change(
        "ALTER TABLE people RENAME COLUMN tax_id TO old_id; ALTER TABLE people ADD tax_id text",
    )
    .await;
    assert_eq!(shop.row("people").await, "1 Ann *** null");
    shop.change("DROP TABLE people").await;
    assert_eq!(shop.row("copy").await, MASKED);
}

async fn a_renamed_table_keeps_its_masks(source: Engine) {
    let shop = copied(source).await;
    shop.change(
        "ALTER TABLE people RENAME TO members; ALTER TABLE members RENAME COLUMN ssn TO tax_id",
    )
    .await;
    assert_eq!(shop.row("members").await, MASKED);
    shop.change(
        "ALTER TABLE copy RENAME TO copy_old;
        CREATE TABLE copy (id integer, label varchar(20), code varchar(20));
        CREATE TABLE other (id integer, label text, code text); INSERT INTO other VALUES (1, 'a', 'b')",
    )
    .await;
    assert_eq!([shop.row("copy_old").await, shop.row("other").await], [MASKED, "1 a b"]);
}

async fn a_generated_column_is_masked_like_its_inputs(source: Engine) {
    let table = "CREATE TABLE staff (id integer, ssn varchar(20),
            tail varchar(20) GENERATED ALWAYS AS (substr(ssn, 2)) STORED,
            next integer GENERATED ALWAYS AS (id + 1) STORED);
        INSERT INTO staff (id, ssn) VALUES (1, '918273645')";
    let shop = shop(source, table).await;
    shop.mask("staff.ssn").await;
    // SQLite does not tell which columns the expression uses.
    let expected = if source == Engine::Sqlite { "1 *** *** ***" } else { "1 *** *** 2" };
    assert_eq!(shop.row("staff").await, expected);
}

async fn a_lifted_mask_returns_only_with_new_lineage(store: Engine) {
    let shop = Shop::on(setup().on(store).await, Engine::Sqlite, PEOPLE).await;
    shop.mask("people.ssn").await;
    shop.job("load", COPY).await;
    shop.job("onward", "INSERT INTO spare SELECT code FROM copy").await;
    let without = "INSERT INTO copy SELECT id, name, '' FROM people";
    shop.job("load", without).await;
    assert_eq!(shop.row("copy").await, MASKED);

    shop.lift("copy.code").await;
    shop.label("Owner", json!({ "name": "ann" }), "copy.code").await;
    shop.change("ALTER TABLE people ADD note text").await;
    assert_eq!([shop.row("copy").await, shop.row("spare").await], [PLAIN, "***"]);
    let trail = "{ auditTrail(filter: { actions: [UNMASK] }) { nodes { subjects { name } } } }";
    assert_eq!(each(&shop.get(trail).await["nodes"], "/subjects/0/name"), ["shop.copy.code"]);

    shop.job("load", COPY).await;
    assert_eq!(shop.row("copy").await, MASKED);
    shop.lift("copy").await;
    shop.job("load", COPY).await;
    assert_eq!(shop.row("copy").await, PLAIN);
    shop.refuses(LIFT, json!({ "id": shop.id("people.ssn").await }), "CONFLICT", "removeTags")
        .await;
}

#[tokio::test]
async fn taking_a_tag_off_or_stopping_it_lifts_what_came_only_from_there() {
    let shop = shop(Engine::Sqlite, "").await;
    shop.job("load", COPY).await;
    shop.job("onward", "INSERT INTO spare SELECT code || label FROM copy").await;
    // The tag comes after the job has gone, and still finds the rows that it copied.
    shop.mutate(format!("deleteAsset(id: {})", shop.id("load").await)).await;
    let tag = shop.mask("people.ssn").await;
    let [ssn, name, code] =
        [shop.id("people.ssn").await, shop.id("people.name").await, shop.id("copy.code").await];
    let seen = async || format!("{} {}", shop.row("copy").await, shop.row("spare").await);
    assert_eq!(seen().await, "1 Ann *** ***");

    for (stopped, expected) in [(true, "1 Ann 918273645 1"), (false, "1 Ann *** ***")] {
        shop.mutate(format!("stopTag(columnId: {code}, tagId: {tag}, stopped: {stopped})")).await;
        assert_eq!(seen().await, expected);
    }
    shop.mutate(format!("addTags(assetId: {name}, tagIds: [{tag}])")).await;
    shop.mutate(format!("removeTags(assetId: {ssn}, tagIds: [{tag}])")).await;
    assert_eq!(seen().await, "1 *** 918273645 ***");
    assert_eq!(shop.reasons("spare.id").await, ["LINEAGE name"]);
    for (mask, expected) in [("null", "1 Ann 918273645 1"), ("WHOLE", "1 *** 918273645 ***")] {
        shop.mutate(format!("updateTag(id: {tag}, input: {{ mask: {mask} }})")).await;
        assert_eq!(seen().await, expected);
    }
    shop.mutate(format!("deleteTag(id: {tag})")).await;
    assert_eq!(seen().await, "1 Ann 918273645 1");
}

#[tokio::test]
async fn a_tag_on_a_table_masks_its_later_columns_and_their_copies() {
    let shop = shop(Engine::Sqlite, "").await;
    let tag = shop.mask("people").await;
    shop.change("ALTER TABLE people ADD note text DEFAULT 'x'").await;
    shop.job("load", "INSERT INTO copy (code) SELECT note FROM people").await;
    assert_eq!([shop.row("people").await, shop.row("copy").await], ["*** *** *** ***", MASKED]);
    shop.mutate(format!("removeTags(assetId: {}, tagIds: [{tag}])", shop.id("people").await)).await;
    assert_eq!(shop.row("copy").await, PLAIN);
}

#[tokio::test]
async fn a_mask_outlives_a_jobs_temporary_tables() {
    for is_batched in [false, true] {
        let shop = shop(Engine::Sqlite, "").await;
        shop.mask("people.ssn").await;
        let (people, copy) = (shop.dataset("people").await, shop.dataset("copy").await);
        let days = [
            event("stage", &people, &temporary("tmp_1"), &[("ssn", "a"), ("name", "b")]),
            event(
                "load",
                &temporary("tmp_1"),
                &copy,
                &[("b", "id"), ("b", "label"), ("a", "code")],
            ),
            event("stage", &people, &temporary("tmp_2"), &[("name", "b")]),
            event(
                "load",
                &temporary("tmp_2"),
                &copy,
                &[("b", "id"), ("b", "label"), ("b", "code")],
            ),
        ];
        for events in days.chunks(if is_batched { 4 } else { 1 }) {
            shop.report(events).await;
        }
        // A run that is overtaken within its batch leaves no columns, so its table counts whole.
        assert_eq!(shop.row("copy").await, if is_batched { "*** *** ***" } else { MASKED });
    }
}

#[tokio::test]
async fn a_run_that_is_reported_late_still_brings_its_masks() {
    let shop = shop(Engine::Sqlite, "").await;
    shop.mask("people.ssn").await;
    let (people, copy) = (shop.dataset("people").await, shop.dataset("copy").await);
    let run =
        |code| event("load", &people, &copy, &[("id", "id"), ("name", "label"), (code, "code")]);
    let earlier = run("ssn");
    shop.report(&[run("name")]).await;
    assert_eq!(shop.row("copy").await, PLAIN);
    shop.report(&[earlier]).await;
    assert_eq!(shop.row("copy").await, MASKED);
}

#[tokio::test]
async fn the_next_dated_folder_is_masked_like_the_last() {
    let next = "CREATE TABLE next AS SELECT * FROM copy";
    let shop = shop(Engine::Sqlite, next).await;
    let folder =
        |day| json!({ "namespace": "s3://lake", "name": format!("people/dt=2026-03-{day}") });
    let columns = [("name", "id"), ("name", "label"), ("ssn", "code")];
    shop.report(&[event("load", &folder("01"), &shop.dataset("copy").await, &columns)]).await;
    let first = "{ assets(kinds: [FILE]) { nodes { ... on File { columns { nodes { id } } } } } }";
    let ssn = shop.get(first).await["nodes"][0]["columns"]["nodes"][1]["id"].take();
    let tag = shop.mask("spare").await;
    shop.mutate(format!("addTags(assetId: {ssn}, tagIds: [{tag}])")).await;

    shop.report(&[event("load", &folder("02"), &shop.dataset("copy").await, &columns)]).await;
    shop.report(&[event("load", &folder("03"), &shop.dataset("next").await, &columns)]).await;
    assert_eq!([shop.row("copy").await, shop.row("next").await], [MASKED; 2]);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_mask_holds_for_a_tables_children_and_parents() {
    let family = "CREATE TABLE staff (pay integer, desk text) INHERITS (people);
        CREATE TABLE chiefs () INHERITS (staff);
        INSERT INTO chiefs VALUES (2, 'Bo', '918273645', 7, 'A1')";
    let shop = shop(Engine::Postgres, family).await;
    shop.mask("people.ssn").await;
    shop.mask("chiefs.pay").await;
    assert_eq!([shop.row("staff").await, shop.row("chiefs").await], ["2 Bo *** *** A1"; 2]);
    assert_eq!(shop.reasons("staff.pay").await, ["INHERITANCE pay"]);
    shop.change(
        "ALTER TABLE chiefs NO INHERIT staff;
        CREATE TABLE guests () INHERITS (people); INSERT INTO guests VALUES (1, 'Ann', '918273645')",
    )
    .await;
    assert_eq!([shop.row("chiefs").await, shop.row("guests").await], ["2 Bo *** *** A1", MASKED]);
}

#[tokio::test]
async fn a_mask_survives_a_merge_a_deletion_and_a_backup() {
    let shop = shop(Engine::Sqlite, "").await;
    shop.mask("people.ssn").await;
    let twin = shop.put_table("twin", &["id", "label", "code"]).await;
    shop.job("load", "INSERT INTO twin SELECT id, name, ssn FROM people").await;
    shop.job("load", "SELECT 1").await;
    let copy = shop.id("copy").await;
    shop.mutate(format!("mergeAssets(from: {twin}, into: {copy})")).await;
    assert_eq!(shop.reasons("copy.code").await, ["MERGED ssn"]);
    shop.mutate(format!("deleteAsset(id: {copy})")).await;
    shop.crawl("shop").await;
    assert_eq!(shop.row("copy").await, MASKED);

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("backup.gz").to_str().unwrap().to_owned();
    shop.setup.run(&["backup", &file]).await.unwrap();
    let key = std::fs::read_to_string(shop.setup.data().join("secret.key")).unwrap();
    let target = setup().env("VEINWAY_SECRET_KEY", key.trim());
    target.run(&["restore", &file]).await.unwrap();
    let restored = Shop { gateway: target.start().await, source: shop.source };
    assert_eq!(restored.row("copy").await, MASKED);
}

#[tokio::test]
async fn a_backup_from_before_masks_were_kept_gets_them() {
    let released = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/released/1");
    let noted = std::fs::read(format!("{released}/answers.json")).unwrap();
    let noted: serde_json::Value = serde_json::from_slice(&noted).unwrap();
    let setup = setup().env("VEINWAY_SECRET_KEY", noted["secretKey"].as_str().unwrap());
    setup.run(&["restore", &format!("{released}/backup.gz")]).await.unwrap();
    let mut gateway = setup.start().await;
    gateway.act_as(noted["apiKey"].as_str().unwrap(), None);
    let masks = "{ column(name: \"mailing.address\") { masks { mask reason origin { name } } } }";
    let expected = json!({ "mask": "EMAIL", "reason": "LINEAGE", "origin": { "name": "email" } });
    assert_eq!(gateway.get(masks).await["masks"][0], expected);
}

#[tokio::test]
async fn an_editor_is_audited_for_rows_and_lifts_nothing() {
    let ((gateway, admin), source) =
        (setup().start_guarded().await, Database::with(Engine::Sqlite, PEOPLE).await);
    gateway.add_source("shop", &source.url).await;
    let mut shop = Shop { gateway, source };
    shop.mask("people.ssn").await;
    shop.job("load", COPY).await;
    let editor = shop.new_key("ed", "EDITOR").await;
    shop.gateway.act_as(&editor, None);
    let rule = shop.rule("low ids", "copy/id", json!({ "range": { "min": 9 } })).await;
    shop.mutate(format!("deleteAsset(id: {})", shop.id("people").await)).await;
    shop.mutate(format!("deleteAsset(id: {})", shop.id("load").await)).await;
    shop.refuses(LIFT, json!({ "id": shop.id("copy.code").await }), "FORBIDDEN", "ADMIN").await;
    assert_eq!(shop.ask(SAMPLE, json!({ "id": rule })).await["rows"], json!([["1", "Ann", "***"]]));

    shop.gateway.act_as(&admin, None);
    let trail =
        "{ auditTrail(filter: { actions: [SAMPLE_ROWS] }) { nodes { actor subjects { name } } } }";
    let entries = shop.get(trail).await["nodes"].take();
    assert_eq!(each(&entries[0]["subjects"], "/name"), ["low ids", "shop.copy"]);
    assert!(matches!(&each(&entries, "/actor")[..], [actor] if actor.ends_with("ed")), "{entries}");
}
