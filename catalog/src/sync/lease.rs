//! Who may move a follower of the log, and where it stands.

use std::time::Duration;

use sea_orm::{ActiveModelTrait, ColumnTrait, EntityTrait, QueryFilter, sea_query::Expr};
use tokio::sync::Mutex;
use veinway_entities::follower::{ActiveModel, Column, Entity, Model as State};
use veinway_model::{ProjectionKind, TenantId, Timestamp};

use super::{Projection, Target};
use crate::{Catalog, Error, Position, Result};

/// The right to work on one tenant's projection, until it runs out or another replica takes it.
pub struct Lease {
    pub tenant: TenantId,
    pub projection: ProjectionKind,
    epoch: i64,
    /// Keeps an incremental sync and the swap at the end of a full one apart.
    pub(super) turn: Mutex<()>,
}

impl Lease {
    /// How long it lasts unless it is renewed.
    pub const TERM: Duration = Duration::from_secs(6);
}

fn blank(tenant_id: TenantId, projection: ProjectionKind) -> State {
    State { tenant_id, name: projection.to_string(), ..Default::default() }
}

fn taken_over() -> Error {
    Error::conflict("another replica has taken over this sync")
}

fn row_of(tenant: TenantId, projection: ProjectionKind, epoch: i64) -> sea_orm::UpdateMany<Entity> {
    Entity::update_many()
        .filter(Column::TenantId.eq(tenant))
        .filter(Column::Name.eq(projection.to_string()))
        .filter(Column::Epoch.eq(epoch))
}

impl Catalog {
    /// Whether replicas must take turns at it; `None` if it is switched off.
    pub fn is_shared(&self, projection: ProjectionKind) -> Option<bool> {
        Some(self.projections.get(projection)?.backend.is_shared())
    }

    pub(super) async fn state(&self, copy: &Projection, tenant: TenantId) -> Result<State> {
        let state = if copy.backend.is_shared() {
            let scope = self.store.read(tenant);
            scope.one(scope.find::<Entity>().filter(Column::Name.eq(copy.kind.to_string()))).await?
        } else {
            copy.states.lock().get(&tenant).cloned()
        };
        Ok(state.unwrap_or_else(|| blank(tenant, copy.kind)))
    }

    /// `None` while another replica holds it. A copy that is this process's own is always free.
    pub async fn acquire(
        &self,
        tenant: TenantId,
        projection: ProjectionKind,
        holder: &str,
    ) -> Result<Option<Lease>> {
        let copy = self.projections.require(projection)?;
        let state = self.state(copy, tenant).await?;
        // By the clock, so that a restored backup does not hand out an epoch again.
        let epoch = Ord::max(state.epoch + 1, Timestamp::now().0);
        let lease = Lease { tenant, projection, epoch, turn: Mutex::default() };
        if !copy.backend.is_shared() {
            let found = self.left_by_last_run(copy, tenant).await?;
            copy.states
                .lock()
                .insert(tenant, State { epoch, holder: Some(holder.into()), ..found });
            return Ok(Some(lease));
        }
        if state.lease_until > Timestamp::now() {
            return Ok(None);
        }
        let db = self.store.bookkeeping();
        Entity::insert(ActiveModel::from(blank(tenant, projection)))
            .on_conflict_do_nothing_on([Column::TenantId, Column::Name])
            .exec_without_returning(db)
            .await?;
        let take = row_of(tenant, projection, state.epoch)
            .filter(Column::LeaseUntil.eq(state.lease_until))
            .col_expr(Column::Epoch, Expr::val(lease.epoch))
            .col_expr(Column::Holder, Expr::val(holder))
            .col_expr(Column::LeaseUntil, Expr::val(Timestamp::now() + Lease::TERM));
        Ok((take.exec(db).await?.rows_affected == 1).then_some(lease))
    }

    /// The state of a process's own copy: its newest generation that has a position.
    async fn left_by_last_run(&self, copy: &Projection, tenant: TenantId) -> Result<State> {
        let (record, state) = (self.store.read(tenant), blank(tenant, copy.kind));
        for generation in copy.backend.generations(tenant).await?.into_iter().rev() {
            if let Some(Position { revision, nonce }) =
                copy.position(Target { record, generation }).await?
            {
                // A generation's number is the time when it was begun.
                let (generation, full_sync_at) = (Some(generation), Some(Timestamp(generation)));
                return Ok(State { generation, revision, nonce, full_sync_at, ..state });
            }
        }
        Ok(state)
    }

    /// The follower's state, unless the lease has passed to another replica.
    pub(super) async fn held_state(&self, lease: &Lease) -> Result<State> {
        let state = self.state(self.projections.require(lease.projection)?, lease.tenant).await?;
        if state.epoch == lease.epoch { Ok(state) } else { Err(taken_over()) }
    }

    /// Makes it last `term` from now; zero gives it up. False if it has passed to another replica.
    pub async fn renew(&self, lease: &Lease, term: Duration) -> Result<bool> {
        if self.is_shared(lease.projection) != Some(true) {
            return Ok(true);
        }
        let until = Expr::val(Timestamp::now() + term);
        let renew =
            row_of(lease.tenant, lease.projection, lease.epoch).col_expr(Column::LeaseUntil, until);
        Ok(renew.exec(self.store.bookkeeping()).await?.rows_affected == 1)
    }

    /// Changes the follower's state, unless the lease has passed to another replica.
    pub(super) async fn update(
        &self,
        lease: &Lease,
        change: impl FnOnce(&mut State),
    ) -> Result<()> {
        let copy = self.projections.require(lease.projection)?;
        let mut state = self.held_state(lease).await?;
        change(&mut state);
        if !copy.backend.is_shared() {
            copy.states.lock().insert(lease.tenant, state);
            return Ok(());
        }
        let mut state = ActiveModel::from(state).reset_all();
        for kept in
            [Column::TenantId, Column::Name, Column::Epoch, Column::Holder, Column::LeaseUntil]
        {
            state.not_set(kept);
        }
        let update = row_of(lease.tenant, lease.projection, lease.epoch).set(state);
        match update.exec(self.store.bookkeeping()).await?.rows_affected {
            0 => Err(taken_over()),
            _ => Ok(()),
        }
    }
}
