//! What people type, and what they should find.

use itertools::Itertools;
use veinway_model::{
    AssetStatus,
    search::{SearchFilter, SearchKind},
};
use veinway_search::{Document, Page};

use crate::{
    SCOPE, Subject,
    catalog::{column, described, strings, table},
    filtered, ids, query,
};

pub async fn a_name_is_found_however_it_is_spelled(subject: &Subject) {
    let documents = vec![
        table(1, "dwd.user_orders_daily"),
        table(2, "dwd.orders_by_user"),
        table(3, "dwd.user_orders"),
        table(4, "ads.dwd_user_orders"),
        table(5, "dws.payments"),
        described(6, "ods.Café2024", "Copied from MySQL"),
        described(7, "ods.replica", "a mysql copy"),
    ];
    subject.apply(1, documents, vec![]).await;
    for text in [
        "user ord",
        "userOrders",
        "USER_ORDERS",
        "dwd.user_orders",
        "`dwd`.\"user_orders\"",
        "usr_orders",
        "user odrers",
        "userorders",
        "dwd.userorders",
        "userord",
        "ｕｓｅｒ　ｏｒｄｅｒｓ",
    ] {
        assert_eq!(subject.find(text).await.first(), Some(&3), "{text}");
    }
    assert_eq!(subject.find("dwd_user_orders").await[0], 4);
    assert_eq!(subject.find("paymnets").await, [5]);
    assert_eq!(subject.find("cafe").await, [6]);
    assert_eq!(subject.find("2024").await, [6]);
    assert_eq!(subject.find("mysql").await, [7, 6]);
    assert_eq!(subject.find("MySQL").await, [7, 6]);
    // Every word must match, and one wrong letter in three makes another word.
    assert!(subject.find("user payments").await.is_empty());
    assert_eq!(subject.find("dws").await, [5]);
}

pub async fn chinese_is_found_without_spaces(subject: &Subject) {
    let documents = vec![
        described(1, "ods.a", "冷链运输温度记录"),
        described(2, "ods.b", "运输车辆保险"),
        described(3, "ods.c", "仓库温控SKU清单"),
        described(4, "ods.d", "保温箱的风险"),
        described(5, "ods.e", "冷链记录"),
    ];
    subject.apply(1, documents, vec![]).await;
    for (text, expected) in [
        ("运输", &[1, 2][..]),
        ("运输温度", &[1]),
        ("冷链 记录", &[1, 5]),
        ("冷链记录", &[5, 1]),
        ("sku", &[3]),
        ("温控sku", &[3]),
        ("保险", &[2]),
        ("险", &[2, 4]),
    ] {
        assert_eq!(subject.find(text).await, expected, "{text}");
    }
}

pub async fn a_synonym_finds_its_term_and_the_linked_assets(subject: &Subject) {
    let documents = vec![
        described(1, "ads.notes", "Mentions turnover"),
        Document { synonyms: strings(&["Revenue", "Turnover", "营收"]), ..table(2, "ads.sales") },
        Document {
            synonyms: strings(&["Turnover", "营收"]),
            ..Document::new(3, SearchKind::Term, "Revenue")
        },
    ];
    subject.apply(1, documents, vec![]).await;
    assert_eq!(subject.find("turnover").await, [3, 2, 1]);
    assert_eq!(subject.find("营收").await, [3, 2]);
    assert_eq!(subject.find("revenue").await, [3, 2]);
}

pub async fn punctuation_is_only_text(subject: &Subject) {
    let documents = vec![
        described(1, "ods.odd", "holds a:b (c* \" as is"),
        described(2, "ods.full", "100% complete"),
        described(3, "ods.page", "has a <script> tag"),
        table(4, "ods.%"),
    ];
    subject.apply(1, documents, vec![]).await;
    for (text, expected) in [
        ("a:b (c* \"", &[1][..]),
        ("100%", &[2]),
        ("<script>", &[3]),
        ("%", &[4]),
        ("*", &[]),
        (".*", &[]),
        ("odd OR full", &[]),
    ] {
        assert_eq!(subject.find(text).await, expected, "{text}");
    }
}

