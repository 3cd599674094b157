//! Lineage walks, written once over "expand this frontier", and two graphs to run them on: one in
//! memory and one in Neo4j. It must not know sea-orm or the record.
//!
//! A walk goes level by level and never enumerates paths. It breaks every tie by id, so that the
//! same edges give the same answer on any [`Frontier`].

mod error;
mod frontier;
mod memory;
mod neo4j;
mod walk;

pub use error::*;
pub use frontier::*;
pub use memory::*;
pub use neo4j::*;
pub use walk::*;
