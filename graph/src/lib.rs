//! Lineage walks, in memory and on Neo4j.