pub async fn names_outrank_descriptions_which_outrank_columns(subject: &Subject) {
    let (mut named, mut ledger, mut notes) =
        (table(8, "dwd.refunds"), table(5, "dwd.ledger"), table(3, "dwd.notes"));
    let documents = vec![
        column(1, &mut named, "id", None),
        column(2, &mut notes, "body", Some("why the refund was made")),
        column(4, &mut ledger, "refund_id", None),
        described(7, "dwd.returns", "each refund"),
        table(9, "dwd.refund_requests"),
        table(10, "dwd.refund"),
        named,
        ledger,
        notes,
    ];
    subject.apply(1, documents, vec![]).await;
    assert_eq!(subject.find("refund").await, [10, 9, 8, 7, 5, 4, 3, 2, 1]);
    assert_eq!(subject.find("refund_id").await[0], 4);
    let page = subject.search(&query("refunds.id")).await;
    assert_eq!((page.hits[0].id, page.hits[0].kind), (1, SearchKind::Column));
}

fn facets(page: &Page) -> String {
    let used = page.facets.iter().filter(|facet| !facet.values.is_empty());
    used.map(|facet| {
        let values = facet.values.iter().map(|v| format!("{}={}", v.value, v.count)).join(" ");
        format!("{}: {values}", facet.field)
    })
    .join("; ")
}

pub async fn filters_narrow_hits_and_facets(subject: &Subject) {
    let labelled = |document, tags, owner| Document {
        tags: strings(tags),
        owners: strings(&[owner]),
        ..document
    };
    let documents = vec![
        labelled(table(1, "dwd.sales"), &["PII", "gold"], "Data Team"),
        labelled(table(2, "ods.sales"), &["PII"], "ops"),
        Document {
            source: Some("crm".into()),
            terms: strings(&["Revenue"]),
            status: Some(AssetStatus::Inferred),
            ..table(3, "ods.sales")
        },
        Document::new(4, SearchKind::Audit, "sales"),
    ];
    subject.apply(1, documents, vec![]).await;

    let none = SearchFilter::default;
    for (filter, expected) in [
        (SearchFilter { kinds: Some(vec![SearchKind::Audit]), ..none() }, &[4][..]),
        (SearchFilter { kinds: Some(vec![]), ..none() }, &[1, 2, 3, 4]),
        (SearchFilter { source: Some("crm".into()), ..none() }, &[3]),
        (SearchFilter { database: Some("ods".into()), ..none() }, &[2, 3]),
        (SearchFilter { tags: Some(strings(&["PII", "gold"])), ..none() }, &[1]),
        (SearchFilter { terms: Some(strings(&["Revenue"])), ..none() }, &[3]),
        (SearchFilter { owners: Some(strings(&["Data Team", "ops"])), ..none() }, &[1, 2]),
        (SearchFilter { statuses: Some(vec![AssetStatus::Inferred]), ..none() }, &[3]),
    ] {
        for text in ["", "sales"] {
            let page = subject.search(&filtered(text, filter.clone())).await;
            assert_eq!(ids(&page), expected, "{filter:?}");
        }
    }
    assert_eq!(
        facets(&subject.search(&query("sales").hiding(SearchKind::Audit)).await),
        "kind: TABLE=3; source: warehouse=2 crm=1; database: ods=2 dwd=1; tag: PII=2 gold=1; \
         term: Revenue=1; owner: Data Team=1 ops=1; status: ACTIVE=2 INFERRED=1"
    );

    subject.apply(2, vec![labelled(table(1, "dwd.sales"), &["Personal"], "ops")], vec![2, 3]).await;
    assert!(facets(&subject.search(&query("")).await).contains("tag: Personal=1; owner: ops=1;"));
}

pub async fn suggestions_complete_names(subject: &Subject) {
    let mut users = table(1, "dwd.users");
    let documents = vec![
        column(2, &mut users, "user_id", None),
        column(3, &mut users, "email", None),
        table(4, "ods.user_orders"),
        described(5, "ods.logins", "by user"),
        users,
    ];
    subject.apply(1, documents, vec![]).await;
    for (text, expected) in [
        ("u", &[1, 4, 2][..]),
        ("user_o", &[4]),
        ("dwd.us", &[1, 2]),
        ("users.em", &[3]),
        ("dwd.", &[1, 3, 2]),
        ("dwd.users.", &[3, 2, 1]),
        ("user_orders.", &[4]),
    ] {
        let page = subject.index.search(SCOPE, &query(text).for_names()).await.unwrap();
        assert_eq!(ids(&page), expected, "{text}");
    }
}
