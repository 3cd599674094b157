//! The change log as streams for subscribers.
//!
//! Each subscriber has only a cursor, so a slow one costs no memory and misses nothing. Those that
//! keep up share one read of the log.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use futures::{Stream, TryStreamExt, stream};
use itertools::Itertools;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tokio::sync::watch;
use veinway_model::{AlertState, Changes, TenantId, Timestamp, input::AlertFilter};

use crate::{Alert, Caller, Catalog, Code, Commit, Error, Position, Result, quality::AlertMatcher};

/// How many commits are read at once, and kept for subscribers who are about to ask.
const WINDOW: usize = 100;
const RETRY: Duration = Duration::from_secs(1);

pub struct AlertEvent {
    pub cursor: String,
    pub state: AlertState,
    pub alert: Alert,
}

pub struct CatalogEvent {
    pub cursor: String,
    pub at: Timestamp,
    pub actor: String,
    pub changes: Changes,
}

/// A commit, with the alerts that its events are about.
struct Entry {
    commit: Commit,
    events: Vec<(AlertState, Alert)>,
}

#[derive(Default)]
pub(crate) struct Feeds(Mutex<FxHashMap<TenantId, Arc<tokio::sync::Mutex<Recent>>>>);

#[derive(Default)]
struct Recent {
    /// Each entry, with the position before it.
    entries: VecDeque<(Position, Arc<Entry>)>,
    /// A position that was the head, for as long as this bell has not rung.
    head: Option<(Position, watch::Receiver<()>)>,
}

impl Catalog {
    async fn entries(&self, caller: &Caller, commits: Vec<Commit>) -> Result<Vec<Arc<Entry>>> {
        if !commits.is_empty() {
            // A commit can be read a moment before its writer has told the cache.
            self.store.note_write();
        }
        let ids = commits.iter().flat_map(|commit| &commit.changes.alert_events).map(|(id, _)| *id);
        let alerts = self.alerts(caller, &ids.collect_vec()).await?;
        let entry = |commit: Commit| {
            let events = commit
                .changes
                .alert_events
                .iter()
                .filter_map(|(id, state)| Some((*state, alerts.get(id)?.clone())));
            Arc::new(Entry { events: events.collect(), commit })
        };
        Ok(commits.into_iter().map(entry).collect())
    }

    async fn entries_after(&self, caller: &Caller, at: Position) -> Result<Vec<Arc<Entry>>> {
        let recent = self.feeds.0.lock().entry(caller.tenant).or_default().clone();
        let mut recent = recent.lock().await;
        if let Some(start) = recent.entries.iter().position(|(before, _)| *before == at) {
            return Ok(recent.entries.range(start..).map(|(_, entry)| entry.clone()).collect());
        }
        if recent
            .head
            .as_ref()
            .is_some_and(|(head, bell)| *head == at && !bell.has_changed().unwrap_or(true))
        {
            return Ok(Vec::new());
        }
        let bell = self.bell();
        let entries = self.entries(caller, self.commits(caller, at, WINDOW as u64).await?).await?;
        if entries.len() < WINDOW {
            if recent.entries.back().is_some_and(|(_, last)| Position::from(&last.commit) != at) {
                recent.entries.clear();
            }
            let mut before = at;
            for entry in &entries {
                recent.entries.push_back((before, entry.clone()));
                before = (&entry.commit).into();
            }
            let excess = recent.entries.len().saturating_sub(WINDOW);
            recent.entries.drain(..excess);
            recent.head = Some((before, bell));
        }
        Ok(entries)
    }

    /// Every commit after `at`, for ever.
    fn follow(
        &self,
        caller: &Caller,
        at: Position,
    ) -> impl Stream<Item = Result<Arc<Entry>>> + use<> {
        let start = (self.clone(), caller.clone(), self.bell(), at);
        let batches = stream::try_unfold(start, |(catalog, caller, mut bell, at)| async move {
            loop {
                bell.mark_unchanged();
                let entries = patiently(|| catalog.entries_after(&caller, at)).await?;
                if let Some(last) = entries.last().map(|entry| Position::from(&entry.commit)) {
                    return Ok::<_, Error>(Some((
                        stream::iter(entries.into_iter().map(Ok)),
                        (catalog, caller, bell, last),
                    )));
                }
                bell.changed().await.map_err(Error::internal)?;
            }
        });
        batches.try_flatten()
    }

