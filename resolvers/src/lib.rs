//! The GraphQL types and their loaders. They are thin: every rule lives in the catalog. This crate
//! must not know sea-orm or HTTP.

mod assets;
mod changes;
mod connection;
mod labels;
mod lineage;
mod many;
mod node;
mod quality;
mod search;
mod session;
mod sources;
mod sync;
mod tasks;

use async_graphql::{MergedObject, MergedSubscription};
pub use session::Session;

/// Reads the catalog.
#[derive(Default, MergedObject)]
pub struct Query(
    node::NodeQuery,
    assets::AssetQuery,
    search::SearchQuery,
    labels::LabelQuery,
    lineage::LineageQuery,
    quality::QualityQuery,
    sources::SourceQuery,
    tasks::TaskQuery,
    sync::SyncQuery,
);

/// Changes the catalog. A mutation returns what it changed, and changes nothing if it fails.
#[derive(Default, MergedObject)]
pub struct Mutation(
    sources::SourceMutation,
    assets::AssetMutation,
    labels::LabelMutation,
    lineage::LineageMutation,
    quality::QualityMutation,
    sync::SyncMutation,
);

/// Follows the catalog, over WebSocket or server-sent events.
#[derive(Default, MergedSubscription)]
pub struct Subscription(quality::AlertSubscription, changes::ChangeSubscription);
