//! Tables and columns.

use serde_json::json;
use veinway_tests::{Database, Engine, each, on_each_engine};

use super::*;
use crate::{setup, start};

on_each_engine!(descriptions_and_labels_are_set, every_bad_row_is_reported);

async fn descriptions_and_labels_are_set(store: Engine) {
    let gateway = start(store).await;
    gateway.put_table("ods.users", &["id", "email"]).await;
    gateway.put_table("dwd.users", &["email"]).await;
    gateway.record("copy", "INSERT INTO dwd.users SELECT email FROM ods.users").await;
    create(&gateway, "Tag", json!({ "name": "PII", "propagates": true })).await;
    let file = "Schema,Table,Column,Description,Owners,Tags,Checked by
        ods,users,,Everyone,crm,\"gold; \"\"a,b\"\"\",x
        ods,USERS,Email,Where to write,,pii,";
    let (untouched, options) = (gateway.cursor().await, json!({ "createLabels": true }));
    let dry = json!({ "createLabels": true, "dryRun": true });
    let dry = import(&gateway, "Dictionary", file, dry).await;
    assert_eq!(gateway.cursor().await, untouched);
    assert_eq!(import(&gateway, "Dictionary", file, options).await, dry);
    assert_eq!(each(&dry["createdLabels"], ""), ["owner crm", "tag gold", "tag a,b"]);
    assert_eq!(dry["ignoredColumns"], json!(["Checked by"]));
    assert_eq!(each(&dry["changes"], "/row"), ["2", "2", "2", "3", "3"]);
    let tails = async || {
        let all = lines(&gateway, "Dictionary").await;
        all.iter().map(|line| line.replace("MANAGED", "")).collect::<Vec<_>>()
    };
    assert_eq!(
        tails().await,
        [
            ",dwd.users,,,,,,,",
            ",dwd.users,email,,,,,,PII",
            ",ods.users,,,Everyone,crm,\"\"\"a,b\"\"; gold\",,",
            ",ods.users,id,,,,,,",
            ",ods.users,email,,Where to write,,PII,,",
        ]
    );
    let trail = "{ auditTrail(first: 1) { nodes { action subjects { name } } } }";
    let entry = gateway.get(trail).await["nodes"][0].take();
    assert_eq!(entry["action"], "IMPORT_SHEET");
    assert!(each(&entry["subjects"], "/name").contains(&"ods.users.email".into()));

    let fewer = "table,column,description,tags\nods.users,,,gold\nods.users,email,,";
    let kept = import(&gateway, "Dictionary", fewer, json!({})).await;
    assert_eq!((&kept["changedRowCount"], &kept["keptCount"]), (&json!(0), &json!(4)));
    import(&gateway, "Dictionary", fewer, json!({ "replace": true })).await;
    assert_eq!(tails().await[1..3], [",dwd.users,email,,,,,,", ",ods.users,,,,crm,gold,,"]);
}

#[tokio::test]
async fn describing_tables_alone_reaches_search_and_leaves_their_columns() {
    let gateway = start(Engine::Sqlite).await;
    gateway.put_table("ods.users", &["id", "email"]).await;
    let page = r#"{ table(name: "ods.users") {
        description columns { totalCount } schemaVersions { totalCount } } }"#;
    let mut expected = gateway.get(page).await;
    import(&gateway, "Dictionary", "table,description\nods.users,Everyone", json!({})).await;
    expected["description"] = json!("Everyone");
    assert_eq!(gateway.get(page).await, expected);
    for (text, names) in [("everyone", &["users"][..]), ("email", &["email", "users"])] {
        let only = "filter: { kinds: [TABLE, COLUMN] }, fresh: true";
        let search = format!("{{ search(query: {text:?}, {only}) {{ nodes {{ name }} }} }}");
        assert_eq!(each(&gateway.get(&search).await["nodes"], "/name"), names);
    }
}

