//! Whether a projection may answer a read.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use veinway_graph::Frontier;
use veinway_model::{GraphBackend, ProjectionKind, Revision, TenantId};
use veinway_search::Index;

use super::{Projection, Target, index};
use crate::{Caller, Catalog, Code, Result, count_queries};

/// The graph in memory catches up faster than the record could walk, so a read waits this long.
const GRAPH_PATIENCE: Duration = Duration::from_millis(250);
/// How long a read that asks to be fresh waits, before the record answers it.
const FRESH_PATIENCE: Duration = Duration::from_secs(10);
/// How long a generation that was found sound is trusted. No restore of the record is quicker.
const TRUST: Duration = Duration::from_secs(1);

/// How long walks go on using a generation without asking the record whether it still serves. One
/// that was replaced stays for much longer.
const RECALL: Duration = Duration::from_millis(100);

/// A generation that a read found sound.
#[derive(Clone, Copy)]
pub(super) struct Vouched {
    generation: i64,
    checked_at: Instant,
    /// How far it had come, when it was last seen to serve.
    revision: Revision,
    served_at: Instant,
}

/// What a read needs of a projection.
#[derive(Clone, Copy)]
pub(super) enum Need {
    /// It may lag, unless that is because its sync is failing.
    Recent,
    /// It must hold this revision, now or very soon.
    Current(Revision),
    /// It must hold this revision, and is worth waiting for even if it has yet to be built.
    Fresh(Revision),
}

impl Catalog {
    /// The serving generation, once it meets the need.
    pub(super) async fn serving(
        &self,
        copy: &Projection,
        tenant: TenantId,
        need: Need,
    ) -> Result<Option<Target<'_>>> {
        let (start, mut pause) = (Instant::now(), Duration::from_millis(1));
        while copy.is_up() {
            if let Need::Current(revision) = need
                && let Some(&known) = copy.vouched.lock().get(&tenant)
                && copy.backend.is_shared()
                && known.revision >= revision
                && known.served_at.elapsed() < RECALL
            {
                let generation = known.generation;
                return Ok(Some(Target { record: self.store.read(tenant), generation }));
            }
            let state = self.state(copy, tenant).await?;
            let is_failing = state.last_error.is_some();
            let is_quick = state.generation.is_some() && !copy.backend.is_shared();
            let (revision, patience) = match need {
                Need::Recent if is_failing => {
                    (self.store.head(tenant).await?.revision, Duration::ZERO)
                }
                Need::Recent => Default::default(),
                Need::Current(revision) if is_quick => (revision, GRAPH_PATIENCE),
                Need::Current(revision) => (revision, Duration::ZERO),
                Need::Fresh(revision) => (revision, FRESH_PATIENCE),
            };
            if let Some(generation) = state.generation.filter(|_| state.revision >= revision) {
                let target = Target { record: self.store.read(tenant), generation };
                if self.is_sound(copy, target, state.revision).await? {
                    return Ok(Some(target));
                }
            }
            if is_failing || start.elapsed() >= patience {
                break;
            }
            // The write may be another replica's, of which this one's follower hasn't heard.
            self.ring_bell();
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(Duration::from_millis(20));
        }
        Ok(None)
    }

    /// Whether the generation stands on a commit of the log. After a restore it may hold writes
    /// that the record has lost, and a read can come before the follower finds that out.
    async fn is_sound(
        &self,
        copy: &Projection,
        target: Target<'_>,
        revision: Revision,
    ) -> Result<bool> {
        let (tenant, generation, now) = (target.record.tenant, target.generation, Instant::now());
        if let Some(known) = copy.vouched.lock().get_mut(&tenant)
            && known.generation == generation
            && now - known.checked_at < TRUST
        {
            (known.revision, known.served_at) = (revision, now);
            return Ok(true);
        }
        let position = copy.position(target).await.inspect_err(|error| copy.note_failure(error));
        if let Ok(Some(position)) = position {
            // Counted apart, or a request's cost would depend on when it came.
            match count_queries(self.commits(&Caller::system(tenant), position, 0)).await.0 {
                Err(error) if error.code == Code::CursorExpired => {}
                found => {
                    found?;
                    let vouched = Vouched { generation, checked_at: now, revision, served_at: now };
                    copy.vouched.lock().insert(tenant, vouched);
                    return Ok(true);
                }
            }
        }
        self.ring_bell();
        Ok(false)
    }

    /// The projected graph, if it holds the last change to lineage.
    pub(crate) async fn current_graph(
        &self,
        tenant: TenantId,
    ) -> Result<Option<(Arc<dyn Frontier>, GraphBackend)>> {
        let copy = &self.projections.graph;
        let need = Need::Current(match self.store.read(tenant).memo().await?.lineage_revision() {
            Some(revision) => revision,
            None => self.store.head(tenant).await?.lineage_revision,
        });
        Ok(self.serving(copy, tenant, need).await?.and_then(|target| copy.backend.graph(target)))
    }

    /// The index to search; if `fresh`, only once it holds every write so far.
    pub(crate) async fn current_index(
        &self,
        tenant: TenantId,
        fresh: bool,
    ) -> Result<Option<(&dyn Index, veinway_search::Scope)>> {
        let Some(copy) = &self.projections.search else { return Ok(None) };
        let need = match fresh {
            true => Need::Fresh(self.store.head(tenant).await?.revision),
            false => Need::Recent,
        };
        let target = self.serving(copy, tenant, need).await?;
        Ok(copy.backend.index().zip(target.map(index::scope)))
    }

    /// Lets reads try a backend again once it answers.
    pub async fn probe(&self, projection: ProjectionKind) {
        let Some(copy) = self.projections.get(projection) else { return };
        if !copy.is_up() && copy.backend.generations(TenantId::DEFAULT).await.is_ok() {
            copy.is_down.store(false, Relaxed);
        }
    }
}
