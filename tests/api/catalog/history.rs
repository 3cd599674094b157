//! Nothing that a person wrote is overwritten unseen, and all of it can be had back.

use itertools::Itertools;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};
use veinway_tests::{Engine, Gateway, each, on_each_engine};

use super::{labels::create, support::*};
use crate::{setup, start};

on_each_engine!(
    a_push_never_replaces_what_a_person_wrote,
    every_curated_value_has_a_history_and_can_be_put_back,
    a_deleted_label_returns_with_its_links,
    a_stale_version_is_a_conflict,
);

const REVERT: &str =
    "mutation($id: ID!, $version: String) { revertEdit(id: $id, version: $version) { id } }";

/// Runs a mutation whose reply has an `id`, and returns that.
async fn change(gateway: &Gateway, call: String) -> Value {
    gateway.get(&format!("mutation {{ {call} {{ id }} }}")).await["id"].take()
}

async fn edits(gateway: &Gateway, subject: &Value) -> Vec<Value> {
    let query = "query($id: ID) { edits(filter: { subjectId: $id }, first: 500) {
        nodes { editId actor kind operation origin subjectName changes { field before after } } } }";
    gateway.ask(query, json!({ "id": subject })).await["nodes"].as_array().unwrap().clone()
}

/// Each edit, newest first, like `orders.id description: a > b`.
async fn told(gateway: &Gateway, subject: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap_or("-").to_owned();
    let field = |it: &Value| {
        format!("{}: {} > {}", text(&it["field"]), text(&it["before"]), text(&it["after"]))
    };
    let tell = |edit: &Value| {
        let changes = edit["changes"].as_array().unwrap().iter().map(field).join(", ");
        format!("{} {changes}", text(&edit["subjectName"]))
    };
    edits(gateway, subject).await.iter().map(tell).collect()
}

/// Reverts the edit of this subject that is `back` places before its latest.
async fn revert(gateway: &Gateway, subject: &Value, back: usize) {
    gateway.ask(REVERT, json!({ "id": edits(gateway, subject).await[back]["editId"] })).await;
}

async fn a_push_never_replaces_what_a_person_wrote(store: Engine) {
    let (mut gateway, _) = setup().on(store).await.start_guarded().await;
    let ingester = gateway.new_key("ci", "INGESTER").await;
    let (editor, viewer) =
        (gateway.new_key("steward", "EDITOR").await, gateway.new_key("bi", "VIEWER").await);
    let pushed = |text: Value| json!({ "name": "orders", "description": text, "columns": [{ "name": "id", "description": text }] });
    gateway.act_as(&ingester, None);
    let orders = put(&gateway, PUT_TABLE, pushed("generated".into())).await;
    let column = gateway.id("orders.id").await;
    gateway.act_as(&editor, None);
    for id in [&orders, &column] {
        gateway.ask(DESCRIBE, json!({ "id": id, "text": "With care" })).await;
    }
    gateway.act_as(&ingester, None);
    put(&gateway, PUT_TABLE, pushed("generated again".into())).await;
    let both = json!([{ "origin": "PERSON", "text": "With care" }, { "origin": "API", "text": "generated again" }]);
    for id in [&orders, &column] {
        assert_eq!(node(&gateway, id, "descriptions { origin text }").await["descriptions"], both);
    }
    put(&gateway, PUT_TABLE, pushed(Value::Null)).await;
    assert_eq!(node(&gateway, &column, "description").await["description"], "With care");

    gateway.act_as(&viewer, None);
    let history = json!(edits(&gateway, &column).await);
    assert_eq!(each(&history, "/actor"), ["key:ci", "key:ci", "key:steward"]);
    assert_eq!(each(&history, "/origin"), ["API", "API", "PERSON"]);
    assert_eq!(each(&history, "/operation"), ["REMOVED", "CHANGED", "ADDED"]);
    assert_eq!(node(&gateway, &orders, "edits { totalCount }").await["edits"]["totalCount"], 6);
    gateway.refuses(REVERT, json!({ "id": history[0]["editId"] }), "FORBIDDEN", "EDITOR").await;
}