    /// The commit that a cursor names, which is checked to be in the log still, or else the last.
    async fn starting_point(&self, caller: &Caller, cursor: Option<&str>) -> Result<Arc<Entry>> {
        let at = match cursor {
            Some(cursor) => cursor.parse()?,
            None => self.log_head(caller).await?,
        };
        Ok(self
            .entries(caller, self.store.commits_from(caller.tenant, at, 0).await?)
            .await?
            .remove(0))
    }

    /// A cursor is a position and, where it names one event of that commit, a dot and its number.
    pub async fn alert_events(
        &self,
        caller: &Caller,
        filter: AlertFilter,
        after: Option<&str>,
    ) -> Result<impl Stream<Item = Result<AlertEvent>> + use<>> {
        AlertMatcher::check_names(self.store.read(caller.tenant), &filter).await?;
        let numbered = after.and_then(|cursor| cursor.split_once('.'));
        let numbered =
            numbered.and_then(|(position, seen)| Some((Some(position), seen.parse().ok()?)));
        let (position, seen) = numbered.unwrap_or((after, usize::MAX));
        let start = self.starting_point(caller, position).await?;
        let later = self.follow(caller, (&start.commit).into()).map_ok(|entry| (entry, 0));
        let (catalog, tenant, filter) = (self.clone(), caller.tenant, Arc::new(filter));
        let wanted = move |(entry, seen): (Arc<Entry>, usize)| {
            let (catalog, filter) = (catalog.clone(), filter.clone());
            async move {
                let assets = entry
                    .events
                    .iter()
                    .flat_map(|(_, alert)| alert.column_id.into_iter().chain([alert.asset_id]))
                    .collect_vec();
                let scope = catalog.store.read(tenant);
                let matcher = patiently(|| AlertMatcher::new(scope, &filter, &assets)).await?;
                let events = entry
                    .events
                    .iter()
                    .zip(1..)
                    .skip(seen)
                    .filter(|((state, alert), _)| matcher.matches(alert, *state));
                let events = events.map(|((state, alert), number): (_, usize)| {
                    Ok(AlertEvent {
                        cursor: format!("{}.{number}", Position::from(&entry.commit)),
                        state: *state,
                        alert: alert.clone(),
                    })
                });
                Ok(stream::iter(events.collect_vec()))
            }
        };
        Ok(futures::StreamExt::chain(stream::iter([Ok((start, seen))]), later)
            .and_then(wanted)
            .try_flatten())
    }

    /// Commits that change the dictionary or lineage.
    pub async fn catalog_events(
        &self,
        caller: &Caller,
        after: Option<&str>,
    ) -> Result<impl Stream<Item = Result<CatalogEvent>> + use<>> {
        let start = self.starting_point(caller, after).await?;
        let event = |entry: Arc<Entry>| {
            let Commit { committed_at, actor, changes, .. } = &entry.commit;
            let cursor = Position::from(&entry.commit).to_string();
            let event = touches_the_catalog(changes).then(|| CatalogEvent {
                cursor,
                at: *committed_at,
                actor: actor.clone(),
                changes: changes.0.clone(),
            });
            std::future::ready(Ok(event))
        };
        Ok(self.follow(caller, (&start.commit).into()).try_filter_map(event))
    }
}

fn touches_the_catalog(changes: &Changes) -> bool {
    let counts = [
        changes.assets.len(),
        changes.labelled.len(),
        changes.details.len(),
        changes.edges.len(),
        changes.tags.len(),
        changes.classifications.len(),
        changes.terms.len(),
        changes.owners.len(),
        changes.sources.len(),
    ];
    counts.iter().any(|count| *count > 0)
}

/// Waits out an outage of the database, so that it neither ends a stream nor leaves a gap in it.
async fn patiently<T, F: Future<Output = Result<T>>>(read: impl Fn() -> F) -> Result<T> {
    loop {
        match read().await {
            Err(error) if error.code == Code::Unavailable => {}
            answer => return answer,
        }
        tokio::time::sleep(RETRY).await;
    }
}
