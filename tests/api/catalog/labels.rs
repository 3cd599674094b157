//! Tags, classifications, terms and owners.

use serde_json::{Value, json};
use veinway_tests::{Engine, Gateway, each, on_each_engine};

use crate::start;

on_each_engine!(
    labels_are_created_changed_linked_and_deleted,
    names_differ_by_accent_or_emoji_but_not_by_case,
    an_exclusive_classification_allows_one_tag,
    bad_labels_are_refused_and_change_nothing,
);

pub(crate) async fn create(gateway: &Gateway, kind: &str, input: Value) -> Value {
    let create =
        format!("mutation($input: Create{kind}Input!) {{ create{kind}(input: $input) {{ id }} }}");
    gateway.ask(&create, json!({ "input": input })).await["id"].take()
}

pub(crate) const ADD_TAGS: &str = "mutation($asset: ID!, $tags: [ID!]!) { addTags(assetId: $asset, tagIds: $tags) { tags { name } } }";

async fn labels_are_created_changed_linked_and_deleted(store: Engine) {
    let gateway = start(store).await;
    let table = gateway.put_table("dwd.orders", &["amount"]).await;
    let owner = json!({ "name": "finance", "kind": "TEAM", "displayName": "Finance", "email": "finance@example.com" });
    let owner = create(&gateway, "Owner", owner).await;
    let tag = create(
        &gateway,
        "Tag",
        json!({ "name": " gold ", "color": "#fc0", "description": "Reviewed" }),
    )
    .await;
    let term = json!({ "name": "Revenue", "category": "Sales", "synonyms": ["GMV", "gmv", "销售额"], "ownerId": owner });
    let term = create(&gateway, "Term", term).await;
    let ids = json!({ "table": table, "column": gateway.id("orders.amount").await, "tag": tag, "term": term, "owner": owner });

    let link = "mutation($table: ID!, $column: ID!, $tag: ID!, $term: ID!, $owner: ID!) {
        addTags(assetId: $table, tagIds: [$tag, $tag]) { id }
        again: addTags(assetId: $table, tagIds: [$tag]) { id }
        addTerms(assetId: $column, termIds: [$term]) { id }
        addOwners(assetId: $table, ownerIds: [$owner]) { id }
        updateTag(id: $tag, input: { name: \"Gold\", description: null }) { id }
        updateTerm(id: $term, input: { status: APPROVED, definition: \"Money in\" }) { id } }";
    gateway.ask(link, ids.clone()).await;
    let before = gateway.cursor().await;
    gateway.ask(link, ids.clone()).await;
    assert_eq!(gateway.cursor().await, before, "saying it again is no commit");
    let page = "{ table(name: \"orders\") { tags { name color description } owners { kind displayName email }
        columns { nodes { terms { name } } } } }";
    assert_eq!(
        gateway.get(page).await,
        json!({
            "tags": [{ "name": "Gold", "color": "#fc0", "description": null }],
            "owners": [{ "kind": "TEAM", "displayName": "Finance", "email": "finance@example.com" }],
            "columns": { "nodes": [{ "terms": [{ "name": "Revenue" }] }] },
        })
    );
    let glossary = "{ terms(filter: { category: \"sales\", statuses: [APPROVED] }) { nodes {
        definition synonyms owner { name } assets { totalCount nodes { qualifiedName } } } } }";
    assert_eq!(
        gateway.get(glossary).await["nodes"],
        json!([{
            "definition": "Money in",
            "synonyms": ["GMV", "销售额"],
            "owner": { "name": "finance" },
            "assets": { "totalCount": 1, "nodes": [{ "qualifiedName": "dwd.orders.amount" }] },
        }])
    );
    let filtered = "{ tables(filter: { tags: [\"gold\"], owners: [\"Finance\", \"nobody\"], database: \"dwd\" }) { totalCount } }";
    assert_eq!(gateway.get(filtered).await["totalCount"], 1);

    let unlink = "mutation($column: ID!, $tag: ID!, $term: ID!, $owner: ID!) {
        deleteTag(id: $tag) { id } deleteOwner(id: $owner) { id } removeTerms(assetId: $column, termIds: [$term]) { id } }";
    gateway.ask(unlink, ids.clone()).await;
    assert_eq!(
        gateway.get(page).await,
        json!({ "tags": [], "owners": [], "columns": { "nodes": [{ "terms": [] }] } })
    );
    assert_eq!(gateway.get(filtered).await["totalCount"], 0);
    assert_eq!(gateway.get(glossary).await["nodes"][0]["owner"], Value::Null);
    gateway.ask("mutation($term: ID!) { deleteTerm(id: $term) { id } }", ids.clone()).await;
    assert_eq!(gateway.ask("query($term: ID!) { node(id: $term) { id } }", ids).await, Value::Null);
}

