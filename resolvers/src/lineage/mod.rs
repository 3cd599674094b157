//! Lineage: walks on the graph, and the analysis of SQL.

mod analysis;
mod graph;
mod loaders;
mod roots;
mod what_if;

use async_graphql::MergedObject;
pub(crate) use graph::{ImpactConnection, Lineage, LineageEdge, OriginalSource};
pub use roots::LineageMutation;

#[derive(Default, MergedObject)]
pub struct LineageQuery(roots::GraphQuery);
