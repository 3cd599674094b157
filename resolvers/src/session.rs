//! What one request carries: who asks, its loaders, and how much it may still spend.

use std::{
    any::{Any, TypeId},
    collections::HashMap,
    fmt::Debug,
    hash::Hash,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use async_graphql::{Context, ContextBase};
use dataloader::{BatchFn, non_cached::Loader};
use futures::future::BoxFuture;
use itertools::Itertools;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use veinway_catalog::{Caller, Catalog, Code, Error, Result};

/// A field that is null if it fails. A plain `Result<Option<T>>` would null its parent too.
pub(crate) type Nullable<T> = Option<Result<T>>;

pub(crate) async fn nullable<T>(value: impl Future<Output = Result<Option<T>>>) -> Nullable<T> {
    value.await.transpose()
}

pub struct Session {
    pub(crate) catalog: Catalog,
    pub(crate) caller: Caller,
    loaders: Mutex<FxHashMap<TypeId, Box<dyn Any + Send>>>,
    spent: AtomicUsize,
}

pub(crate) trait HasSession<'a> {
    fn session(&self) -> &'a Session;
}

impl<'a, T> HasSession<'a> for ContextBase<'a, T> {
    fn session(&self) -> &'a Session {
        self.data_unchecked::<Arc<Session>>()
    }
}

/// The services, and whom to call them as.
pub(crate) fn services<'a>(ctx: &Context<'a>) -> (&'a Catalog, &'a Caller) {
    let session = ctx.session();
    (&session.catalog, &session.caller)
}

impl Session {
    /// The most values that one reply, or one event of a subscription, may hold.
    pub const BUDGET: usize = 1_000_000;

    pub fn new(catalog: Catalog, caller: Caller) -> Arc<Self> {
        Arc::new(Self { catalog, caller, loaders: Default::default(), spent: 0.into() })
    }

    /// What has been spent since the last call, or an error if that was over the budget.
    pub fn settle(&self) -> Result<usize> {
        within_budget(self.spent.swap(0, Relaxed))
    }

    pub(crate) fn spend(&self, values: usize) -> Result<()> {
        within_budget(self.spent.fetch_add(values, Relaxed) + values).map(drop)
    }

    /// Counts long text as the number of values that would take as much memory.
    pub(crate) fn text<'t>(&self, text: &'t str) -> Result<&'t str> {
        self.spend(text.len() / 256).map(|()| text)
    }

    /// One key's value, read together with those of all the keys that this request is asking the
    /// same `fetch` for. Nothing is kept afterwards, so a mutation's reply is never stale.
    pub(crate) async fn load<K: Key, V: Value, F>(&self, key: K, fetch: F) -> Result<Option<V>>
    where
        F: for<'a> Fn(&'a Catalog, &'a Caller, &'a [K]) -> BoxFuture<'a, Result<FxHashMap<K, V>>>,
        F: Send + Sync + 'static,
    {
        // Each closure has a type of its own, which is what tells the loaders apart.
        let loader = self.loader(TypeId::of::<F>(), || Box::new(fetch));
        ask(loader, key).await
    }

    /// The same for a field with arguments. `fetch` answers each of its keys, in order.
    pub(crate) async fn load_with<K: Key, A: Key, V: Value, F>(
        &self,
        key: K,
        arguments: A,
        fetch: F,
    ) -> Result<V>
    where
        F: for<'a> Fn(&'a Catalog, &'a Caller, &'a [K], &'a A) -> BoxFuture<'a, Result<Vec<V>>>,
        F: Copy + Send + Sync + 'static,
    {
        let value = self.load((arguments, key), move |catalog, caller, keys| {
            Box::pin(async move {
                let mut values = FxHashMap::default();
                for (arguments, keys) in keys.iter().cloned().into_group_map() {
                    let found = fetch(catalog, caller, &keys, &arguments).await?;
                    values.extend(keys.into_iter().map(|key| (arguments.clone(), key)).zip(found));
                }
                Ok(values)
            })
        });
        value.await?.ok_or_else(|| Error::internal("a loader left a key unanswered"))
    }

    fn loader<K: Key, V: Value>(
        &self,
        id: TypeId,
        fetch: impl FnOnce() -> Fetch<K, V>,
    ) -> Batching<K, V> {
        let mut loaders = self.loaders.lock();
        let loader = loaders.entry(id).or_insert_with(|| {
            let batch = Batch {
                catalog: self.catalog.clone(),
                caller: self.caller.clone(),
                fetch: fetch(),
            };
            Box::new(Loader::new(batch).with_max_batch_size(usize::MAX).with_yield_count(YIELDS))
        });
        loader.downcast_ref::<Batching<K, V>>().expect("a closure has one signature").clone()
    }
}

fn within_budget(spent: usize) -> Result<usize> {
    if spent > Session::BUDGET {
        let cause =
            format!("the reply would hold over {} values; ask for smaller pages", Session::BUDGET);
        return Err(Error::new(Code::TooExpensive, cause));
    }
    Ok(spent)
}

/// How many turns a loader gives the rest of the query to add keys to its batch.
const YIELDS: usize = 2;

pub(crate) trait Key: Clone + Debug + Eq + Hash + Send + Sync + 'static {}
impl<T: Clone + Debug + Eq + Hash + Send + Sync + 'static> Key for T {}

pub(crate) trait Value: Clone + Send + Sync + 'static {}
impl<T: Clone + Send + Sync + 'static> Value for T {}

type Fetch<K, V> = Box<
    dyn for<'a> Fn(&'a Catalog, &'a Caller, &'a [K]) -> BoxFuture<'a, Result<FxHashMap<K, V>>>
        + Send
        + Sync,
>;
type Batching<K, V> = Loader<K, Result<Option<V>>, Batch<K, V>>;

struct Batch<K, V> {
    catalog: Catalog,
    caller: Caller,
    fetch: Fetch<K, V>,
}

impl<K: Key, V: Value> BatchFn<K, Result<Option<V>>> for Batch<K, V> {
    async fn load(&mut self, keys: &[K]) -> HashMap<K, Result<Option<V>>> {
        let mut found = (self.fetch)(&self.catalog, &self.caller, keys).await;
        let answer = |key: &K| {
            (
                key.clone(),
                found.as_mut().map(|found| found.remove(key)).map_err(|error| error.clone()),
            )
        };
        keys.iter().map(answer).collect()
    }
}

/// Boxed, as every field of an object takes as much memory as its largest while it resolves.
fn ask<K: Key, V: Value>(loader: Batching<K, V>, key: K) -> BoxFuture<'static, Result<Option<V>>> {
    Box::pin(async move { loader.try_load(key).await.map_err(Error::internal)? })
}
