//! Reads for many fields at once, in rounds.
//!
//! A field leaves its key here and waits. A round starts only when the request can go no further,
//! and the round before has ended, so it holds every key at its depth however many rows there are.

use std::{
    any::{Any, TypeId},
    hash::Hash,
    mem::take,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    task::{Context, Poll, Wake, Waker},
};

use futures::{
    FutureExt,
    channel::oneshot,
    future::{BoxFuture, join_all},
};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use veinway_catalog::{Caller, Catalog, Result};

pub(crate) trait Key: Clone + Eq + Hash + Send + Sync + 'static {}
impl<T: Clone + Eq + Hash + Send + Sync + 'static> Key for T {}

pub(crate) trait Value: Clone + Send + Sync + 'static {}
impl<T: Clone + Send + Sync + 'static> Value for T {}

/// A read of many keys. It leaves out those that have no value.
pub(crate) type Fetched<'a, K, V> = BoxFuture<'a, Result<FxHashMap<K, V>>>;

pub(crate) struct Loaders {
    catalog: Catalog,
    caller: Caller,
    /// By the type of their `fetch`: each closure has its own.
    waiting: Mutex<FxHashMap<TypeId, Box<dyn AnyBatch>>>,
    round: Mutex<Option<BoxFuture<'static, ()>>>,
    /// Set while a round is handing out answers, after which the request is polled in any case.
    is_answering: Arc<AtomicBool>,
}

impl Loaders {
    pub fn new(catalog: Catalog, caller: Caller) -> Self {
        let (waiting, round, is_answering) = Default::default();
        Self { catalog, caller, waiting, round, is_answering }
    }

    /// Adds a key to the next round.
    pub fn ask<K: Key, V: Value, F>(&self, key: K, fetch: F) -> oneshot::Receiver<Result<Option<V>>>
    where
        F: for<'a> Fn(&'a Catalog, &'a Caller, &'a [K]) -> Fetched<'a, K, V> + Send + 'static,
    {
        let new = || Box::new(Batch { fetch, askers: Default::default() }) as Box<dyn AnyBatch>;
        let mut waiting = self.waiting.lock();
        let batch: &mut dyn Any = &mut **waiting.entry(TypeId::of::<F>()).or_insert_with(new);
        let batch = batch.downcast_mut::<Batch<K, V, F>>().expect("a closure has one signature");
        let (asker, answer) = oneshot::channel();
        batch.askers.entry(key).or_default().push(asker);
        answer
    }

    /// Polls a request, and runs the rounds that it waits for.
    pub fn drive<T>(
        &self,
        cx: &mut Context<'_>,
        mut request: impl FnMut(&mut Context<'_>) -> Poll<T>,
    ) -> Poll<T> {
        let mut round = self.round.lock();
        loop {
            self.is_answering.store(true, SeqCst);
            round.take_if(|round| round.poll_unpin(cx).is_ready());
            self.is_answering.store(false, SeqCst);
            let (task, is_needless) = (cx.waker().clone(), self.is_answering.clone());
            let alarm = Arc::new(Alarm { has_rung: false.into(), is_needless, task });
            if let Poll::Ready(reply) = request(&mut Context::from_waker(&alarm.clone().into())) {
                *round = None;
                return Poll::Ready(reply);
            }
            if alarm.has_rung.load(SeqCst) || round.is_some() || self.waiting.lock().is_empty() {
                return Poll::Pending;
            }
            let batches = take(&mut *self.waiting.lock()).into_values();
            let reads = batches.map(|batch| batch.read(self.catalog.clone(), self.caller.clone()));
            *round = Some(join_all(reads).map(drop).boxed());
        }
    }
}

/// Tells a request that only yielded, and so woke itself, from one that can go no further.
struct Alarm {
    has_rung: AtomicBool,
    /// Waking a task that is running makes the runtime wake another thread too.
    is_needless: Arc<AtomicBool>,
    task: Waker,
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.has_rung.store(true, SeqCst);
        if !self.is_needless.load(SeqCst) {
            self.task.wake_by_ref();
        }
    }
}

struct Batch<K, V, F> {
    fetch: F,
    askers: FxHashMap<K, Vec<oneshot::Sender<Result<Option<V>>>>>,
}

trait AnyBatch: Any + Send {
    fn read(self: Box<Self>, catalog: Catalog, caller: Caller) -> BoxFuture<'static, ()>;
}

impl<K: Key, V: Value, F> AnyBatch for Batch<K, V, F>
where
    F: for<'a> Fn(&'a Catalog, &'a Caller, &'a [K]) -> Fetched<'a, K, V> + Send + 'static,
{
    fn read(self: Box<Self>, catalog: Catalog, caller: Caller) -> BoxFuture<'static, ()> {
        Box::pin(async move {
            let Self { fetch, askers } = *self;
            let keys: Vec<_> = askers.keys().cloned().collect();
            let read = fetch(&catalog, &caller, &keys);
            let mut found = read.await;
            for (key, askers) in askers {
                let answer = match &mut found {
                    Ok(values) => Ok(values.remove(&key)),
                    Err(error) => Err(error.clone()),
                };
                let answers = std::iter::repeat_n(answer, askers.len());
                for (asker, answer) in askers.into_iter().zip(answers) {
                    // The asker is gone if an error has nulled its parent.
                    _ = asker.send(answer);
                }
            }
        })
    }
}
