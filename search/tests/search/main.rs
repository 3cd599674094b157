//! The rules of search, and the contract that every backend keeps.

mod highlights;
mod limits;

use veinway_model::search::SearchFilter;
use veinway_search::Query;

fn query(text: &str) -> Query {
    filtered(text, SearchFilter::default())
}

fn filtered(text: &str, filter: SearchFilter) -> Query {
    Query::new(text, filter, Query::MAX_PAGE, None, true).unwrap()
}