async fn every_curated_value_has_a_history_and_can_be_put_back(store: Engine) {
    let (gateway, _shop) = crawled(store, "CREATE TABLE orders (id int, total int)").await;
    let (orders, total) = (gateway.id("orders").await, gateway.id("orders.total").await);
    for text in ["In cents", "oops"] {
        gateway.ask(DESCRIBE, json!({ "id": total, "text": text })).await;
    }
    revert(&gateway, &total, 0).await;
    let steps = told(&gateway, &total).await;
    let steps = steps.iter().map(|edit| edit.split_once(": ").unwrap().1).collect_vec();
    assert_eq!(steps, ["oops > In cents", "In cents > oops", "- > In cents"]);

    // Reverting one edit leaves a later one of another field.
    let sales = create(&gateway, "Owner", json!({ "name": "sales" })).await;
    let term = create(
        &gateway,
        "Term",
        json!({ "name": "GMV", "definition": "Money in", "ownerId": sales }),
    )
    .await;
    change(
        &gateway,
        format!(r#"updateTerm(id: {term}, input: {{ definition: "?", ownerId: null }})"#),
    )
    .await;
    change(&gateway, format!("updateTerm(id: {term}, input: {{ status: APPROVED }})")).await;
    revert(&gateway, &term, 1).await;
    assert_eq!(
        told(&gateway, &term).await[..2],
        ["GMV definition: ? > Money in, owner: - > sales", "GMV status: DRAFT > APPROVED"]
    );
    let creation = edits(&gateway, &term).await.pop().unwrap();
    gateway.refuses(REVERT, json!({ "id": creation["editId"] }), "BAD_INPUT", "deleting it").await;

    change(&gateway, format!("addTerms(assetId: {orders}, termIds: [{term}])")).await;
    change(&gateway, format!("removeTerms(assetId: {orders}, termIds: [{term}])")).await;
    revert(&gateway, &orders, 0).await;
    assert_eq!(
        node(&gateway, &orders, "terms { name }").await["terms"],
        json!([{ "name": "GMV" }])
    );

    let rule = format!(
        r#"name: "positive", tableId: {orders}, column: "total", check: {{ range: {{ min: 0 }} }}, schedule: "0 0 29 2 *""#
    );
    let rule = change(&gateway, format!("createQualityRule(input: {{ {rule} }})")).await;
    let saved = async || {
        table(
            &gateway,
            "orders",
            "rules { id name check schedule isEnabled column { name } version }",
        )
        .await
    };
    let original = saved().await;
    change(&gateway, format!(r#"updateQualityRule(id: {rule}, input: {{ column: "id", check: {{ notNull: {{}} }} }})"#)).await;
    assert!(
        told(&gateway, &orders).await[0]
            .starts_with(r#"positive column: total > id, check: {"range":{"#)
    );
    revert(&gateway, &rule, 0).await;
    assert_eq!(saved().await, original);
    change(&gateway, format!("deleteQualityRule(id: {rule})")).await;
    let deletion = json!({ "id": edits(&gateway, &rule).await[0]["editId"] });
    gateway
        .refuses(
            REVERT,
            json!({ "id": edits(&gateway, &rule).await[1]["editId"] }),
            "CONFLICT",
            "deletion first",
        )
        .await;
    gateway.ask(REVERT, deletion.clone()).await;
    assert_eq!(saved().await, original);
    gateway.refuses(REVERT, deletion, "CONFLICT", "back already").await;

    // Files of definitions and spreadsheets are edits too.
    gateway.get(r#"mutation { applyDefinitions(input: { terms: [{ name: "GMV", definition: "As code" }] }) { terms } }"#).await;
    gateway.get(r#"mutation { importTerms(input: { file: { csv: "term,category\nGMV,Sales" } }) { rowCount } }"#).await;
    assert_eq!(
        told(&gateway, &term).await[..2],
        ["GMV category: - > Sales", "GMV definition: Money in > As code, owner: sales > -"]
    );
}

async fn a_deleted_label_returns_with_its_links(store: Engine) {
    let gateway = start(store).await;
    let users = gateway.put_table("users", &["email"]).await;
    gateway.record("copy", "INSERT INTO mailing SELECT email FROM users").await;
    let email = gateway.id("users.email").await;
    let group = create(&gateway, "Classification", json!({ "name": "Sensitivity" })).await;
    let tag =
        json!({ "name": "PII", "propagates": true, "color": "red", "classificationId": group });
    let (tag, team) = (
        create(&gateway, "Tag", tag).await,
        create(&gateway, "Owner", json!({ "name": "web" })).await,
    );
    let term = create(&gateway, "Term", json!({ "name": "User", "ownerId": team })).await;
    change(&gateway, format!("addTags(assetId: {email}, tagIds: [{tag}])")).await;
    change(&gateway, format!("addOwners(assetId: {users}, ownerIds: [{team}])")).await;
    change(&gateway, format!("addTerms(assetId: {users}, termIds: [{term}])")).await;
    let everything = r#"{ tables { nodes { owners { id } terms { id name owner { name } } columns { nodes {
        tags { id name color classification { id name } } tagFlows { inheritedFrom { id } } } } } } }"#;
    let before = gateway.get(everything).await;
    for (kind, id) in [("Tag", tag), ("Classification", group), ("Owner", team), ("Term", term)] {
        change(&gateway, format!("delete{kind}(id: {id})")).await;
        assert_ne!(gateway.get(everything).await, before);
        revert(&gateway, &id, 0).await;
        assert_eq!(gateway.get(everything).await, before, "{kind}");
    }
    let found = r#"{ search(query: "", filter: { tags: ["PII"], kinds: [COLUMN] }, fresh: true) { totalCount } }"#;
    assert_eq!(gateway.get(found).await["totalCount"], 2);
}

async fn a_stale_version_is_a_conflict(store: Engine) {
    let (gateway, _shop) = crawled(store, "CREATE TABLE orders (id int)").await;
    let orders = gateway.id("orders").await;
    let rule = format!(
        r#"createQualityRule(input: {{ name: "x", tableId: {orders}, check: {{ volume: {{ min: 1 }} }} }})"#
    );
    let mut updates = vec![(
        orders.clone(),
        "Table",
        "version: descriptionVersion",
        "setDescription(assetId: $id, description: $text, version: $version)".to_owned(),
    )];
    for kind in ["QualityRule", "Tag", "Classification", "Term", "Owner"] {
        let id = match kind {
            "QualityRule" => change(&gateway, rule.clone()).await,
            _ => create(&gateway, kind, json!({ "name": "x" })).await,
        };
        updates.push((
            id,
            kind,
            "version",
            format!("update{kind}(id: $id, input: {{ name: $text }}, version: $version)"),
        ));
    }
    for (id, kind, field, call) in updates {
        let read = format!("{{ node(id: {id}) {{ ... on {kind} {{ {field} }} }} }}");
        let update =
            format!("mutation($id: ID!, $text: String, $version: String) {{ {call} {{ id }} }}");
        let sent = |text: &str, version: &Value| json!({ "id": id, "text": text, "version": version["version"] });
        let seen = gateway.get(&read).await;
        // A run of the rule, like any other write of the server's, is no edit.
        gateway.get("mutation { runQualityChecks(wait: true) { id } }").await;
        gateway.ask(&update, sent("first", &seen)).await;
        let error =
            gateway.refuses(&update, sent("second", &seen), "CONFLICT", "last by local").await;
        assert_eq!(error["extensions"]["field"], "version");
        let undo =
            json!({ "id": edits(&gateway, &id).await[0]["editId"], "version": seen["version"] });
        gateway.refuses(REVERT, undo, "CONFLICT", "has been changed").await;
        gateway.ask(&update, sent("second", &gateway.get(&read).await)).await;
    }
}

#[tokio::test]
async fn reverting_takes_the_role_that_the_change_would() {
    let (mut gateway, operator) = setup().start_guarded().await;
    gateway.put_table("users", &["email"]).await;
    let (email, tag) =
        (gateway.id("users.email").await, create(&gateway, "Tag", json!({ "name": "PII" })).await);
    change(&gateway, format!("updateTag(id: {tag}, input: {{ mask: WHOLE }})")).await;
    change(&gateway, format!("addTags(assetId: {email}, tagIds: [{tag}])")).await;
    let latest = [edits(&gateway, &tag).await.remove(0), edits(&gateway, &email).await.remove(0)];
    gateway.get(r#"mutation { createTenant(name: "second") { name } }"#).await;
    gateway.act_as(&gateway.new_key("steward", "EDITOR").await, None);
    for edit in &latest {
        gateway.refuses(REVERT, json!({ "id": edit["editId"] }), "FORBIDDEN", "UNMASK").await;
    }

    gateway.act_as(&operator, Some("second"));
    for subject in [&Value::Null, &tag, &email] {
        assert_eq!(edits(&gateway, subject).await, Vec::<Value>::new());
    }
    gateway.refuses(REVERT, json!({ "id": latest[0]["editId"] }), "NOT_FOUND", "edit").await;
}

#[tokio::test]
async fn the_command_line_lists_and_reverts_edits() {
    let gateway = start(Engine::Sqlite).await;
    let orders = gateway.put_table("orders", &["id"]).await;
    for text in ["Paid\nand \u{1b}[31mshipped", "oops"] {
        gateway.ask(DESCRIBE, json!({ "id": orders, "text": text })).await;
    }
    let listed = String::from_utf8(gateway.cli(&["history", "orders"]).await.stdout).unwrap();
    let latest = listed.lines().nth(1).unwrap().split_whitespace().collect_vec();
    assert_eq!(
        latest[2..],
        ["local", "orders", "description", "Paid", "and", "[31mshipped", "oops"]
    );
    assert!(gateway.cli(&["revert", latest[0]]).await.status.success());
    assert!(
        node(&gateway, &orders, "description").await["description"].to_string().contains("Paid")
    );
    assert_eq!(gateway.cli(&["history", "missing"]).await.status.code(), Some(2));
}

/// Whatever people do, reverting their edits from the latest back leads through each earlier state.
#[tokio::test]
async fn reverting_random_edits_in_reverse_restores_every_state() {
    let (gateway, mut random) = (start(Engine::Sqlite).await, StdRng::seed_from_u64(14));
    let assets = [gateway.put_table("t", &["a"]).await, gateway.id("t.a").await];
    let mut labels = Vec::new();
    for (kind, n) in ["Tag", "Term", "Owner"].into_iter().cartesian_product(0..3) {
        labels.push((kind, create(&gateway, kind, json!({ "name": format!("n{n}") })).await));
    }
    let state = async || {
        let of = "description tags { name } terms { name } owners { name }";
        let all = format!("{{ tags {{ nodes {{ version }} }} terms {{ nodes {{ version }} }} owners {{ nodes {{ version }} }}
            table(name: \"t\") {{ {of} columns {{ nodes {{ {of} }} }} }} }}");
        gateway.send(&all, json!({})).await["data"].take()
    };
    let mut trail = Vec::new();
    for step in 0..120 {
        let (before, asset) = (state().await, assets.choose(&mut random).unwrap());
        let ((kind, id), owner) = (labels.choose(&mut random).unwrap(), &labels[6 + step % 3].1);
        let link = format!("{kind}s(assetId: {asset}, {}Ids: [{id}])", kind.to_lowercase());
        let call = match random.random_range(0..30) {
            0 => format!("delete{kind}(id: {id})"),
            1..10 => format!("add{link}"),
            10..15 => format!("remove{link}"),
            15..19 => format!("update{kind}(id: {id}, input: {{ name: \"n{step}\" }})"),
            19..23 => {
                format!("updateTerm(id: {}, input: {{ ownerId: {owner} }})", labels[3 + step % 2].1)
            }
            23..25 => format!("setDescription(assetId: {asset})"),
            _ => format!("setDescription(assetId: {asset}, description: \"text {step}\")"),
        };
        gateway.send(&format!("mutation {{ {call} {{ id }} }}"), json!({})).await;
        if state().await != before {
            trail.push((
                call,
                gateway.get("{ edits(first: 1) { nodes { editId } } }").await,
                before,
            ));
        }
    }
    assert!(trail.len() > 50 && trail.iter().any(|(call, ..)| call.starts_with("delete")));
    for (call, latest, before) in trail.into_iter().rev() {
        gateway.ask(REVERT, json!({ "id": latest["nodes"][0]["editId"] })).await;
        assert_eq!(state().await, before, "reverting {call}");
    }
}
