//! An exported file overwrites nothing that was written after its export.

use serde_json::{Value, json};
use veinway_tests::{Engine, Gateway, each, on_each_engine};

use super::{create, export, import, mutation, refuses_rows, variables};
use crate::start;

on_each_engine!(a_dictionary_keeps_what_was_edited_since_its_export);

async fn describe(gateway: &Gateway, name: &str, text: &str) {
    let describe = "mutation($id: ID!, $text: String) { setDescription(assetId: $id, description: $text) { id } }";
    gateway.ask(describe, json!({ "id": gateway.id(name).await, "text": text })).await;
}

async fn descriptions(gateway: &Gateway) -> Vec<String> {
    let table = gateway.get(r#"{ table(name: "t") { columns { nodes { description } } } }"#).await;
    each(&table["columns"]["nodes"], "/description")
}

/// The numbers of the rows that are conflicts, each of which says these words.
async fn conflicts(gateway: &Gateway, kind: &str, file: &str, words: &str) -> Vec<String> {
    let before = gateway.cursor().await;
    let error =
        gateway.refuses(&mutation(kind), variables(file, json!({})), "CONFLICT", words).await;
    assert_eq!(gateway.cursor().await, before);
    each(&error["extensions"]["rows"], "/row")
}

async fn a_dictionary_keeps_what_was_edited_since_its_export(store: Engine) {
    let gateway = start(store).await;
    gateway.put_table("t", &["a", "b", "c"]).await;
    let tag = create(&gateway, "Tag", json!({ "name": "gold" })).await;
    for column in ["a", "b", "c"] {
        describe(&gateway, &format!("t.{column}"), &format!("old {column}")).await;
    }
    let link = format!("Tags(assetId: {}, tagIds: [{tag}]) {{ id }}", gateway.id("t.a").await);
    gateway.get(&format!("mutation {{ add{link} }}")).await;
    let file = export(&gateway, "Dictionary", "COMMA").await;
    describe(&gateway, "t.a", "theirs").await;
    gateway.get(&format!("mutation {{ remove{link} }}")).await;

    // As a spreadsheet may save it again, too.
    let resaved = file.replace("old a", " old a ").replace("gold", "GOLD;").replace("\r\n", "\n");
    let before = gateway.cursor().await;
    for (file, replace) in [(&file, false), (&file, true), (&resaved, true)] {
        let report = import(&gateway, "Dictionary", file, json!({ "replace": replace })).await;
        assert_eq!(
            (&report["changedRowCount"], &report["uneditedRowCount"]),
            (&json!(0), &json!(4))
        );
    }
    assert_eq!(gateway.cursor().await, before);

    let edited = file.replace("old b", "mine");
    for changed in [1, 0] {
        assert_eq!(
            import(&gateway, "Dictionary", &edited, json!({})).await["changedRowCount"],
            changed
        );
    }
    assert_eq!(descriptions(&gateway).await, ["theirs", "mine", "old c"]);

    let both = edited.replace("old a", "mine").replace("old c", "mine");
    assert_eq!(
        conflicts(&gateway, "Dictionary", &both, "description and tags of `t.a`").await,
        ["3"]
    );
    import(&gateway, "Dictionary", &both, json!({ "overwrite": true })).await;
    assert_eq!(descriptions(&gateway).await, ["mine"; 3]);
}

#[tokio::test]
async fn a_version_counts_only_for_the_asset_that_it_was_exported_with() {
    let (gateway, other) = tokio::join!(start(Engine::Sqlite), start(Engine::Sqlite));
    gateway.put_table("t", &["a", "b"]).await;
    describe(&gateway, "t.a", "shared").await;
    create(&gateway, "Term", json!({ "name": "Churn", "definition": "Gone" })).await;
    let file = export(&gateway, "Dictionary", "COMMA").await;
    other.put_table("t", &["a", "b"]).await;
    import(&other, "Dictionary", &file, json!({})).await;
    assert_eq!(descriptions(&other).await, ["shared", "null"]);
    let terms = export(&gateway, "Terms", "COMMA").await;
    assert_eq!(import(&other, "Terms", &terms, json!({})).await["changedRowCount"], 1);

    // A row that was copied to describe another column, or to begin another term.
    let lines: Vec<_> = file.lines().collect();
    let copied = format!("{}\n{}", lines[0], lines[2].replace(",a,", ",b,"));
    import(&gateway, "Dictionary", &copied, json!({})).await;
    assert_eq!(descriptions(&gateway).await, ["shared"; 2]);
    import(&gateway, "Terms", terms.replace("Churn", "Lapse"), json!({})).await;
    assert_eq!(gateway.get("{ terms { totalCount } }").await["totalCount"], 2);

    let damaged = variables(copied.replace("---", "-"), json!({}));
    refuses_rows(&gateway, "Dictionary", damaged, &[(2, "export version: is not as it was")]).await;
}

#[tokio::test]
async fn a_glossary_keeps_what_was_edited_renamed_or_deleted_since_its_export() {
    let (gateway, mut ids) = (start(Engine::Sqlite).await, Vec::<Value>::new());
    for name in ["A", "B", "C", "D"] {
        ids.push(create(&gateway, "Term", json!({ "name": name, "definition": "old" })).await);
    }
    let file = export(&gateway, "Terms", "COMMA").await;
    let [a, b, c, _] = &ids[..] else { unreachable!() };
    gateway
        .get(&format!(
            r#"mutation {{ a: updateTerm(id: {a}, input: {{ status: APPROVED }}) {{ id }}
        b: updateTerm(id: {b}, input: {{ name: "Bee" }}) {{ id }} deleteTerm(id: {c}) {{ id }} }}"#
        ))
        .await;
    assert_eq!(
        import(&gateway, "Terms", &file, json!({ "replace": true })).await["changedRowCount"],
        0
    );
    let edited = file.replace("old", "new");
    assert_eq!(conflicts(&gateway, "Terms", &edited, "the status of `A`").await, ["2", "3", "4"]);
}
