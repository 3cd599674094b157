//! Importing again removes what the project removed, and only that.

use veinway_tests::{Engine, on_each_engine};

use super::*;
use crate::{setup, start};

on_each_engine!(what_the_project_removed_goes_and_can_return, two_projects_keep_their_own_work);

async fn what_the_project_removed_goes_and_can_return(store: Engine) {
    let (gateway, whole) = (start(store).await, Project::shop("dw"));
    import(&gateway, &whole).await;
    let revenue = gateway.id("revenue").await;
    let gold = change(&gateway, "createTag(input: { name: \"gold\" })".into()).await;
    change(&gateway, format!("addTags(assetId: {revenue}, tagIds: [{gold}])")).await;

    let mut shop = whole.clone();
    for field in ["description", "tags", "meta", "columns"] {
        shop.node("revenue")[field].take();
    }
    shop.remove(&["board", "unique_revenue"]);
    assert!(import(&gateway, &shop).await.ends_with("1 removed"));
    let left =
        table(&gateway, "revenue", "description tags { name } owners { id } rules { id }").await;
    let gold = json!([{ "name": "gold" }]);
    assert_eq!(left, json!({ "description": null, "tags": gold, "owners": [], "rules": [] }));
    let name = asset(&gateway, "revenue.name", "description tags { id }").await;
    assert_eq!(name, json!({ "description": null, "tags": [] }));
    assert_eq!(asset(&gateway, "dbt/shop/board", "id").await, json!(null));

    shop.remove(&["revenue"]);
    import(&gateway, &shop).await;
    for name in ["revenue", "dbt/shop/revenue"] {
        assert_eq!(asset(&gateway, name, "id").await, json!(null), "{name}");
    }
    assert!(crate::lineage::edges(&gateway, "customers", "downstream: 1").await.is_empty());
    repeat(&gateway, &shop, json!({})).await;

    import(&gateway, &whole).await;
    assert_eq!(gateway.id("revenue").await, revenue);
    assert_eq!(labels(&gateway, "revenue", "tags").await, ["finance", "gold"]);
    assert_eq!(upstream(&gateway, "revenue.total").await, TOTAL_LINEAGE);
    repeat(&gateway, &whole, json!({})).await;
}

async fn two_projects_keep_their_own_work(store: Engine) {
    let (gateway, mut shop) = (start(store).await, Project::shop("dw"));
    let mut ads = Project::new("ads", "dw");
    let source = ads.add("source", "revenue", &[]);
    (source["description"], source["tags"]) = ("From the shop's team".into(), json!(["input"]));
    ads.model("returns", "table", &["revenue"], "select total from @revenue");
    ads.list("revenue", &["total"]);
    ads.test("not_null", "revenue", "total");
    for project in [&ads, &shop, &ads] {
        import(&gateway, project).await;
    }
    for project in [&shop, &ads] {
        repeat(&gateway, project, json!({})).await;
    }
    let fields = "description tags { name } rules { name }";
    let revenue = table(&gateway, "revenue", fields).await;
    assert_eq!(revenue["description"], "What each customer paid");
    assert_eq!(each(&revenue["tags"], "/name"), ["finance", "input"]);
    assert_eq!(each(&revenue["rules"], "/name"), ["not_null_revenue", "unique_revenue"]);
    assert_eq!(columns(&gateway, "revenue").await, ["name", "total"]);
    assert!(upstream(&gateway, "returns.total").await.contains(&TOTAL_LINEAGE[0].into()));

    shop.remove(&["board", "unique_revenue", "revenue"]);
    import(&gateway, &shop).await;
    let expected = json!({ "description": "From the shop's team", "tags": [{ "name": "input" }],
        "rules": [{ "name": "not_null_revenue" }] });
    assert_eq!(table(&gateway, "revenue", fields).await, expected);
    assert_eq!(upstream(&gateway, "returns").await, ["revenue > returns"]);
}

