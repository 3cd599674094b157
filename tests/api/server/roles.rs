//! Every role against every operation.

use itertools::Itertools;
use serde_json::json;
use veinway_tests::{Database, Engine, each};

use crate::setup;

const ROLES: [&str; 5] = ["VIEWER", "INGESTER", "EDITOR", "ADMIN", "OPERATOR"];

/// Under the least role that may call them. Their arguments need only be well typed.
const MUTATIONS: [(&str, &str); 4] = [
    (
        "INGESTER",
        r#"putTable(input: { name: "t" })
        putTables(inputs: [])
        putAsset(input: { kind: JOB, name: "j" })
        recordSql(input: { job: "j", sql: "SELECT 1" })
        importDbt(input: { manifest: {} })
        addLineageEdge(input: { from: "asset_1", to: "asset_2" })
        removeLineageEdge(id: "edge_1")
        runQualityChecks(tableId: "asset_1")"#,
    ),
    (
        "EDITOR",
        r#"setDescription(assetId: "asset_1")
        deleteAsset(id: "asset_1")
        mergeAssets(from: "asset_1", into: "asset_2")
        dismissRenameSuggestion(from: "asset_1")
        createTag(input: { name: "x" })
        updateTag(id: "tag_1", input: {})
        deleteTag(id: "tag_1")
        addTags(assetId: "asset_1", tagIds: [])
        tagAssets(assetIds: [], tagIds: [])
        removeTags(assetId: "asset_1", tagIds: [])
        stopTag(columnId: "asset_1", tagId: "tag_1")
        createClassification(input: { name: "x" })
        updateClassification(id: "classification_1", input: {})
        deleteClassification(id: "classification_1")
        createTerm(input: { name: "x" })
        updateTerm(id: "term_1", input: {})
        deleteTerm(id: "term_1")
        addTerms(assetId: "asset_1", termIds: [])
        removeTerms(assetId: "asset_1", termIds: [])
        createOwner(input: { name: "x" })
        updateOwner(id: "owner_1", input: {})
        deleteOwner(id: "owner_1")
        addOwners(assetId: "asset_1", ownerIds: [])
        removeOwners(assetId: "asset_1", ownerIds: [])
        revertEdit(id: "edit_1")
        createQualityRule(input: { name: "x", tableId: "asset_1", check: { notNull: {} } })
        updateQualityRule(id: "rule_1", input: {})
        deleteQualityRule(id: "rule_1")
        acceptSchemaBaseline(ruleId: "rule_1")
        acceptVolumeBaseline(ruleId: "rule_1")
        applyDefinitions(input: {})
        importTerms(input: { file: { csv: "" } })
        importDictionary(input: { file: { csv: "" } })
        acknowledgeAlert(id: "alert_1")
        muteAlert(id: "alert_1")"#,
    ),
    (
        "ADMIN",
        r#"createSource(input: { name: "x", url: "x" })
        updateSource(name: "x", input: {})
        deleteSource(name: "x")
        testSource(name: "x")
        testConnection(url: "x")
        crawlSource(name: "x")
        createPipeline(input: { name: "x", source: {}, target: {}, tables: [] })
        updatePipeline(name: "x", input: {})
        pausePipeline(name: "x")
        resumePipeline(name: "x")
        restartPipeline(name: "x")
        snapshotPipeline(name: "x", table: "t")
        deletePipeline(name: "x")
        comparePipeline(name: "x")
        putNotificationChannel(input: { name: "x", kind: SLACK })
        deleteNotificationChannel(id: "channel_1")
        testNotificationChannel(id: "channel_1")
        sendDigest
        liftMask(assetId: "asset_1")
        syncSearch(mode: INCREMENTAL)
        syncGraph(mode: INCREMENTAL)
        verifyProjections
        createApiKey(input: { name: "x", role: VIEWER })
        revokeApiKey(id: "key_1")"#,
    ),
    (
        "OPERATOR",
        r#"createTenant(name: "x")
        importConnectors"#,
    ),
];

/// Every other query is open to viewers.
const QUERIES: [(&str, &str); 3] = [
    ("EDITOR", r#"failingRows(ruleId: "rule_1")"#),
    (
        "ADMIN",
        r#"notificationChannels
        apiKeys
        auditTrail
        node(id: "channel_1")
        node(id: "key_1")
        node(id: "audit_1")
        search(query: "x", filter: { kinds: [AUDIT] })"#,
    ),
    ("OPERATOR", "tenants"),
];

fn calls<'a>(table: &'a [(&'a str, &'a str)]) -> impl Iterator<Item = (usize, &'a str)> {
    let rank = |role| ROLES.iter().position(|other| *other == role).unwrap();
    table
        .iter()
        .flat_map(move |(role, calls)| calls.lines().map(move |call| (rank(*role), call.trim())))
}

