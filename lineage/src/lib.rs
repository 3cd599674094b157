//! SQL text to table and column lineage.
