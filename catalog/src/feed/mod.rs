//! The change log as streams of events for subscribers.

mod follow;

use std::sync::Arc;

use futures::{Stream, TryStreamExt, stream};
use itertools::Itertools;
use veinway_model::{AlertState, Changes, Timestamp, input::AlertFilter};

pub(crate) use self::follow::Feeds;
use self::follow::{Entry, patiently};
use crate::{
    Alert, Caller, Catalog, Commit, Position, Result,
    quality::{AlertMatcher, StandingFilter},
};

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

impl Catalog {
    /// The commit that a cursor names, which is checked to be in the log still, or else the last.
    async fn starting_point(&self, caller: &Caller, cursor: Option<&str>) -> Result<Arc<Entry>> {
        let at = match cursor {
            Some(cursor) => cursor.parse()?,
            None => self.log_head(caller).await?,
        };
        let commit = self.store.commit_at(caller.tenant, at).await?;
        Ok(self.entries(caller, vec![commit]).await?.remove(0))
    }

    /// A cursor is a position and, where it names one event of that commit, a dot and its number.
    pub async fn alert_events(
        &self,
        caller: &Caller,
        filter: AlertFilter,
        after: Option<&str>,
    ) -> Result<impl Stream<Item = Result<AlertEvent>> + use<>> {
        let filter = StandingFilter::new(self.store.read(caller.tenant), filter).await?;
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
                let filter = patiently(|| filter.current(scope)).await?;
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
        changes.annotated.len(),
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
