//! One contract for search: on Tantivy, on Elasticsearch, and by LIKE on each store.

use itertools::Itertools;
use serde_json::{Value, json};
use veinway_tests::{Database, Engine, Gateway, each, eventually};

use super::{change, outside::Outside, put_many, settle};
use crate::setup;

macro_rules! on_each_backend {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            on_each_backend!(@ $test, tantivy, "EMBEDDED", Sqlite);
            on_each_backend!(@ $test, elasticsearch, "ELASTICSEARCH", Sqlite, "needs Elasticsearch");
            on_each_backend!(@ $test, like_on_sqlite, "DATABASE", Sqlite);
            on_each_backend!(@ $test, like_on_postgres, "DATABASE", Postgres, "needs Postgres");
            on_each_backend!(@ $test, like_on_mysql, "DATABASE", Mysql, "needs MySQL or MariaDB");
        }
    )+};
    (@ $test:ident, $name:ident, $backend:literal, $store:ident $(, $needs:literal)?) => {
        #[tokio::test]
        $(#[ignore = $needs])?
        async fn $name() {
            super::$test(&super::Subject::start($backend, super::Engine::$store).await).await;
        }
    };
}

on_each_backend!(
    names_are_found_however_they_are_spelled,
    every_kind_is_ranked_together,
    chinese_and_punctuation_are_text,
    filters_and_facets_follow_every_change,
    every_hit_is_on_exactly_one_page,
);

struct Subject {
    gateway: Gateway,
    backend: &'static str,
    _outside: Outside,
}

impl Subject {
    async fn start(backend: &'static str, store: Engine) -> Self {
        let (outside, setup) = (Outside::new(), setup().on(store).await);
        let setup = match backend {
            "ELASTICSEARCH" => outside.add(setup, backend),
            "DATABASE" => setup.with(&["--no-search-index"]),
            _ => setup,
        };
        Self { gateway: setup.start().await, backend, _outside: outside }
    }

    async fn describe(&self, name: &str, description: &str) -> Value {
        let input = format!("{{ name: {name:?}, description: {description:?} }}");
        change(&self.gateway, &format!("putTable(input: {input})")).await
    }

    async fn ask(&self, fields: &str, variables: Value) -> Value {
        let search = format!(
            "query($text: String!, $filter: SearchFilter, $first: Int! = 50, $after: String) {{
                search(query: $text, filter: $filter, first: $first, after: $after, fresh: true) {{
                    backend {fields} }} }}"
        );
        let answered = async || {
            let found = self.gateway.ask(&search, variables.clone()).await;
            (found["backend"] == self.backend).then_some(found)
        };
        eventually("the backend answers", answered).await
    }

    /// Qualified names, or else plain ones, best first.
    async fn filtered(&self, text: &str, filter: Value) -> Vec<String> {
        let fields = "nodes { name node { ... on Asset { qualifiedName } } }";
        let found = self.ask(fields, json!({ "text": text, "filter": filter })).await;
        let name = |hit: &Value| {
            hit["node"]["qualifiedName"].as_str().or(hit["name"].as_str()).unwrap().to_owned()
        };
        found["nodes"].as_array().unwrap().iter().map(name).collect()
    }

    async fn find(&self, text: &str) -> Vec<String> {
        self.filtered(text, json!({})).await
    }

    /// Like `kind TABLE=2; tag gold=1`.
    async fn facets(&self, text: &str) -> String {
        let found =
            self.ask("facets { field values { value count } }", json!({ "text": text })).await;
        let facets = found["facets"].as_array().unwrap().iter();
        let spelled = |facet: &Value| {
            let [values, counts] = ["/value", "/count"].map(|at| each(&facet["values"], at));
            let mut values = values.iter().zip(counts).map(|(value, n)| format!("{value}={n}"));
            format!("{} {}", facet["field"].as_str().unwrap(), values.join(" "))
        };
        facets.filter(|facet| facet["values"] != json!([])).map(spelled).join("; ")
    }
}

