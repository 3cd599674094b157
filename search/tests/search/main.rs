//! The rules of search, and the contract that every backend keeps.

mod catalog;
mod contract;
mod elastic_faults;
mod embedded_faults;
mod finding;
mod highlights;
mod limits;
mod properties;

use std::{
    sync::atomic::{AtomicU32, Ordering},
    time::{Duration, SystemTime},
};

use veinway_model::{Revision, TenantId, search::SearchFilter};
use veinway_search::{
    Document, Elasticsearch, Generation, Index, Page, Query, Scope, Tantivy, elastic::Options,
};

const SCOPE: Scope = Scope { tenant: TenantId(1), generation: Generation(1) };

fn query(text: &str) -> Query {
    filtered(text, SearchFilter::default())
}

fn filtered(text: &str, filter: SearchFilter) -> Query {
    Query::new(text, filter, Query::MAX_PAGE, None, true).unwrap()
}

fn ids(page: &Page) -> Vec<i64> {
    page.hits.iter().map(|hit| hit.id).collect()
}

/// The real server, under a prefix that no other test has.
fn server_options() -> Options {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let url =
        std::env::var("VEINWAY_TEST_ELASTICSEARCH").expect("VEINWAY_TEST_ELASTICSEARCH is set");
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos();
    Options {
        prefix: format!("test-{now}-{}", COUNT.fetch_add(1, Ordering::Relaxed)),
        ca_file: std::env::var_os("VEINWAY_TEST_ELASTICSEARCH_CA").map(Into::into),
        timeout: Duration::from_secs(60),
        ..Options::new(url)
    }
}

/// A backend in which [`SCOPE`] exists.
struct Subject {
    index: Box<dyn Index>,
}

impl Subject {
    async fn new(index: impl Index + 'static) -> Self {
        index.create(SCOPE).await.unwrap();
        Self { index: Box::new(index) }
    }

    async fn apply(&self, revision: i64, upserts: Vec<Document>, deletes: Vec<i64>) {
        self.index.write(SCOPE, Revision(revision), upserts, deletes).await.unwrap();
        self.index.publish(SCOPE, Revision(revision), &revision.to_string()).await.unwrap();
    }

    async fn search(&self, query: &Query) -> Page {
        self.index.search(SCOPE, query).await.unwrap()
    }

    async fn find(&self, text: &str) -> Vec<i64> {
        ids(&self.search(&query(text)).await)
    }

    async fn finish(&self) {
        self.index.drop_index(SCOPE).await.unwrap();
    }
}

macro_rules! on_every_backend {
    ($($module:ident::$test:ident,)+) => {
        mod on_tantivy {
            use super::*;
            $(
                #[tokio::test]
                async fn $test() {
                    let folder = tempfile::tempdir().unwrap();
                    let subject = Subject::new(Tantivy::new(folder.path())).await;
                    $module::$test(&subject).await;
                    subject.finish().await;
                }
            )+
        }

        mod on_elasticsearch {
            use super::*;
            $(
                #[tokio::test]
                #[ignore = "needs Elasticsearch"]
                async fn $test() {
                    let server = Elasticsearch::new(&server_options()).unwrap();
                    let subject = Subject::new(server).await;
                    $module::$test(&subject).await;
                    subject.finish().await;
                }
            )+
        }
    };
}

on_every_backend! {
    contract::an_index_exists_from_create_to_drop,
    contract::tenants_and_generations_are_apart,
    contract::writes_replace_and_delete_whole_documents,
    contract::paging_and_scanning_pass_ten_thousand,
    contract::the_largest_queries_and_odd_documents_work,
    finding::a_name_is_found_however_it_is_spelled,
    finding::chinese_is_found_without_spaces,
    finding::a_synonym_finds_its_term_and_the_linked_assets,
    finding::punctuation_is_only_text,
    finding::names_outrank_descriptions_which_outrank_columns,
    finding::filters_narrow_hits_and_facets,
    finding::suggestions_complete_names,
    properties::after_random_writes_every_answer_equals_the_model,
}
