//! One contract that every backend runs, and what is particular to each.

#[macro_use]
mod contract;
mod fixtures;
mod memory;
mod model;
mod neo4j;
