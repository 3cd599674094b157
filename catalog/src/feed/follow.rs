//! Following the change log.
//!
//! Each subscriber has only a position, so a slow one costs no memory and misses nothing. Those that
//! keep up share one reader of the log. It is a task of its own, so that a stalled client can't hold
//! it up, and it wakes them only for a commit.

use std::{
    collections::VecDeque,
    sync::{Arc, Weak},
    time::Duration,
};

use futures::{Stream, TryStreamExt, stream};
use itertools::Itertools;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tokio::sync::watch;
use veinway_model::{AlertState, TenantId};

use crate::{Alert, Caller, Catalog, Code, Commit, Position, Result};

/// How many commits are read at once, and kept for subscribers who are about to ask.
const WINDOW: usize = 100;
const RETRY: Duration = Duration::from_secs(1);

/// A commit, with the alerts that its events are about.
pub(super) struct Entry {
    pub commit: Commit,
    pub events: Vec<(AlertState, Alert)>,
}

type Entries = Vec<Arc<Entry>>;

/// Each tenant's shared reader, for as long as it runs.
#[derive(Default)]
pub(crate) struct Feeds(Mutex<FxHashMap<TenantId, Weak<watch::Sender<Recent>>>>);

/// What a shared reader has read last.
struct Recent {
    /// Each entry, with the position before it.
    entries: VecDeque<(Position, Arc<Entry>)>,
    end: Position,
}

impl Recent {
    /// `None` if the position lies outside it.
    fn after(&self, at: Position) -> Option<Entries> {
        let start = self.entries.iter().rposition(|(before, _)| *before == at);
        let start = start.or((at == self.end).then_some(self.entries.len()))?;
        Some(self.entries.range(start..).map(|(_, entry)| entry.clone()).collect())
    }

    fn push(&mut self, entry: Arc<Entry>) {
        if self.entries.len() == WINDOW {
            self.entries.pop_front();
        }
        let before = std::mem::replace(&mut self.end, (&entry.commit).into());
        self.entries.push_back((before, entry));
    }
}

impl Catalog {
    pub(super) async fn entries(&self, caller: &Caller, commits: Vec<Commit>) -> Result<Entries> {
        if !commits.is_empty() {
            // A commit can be read a moment before its writer has told the cache.
            self.store.note_write();
        }
        let ids = commits.iter().flat_map(|commit| &commit.changes.alert_events).map(|(id, _)| *id);
        let alerts = self.alerts(caller, &ids.collect_vec()).await?;
        let entry = |commit: Commit| {
            let events = commit.changes.alert_events.iter();
            let events = events.filter_map(|(id, state)| Some((*state, alerts.get(id)?.clone())));
            Arc::new(Entry { events: events.collect(), commit })
        };
        Ok(commits.into_iter().map(entry).collect())
    }

    async fn entries_after(&self, caller: &Caller, at: Position) -> Result<Entries> {
        let read =
            || async { self.entries(caller, self.commits(caller, at, WINDOW as u64).await?).await };
        Box::pin(patiently(read)).await
    }

    /// Joins the tenant's shared reader, or starts one at `head`.
    fn recent(&self, tenant: TenantId, head: Position) -> watch::Receiver<Recent> {
        let mut readers = self.feeds.0.lock();
        if let Some(reader) = readers.get(&tenant).and_then(Weak::upgrade) {
            return reader.subscribe();
        }
        let (reader, recent) = watch::channel(Recent { entries: VecDeque::new(), end: head });
        let (catalog, reader) = (self.clone(), Arc::new(reader));
        readers.insert(tenant, Arc::downgrade(&reader));
        tokio::spawn(async move {
            // Its subscribers meet any error again by themselves.
            tokio::select! {
                _ = catalog.read_on(tenant, &reader) => {}
                () = reader.closed() => {}
            }
        });
        recent
    }

    async fn read_on(&self, tenant: TenantId, reader: &watch::Sender<Recent>) -> Result<()> {
        let (caller, mut bell) = (Caller::system(tenant), self.bell());
        loop {
            let end = reader.borrow().end;
            let entries = self.entries_after(&caller, end).await?;
            let is_all = entries.len() < WINDOW;
            if !entries.is_empty() {
                reader.send_modify(|recent| entries.into_iter().for_each(|new| recent.push(new)));
            }
            if is_all && bell.changed().await.is_err() {
                return Ok(());
            }
        }
    }

    /// Every commit after `at`, for ever.
    pub(super) fn follow(
        &self,
        caller: &Caller,
        at: Position,
    ) -> impl Stream<Item = Result<Arc<Entry>>> + use<> {
        let start = (self.clone(), caller.clone(), None::<watch::Receiver<Recent>>, at);
        let batches = stream::try_unfold(start, |(catalog, caller, mut shared, at)| async move {
            loop {
                let known = shared.as_mut().and_then(|recent| recent.borrow_and_update().after(at));
                let entries = match known {
                    Some(entries) => entries,
                    None => catalog.entries_after(&caller, at).await?,
                };
                if let Some(last) = entries.last().map(|entry| Position::from(&entry.commit)) {
                    let entries = stream::iter(entries.into_iter().map(Ok));
                    return Result::<_>::Ok(Some((entries, (catalog, caller, shared, last))));
                }
                shared = match shared {
                    Some(mut recent) => recent.changed().await.ok().map(|()| recent),
                    None => Some(catalog.recent(caller.tenant, at)),
                };
            }
        });
        batches.try_flatten()
    }
}

/// Waits out an outage of the database, so that it neither ends a stream nor leaves a gap in it.
pub(super) async fn patiently<T, F>(read: impl Fn() -> F) -> Result<T>
where
    F: Future<Output = Result<T>>,
{
    loop {
        match read().await {
            Err(error) if error.code == Code::Unavailable => {}
            answer => return answer,
        }
        tokio::time::sleep(RETRY).await;
    }
}