#[tokio::test]
async fn every_mutation_has_a_rule_and_keeps_it() {
    let (mut gateway, operator) = setup().start_guarded().await;
    let served = each(
        &gateway.get("{ __type(name: \"Mutation\") { fields { name } } }").await["fields"],
        "/name",
    );
    let listed = calls(&MUTATIONS).map(|(_, call)| call.split('(').next().unwrap());
    assert_eq!(
        served.iter().sorted().collect_vec(),
        listed.sorted().collect_vec(),
        "give a new mutation its rule here"
    );

    for (rank, role) in ROLES.into_iter().enumerate() {
        gateway.act_as(&operator, None);
        gateway.act_as(&gateway.new_key(role, role).await, None);
        assert_eq!(
            gateway.get("{ viewer { name role } }").await,
            json!({ "name": format!("key:{role}"), "role": role })
        );
        for (kind, table) in [("mutation", &MUTATIONS[..]), ("query", &QUERIES)] {
            for (needed, call) in calls(table) {
                let selection = if call.starts_with("testSource") || call.starts_with("testConn") {
                    ""
                } else {
                    "{ __typename }"
                };
                let reply =
                    gateway.send(&format!("{kind} {{ {call} {selection} }}"), json!({})).await;
                assert!(reply.get("data").is_some(), "{call} is malformed: {reply}");
                assert_eq!(
                    reply["errors"][0]["extensions"]["code"] == "FORBIDDEN",
                    rank < needed,
                    "{role} calling {call} got {reply}"
                );
            }
        }
    }
}

#[tokio::test]
async fn only_admins_write_sql_or_lift_a_mask() {
    let source = Database::with(Engine::Sqlite, "CREATE TABLE t (a)").await;
    let (mut gateway, _) = setup().start_guarded().await;
    gateway.add_source("s", &source.url).await;
    let (table, column) = (gateway.id("t").await, gateway.id("t.a").await);
    let create =
        "mutation($input: CreateQualityRuleInput!) { createQualityRule(input: $input) { id } }";
    let rule = |name, check, filter| json!({ "input": { "name": name, "tableId": table, "check": check, "rowFilter": filter } });
    let volume = json!({ "volume": { "min": 0 } });
    let filtered = gateway.ask(create, rule("filtered", &volume, Some("a > 0"))).await["id"].take();
    let tag = gateway
        .get("mutation { createTag(input: { name: \"PII\", mask: WHOLE }) { id } }")
        .await["id"]
        .take();
    gateway
        .get(&format!("mutation {{ addTags(assetId: {column}, tagIds: [{tag}]) {{ id }} }}"))
        .await;

    gateway.act_as(&gateway.new_key("editor", "EDITOR").await, None);
    gateway.ask(create, rule("plain", &volume, None)).await;
    let custom = json!({ "customSql": { "sql": "SELECT 1", "mode": "FAILING_ROWS" } });
    let compare = json!({ "compare": { "measure": "ROW_COUNT", "otherTableId": table, "otherRowFilter": "a > 0" } });
    for input in
        [rule("x", &volume, Some("a > 0")), rule("x", &custom, None), rule("x", &compare, None)]
    {
        gateway.refuses(create, input, "FORBIDDEN", "WRITE_RULE_SQL").await;
    }
    for call in [
        format!("updateQualityRule(id: {filtered}, input: {{ rowFilter: null }})"),
        format!("deleteQualityRule(id: {filtered})"),
        format!("removeTags(assetId: {column}, tagIds: [{tag}])"),
        format!("updateTag(id: {tag}, input: {{ mask: null }})"),
        format!("deleteTag(id: {tag})"),
    ] {
        gateway
            .refuses(&format!("mutation {{ {call} {{ id }} }}"), json!({}), "FORBIDDEN", "ADMIN")
            .await;
    }
    let allowed = each(&gateway.get("{ viewer { allowedActions } }").await["allowedActions"], "");
    assert!(allowed.contains(&"CREATE_RULE".into()) && !allowed.contains(&"WRITE_RULE_SQL".into()));
}
