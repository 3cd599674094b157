//! A GraphQL metadata gateway for tables, columns, lineage, terms, tags and data quality.

fn main() {}
