//! The contract that every backend keeps.

use async_trait::async_trait;
use rustc_hash::FxHashSet;
use veinway_model::{Revision, TenantId, search::SearchBackend};

use crate::{Document, Page, Query, Result};

/// Rises whenever the same document would be indexed differently. An index that was built under
/// another version must be built again.
pub const MAPPING_VERSION: i32 = 1;

/// The most documents that one call of [`Index::scan`] returns.
pub const SCAN_PAGE: usize = 10_000;

/// One build of a tenant's index. The caller chooses the numbers, and should not reuse one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Generation(pub i64);

/// Names one index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    pub tenant: TenantId,
    pub generation: Generation,
}

/// A store of indexes. Only `create` makes one: on an index that isn't there, writing and reading
/// fail with [`Missing`](crate::Error::Missing).
#[async_trait]
pub trait Index: Send + Sync {
    fn backend(&self) -> SearchBackend;

    /// Makes an empty index, unless it exists.
    async fn create(&self, scope: Scope) -> Result<()>;

    /// The tenant's generations in ascending order, damaged ones included.
    async fn generations(&self, tenant: TenantId) -> Result<Vec<Generation>>;

    /// Removes the index, if it is there. (`drop` would name the destructor of an `Arc<dyn Index>`.)
    async fn drop_index(&self, scope: Scope) -> Result<()>;

    /// Replaces or adds whole documents as they stood at `revision`, then deletes by id. Repeating
    /// a write is harmless. A backend that processes share ignores a write to a document that it
    /// has at a later revision, even as a deletion.
    async fn write(
        &self,
        scope: Scope,
        revision: Revision,
        upserts: Vec<Document>,
        deletes: Vec<i64>,
    ) -> Result<()>;

    /// Makes everything written so far durable and visible, and keeps `checkpoint` with it. A
    /// backend that processes share keeps the checkpoint of the latest `revision`.
    async fn publish(&self, scope: Scope, revision: Revision, checkpoint: &str) -> Result<()>;

    /// The checkpoint last published.
    async fn checkpoint(&self, scope: Scope) -> Result<Option<String>>;

    async fn search(&self, scope: Scope, query: &Query) -> Result<Page>;

    /// The id and [`Document::digest`] of the next [`SCAN_PAGE`] published documents, by id.
    async fn scan(&self, scope: Scope, after: Option<i64>) -> Result<Vec<(i64, u64)>>;
}

/// The upserts of a write that no later upsert or deletion in it overrides.
pub fn surviving<'a>(
    upserts: &'a [Document],
    deletes: &[i64],
) -> impl Iterator<Item = &'a Document> {
    let mut settled: FxHashSet<_> = deletes.iter().copied().collect();
    let latest_first: Vec<_> =
        upserts.iter().rev().filter(|upsert| settled.insert(upsert.id)).collect();
    latest_first.into_iter().rev()
}