#[tokio::test]
async fn a_removed_table_stays_if_a_person_declared_it_or_other_sql_uses_it() {
    let (gateway, mut shop) = (start(Engine::Sqlite).await, Project::shop("dw"));
    gateway.put_table("dw.public.revenue", &["name", "total", "note"]).await;
    import(&gateway, &shop).await;
    gateway.record("mail", "INSERT INTO crm.list SELECT name FROM dw.public.customers").await;
    shop.remove(&["board", "unique_revenue", "revenue", "customers"]);
    import(&gateway, &shop).await;
    assert_eq!(columns(&gateway, "revenue").await, ["name", "total", "note"]);
    assert_eq!(asset(&gateway, "revenue", "status").await["status"], "ACTIVE");
    assert_eq!(asset(&gateway, "customers", "status").await["status"], "INFERRED");
    assert_eq!(upstream(&gateway, "crm.list.name").await, ["customers.name > crm.list.name"]);
}

#[tokio::test]
async fn a_manifest_without_compiled_sql_loses_no_lineage() {
    let (gateway, shop) = (start(Engine::Sqlite).await, Project::shop("dw"));
    let mut parsed = shop.clone().uncompiled();
    assert!(import(&gateway, &parsed).await.contains("2 models without compiled SQL"));
    assert_eq!(upstream(&gateway, "revenue").await, TABLE_LINEAGE);

    import(&gateway, &shop).await;
    repeat(&gateway, &parsed, json!({})).await;
    assert_eq!(upstream(&gateway, "revenue").await, TABLE_LINEAGE);
    assert_eq!(upstream(&gateway, "revenue.total").await, TOTAL_LINEAGE);

    parsed.node("revenue")["depends_on"]["nodes"] = json!(["model.shop.paid"]);
    import(&gateway, &parsed).await;
    assert_eq!(upstream(&gateway, "revenue").await, TABLE_LINEAGE[1..]);
    assert_eq!(upstream(&gateway, "stg_orders.amount").await, TOTAL_LINEAGE[..1]);
}

#[tokio::test]
async fn the_artifacts_of_another_target_remove_nothing_unasked() {
    let (gateway, dev) = (start(Engine::Sqlite).await, Project::shop("dev"));
    import(&gateway, &Project::shop("dw")).await;
    let before = gateway.cursor().await;
    let ended = try_import(&gateway, &dev, json!({})).await;
    assert!(
        ended.starts_with("FAILED") && ended.contains("remove 4 of the project's 4"),
        "{ended}"
    );
    assert_eq!(gateway.cursor().await, before);

    let count = async || gateway.get("{ tables { totalCount } }").await["totalCount"].take();
    try_import(&gateway, &dev, json!({ "project": "shop_dev" })).await;
    assert_eq!(count().await, 8);
    try_import(&gateway, &dev, json!({ "allowMassDelete": true })).await;
    assert_eq!(count().await, 4);
}

#[tokio::test]
async fn an_import_lifts_no_mask_and_breaks_no_exclusive_classification() {
    let ((mut gateway, root), mut shop) = (setup().start_guarded().await, Project::shop("dw"));
    let tier = "createClassification(input: { name: \"tier\", isExclusive: true })";
    let tier = change(&gateway, tier.into()).await;
    for name in ["gold", "silver"] {
        change(
            &gateway,
            format!("createTag(input: {{ name: \"{name}\", classificationId: {tier} }})"),
        )
        .await;
    }
    change(&gateway, "createTag(input: { name: \"PII\", mask: WHOLE })".into()).await;
    gateway.act_as(&gateway.new_key("ci", "INGESTER").await, None);
    import(&gateway, &shop).await;

    shop.node("revenue")["columns"].take();
    shop.node("revenue")["tags"] = json!(["gold", "silver"]);
    let ended = try_import(&gateway, &shop, json!({})).await;
    assert!(ended.starts_with("PARTIAL") && ended.contains("keeps the tag `PII`"), "{ended}");
    assert!(ended.contains("did not get the tag `silver`"), "{ended}");
    assert_eq!(labels(&gateway, "revenue", "tags").await, ["gold"]);
    assert_eq!(labels(&gateway, "revenue.name", "tags").await, ["PII"]);
    repeat(&gateway, &shop, json!({})).await;

    gateway.act_as(&root, None);
    try_import(&gateway, &shop, json!({})).await;
    assert!(labels(&gateway, "revenue.name", "tags").await.is_empty());
}

