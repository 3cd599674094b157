//! Keeps what queries read most, and never gives a stale answer.
//!
//! Before a query first uses the cache, the change log is read up to its head, and whatever those
//! commits touched stops counting. So a query sees every write that was acknowledged before it
//! began, on any replica. Queries that wait at the same time share that one look at the log.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::RwLock;
use quick_cache::Weighter;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Serialize, de::DeserializeOwned};
use strum::EnumCount;
use veinway_model::{AssetId, Changes, Revision, TenantId};

use super::{Position, Scope, Store, scope::Db};
use crate::{Code, Result};

/// Past either of these, it is cheaper to forget everything of the tenant's.
const MAX_COMMITS_BEHIND: u64 = 1_000;
const MAX_TOUCHED: usize = 200_000;
/// What an entry takes beyond its bytes.
const ENTRY_BYTES: u64 = 128;

/// How long a process that alone writes the catalog goes without a look at the log, if it hasn't
/// written. It needs one at all only for a write that was dropped as it committed.
const SOLE_WRITERS_TRUST: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Default)]
pub struct CacheSettings {
    pub bytes: u64,
    /// Whether no other process can change the catalog, so that the log holds no surprise.
    pub is_sole_writer: bool,
}

tokio::task_local! {
    /// None within a subscription, which has no one beginning.
    static QUERY_BEGAN: Option<Instant>;
}

/// Lets `query` read from the cache. It must not write, or wait for a write that it should see.
pub async fn with_cache<T>(query: impl Future<Output = T>) -> T {
    QUERY_BEGAN.scope(Some(Instant::now()), query).await
}

/// The same for one poll of a subscription, each of whose reads sees every earlier write.
pub fn poll_with_cache<T>(poll: impl FnOnce() -> T) -> T {
    QUERY_BEGAN.sync_scope(None, poll)
}

/// What an entry holds. Each shelf has one type of value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, EnumCount)]
pub enum Shelf {
    Rows,
    Columns,
    Names,
    Tags,
    Terms,
    Owners,
}

type Key = (TenantId, Shelf, i64);

#[derive(Clone)]
struct Entry {
    /// The tenant's tick just before the value was read from the record.
    read_at: u64,
    /// The asset under which the log records a change to it.
    logged_as: Option<AssetId>,
    /// Packed, a column takes a third of the memory.
    packed: Arc<[u8]>,
}

#[derive(Clone)]
struct Bytes;

impl Weighter<Key, Entry> for Bytes {
    fn weight(&self, _: &Key, entry: &Entry) -> u64 {
        ENTRY_BYTES + entry.packed.len() as u64
    }
}

pub(super) struct Cache {
    entries: quick_cache::sync::Cache<Key, Entry, Bytes, FxBuildHasher>,
    tenants: RwLock<FxHashMap<TenantId, Arc<Follower>>>,
    /// When this process last wrote, if it is the sole writer.
    wrote_at: Option<RwLock<Instant>>,
}

impl Cache {
    /// None if it is to hold nothing.
    pub fn new(CacheSettings { bytes, is_sole_writer }: CacheSettings) -> Option<Self> {
        let count = (bytes / 1024) as usize;
        (bytes > 0).then(|| Self {
            entries: quick_cache::sync::Cache::with(
                count,
                bytes,
                Bytes,
                FxBuildHasher,
                Default::default(),
            ),
            tenants: RwLock::default(),
            wrote_at: is_sole_writer.then(|| Instant::now().into()),
        })
    }

    fn note_write(&self) {
        if let Some(wrote_at) = &self.wrote_at {
            let mut wrote_at = wrote_at.write();
            *wrote_at = Instant::now();
        }
    }

    /// A look at the log must be later than this to serve a query that began at `began`.
    fn horizon(&self, began: Instant) -> Instant {
        let Some(wrote_at) = &self.wrote_at else { return began };
        let trusted = began.checked_sub(SOLE_WRITERS_TRUST).unwrap_or(began);
        (*wrote_at.read()).clamp(trusted, began)
    }

    fn follower(&self, tenant: TenantId) -> Arc<Follower> {
        let known = self.tenants.read().get(&tenant).cloned();
        known.unwrap_or_else(|| self.tenants.write().entry(tenant).or_default().clone())
    }
}

impl Store {
    /// Call it before anyone is told of a write.
    pub fn note_write(&self) {
        self.cache.iter().for_each(Cache::note_write);
    }
}

/// Follows one tenant's log.
#[derive(Default)]
struct Follower {
    position: tokio::sync::Mutex<Option<Position>>,
    known: RwLock<Known>,
}

/// What the log has said so far.
#[derive(Default)]
struct Known {
    /// When the last finished look at the log began.
    looked_at: Option<Instant>,
    lineage_revision: Revision,
    /// Counts the commits that were noted. Unlike a revision, it doesn't go back in a restore.
    tick: u64,
    shelf_changed_at: [u64; Shelf::COUNT],
    asset_changed_at: FxHashMap<AssetId, u64>,
}

impl Known {
    fn vouches_for(&self, shelf: Shelf, entry: &Entry) -> bool {
        let asset_changed_at = entry.logged_as.and_then(|id| self.asset_changed_at.get(&id));
        entry.read_at >= self.shelf_changed_at[shelf as usize]
            && asset_changed_at.is_none_or(|changed_at| entry.read_at >= *changed_at)
    }