async fn every_bad_row_is_reported(store: Engine) {
    let gateway = start(store).await;
    gateway.put_table("a.users", &["id", "Seat", "seat"]).await;
    gateway.put_table("b.users", &["id"]).await;
    let level = json!({ "name": "Level", "isExclusive": true });
    let level = create(&gateway, "Classification", level).await;
    for name in ["open", "secret"] {
        create(&gateway, "Tag", json!({ "name": name, "classificationId": level })).await;
    }
    let file = "Our tables\r\n\r\nsource,table,column,description,tags\r
        ,a.users,,\"fine,\r\nin two lines\",\r\n\r\n\r
        ,users,,,\r
        ,orders,,,\r
        shop,a.users,,,\r
        ,a.users,name,,\r
        ,a.users,SEAT,,\r
        ,a.users,,again,\r
        ,a.users,id,,open; secret\r
        ,b.users,id,,missing\r
        ,,id,,\r
        ,b.users,,one, two,\r
        ,a.users,Seat,\"never closed,\r
        ,a.users,seat,swallowed,\r\n";
    let expected = [
        (7, "could mean 2 assets"),
        (8, "there is no table `orders`"),
        (9, "there is no source `shop`"),
        (10, "has no column `name`"),
        (11, "several columns like `SEAT`"),
        (12, "is also in row 4"),
        (13, "would carry both `open` and `secret`"),
        (14, "there is no tag `missing`"),
        (15, "table: may not be empty"),
        (16, "has 6 cells, and the header has 5"),
        (17, "a quote that is not closed"),
    ];
    refuses_rows(&gateway, "Dictionary", variables(file, json!({})), &expected).await;
    let misspelt = variables("table,column,descripton\na.users,id,x", json!({}));
    gateway.refuses(&mutation("Dictionary"), misspelt, "BAD_INPUT", "none of the columns").await;
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_sources_comment_stays_the_sources() {
    let sql = "CREATE TABLE t (a int); COMMENT ON COLUMN t.a IS E' =first\\r\\nline '";
    let (gateway, shop) =
        (start(Engine::Sqlite).await, Database::with(Engine::Postgres, sql).await);
    gateway.add_source("shop", &shop.url).await;
    let exported = export(&gateway, "Dictionary", "COMMA").await;
    assert!(exported.contains("=first"), "{exported}");
    let origins = async || {
        let column = gateway.get("{ column(name: \"t.a\") { descriptions { origin } } }").await;
        each(&column["descriptions"], "/origin")
    };
    for file in [&*exported, "table,column,description\nt,a,"] {
        let report = import(&gateway, "Dictionary", file, json!({ "replace": true })).await;
        assert_eq!(
            (&report["changedRowCount"], origins().await),
            (&json!(0), vec!["CRAWL".into()])
        );
    }
    import(&gateway, "Dictionary", "table,column,description\nt,a,Mine", json!({})).await;
    assert_eq!(origins().await, ["PERSON", "CRAWL"]);
    import(&gateway, "Dictionary", exported, json!({ "overwrite": true })).await;
    assert_eq!(origins().await, ["CRAWL"]);
}

#[tokio::test]
async fn tables_of_one_name_are_told_apart_by_their_source() {
    let (gateway, shop) = (start(Engine::Sqlite).await, Database::new(Engine::Sqlite).await);
    shop.run("CREATE TABLE t (a, \"a \")").await;
    gateway.add_source("shop", &shop.url).await;
    let name =
        gateway.get("{ table(name: \"t\") { qualifiedName } }").await["qualifiedName"].take();
    let name = name.as_str().unwrap();
    gateway.put_table(&format!("x.{name}"), &[]).await;
    let file = "source,table,column,description\nshop,t,a ,Padded\nshop,t,a,Plain";
    let report = import(&gateway, "Dictionary", file, json!({})).await;
    assert_eq!(each(&report["changes"], "/name"), [format!("{name}.a "), format!("{name}.a")]);
}

#[tokio::test]
async fn an_import_keeps_to_its_role_and_its_tenant() {
    let (mut gateway, operator) = setup().start_guarded().await;
    gateway.put_table("t", &["a"]).await;
    create(&gateway, "Tag", json!({ "name": "PII", "mask": "WHOLE" })).await;
    gateway.get("mutation { createTenant(name: \"second\") { name } }").await;
    gateway.act_as(&gateway.new_key("editor", "EDITOR").await, None);
    let tagging = "table,column,tags\nt,a,PII";
    import(&gateway, "Dictionary", tagging, json!({})).await;
    let unmasking = variables("table,column,tags\nt,a,", json!({ "replace": true }));
    refuses_rows(&gateway, "Dictionary", unmasking, &[(2, "needs the role ADMIN")]).await;

    gateway.act_as(&operator, Some("second"));
    assert!(lines(&gateway, "Dictionary").await.is_empty());
    refuses_rows(&gateway, "Dictionary", variables(tagging, json!({})), &[(2, "no table")]).await;
}