#[tokio::test]
async fn projects_of_one_name_in_two_tenants_are_two() {
    let (mut gateway, root) = setup().start_guarded().await;
    import(&gateway, &Project::shop("dw")).await;
    gateway.get("mutation { createTenant(name: \"other\") { name } }").await;
    gateway.act_as(&root, Some("other"));
    assert!(import(&gateway, &Project::new("shop", "dw")).await.ends_with("0 removed"));
    assert_eq!(asset(&gateway, "revenue", "id").await, json!(null));
    gateway.act_as(&root, None);
    assert_eq!(upstream(&gateway, "revenue").await, TABLE_LINEAGE);
}

#[tokio::test]
async fn a_restored_backup_knows_what_the_project_had() {
    let (gateway, mut shop) = (start(Engine::Sqlite).await, Project::shop("dw"));
    import(&gateway, &shop).await;
    let (folder, restored) = (tempfile::tempdir().unwrap(), setup());
    let file = folder.path().join("backup.gz").to_str().unwrap().to_owned();
    gateway.setup.run(&["backup", &file]).await.unwrap();
    restored.run(&["restore", &file, "--adopt-secret-key"]).await.unwrap();
    shop.remove(&["board"]);
    assert!(import(&restored.start().await, &shop).await.ends_with("1 removed"));
}

#[tokio::test]
async fn a_label_that_a_person_took_off_stays_off_until_they_put_it_back() {
    let (gateway, mut shop) = (crate::start(Engine::Sqlite).await, Project::shop("dw"));
    import(&gateway, &shop).await;
    let revenue = asset(&gateway, "revenue", "id tags { id } owners { id }").await;
    let (id, finance, accounts) =
        (&revenue["id"], &revenue["tags"][0]["id"], &revenue["owners"][0]["id"]);
    change(&gateway, format!("removeTags(assetId: {id}, tagIds: [{finance}])")).await;
    change(&gateway, format!("removeOwners(assetId: {id}, ownerIds: [{accounts}])")).await;
    // Its place in an exclusive classification is free for another, and the import is not partial.
    let group = change(
        &gateway,
        r#"createClassification(input: { name: "Area", isExclusive: true })"#.into(),
    )
    .await;
    change(&gateway, format!("updateTag(id: {finance}, input: {{ classificationId: {group} }})"))
        .await;
    let sales = change(
        &gateway,
        format!(r#"createTag(input: {{ name: "sales", classificationId: {group} }})"#),
    )
    .await;
    change(&gateway, format!("addTags(assetId: {id}, tagIds: [{sales}])")).await;
    repeat(&gateway, &shop, json!({})).await;

    shop.node("revenue")["tags"] = json!(["finance", "daily"]);
    import(&gateway, &shop).await;
    assert_eq!(labels(&gateway, "revenue", "tags").await, ["daily", "sales"]);
    assert_eq!(labels(&gateway, "revenue", "owners").await, [""; 0]);

    // Put back from the history, it is dbt's again.
    let removal =
        asset(&gateway, "revenue", "edits { nodes { editId } }").await["edits"]["nodes"][1].take();
    change(&gateway, format!("revertEdit(id: {})", removal["editId"])).await;
    repeat(&gateway, &shop, json!({})).await;
    assert_eq!(labels(&gateway, "revenue", "owners").await.len(), 1);
    shop.node("revenue")["meta"] = json!({});
    import(&gateway, &shop).await;
    assert_eq!(labels(&gateway, "revenue", "owners").await, [""; 0]);
}
