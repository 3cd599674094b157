//! The GraphQL types and their loaders. They are thin: every rule lives in the catalog. This crate
//! must not know sea-orm or HTTP.

mod access;
mod assets;
mod changes;
mod connection;
mod dbt;
mod executable;
mod federation;
mod history;
mod labels;
mod lineage;
mod loaders;
mod many;
mod mentioned;
mod node;
mod nodes;
mod pipelines;
mod quality;
mod renames;
mod runs;
mod search;
mod session;
mod sheets;
mod sources;
mod sync;
mod tasks;
mod watched;

use async_graphql::{MergedObject, MergedSubscription};
pub use executable::Executable;
pub use session::Session;

/// Reads the catalog.
#[derive(Default, MergedObject)]
struct Query(
    node::NodeQuery,
    assets::AssetQuery,
    renames::RenameQuery,
    search::SearchQuery,
    labels::LabelQuery,
    history::HistoryQuery,
    sheets::SheetQuery,
    lineage::LineageQuery,
    runs::RunQuery,
    quality::QualityQuery,
    sources::SourceQuery,
    pipelines::PipelineQuery,
    tasks::TaskQuery,
    sync::SyncQuery,
    access::AccessQuery,
    federation::Entities,
);

/// Changes the catalog. A mutation returns what it changed. The reply's `extensions.committed` lists
/// those that took effect, even if it also has errors.
#[derive(Default, MergedObject)]
struct Mutation(
    sources::SourceMutation,
    dbt::DbtMutation,
    assets::AssetMutation,
    renames::RenameMutation,
    labels::LabelMutation,
    history::HistoryMutation,
    sheets::SheetMutation,
    lineage::LineageMutation,
    quality::QualityMutation,
    pipelines::PipelineMutation,
    sync::SyncMutation,
    access::AccessMutation,
);

/// Follows the catalog, over WebSocket or server-sent events.
#[derive(Default, MergedSubscription)]
struct Subscription(quality::AlertSubscription, changes::ChangeSubscription);
