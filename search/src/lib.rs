//! Search: one model of documents and queries, on Tantivy and on Elasticsearch or OpenSearch.
//! It must not know the record or its change log; callers bring the documents.
//!
//! Text is split into terms here, and a query becomes a tree of term lookups that each earn fixed
//! points. A backend only stores terms and adds up points, so all of them give the same answer.

mod document;
pub mod elastic;
mod embedded;
mod error;
mod highlight;
mod index;
mod page;
mod plan;
mod query;
mod text;

pub use document::{ColumnText, Document};
pub use elastic::Elasticsearch;
pub use embedded::Tantivy;
pub use error::{BadQuery, Error, Result};
pub use highlight::highlight;
pub use index::{Generation, Index, MAPPING_VERSION, SCAN_PAGE, Scope};
pub use page::{Cursor, FACET_VALUES, Hit, Page, facet};
pub use query::Query;
