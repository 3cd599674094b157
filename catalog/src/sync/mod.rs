//! The projections: disposable copies of the record that follow its change log.
//!
//! A copy is built in generations. An incremental sync rewrites, whole, whatever the log names. A
//! full sync builds a new generation, replays the log onto it and swaps it in, while the old one
//! serves. A lease chooses which replica works on a shared copy, but correctness never rests on it:
//! its state moves by compare-and-set, and each backend refuses a writer that has fallen behind.

mod edges;
mod follow;
mod index;
mod lease;
mod memory;
mod neo4j;
mod serving;
mod status;

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use async_trait::async_trait;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use veinway_entities::follower;
use veinway_graph::Frontier;
use veinway_model::{Changes, GraphBackend, ProjectionKind, TenantId, search::SearchKind};
use veinway_search::Index;

pub use follow::Obsolete;
pub use lease::Lease;
pub use status::ProjectionStatus;
pub use veinway_search::elastic::Options as ElasticsearchOptions;

use crate::{Code, Error, Position, Progress, Result, store::Scope};

/// One generation of one tenant's copy, and the record to fill it from.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub record: Scope<'a>,
    pub generation: i64,
}

/// A store that holds copies.
#[async_trait]
pub(crate) trait Backend: Send + Sync {
    fn name(&self) -> &'static str;

    /// Whether all replicas use the same one, as opposed to each having its own.
    fn is_shared(&self) -> bool;

    async fn generations(&self, tenant: TenantId) -> Result<Vec<i64>>;

    async fn remove(&self, target: Target<'_>) -> Result<()>;

    /// How far a generation has come, or `None` if it is missing, unfinished, damaged or outdated.
    async fn position(&self, target: Target<'_>) -> Result<Option<Position>>;

    /// Makes a generation from the record, which is read as it is at `at` or later.
    async fn build(&self, target: Target<'_>, at: Position, progress: &Progress) -> Result<()>;

    /// Rewrites what changed between two positions. Doing so twice is harmless.
    async fn apply(
        &self,
        target: Target<'_>,
        from: Position,
        to: Position,
        changes: &Changes,
    ) -> Result<()>;

    /// The ids of what the generation lacks, holds wrongly, or should not hold.
    async fn differences(&self, target: Target<'_>, progress: &Progress) -> Result<Vec<i64>>;

    /// Rewrites everything of one kind in place, where the copy has kinds.
    async fn rewrite(&self, _: Target<'_>, _: &Lease, _: SearchKind, _: &Progress) -> Result<()> {
        Ok(())
    }

    /// What to search, if it holds documents.
    fn index(&self) -> Option<&dyn Index> {
        None
    }

    /// What to walk, if it holds lineage.
    fn graph(&self, _: Target<'_>) -> Option<(Arc<dyn Frontier>, GraphBackend)> {
        None
    }
}

/// A backend, and what this process knows about it.
pub(crate) struct Projection {
    kind: ProjectionKind,
    backend: Box<dyn Backend>,
    /// Set by a failed call and cleared by the worker's probe, so that a server that hangs costs
    /// one slow request and not every one.
    is_down: AtomicBool,
    /// The state of each tenant's copy, if the backend is not shared. Else it is in the record.
    states: Mutex<FxHashMap<TenantId, follower::Model>>,
    vouched: Mutex<FxHashMap<TenantId, serving::Vouched>>,
}

impl Projection {
    fn new(kind: ProjectionKind, backend: impl Backend + 'static) -> Self {
        let (is_down, states, vouched) = Default::default();
        Self { kind, backend: Box::new(backend), is_down, states, vouched }
    }

    pub fn is_up(&self) -> bool {
        !self.is_down.load(Relaxed)
    }

    pub fn note_failure(&self, error: &Error) {
        tracing::warn!("answering from the record instead: {error}");
        self.is_down.fetch_or(error.code == Code::Unavailable, Relaxed);
        self.vouched.lock().clear();
    }

    /// Every sync begins with this call, so it is the one that tells reads of an outage.
    async fn position(&self, target: Target<'_>) -> Result<Option<Position>> {
        self.backend.position(target).await.inspect_err(|_| self.is_down.store(true, Relaxed))
    }
}

/// Where the search index is kept.
pub enum SearchStore {
    /// Nowhere: the record answers.
    Off,
    Folder(PathBuf),
    Elasticsearch(ElasticsearchOptions),
}

pub struct Projections {
    pub(crate) search: Option<Projection>,
    pub(crate) graph: Projection,
}

impl Projections {
    /// A wrong URL or password is an error. A server that is merely down is not: the record
    /// answers until it is back.
    pub async fn connect(search: SearchStore, neo4j: Option<&str>, prefix: &str) -> Result<Self> {
        use ProjectionKind::{Graph, Search};
        let graph = match neo4j {
            Some(url) => Projection::new(Graph, neo4j::Neo4jCopy::connect(url, prefix).await?),
            None => Projection::new(Graph, memory::MemoryCopy::default()),
        };
        let search = index::SearchCopy::connect(search).await?;
        Ok(Self { search: search.map(|search| Projection::new(Search, search)), graph })
    }

    fn all(&self) -> impl Iterator<Item = &Projection> {
        self.search.iter().chain([&self.graph])
    }

    fn get(&self, kind: ProjectionKind) -> Option<&Projection> {
        self.all().find(|projection| projection.kind == kind)
    }

    fn require(&self, kind: ProjectionKind) -> Result<&Projection> {
        self.get(kind).ok_or_else(|| {
            Error::unavailable("the search index is switched off, so there is nothing to sync")
        })
    }
}

impl From<veinway_graph::Error> for Error {
    fn from(error: veinway_graph::Error) -> Self {
        use veinway_graph::Error::*;
        match error {
            Other(cause) => cause.downcast().map_or_else(Self::internal, |ours| *ours),
            Missing | Stale { .. } => Self::conflict(error),
            Config(_) | Unavailable(_) => Self::unavailable(error),
        }
    }
}

impl From<veinway_search::Error> for Error {
    fn from(error: veinway_search::Error) -> Self {
        use veinway_search::Error::*;
        match error {
            Missing | Corrupt(_) | Refused(_) => Self::conflict(error),
            Misconfigured(_) | Unavailable(_) => Self::unavailable(error),
        }
    }
}
