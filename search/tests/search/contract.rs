//! The life of an index and of its documents.

use itertools::Itertools;
use veinway_model::{
    Revision, TenantId,
    search::{SearchFilter, SearchKind},
};
use veinway_search::{Document, Error, Generation, Index, Query, SCAN_PAGE, Scope};

use crate::{
    SCOPE, Subject,
    catalog::{described, table},
    filtered, ids, query,
};

/// Asserts that every use of the index fails with `Missing`, and that none of them creates it.
pub async fn assert_missing(index: &dyn Index) {
    for (upserts, deletes) in [(vec![table(1, "a.b")], vec![]), (vec![], vec![1]), (vec![], vec![])]
    {
        assert_eq!(index.write(SCOPE, Revision(9), upserts, deletes).await, Err(Error::Missing));
    }
    assert_eq!(index.publish(SCOPE, Revision(9), "9").await, Err(Error::Missing));
    assert_eq!(index.checkpoint(SCOPE).await, Err(Error::Missing));
    assert_eq!(index.search(SCOPE, &query("b")).await, Err(Error::Missing));
    assert_eq!(index.scan(SCOPE, None).await, Err(Error::Missing));
    assert_eq!(index.generations(SCOPE.tenant).await, Ok(vec![]));
}

pub async fn an_index_exists_from_create_to_drop(subject: &Subject) {
    let index = &*subject.index;
    assert_eq!(index.checkpoint(SCOPE).await, Ok(None));
    let empty = subject.search(&query("")).await;
    assert_eq!((empty.total, empty.facets.len()), (0, 7));

    subject.apply(1, vec![table(1, "dwd.orders")], vec![]).await;
    index.publish(SCOPE, Revision(9), "nothing new: \"é\"").await.unwrap();
    index.create(SCOPE).await.unwrap();
    assert_eq!(index.checkpoint(SCOPE).await, Ok(Some("nothing new: \"é\"".into())));
    assert_eq!(subject.find("").await, [1]);

    index.drop_index(SCOPE).await.unwrap();
    assert_missing(index).await;
}

pub async fn tenants_and_generations_are_apart(subject: &Subject) {
    let index = &*subject.index;
    subject.apply(1, vec![table(1, "dwd.orders")], vec![]).await;
    let others = [
        (2, Scope { generation: Generation(10), ..SCOPE }),
        (3, Scope { generation: Generation(2), ..SCOPE }),
        (4, Scope { tenant: TenantId(11), generation: Generation(7) }),
    ];
    for (id, scope) in others {
        index.create(scope).await.unwrap();
        index.write(scope, Revision(2), vec![table(id, "dwd.orders")], vec![1]).await.unwrap();
        index.publish(scope, Revision(2), "other").await.unwrap();
        assert_eq!(ids(&index.search(scope, &query("orders")).await.unwrap()), [id]);
    }
    assert_eq!(subject.find("orders").await, [1]);
    assert_eq!(index.generations(SCOPE.tenant).await, Ok([1, 2, 10].map(Generation).into()));
    for (_, scope) in others {
        index.drop_index(scope).await.unwrap();
    }
    assert_eq!(index.generations(SCOPE.tenant).await, Ok(vec![SCOPE.generation]));
}

pub async fn writes_replace_and_delete_whole_documents(subject: &Subject) {
    subject.apply(1, vec![described(1, "a.first", "stale"), table(2, "a.second")], vec![]).await;
    for _replay in 0..2 {
        let upserts = vec![table(1, "a.draft"), table(1, "a.renamed"), table(3, "a.brief")];
        subject.apply(2, upserts, vec![2, 3, 99]).await;
        assert_eq!(subject.find("").await, [1]);
        assert_eq!(subject.find("renamed").await, [1]);
        assert!(subject.find("stale").await.is_empty());
    }
    subject.apply(3, vec![table(2, "a.second")], vec![]).await;
    assert_eq!(subject.find("second").await, [2]);
}

pub async fn paging_and_scanning_pass_ten_thousand(subject: &Subject) {
    let count = SCAN_PAGE as i64 + 600;
    // Ids that a float can't tell apart, and names whose lengths don't follow them.
    let document = |n: i64| table(i64::MAX - n, &format!("dwd.events_{}", n * 7919 % count));
    let documents = (0..count).map(document).collect_vec();
    subject.apply(1, documents.clone(), vec![]).await;

    let (mut seen, mut after) = (Vec::new(), None::<String>);
    loop {
        let query = Query::new("events", SearchFilter::default(), 500, after.as_deref(), false);
        let page = subject.search(&query.unwrap()).await;
        assert_eq!((page.total, page.facets.len()), (count as u64, 0));
        seen.extend(ids(&page));
        after = page.hits.last().map(|hit| hit.cursor.to_string());
        if !page.has_next_page {
            break;
        }
    }
    let ranked = documents.iter().map(|d| (d.name.len(), d.id)).sorted().map(|(_, id)| id);
    assert!(seen.into_iter().eq(ranked));

    let mut scanned = Vec::<(i64, u64)>::new();
    for length in [SCAN_PAGE, 600, 0] {
        let page = subject.index.scan(SCOPE, scanned.last().map(|&(id, _)| id)).await.unwrap();
        assert_eq!(page.len(), length);
        scanned.extend(page);
    }
    assert!(scanned.into_iter().eq(documents.iter().rev().map(|d| (d.id, d.digest()))));
}

pub async fn the_largest_queries_and_odd_documents_work(subject: &Subject) {
    let words = ('a'..='p').map(|c| format!("word{c}Part{c}")).collect_vec();
    let dotted = ('a'..='p').map(|c| format!("word{c}.part{c}")).join(".");
    let chinese: String = ('一'..).take(Query::MAX_WORDS).collect();
    let tags = (0..Query::MAX_FILTER_VALUES).map(|n| n.to_string()).collect_vec();
    let huge = "é".repeat(100_000);
    let documents = vec![
        Document {
            tags: tags.clone(),
            ..described(1, "a.b", &format!("{} {chinese}", words.join(" ")))
        },
        Document {
            tags: vec![huge.clone(), String::new()],
            ..Document::new(2, SearchKind::Job, huge)
        },
        Document::new(-3, SearchKind::Tag, ""),
        described(4, "a.nul\0byte", "🙂 \u{301} \u{FDFA}"),
    ];
    subject.apply(1, documents, vec![]).await;

    let filter = SearchFilter { tags: Some(tags), ..Default::default() };
    for text in [words.join(" "), dotted, chinese] {
        assert_eq!(ids(&subject.search(&filtered(&text, filter.clone())).await), [1], "{text}");
    }
    assert_eq!(subject.find(&"é".repeat(Query::MAX_CHARACTERS)).await, [2]);
    assert_eq!(subject.find("nul\0byte").await, [4]);
    assert_eq!(subject.find("").await, [1, 4, 2, -3]);
}
