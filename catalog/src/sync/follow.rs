//! Incremental and full sync, written once for every backend.

use veinway_model::{
    Action, Changes, ProjectionKind, TenantId, Timestamp, Work,
    search::{SearchKind, SyncMode},
};

use super::{Lease, Projection, Target};
use crate::{Caller, Catalog, Code, Error, Outcome, Position, Progress, Result, Task};

/// Bounds what one step of an incremental sync holds in memory.
const COMMITS_AT_ONCE: u64 = 200;

/// Generations that will never serve again.
pub struct Obsolete {
    tenant: TenantId,
    projection: ProjectionKind,
    generations: Vec<i64>,
}

impl Catalog {
    pub async fn request_sync(
        &self,
        caller: &Caller,
        projection: ProjectionKind,
        mode: SyncMode,
        kind: Option<SearchKind>,
    ) -> Result<Task> {
        caller.authorize(Action::Sync)?;
        self.projections.require(projection)?;
        self.enqueue(caller, Work::Sync { projection, mode, kind }).await
    }

    /// Brings the serving generation up to date. False if there is no sound one, so that a full
    /// sync is needed.
    pub async fn catch_up(&self, lease: &Lease) -> Result<bool> {
        let _turn = lease.turn.lock().await;
        let outcome = self.try_catch_up(lease).await;
        self.noted(lease, outcome).await
    }

    async fn try_catch_up(&self, lease: &Lease) -> Result<bool> {
        let copy = self.projections.require(lease.projection)?;
        let state = self.held_state(lease).await?;
        let Some(generation) = state.generation else { return Ok(false) };
        let target = Target { record: self.store.read(lease.tenant), generation };
        let moved = |at| self.serve(lease, generation, at, false);
        let Some(at) = self.replay(copy, target, moved).await? else {
            self.update(lease, |state| state.generation = None).await?;
            return Ok(false);
        };
        if (at.revision, at.nonce) != (state.revision, state.nonce) || state.last_error.is_some() {
            moved(at).await?;
        }
        Ok(true)
    }

    /// Applies the log to a generation, up to the head as it is now. `None` if the generation is
    /// unsound, or stands on a commit that the log no longer has.
    async fn replay<F>(
        &self,
        copy: &Projection,
        target: Target<'_>,
        moved: impl Fn(Position) -> F,
    ) -> Result<Option<Position>>
    where
        F: Future<Output = Result<()>>,
    {
        let caller = Caller::system(target.record.tenant);
        let Some(mut at) = copy.position(target).await? else { return Ok(None) };
        loop {
            let commits = match self.commits(&caller, at, COMMITS_AT_ONCE).await {
                Err(error) if error.code == Code::CursorExpired => return Ok(None),
                commits => commits?,
            };
            let Some(to) = commits.last().map(Position::from) else { return Ok(Some(at)) };
            let is_last = (commits.len() as u64) < COMMITS_AT_ONCE;
            let mut changes = Changes::default();
            commits.into_iter().for_each(|commit| changes.merge(commit.changes.0));
            copy.backend.apply(target, at, to, &changes).await?;
            at = to;
            if is_last {
                return Ok(Some(at));
            }
            moved(at).await?;
        }
    }

    async fn serve(
        &self,
        lease: &Lease,
        generation: i64,
        at: Position,
        is_new: bool,
    ) -> Result<()> {
        self.update(lease, |state| {
            (state.generation, state.revision, state.nonce) =
                (Some(generation), at.revision, at.nonce);
            let time =
                if is_new { &mut state.full_sync_at } else { &mut state.incremental_sync_at };
            *time = Some(Timestamp::now());
            state.last_error = None;
        })
        .await
    }

    /// Builds a new generation and swaps it in. The old one stays, for the reads that are on it.
    pub async fn rebuild(&self, lease: &Lease, progress: &Progress) -> Result<()> {
        let outcome = self.try_rebuild(lease, progress).await;
        let _turn = lease.turn.lock().await;
        self.noted(lease, outcome).await
    }

    async fn try_rebuild(&self, lease: &Lease, progress: &Progress) -> Result<()> {
        let copy = self.projections.require(lease.projection)?;
        // The lease is checked after the clock is read, so a successor's numbers are all higher.
        let now = Timestamp::now().0;
        let serving = self.held_state(lease).await?.generation;
        let generation = now.max(serving.map_or(0, |serving| serving + 1));
        self.remove_generations(self.older_than(lease, generation, serving).await?).await?;

        let target = Target { record: self.store.read(lease.tenant), generation };
        let head = self.log_head(&Caller::system(lease.tenant)).await?;
        copy.backend.build(target, head, progress).await?;
        let replay = || self.replay(copy, target, |_| async { Ok(()) });
        // The long replay goes first, so that the old generation waits only for the short one.
        replay().await?;
        let _turn = lease.turn.lock().await;
        let at = replay()
            .await?
            .ok_or_else(|| Error::conflict("the new copy was lost while it was being built"))?;
        self.serve(lease, generation, at, true).await
    }

    /// The generations that the serving one has replaced.
    pub async fn replaced_generations(&self, lease: &Lease) -> Result<Obsolete> {
        let state = self.held_state(lease).await?;
        self.older_than(lease, state.generation.unwrap_or_default(), None).await
    }

    /// Numbers only rise, so a replica that has lost its lease unawares removes nothing newer.
    async fn older_than(&self, lease: &Lease, bound: i64, except: Option<i64>) -> Result<Obsolete> {
        let mut generations =
            self.projections.require(lease.projection)?.backend.generations(lease.tenant).await?;
        generations.retain(|generation| *generation < bound && Some(*generation) != except);
        Ok(Obsolete { tenant: lease.tenant, projection: lease.projection, generations })
    }

    pub async fn remove_generations(
        &self,
        Obsolete { tenant, projection, generations }: Obsolete,
    ) -> Result<()> {
        for generation in generations {
            self.projections
                .require(projection)?
                .backend
                .remove(Target { record: self.store.read(tenant), generation })
                .await?;
        }
        Ok(())
    }

    /// Runs a sync that was asked for or scheduled.
    pub async fn sync(
        &self,
        lease: &Lease,
        mode: SyncMode,
        kind: Option<SearchKind>,
        progress: &Progress,
    ) -> Result<Outcome> {
        if (mode == SyncMode::Full && kind.is_none()) || !self.catch_up(lease).await? {
            self.rebuild(lease, progress).await?;
            return Ok(Outcome::succeeded("Built a new copy, and swapped it in"));
        }
        let Some(kind) = kind.filter(|_| mode == SyncMode::Full) else {
            return Ok(Outcome::succeeded("Up to date"));
        };
        let copy = self.projections.require(lease.projection)?;
        let generation = self.held_state(lease).await?.generation.unwrap_or_default();
        let target = Target { record: self.store.read(lease.tenant), generation };
        copy.backend.rewrite(target, lease, kind, progress).await?;
        Ok(Outcome::succeeded(format!("Indexed every {kind} again")))
    }

    /// Keeps a failure where the status query shows it.
    async fn noted<T>(&self, lease: &Lease, outcome: Result<T>) -> Result<T> {
        if let Err(error) = &outcome {
            _ = self
                .update(lease, |state| state.last_error = Some(error.message.replace('\0', "")))
                .await;
        }
        outcome
    }
}
