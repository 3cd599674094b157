//! Each backend against a model that looks at one document at a time.

use std::collections::BTreeMap;

use itertools::Itertools;
use proptest::{
    collection::vec, option, prelude::*, sample::select, strategy::ValueTree,
    test_runner::TestRunner,
};
use veinway_model::search::{SearchFilter, SearchKind};
use veinway_search::{ColumnText, Document, Page, Query, facet, highlight};

use crate::{SCOPE, Subject, query};

/// Few letters, so that random words are often prefixes and misspellings of each other.
fn text() -> impl Strategy<Value = String> {
    let letters = |alphabet: &'static str, lengths| {
        vec(select(alphabet.chars().collect_vec()), lengths).prop_map(String::from_iter)
    };
    let word = prop_oneof![
        4 => letters("abc", 1..6),
        2 => letters("aab", 7..11),
        1 => letters("abAÉ1яß", 1..6),
        1 => letters("运输温", 1..5),
    ];
    vec((select(&["_", " ", ".", "", "%"][..]), word), 1..4).prop_map(|words| {
        words.iter().flat_map(|(gap, word)| [*gap, word.as_str()]).skip(1).collect()
    })
}

fn labels() -> impl Strategy<Value = Vec<String>> {
    vec((0..30).prop_map(|n| format!("Label {n}")), 0..3)
}

fn document() -> impl Strategy<Value = Document> {
    let kind = select(&[SearchKind::Table, SearchKind::Column, SearchKind::Term][..]);
    let column =
        (text(), option::of(text())).prop_map(|(name, comment)| ColumnText { name, comment });
    let texts = (text(), text(), option::of(text()), vec(column, 0..3), vec(text(), 0..2));
    (0..150i64, kind, texts, labels(), labels()).prop_map(|(id, kind, texts, tags, owners)| {
        let (name, database, description, columns, synonyms) = texts;
        Document {
            parent: (kind == SearchKind::Column).then_some(0),
            qualified_name: format!("{database}.{name}"),
            database: Some(database),
            description,
            columns,
            synonyms,
            tags,
            owners,
            ..Document::new(id, kind, name)
        }
    })
}

fn sample<T>(strategy: impl Strategy<Value = T>, runner: &mut TestRunner) -> T {
    strategy.new_tree(runner).unwrap().current()
}

fn expected(model: &BTreeMap<i64, Document>, query: &Query) -> Page {
    let hits = model.values().filter_map(|document| query.hit(document)).collect_vec();
    let count = |field, values: fn(&Document) -> Vec<String>| {
        let all = hits.iter().flat_map(|hit| values(&model[&hit.id]).into_iter().unique());
        facet(field, all.counts().into_iter().map(|(value, count)| (value, count as u32)))
    };
    let facets = vec![
        count("kind", |document| vec![document.kind.to_string()]),
        count("source", |_| vec![]),
        count("database", |document| document.database.iter().cloned().collect()),
        count("tag", |document| document.tags.clone()),
        count("term", |_| vec![]),
        count("owner", |document| document.owners.clone()),
        count("status", |_| vec![]),
    ];
    let ranked = hits.iter().map(|hit| hit.cursor).sorted();
    let rest = ranked.filter(|&cursor| Some(cursor) > query.after()).collect();
    Page::new(rest, query.first(), hits.len() as u64, facets)
}

pub async fn after_random_writes_every_answer_equals_the_model(subject: &Subject) {
    let runner = &mut TestRunner::deterministic();
    let mut model = BTreeMap::new();
    let mut second_pages = 0;
    for revision in 1..=10 {
        let (upserts, deletes) = sample((vec(document(), 0..60), vec(0..150i64, 0..15)), runner);
        model.extend(upserts.iter().map(|document| (document.id, document.clone())));
        model.retain(|id, _| !deletes.contains(id));
        subject.apply(revision, upserts, deletes).await;

        let digests = model.values().map(|document| (document.id, document.digest())).collect();
        assert_eq!(subject.index.scan(SCOPE, None).await, Ok(digests));
        for _ in 0..25 {
            let text = sample(option::weighted(0.95, text()), runner).unwrap_or_default();
            let owners = sample(option::weighted(0.3, labels()), runner);
            let filter = SearchFilter { owners, ..Default::default() };
            let mut after = None::<String>;
            for _page in 0..2 {
                let query = Query::new(&text, filter.clone(), 8, after.as_deref(), true).unwrap();
                let page = subject.search(&query).await;
                assert_eq!(page, expected(&model, &query), "{text}");
                let Some(last) = page.hits.last().filter(|_| page.has_next_page) else { break };
                after = Some(last.cursor.to_string());
                second_pages += 1;
            }
        }
    }
    assert!(second_pages > 50, "the queries must find something");
}

#[test]
fn every_hit_has_a_highlight_that_spells_its_text() {
    let outcome =
        TestRunner::deterministic().run(&(document(), vec(text(), 8)), |(document, texts)| {
            prop_assert!(
                query(&document.name).hit(&document).is_some_and(|hit| hit.score == 10_000.0)
            );
            for query in texts.iter().map(|text| query(text)) {
                let highlights = highlight(&query, &document);
                prop_assert!(query.hit(&document).is_none() || !highlights.is_empty());
                for highlight in highlights.iter().filter(|highlight| highlight.field == "name") {
                    prop_assert_eq!(
                        &highlight.parts.iter().map(|part| &part.text).join(""),
                        &document.name
                    );
                }
            }
            Ok(())
        });
    outcome.unwrap();
}

#[test]
fn any_text_finds_what_has_it_as_a_name() {
    let name = vec(any::<char>(), 1..16).prop_map(String::from_iter);
    let outcome = TestRunner::deterministic().run(&name, |name| {
        let document = Document::new(1, SearchKind::Table, name.trim());
        prop_assume!(!document.name.is_empty());
        prop_assert!(query(&name).hit(&document).is_some());
        prop_assert!(!highlight(&query(&name), &document).is_empty());
        Ok(())
    });
    outcome.unwrap();
}
