//! What a query accepts, and how it reads its text.

use veinway_model::search::SearchFilter;
use veinway_search::{BadQuery, Cursor, Query};

use crate::query;

#[test]
fn text_is_split_into_words() {
    for (text, words) in [
        ("dwd.user_orders", "dwd user orders"),
        ("parseHTTPRequest userIDs", "parse http request user ids"),
        ("orders2024 Café", "orders 2024 café"),
        ("仓库温控SKU清单", "仓库 温控 sku 清单"),
        ("a:b (c* \" 100% _", "a b c 100"),
    ] {
        assert_eq!(query(text).words().join(" "), words);
    }
}

#[test]
fn a_query_past_a_limit_is_refused() {
    let refusal = |text: &str, tags: usize, first, after| {
        let filter = SearchFilter { tags: Some(vec!["pii".into(); tags]), ..Default::default() };
        Query::new(text, filter, first, after, false).err()
    };
    assert_eq!(refusal(&"é".repeat(256), 100, 500, None), None);
    assert_eq!(refusal(&"é".repeat(257), 0, 1, None), Some(BadQuery::TooLong));
    assert_eq!(refusal(&"a ".repeat(33), 0, 1, None), Some(BadQuery::TooManyWords));
    assert_eq!(refusal(&"冷".repeat(33), 0, 1, None), Some(BadQuery::TooManyWords));
    assert_eq!(refusal("a", 101, 1, None), Some(BadQuery::TooManyFilterValues));
    assert_eq!(refusal("a", 0, 501, None), Some(BadQuery::PageTooLarge));
    assert_eq!(refusal("a", 0, 1, Some("hit_1_2")), Some(BadQuery::BadCursor));
}

#[test]
fn a_cursor_survives_as_text() {
    for id in [i64::MIN, -1, 0, i64::MAX] {
        let cursor = Cursor { points: 10_000, rank: 0xb07, id };
        assert_eq!(cursor.to_string().parse(), Ok(cursor));
    }
}
