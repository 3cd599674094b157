//! Search documents and queries, on Tantivy and Elasticsearch.
