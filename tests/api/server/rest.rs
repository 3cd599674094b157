//! The REST routes, on the demo.

use reqwest::Method;
use serde_json::{Value, json};
use veinway_tests::{Gateway, each};

use crate::setup;

/// The status and the whole body, for a call like `GET /path`.
async fn send(gateway: &Gateway, call: &str, body: Value) -> (u16, Value) {
    let (method, path) = call.split_once(' ').unwrap();
    let request =
        gateway.http.request(method.parse::<Method>().unwrap(), format!("{}{path}", gateway.url));
    let response = if body.is_null() { request } else { request.json(&body) }.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

async fn call(gateway: &Gateway, call: &str, body: Value) -> Value {
    let (status, mut reply) = send(gateway, call, body).await;
    assert_eq!((status, &reply["code"]), (200, &json!(0)), "{call} gave {reply}");
    reply["data"].take()
}

async fn get(gateway: &Gateway, path: &str) -> Value {
    call(gateway, &format!("GET {path}"), Value::Null).await
}

async fn fails(gateway: &Gateway, call: &str, body: Value, status: u16, words: &str) {
    let (given, reply) = send(gateway, call, body).await;
    assert!(
        given == status
            && reply["code"] == status
            && reply["message"].as_str().unwrap().contains(words),
        "{call} gave {given} {reply}"
    );
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

async fn demo() -> Gateway {
    setup().with(&["--demo"]).start().await
}

#[tokio::test]
async fn lineage_is_recorded_and_drawn() {
    let gateway = demo().await;
    let sql = "INSERT OVERWRITE TABLE rpt.top SELECT upper(region) AS area FROM ads.region_revenue";
    let parsed = call(
        &gateway,
        "POST /api/lineage/parse",
        json!({ "sql": sql, "taskType": "HIVE_SQL", "taskName": "top" }),
    )
    .await;
    assert_eq!(
        (&parsed["sourceTables"], &parsed["targetTables"]),
        (&json!(["ads.region_revenue"]), &json!(["rpt.top"]))
    );
    let column = json!({ "sourceTable": "ads.region_revenue", "sourceColumn": "region", "targetTable": "rpt.top", "targetColumn": "area", "expression": "upper(region)" });
    assert_eq!(parsed["columnLineages"], json!([column]));
    assert_eq!(
        get(&gateway, "/api/lineage/upstream/rpt.top?depth=1").await,
        json!({
            "nodes": [
                { "id": "ads.region_revenue", "label": "region_revenue", "database": "ads", "isCenter": false },
                { "id": "rpt.top", "label": "top", "database": "rpt", "isCenter": true },
            ],
            "edges": [{ "source": "ads.region_revenue", "target": "rpt.top", "taskType": "HIVE_SQL" }],
            "truncated": false,
        })
    );
    let id = gateway.id("dws.daily_sales").await;
    for (path, nodes) in [
        ("/api/lineage/downstream/daily_sales".into(), 5),
        ("/api/lineage/full/daily_sales?upstreamDepth=1&downstreamDepth=1".into(), 3),
        (format!("/api/v1/lineage/{}?direction=upstream", text(&id)), 5),
    ] {
        assert_eq!(each(&get(&gateway, &path).await["nodes"], "/id").len(), nodes, "{path}");
    }
    assert_eq!(
        each(&get(&gateway, "/api/v1/lineage/dws.daily_sales/impact").await, "/depth"),
        ["1", "2", "2", "2"]
    );

    let twin = gateway
        .get("mutation { putTable(input: { name: \"ods.orders\", source: \"ads\" }) { id } }")
        .await["id"]
        .take();
    gateway
        .get(&format!(
            "mutation {{ addLineageEdge(input: {{ from: {twin}, to: {} }}) {{ to }} }}",
            gateway.id("dwd.user_orders").await
        ))
        .await;
    let ids = each(&get(&gateway, "/api/lineage/upstream/dwd.user_orders").await["nodes"], "/id");
    assert!(
        ids.contains(&"ods:ods.orders".into()) && ids.contains(&"ads:ods.orders".into()),
        "{ids:?}"
    );
    assert_eq!(
        each(
            &get(&gateway, "/api/lineage/downstream/ads:ods.orders?depth=1").await["edges"],
            "/target"
        ),
        ["dwd.user_orders"]
    );
    fails(&gateway, "GET /api/lineage/full/ods.orders", Value::Null, 409, "could mean").await;
    fails(&gateway, "GET /api/lineage/full/nothing", Value::Null, 404, "nothing").await;
    fails(&gateway, "GET /api/lineage/upstream/rpt.top?depth=deep", Value::Null, 400, "depth")
        .await;
    fails(&gateway, "POST /api/lineage/parse", json!({ "sql": sql }), 400, "taskName").await;
}

#[tokio::test]
async fn the_dictionary_is_read_and_written() {
    let gateway = demo().await;
    let all = each(&get(&gateway, "/api/v1/metadata/tables").await, "/qualifiedName");
    let second = get(&gateway, "/api/v1/metadata/search?page=1&size=3").await;
    assert_eq!(
        (&second["total"], each(&second["items"], "/qualifiedName")),
        (&json!(8), all[3..6].to_vec())
    );
    assert_eq!(get(&gateway, "/api/v1/metadata/search?page=5&size=3").await["items"], json!([]));
    let found = get(
        &gateway,
        "/api/v1/metadata/search?keyword=orders&database=dwd&tags=certified,internal",
    )
    .await["items"][0]
        .take();
    assert_eq!((&found["database"], &found["owners"]), (&json!("dwd"), &json!(["data-platform"])));
    let table = format!("/api/v1/metadata/tables/{}", text(&found["id"]));
    assert_eq!(get(&gateway, &table).await, found);
    assert_eq!(
        each(&get(&gateway, &format!("{table}/columns")).await, "/name")[..2],
        ["order_id", "customer_id"]
    );

    let term = call(
        &gateway,
        "POST /api/v1/metadata/terms",
        json!({ "name": "Churn", "synonyms": ["attrition"], "owner": "analytics" }),
    )
    .await;
    let changed = call(
        &gateway,
        &format!("PUT /api/v1/metadata/terms/{}", text(&term["id"])),
        json!({ "status": "approved" }),
    )
    .await;
    assert_eq!(
        [&changed["status"], &changed["owner"], &changed["synonyms"][0]],
        ["APPROVED", "analytics", "attrition"]
    );
    assert_eq!(get(&gateway, "/api/v1/metadata/terms").await[0], changed);
    let tag =
        call(&gateway, "POST /api/v1/metadata/tags", json!({ "name": "a-tag", "color": "red" }))
            .await;
    assert_eq!(get(&gateway, "/api/v1/metadata/tags").await[0], tag);
    let tagging = |kind| format!("POST /api/v1/metadata/assets/{kind}/{}/tags", text(&found["id"]));
    assert_eq!(call(&gateway, &tagging("table"), json!({ "tagIds": [tag["id"]] })).await[0], tag);
    fails(&gateway, &tagging("column"), json!({ "tagIds": [] }), 404, "column").await;
    fails(
        &gateway,
        "POST /api/v1/metadata/tags",
        json!({ "name": "A-TAG" }),
        409,
        "already exists",
    )
    .await;
}

#[tokio::test]
async fn rules_are_saved_run_and_reported() {
    let gateway = demo().await;
    let rule = json!({ "name": "Few", "type": "RANGE", "targetTable": "ods.products", "targetColumn": "id", "params": { "max": 10 }, "expression": "id < 21", "level": "info" });
    let rule = call(&gateway, "POST /api/v1/quality/rules", rule).await;
    let named = json!({ "name": "Named", "type": "REGEX", "targetTable": "products", "targetColumn": "name", "expression": "^Product" });
    call(&gateway, "POST /api/v1/quality/rules", named).await;
    let run = json!({ "tableId": "ods.products", "ruleIds": [rule["id"]] });
    assert_eq!(
        each(&call(&gateway, "POST /api/v1/quality/check", run).await, "/actualValue"),
        ["10"]
    );

    let update = format!("PUT /api/v1/quality/rules/{}", text(&rule["id"]));
    let changed = call(&gateway, &update, json!({ "params": { "max": 15 } })).await;
    assert_eq!(
        [&changed["expression"], &changed["level"], &changed["params"]["max"]],
        ["id < 21", "INFO", "15"]
    );
    assert_eq!(call(&gateway, &update, changed.clone()).await, changed);
    assert_eq!(get(&gateway, "/api/v1/quality/rules").await[1], changed);
    call(&gateway, "POST /api/v1/quality/check", json!({ "tableId": "ods.products" })).await;
    let report = get(&gateway, "/api/v1/quality/reports/ods.products").await;
    assert_eq!(
        report["score"],
        json!({ "overallScore": 50.0, "totalRules": 2, "passedRules": 1, "failedRules": 1, "errorRules": 0 })
    );
    assert_eq!(
        report["dimensionScores"],
        json!([{ "dimension": "ACCURACY", "score": 50.0, "ruleCount": 2, "passedCount": 1 }])
    );
    assert_eq!(each(&report["details"], "/actualValue"), ["5", "0"]);
    fails(&gateway, &update, json!({ "targetColumn": "nothing" }), 400, "no column").await;
}

#[tokio::test]
async fn documents_are_indexed_found_and_deleted() {
    let gateway = demo().await;
    let api = json!({ "name": "Refund <b>lookup</b>", "path": "/v1/refunds", "method": "GET", "status": "active" });
    let api = call(&gateway, "POST /v1/search/api/index", api).await;
    call(&gateway, "POST /v1/search/app/index", json!({ "name": "Refund desk", "code": "RD" }))
        .await;
    for name in ["Refunds", "Refund team"] {
        call(
            &gateway,
            "POST /v1/search/user/index",
            json!({ "name": "refund-team", "displayName": name }),
        )
        .await;
    }
    for path in ["full", "api/full", "api/incremental"] {
        assert!(
            text(&call(&gateway, &format!("POST /v1/search/sync/{path}"), Value::Null).await["id"])
                .starts_with("task_")
        );
    }
    gateway.get("{ search(query: \"\", fresh: true) { totalCount } }").await;
    let found = call(
        &gateway,
        "POST /v1/search/aggregate",
        json!({ "keyword": "refund", "page": 2, "size": 2 }),
    )
    .await;
    assert_eq!([&found["total"], &found["totalPages"]], [3, 2]);
    assert_eq!(
        (&found["facets"]["types"], each(&found["items"], "/type").len()),
        (&json!({ "api": 1, "app": 1, "user": 1 }), 1)
    );
    let filtered =
        json!({ "keyword": "refund", "types": ["api", "user"], "filters": { "status": "active" } });
    let hit = call(&gateway, "POST /v1/search/aggregate", filtered).await["items"][0].take();
    assert_eq!(
        (&hit["data"], &hit["highlights"]["name"]),
        (&api, &json!(["<em>Refund</em> &lt;b&gt;lookup&lt;/b&gt;"]))
    );
    assert_eq!(
        each(&get(&gateway, "/v1/search/user?keyword=refund").await["items"], "/data/displayName"),
        ["Refund team"]
    );

    let one = format!("/v1/search/api/{}", text(&api["id"]));
    assert_eq!(get(&gateway, &one).await["lifecycle"], "ACTIVE");
    fails(
        &gateway,
        &format!("DELETE {}", one.replace("api/", "table/")),
        Value::Null,
        404,
        "table",
    )
    .await;
    call(&gateway, &format!("DELETE {one}"), Value::Null).await;
    fails(&gateway, &format!("GET {one}"), Value::Null, 404, "api").await;
    fails(&gateway, "GET /v1/search/widget", Value::Null, 400, "not a type").await;
}

#[tokio::test]
async fn every_documented_route_has_a_rule() {
    let (mut gateway, _) = setup().start_guarded().await;
    let table = gateway.put_table("t", &["a"]).await;
    let viewer = gateway.new_key("viewer", "VIEWER").await;
    gateway.act_as("", None);
    let (_, document) = send(&gateway, "GET /api/openapi.json", Value::Null).await;
    let committed: Value =
        serde_json::from_str(include_str!("../../../docs/openapi.json")).unwrap();
    assert!(document == committed, "save /api/openapi.json as docs/openapi.json");

    let body = json!({ "name": "x", "sql": "SELECT 1", "taskName": "x", "tagIds": [], "type": "NOT_NULL", "targetTable": "t" });
    let mut count = 0;
    for (path, methods) in document["paths"].as_object().unwrap() {
        let filled = [
            ("{type}", "table"),
            ("{assetType}", "table"),
            ("{termId}", "term_1"),
            ("{ruleId}", "rule_1"),
        ];
        let path =
            filled.iter().fold(path.clone(), |path, (name, value)| path.replace(name, value));
        let path: Vec<_> = path
            .split('/')
            .map(|part| if part.starts_with('{') { text(&table) } else { part })
            .collect();
        for method in methods.as_object().unwrap().keys() {
            let call = format!("{} {}", method.to_uppercase(), path.join("/"));
            let body = if call.ends_with("/index") { json!({ "name": "x" }) } else { body.clone() };
            gateway.act_as("", None);
            assert_eq!(send(&gateway, &call, body.clone()).await.0, 401, "{call}");
            gateway.act_as(&viewer, None);
            // An update of a rule reads the rule first, and there is none.
            let expected = if method == "get" || call.ends_with("aggregate") {
                200
            } else if call.ends_with("rule_1") {
                404
            } else {
                403
            };
            assert_eq!(send(&gateway, &call, body).await.0, expected, "{call}");
            count += 1;
        }
    }
    assert_eq!(count, 32);
}