    fn note(&mut self, changes: &Changes) {
        let Changes { assets, annotated, .. } = changes;
        if self.asset_changed_at.len() + assets.len() + annotated.len() > MAX_TOUCHED {
            return self.forget_all();
        }
        self.tick += 1;
        self.asset_changed_at.extend(assets.union(annotated).map(|id| (*id, self.tick)));
        for (shelf, has_changed) in [
            (Shelf::Names, changes.has_names),
            (Shelf::Tags, !changes.tags.is_empty()),
            (Shelf::Terms, !changes.terms.is_empty()),
            (Shelf::Owners, !changes.owners.is_empty()),
        ] {
            if has_changed {
                self.shelf_changed_at[shelf as usize] = self.tick;
            }
        }
    }

    fn forget_all(&mut self) {
        self.tick += 1;
        self.shelf_changed_at = [self.tick; Shelf::COUNT];
        self.asset_changed_at = FxHashMap::default();
    }
}

impl Follower {
    fn has_looked_since(&self, time: Instant) -> bool {
        self.known.read().looked_at.is_some_and(|looked_at| looked_at > time)
    }

    async fn catch_up(&self, store: &Store, tenant: TenantId, horizon: Instant) -> Result<()> {
        let mut position = self.position.lock().await;
        if self.has_looked_since(horizon) {
            return Ok(());
        }
        let now = Instant::now();
        let row = store.head(tenant).await?;
        let head = Position::from(&row);
        let commits = match *position {
            Some(at) if at == head => Some(Vec::new()),
            Some(at) if head.revision.0.abs_diff(at.revision.0) <= MAX_COMMITS_BEHIND => {
                match store.commits_after(tenant, at, MAX_COMMITS_BEHIND).await {
                    Err(error) if error.code == Code::CursorExpired => None,
                    commits => Some(commits?),
                }
            }
            _ => None,
        };
        let mut known = self.known.write();
        match &commits {
            Some(commits) => commits.iter().for_each(|commit| known.note(&commit.changes)),
            None => known.forget_all(),
        }
        *position = Some(commits.iter().flatten().last().map_or(head, Position::from));
        (known.looked_at, known.lineage_revision) = (Some(now), row.lineage_revision);
        Ok(())
    }
}

/// The cache as one read may use it. Within a write, or outside a query, it holds nothing.
pub(crate) struct Memo<'a>(Option<Access<'a>>);

struct Access<'a> {
    cache: &'a Cache,
    tenant: TenantId,
    follower: Arc<Follower>,
    tick: u64,
}

impl<'a> Scope<'a> {
    /// Call it before reading from the record what will be kept.
    pub async fn memo(self) -> Result<Memo<'a>> {
        let (Db::Pool(store @ Store { cache: Some(cache), .. }), Ok(began)) =
            (self.db, QUERY_BEGAN.try_get())
        else {
            return Ok(Memo(None));
        };
        let horizon = cache.horizon(began.unwrap_or_else(Instant::now));
        let follower = cache.follower(self.tenant);
        if !follower.has_looked_since(horizon) {
            Box::pin(follower.catch_up(store, self.tenant, horizon)).await?;
        }
        let tick = follower.known.read().tick;
        Ok(Memo(Some(Access { cache, tenant: self.tenant, follower, tick })))
    }
}

impl Memo<'_> {
    /// The last commit that changed lineage.
    pub fn lineage_revision(&self) -> Option<Revision> {
        Some(self.0.as_ref()?.follower.known.read().lineage_revision)
    }

    /// The values that it has, and the keys that are left to read.
    pub fn recall<K, V>(&self, shelf: Shelf, keys: &[K]) -> (FxHashMap<K, V>, Vec<K>)
    where
        K: Copy + Eq + std::hash::Hash + Into<i64>,
        V: DeserializeOwned,
    {
        let mut found = FxHashMap::with_capacity_and_hasher(keys.len(), FxBuildHasher);
        let mut missing = Vec::new();
        for &key in keys {
            match self.get(shelf, key.into()) {
                Some(value) => _ = found.insert(key, value),
                None => missing.push(key),
            }
        }
        (found, missing)
    }

    fn get<V: DeserializeOwned>(&self, shelf: Shelf, key: i64) -> Option<V> {
        let Access { cache, tenant, follower, .. } = self.0.as_ref()?;
        let entry = cache.entries.get(&(*tenant, shelf, key))?;
        let is_current = follower.known.read().vouches_for(shelf, &entry);
        is_current.then(|| postcard::from_bytes(&entry.packed).expect("a shelf has one type"))
    }

    /// Keeps a value until the log names `logged_as`, or a change to the whole shelf.
    pub fn keep(
        &self,
        shelf: Shelf,
        key: impl Into<i64>,
        logged_as: Option<AssetId>,
        value: &(impl Serialize + ?Sized),
    ) {
        if let Some(Access { cache, tenant, tick, .. }) = &self.0 {
            let packed = postcard::to_allocvec(value).expect("rows are plain data").into();
            let entry = Entry { read_at: *tick, logged_as, packed };
            cache.entries.insert((*tenant, shelf, key.into()), entry);
        }
    }
}
