//! What one request carries: who asks, its loaders, and how much it may still spend.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use async_graphql::{Context, ContextBase};
use futures::future::BoxFuture;
use itertools::Itertools;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use veinway_catalog::{Caller, Catalog, Code, CommitState, CommitWatch, Error, Result};

use crate::loaders::{Fetched, Loaders};
pub(crate) use crate::loaders::{Key, Value};

/// A field that is null if it fails. A plain `Result<Option<T>>` would null its parent too.
pub(crate) type Nullable<T> = Option<Result<T>>;

pub(crate) async fn nullable<T>(value: impl Future<Output = Result<Option<T>>>) -> Nullable<T> {
    value.await.transpose()
}

/// For large values. A loader gives a copy to each field that asks, and thousands of edges may ask
/// for one job's SQL.
pub(crate) async fn shared<K: Key, V>(
    read: impl Future<Output = Result<FxHashMap<K, V>>>,
) -> Result<FxHashMap<K, Arc<V>>> {
    Ok(read.await?.into_iter().map(|(key, value)| (key, Arc::new(value))).collect())
}

pub struct Session {
    pub(crate) catalog: Catalog,
    pub(crate) caller: Caller,
    pub(crate) loaders: Loaders,
    spent: AtomicUsize,
    /// Each mutation that has begun, by its key in the reply.
    mutations: Mutex<Vec<(String, CommitWatch)>>,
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
    pub const BUDGET: usize = 500_000;

    pub fn new(catalog: Catalog, caller: Caller) -> Arc<Self> {
        let loaders = Loaders::new(catalog.clone(), caller.clone());
        Arc::new(Self { catalog, caller, loaders, spent: 0.into(), mutations: Mutex::default() })
    }

    /// What has been spent since the last call, or an error if that was over the budget.
    pub fn settle(&self) -> Result<usize> {
        within_budget(self.spent.swap(0, Relaxed))
    }

    pub(crate) fn watch_mutation(&self, key: &str) -> CommitWatch {
        let watch = CommitWatch::default();
        self.mutations.lock().push((key.into(), watch.clone()));
        watch
    }

    /// The keys in the reply of the mutations whose changes are in this state.
    pub fn mutations(&self, state: CommitState) -> Vec<String> {
        let all = self.mutations.lock();
        all.iter().filter(|(_, watch)| watch.state() == state).map(|(key, _)| key.clone()).collect()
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
        F: for<'a> Fn(&'a Catalog, &'a Caller, &'a [K]) -> Fetched<'a, K, V>,
        F: Send + Sync + 'static,
    {
        self.loaders.ask(key, fetch).await.map_err(Error::internal)?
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
}

fn within_budget(spent: usize) -> Result<usize> {
    if spent > Session::BUDGET {
        let cause =
            format!("the reply would hold over {} values; ask for smaller pages", Session::BUDGET);
        return Err(Error::new(Code::TooExpensive, cause));
    }
    Ok(spent)
}