async fn names_are_found_however_they_are_spelled(subject: &Subject) {
    let gateway = &subject.gateway;
    for table in ["dwd.user_orders_daily", "ods.user_orders", "dwd.user_orders"] {
        gateway.put_table(table, &["id"]).await;
    }
    for text in ["user ord", "userOrders", "USER_ORDERS", "userorders"] {
        let best = ["ods.user_orders", "dwd.user_orders", "dwd.user_orders_daily"];
        assert_eq!(subject.find(text).await[..3], best, "{text}");
    }
    for text in ["dwd.user_orders", "dwd.userorders"] {
        assert_eq!(subject.find(text).await[0], "dwd.user_orders", "{text}");
    }
    change(gateway, r#"createTag(input: { name: "Data Platform" })"#).await;
    assert_eq!(subject.find("dataplatform").await, ["Data Platform"]);
    let mistyped = subject.find("usr_orders").await;
    assert_eq!(mistyped.contains(&"dwd.user_orders".into()), subject.backend != "DATABASE");

    let comment = r#"columns: [{ name: "x", description: "The freight" }]"#;
    change(gateway, &format!(r#"putTable(input: {{ name: "a.commented", {comment} }})"#)).await;
    gateway.put_table("a.wide", &["freight_cost"]).await;
    subject.describe("a.described", "Air freight, by day").await;
    gateway.put_table("a.freight_rates", &[]).await;
    change(gateway, r#"createTag(input: { name: "freight" })"#).await;
    let tables = ["a.freight_rates", "a.described", "a.wide"];
    let rest = ["a.wide.freight_cost", "a.commented", "a.commented.x"];
    assert_eq!(subject.find("freight").await, [&["freight"][..], &tables, &rest].concat());

    let fields = "nodes { highlights { field parts { text matched } } }";
    let found = subject.ask(fields, json!({ "text": "air freigh" })).await;
    let parts = [("Air", true), (" ", false), ("freight", true), (", by day", false)];
    let parts = parts.map(|(text, matched)| json!({ "text": text, "matched": matched }));
    assert_eq!(
        found["nodes"],
        json!([{ "highlights": [{ "field": "description", "parts": parts }] }])
    );

    let suggest = async |text: &str| {
        let suggest = "query($text: String!) { suggest(query: $text) { name } }";
        each(&gateway.ask(suggest, json!({ "text": text })).await, "/name")
    };
    assert_eq!(suggest("fre").await, ["freight_rates", "freight", "freight_cost"]);
    assert_eq!(suggest("dwd.us").await, ["user_orders", "user_orders_daily"]);
}

async fn every_kind_is_ranked_together(subject: &Subject) {
    let gateway = &subject.gateway;
    let source = Database::with(Engine::Sqlite, "CREATE TABLE zebra_t (zebra_c INT)").await;
    gateway.add_source("zoo", &source.url).await;
    let table = gateway.id("zebra_t").await;
    let rule = format!(r#"name: "zebra a", tableId: {table}, check: {{ volume: {{ min: 1 }} }}"#);
    change(gateway, &format!("createQualityRule(input: {{ {rule} }})")).await;
    change(gateway, &format!("runQualityChecks(tableId: {table}, wait: true)")).await;
    let assets = ["DASHBOARD", "TOPIC", "FILE", "API", "APPLICATION", "JOB"];
    for kind in assets {
        let input = format!(r#"kind: {kind}, name: "zebra_{kind}""#);
        change(gateway, &format!("putAsset(input: {{ {input} }})")).await;
    }
    for label in ["Tag", "Term", "Owner"] {
        change(gateway, &format!(r#"create{label}(input: {{ name: "zebra l" }})"#)).await;
    }
    let found = subject.ask("nodes { kind }", json!({ "text": "zebra" })).await;
    let expected = [&["TABLE", "TERM"][..], &assets, &["TAG", "OWNER", "ALERT", "COLUMN"]].concat();
    assert_eq!(each(&found["nodes"], "/kind"), expected);
}

async fn chinese_and_punctuation_are_text(subject: &Subject) {
    subject.describe("x.p", "冷链运输温度记录").await;
    subject.describe("x.q", "运输车辆保险").await;
    subject.describe("x.r", "仓库温控SKU清单").await;
    subject.describe("y.s", r#"Reads a:b (c* " and <script>, 100% of Größe"#).await;
    for (text, expected) in [
        ("运输", &["x.p", "x.q"][..]),
        ("运输温度", &["x.p"]),
        ("冷链 记录", &["x.p"]),
        ("冷链记录", &["x.p"]),
        ("sku", &["x.r"]),
        ("保险", &["x.q"]),
        ("险", &["x.q"]),
        (r#"a:b (c* ""#, &["y.s"]),
        ("100%", &["y.s"]),
        ("<script>", &["y.s"]),
        ("größe", &["y.s"]),
        ("%", &[]),
        ("_", &[]),
        ("\\", &[]),
        ("\0", &[]),
        ("' OR 1=1 --", &[]),
    ] {
        assert_eq!(subject.find(text).await, expected, "{text}");
    }
    let search = "query($text: String!) { search(query: $text) { totalCount } }";
    subject.gateway.refuses(search, json!({ "text": "x".repeat(257) }), "BAD_INPUT", "256").await;
}

async fn filters_and_facets_follow_every_change(subject: &Subject) {
    let gateway = &subject.gateway;
    let source = Database::with(Engine::Sqlite, "CREATE TABLE sales_raw (n INT)").await;
    gateway.add_source("Shop", &source.url).await;
    let (north, south) = ("mart.north.sales_n", "mart.south.sales_s");
    let ids = [gateway.put_table(north, &[]).await, gateway.put_table(south, &[]).await];
    gateway.record("load", "INSERT INTO guess.sales_guess SELECT 1").await;
    let tag = change(gateway, r#"createTag(input: { name: "Gold" })"#).await;
    let owner = change(gateway, r#"createOwner(input: { name: "Finance" })"#).await;
    let term = r#"createTerm(input: { name: "Revenue", synonyms: ["turnover", "销售额"] })"#;
    let term = change(gateway, term).await;
    for id in &ids {
        change(gateway, &format!("addTags(assetId: {id}, tagIds: [{tag}])")).await;
    }
    change(gateway, &format!("addTerms(assetId: {}, termIds: [{term}])", ids[0])).await;
    change(gateway, &format!("addOwners(assetId: {}, ownerIds: [{owner}])", ids[1])).await;

    for synonym in ["turnover", "销售额"] {
        assert_eq!(subject.find(synonym).await, ["Revenue", north]);
    }
    let crawled = subject.filtered("sales", json!({ "source": "shop", "kinds": ["TABLE"] })).await;
    assert!(matches!(&crawled[..], [table] if table.ends_with("sales_raw")), "{crawled:?}");
    for (filter, expected) in [
        (json!({ "database": "mart" }), &[north, south][..]),
        (json!({ "database": "SOUTH" }), &[south]),
        (json!({ "database": "nowhere" }), &[]),
        (json!({ "tags": ["gold"] }), &[north, south]),
        (json!({ "tags": ["Gold", "unknown"] }), &[]),
        (json!({ "tags": ["Gold"], "terms": ["REVENUE"] }), &[north]),
        (json!({ "owners": ["finance", "unknown"] }), &[south]),
        (json!({ "statuses": ["INFERRED"], "kinds": ["TABLE"] }), &["guess.sales_guess"]),
        (json!({ "kinds": ["TERM"] }), &[]),
    ] {
        assert_eq!(subject.filtered("sales", filter.clone()).await, expected, "{filter}");
    }
    let browsed = subject.filtered("", json!({ "kinds": ["OWNER", "TAG"] })).await;
    assert_eq!(browsed, ["Gold", "Finance"]);
    let audited = subject.filtered("gold", json!({ "kinds": ["AUDIT"] })).await;
    assert!(audited.contains(&"CREATE_LABEL".into()), "{audited:?}");
    assert_eq!(subject.find("gold").await, ["Gold"]);
    assert_eq!(
        subject.facets("mart sales").await,
        "kind TABLE=2; database mart.north=1 mart.south=1; tag Gold=2; term Revenue=1; \
         owner Finance=1; status ACTIVE=2"
    );

    change(gateway, &format!(r#"updateTag(id: {tag}, input: {{ name: "Silver" }})"#)).await;
    change(gateway, &format!(r#"updateTerm(id: {term}, input: {{ synonyms: ["takings"] }})"#))
        .await;
    assert!(subject.filtered("", json!({ "tags": ["Gold"] })).await.is_empty());
    assert_eq!(subject.filtered("", json!({ "tags": ["Silver"] })).await, [north, south]);
    assert!(subject.find("turnover").await.is_empty());
    assert_eq!(subject.find("takings").await, ["Revenue", north]);

    change(gateway, &format!("deleteAsset(id: {})", ids[0])).await;
    let at_once = gateway.get(r#"{ search(query: "mart sales") { nodes { name } } }"#).await;
    assert_eq!(each(&at_once["nodes"], "/name"), ["sales_s"]);
    change(gateway, &format!("deleteOwner(id: {owner})")).await;
    let left = "kind TABLE=1; database mart.south=1; tag Silver=1; status ACTIVE=1";
    assert_eq!(subject.facets("mart sales").await, left);
    change(gateway, r#"deleteSource(name: "Shop")"#).await;
    assert_eq!(subject.facets("raw").await, "");
}

async fn every_hit_is_on_exactly_one_page(subject: &Subject) {
    // An index goes past the 10,000 hits at which Elasticsearch's own paging ends.
    let is_indexed = subject.backend != "DATABASE";
    let (tables, columns) = if is_indexed { (101, 100) } else { (21, 100) };
    put_many(&subject.gateway, tables, columns).await;
    let wanted = subject.gateway.put_table("z.longest_name_of_all", &["field_0"]).await;
    settle(&subject.gateway).await;

    let fields = "totalCount truncated pageInfo { hasNextPage endCursor } nodes { node { id } }";
    let (mut seen, mut after) = (Vec::new(), Value::Null);
    let last = loop {
        let variables = json!({ "text": "field", "first": 500, "after": after });
        let page = subject.ask(fields, variables).await;
        seen.extend(each(&page["nodes"], "/node/id"));
        after = page["pageInfo"]["endCursor"].clone();
        if page["pageInfo"]["hasNextPage"] == false {
            break page;
        }
    };
    let total = if is_indexed { tables * (columns + 1) + 2 } else { 2_000 };
    assert_eq!((seen.len(), seen.iter().unique().count()), (total, total));
    assert_eq!((&last["totalCount"], &last["truncated"]), (&json!(total), &json!(!is_indexed)));

    // A filter narrows the candidates before they are cut.
    let narrowed =
        subject.ask(fields, json!({ "text": "field", "filter": { "database": "z" } })).await;
    assert_eq!((&narrowed["totalCount"], &narrowed["truncated"]), (&json!(2), &json!(false)));
    assert_eq!(narrowed["nodes"][0]["node"]["id"], wanted);
}
