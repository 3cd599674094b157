//! Lineage: from SQL and from people into edges, and from edges into answers.

mod analyze;
mod binding;
mod ddl;
mod draw;
pub(crate) mod edges;
mod job_view;
mod outdated;
mod placeholders;
mod record;
mod restate;
mod routines;
mod sql_graph;
mod trace;
mod walks;
mod what_if;
mod wiring;

pub use analyze::SqlAnalysis;
pub(crate) use analyze::{analyze, parse};
pub(crate) use ddl::Replay;
pub(crate) use restate::restate;
pub(crate) use trace::Parsed;
pub use veinway_graph::{ImpactCount, Impacted, LineageNode, OriginalSource, Path as LineagePath};
pub use veinway_lineage::Derivation;
pub use walks::{
    Graph, ImpactPage, ImpactRequest, Lineage, LineageDiff, LineageEdge, LineageRequest,
};
pub use what_if::{ChangeFinding, ChangeImpact};