async fn names_differ_by_accent_or_emoji_but_not_by_case(store: Engine) {
    let gateway = start(store).await;
    let names = ["resume", "résumé", "🔥", "🧊"];
    for name in names {
        create(&gateway, "Tag", json!({ "name": name })).await;
    }
    gateway
        .refuses(
            "mutation { createTag(input: { name: \"RÉSUMÉ\" }) { id } }",
            json!({}),
            "CONFLICT",
            "résumé",
        )
        .await;
    assert_eq!(each(&gateway.get("{ tags { nodes { name } } }").await["nodes"], "/name"), names);
}

async fn an_exclusive_classification_allows_one_tag(store: Engine) {
    let gateway = start(store).await;
    let table = gateway.put_table("t", &[]).await;
    let group =
        create(&gateway, "Classification", json!({ "name": "Sensitivity", "isExclusive": true }))
            .await;
    let public =
        create(&gateway, "Tag", json!({ "name": "public", "classificationId": group })).await;
    let pii = create(&gateway, "Tag", json!({ "name": "PII", "classificationId": group })).await;
    gateway.ask(ADD_TAGS, json!({ "asset": table, "tags": [public] })).await;
    gateway
        .refuses(ADD_TAGS, json!({ "asset": table, "tags": [pii] }), "CONFLICT", "Sensitivity")
        .await;

    let set = "mutation($id: ID!, $on: Boolean) { updateClassification(id: $id, input: { isExclusive: $on }) { tags { name } } }";
    gateway.ask(set, json!({ "id": group, "on": false })).await;
    assert_eq!(
        each(
            &gateway.ask(ADD_TAGS, json!({ "asset": table, "tags": [pii] })).await["tags"],
            "/name"
        ),
        ["PII", "public"]
    );
    gateway
        .refuses(set, json!({ "id": group, "on": true }), "CONFLICT", "`t` would carry both")
        .await;

    gateway
        .ask("mutation($id: ID!) { deleteClassification(id: $id) { id } }", json!({ "id": group }))
        .await;
    assert_eq!(
        gateway.get("{ tag(name: \"pii\") { name classification { id } } }").await,
        json!({ "name": "PII", "classification": null })
    );
}

async fn bad_labels_are_refused_and_change_nothing(store: Engine) {
    let gateway = start(store).await;
    let table = gateway.put_table("t", &[]).await;
    let tag = create(&gateway, "Tag", json!({ "name": "x".repeat(255) })).await;
    let before = gateway.cursor().await;
    for (kind, input, field, words) in [
        ("Tag", json!({ "name": "x".repeat(256) }), "name", "too long"),
        ("Tag", json!({ "name": "  " }), "name", "empty"),
        ("Tag", json!({ "name": "a", "color": "red;}" }), "color", "#d33"),
        ("Term", json!({ "name": "a", "definition": "\0" }), "definition", "NUL"),
        ("Owner", json!({ "name": "a", "email": "a@b.c\r\nBcc: x" }), "email", "e-mail"),
    ] {
        let create = format!(
            "mutation($input: Create{kind}Input!) {{ create{kind}(input: $input) {{ id }} }}"
        );
        let error = gateway.refuses(&create, json!({ "input": input }), "BAD_INPUT", words).await;
        assert_eq!(error["extensions"]["field"], field);
    }
    gateway
        .refuses(ADD_TAGS, json!({ "asset": table, "tags": [tag, "tag_1"] }), "NOT_FOUND", "tag_1")
        .await;
    gateway
        .refuses(ADD_TAGS, json!({ "asset": "asset_1", "tags": [tag] }), "NOT_FOUND", "asset_1")
        .await;
    gateway
        .refuses(ADD_TAGS, json!({ "asset": tag, "tags": [tag] }), "BAD_INPUT", "asset_1a2b3c")
        .await;
    assert_eq!(gateway.cursor().await, before);
}
