//! Highlights agree with the rules of matching.

use itertools::Itertools;
use veinway_model::search::{HighlightPart, SearchKind};
use veinway_search::{ColumnText, Document, highlight};

use crate::query;

fn shown(text: &str, document: &Document) -> Vec<String> {
    let part = |part: &HighlightPart| match part.matched {
        true => format!("[{}]", part.text),
        false => part.text.clone(),
    };
    let highlights = highlight(&query(text), document);
    highlights
        .iter()
        .map(|h| format!("{}: {}", h.field, h.parts.iter().map(part).join("")))
        .collect()
}

fn described(description: &str) -> Document {
    Document { description: Some(description.into()), ..Document::new(1, SearchKind::Table, "t") }
}

#[test]
fn prefixes_typos_and_whole_names_are_marked() {
    let table = Document::new(1, SearchKind::Table, "user_Orders_daily");
    for text in ["user ord", "usr_orders", "user odrers", "userord"] {
        assert_eq!(shown(text, &table), ["name: [user]_[Orders]_daily"], "{text}");
    }
    assert_eq!(shown("USER_ORDERS_DAILY", &table), ["name: [user_Orders_daily]"]);
    assert!(shown("", &table).is_empty());
}

#[test]
fn chinese_is_marked_by_the_character() {
    let table = described("冷链运输温度记录");
    assert_eq!(shown("运输温度", &table), ["description: 冷链[运输温度]记录"]);
    assert_eq!(shown("冷链记录", &table), ["description: [冷链]运输温度[记录]"]);
    assert_eq!(shown("温", &table), ["description: 冷链运输[温]度记录"]);
}

#[test]
fn markup_stays_text() {
    assert_eq!(shown("<script>", &described("a <script> tag")), ["description: a <[script]> tag"]);
}

#[test]
fn long_texts_and_long_lists_are_cut() {
    let long = described(&format!("{0}needle {0}", "hay ".repeat(500)));
    let [line] = &shown("needle", &long)[..] else { panic!("one highlight") };
    assert!(line.starts_with("description: …") && line.ends_with('…') && line.len() < 250);
    assert!(line.contains("hay [needle] hay"));

    let column = |n| ColumnText { name: format!("price_{n}"), comment: None };
    let wide = Document { columns: (0..100).map(column).collect(), ..described("") };
    assert_eq!(shown("price", &wide).len(), 5);
}
