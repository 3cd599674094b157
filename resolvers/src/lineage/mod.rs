//! Lineage: walks on the graph, and the analysis of SQL.

mod analysis;
mod graph;
mod loaders;
mod roots;
mod what_if;

pub(crate) use graph::{ImpactConnection, Lineage, LineageEdge, OriginalSource};
pub use roots::{LineageMutation, LineageQuery};
