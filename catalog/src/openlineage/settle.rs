//! Which of a job's runs its edges are drawn from, and how long the others are kept.
//!
//! They are the last completed run that names a dataset, all that have ended or been heard from
//! since, and its siblings: Spark gives one job's name to several steps of an application, and
//! Airflow to all the instances of a mapped task.

use std::time::Duration;

use itertools::Itertools;
use sea_orm::{
    ColumnTrait, Condition, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
    sea_query::{Expr, ExprTrait},
};
use veinway_entities::{
    Tenanted,
    job_run::{Column, Entity},
    run_flows,
};
use veinway_model::{AssetId, RunState, TenantId, Timestamp};

use super::{
    JobRun,
    ledger::{Ledger, State},
    runs::KnownFlows,
};
use crate::{
    Catalog, Result,
    store::{Scope, grouped},
};

/// How much earlier a sibling may have ended, since a parent can live for months.
const SIBLING_WINDOW: Duration = Duration::from_secs(24 * 3600);
const RETENTION: Duration = Duration::from_secs(90 * 24 * 3600);
const JOBS_PER_STATEMENT: usize = 100;
/// A job with more kinds of run than this is not going to turn out steady.
const FLOWS_WORTH_COMPARING: usize = 20;
const ROWS_PER_COMMIT: u64 = 2_000;

/// The runs of one parent that had the same flows.
struct Variant {
    flows: i64,
    parent: Option<i64>,
    latest_at: Timestamp,
}

pub(super) fn set_last_completed(state: &mut State, run: Option<&JobRun>) {
    state.completed_at = run.map(|run| run.latest_at);
    state.completed_run = run.map(|run| run.digest);
    state.completed_parent = run.and_then(|run| run.parent_digest);
    state.completed_flows = run.and_then(|run| run.flows);
}

/// For when the one that was taken for it has turned out to have failed.
pub(super) async fn find_last_completed(scope: Scope<'_>, state: &mut State) -> Result<()> {
    let completed = Entity::find()
        .filter(Column::JobId.eq(state.asset_id))
        .filter(Column::State.eq(RunState::Completed))
        .filter(Column::HasDatasets.eq(true))
        .order_by_desc(Column::LatestAt)
        .order_by_desc(Column::Digest);
    set_last_completed(state, scope.one(completed).await?.as_ref());
    state.is_steady = false;
    Ok(())
}

impl Ledger {
    /// Works out, from these jobs' stored runs, which flows their edges are to be drawn from.
    pub(super) async fn settle(&mut self, scope: Scope<'_>, jobs: &[AssetId]) -> Result<()> {
        for jobs in jobs.chunks(JOBS_PER_STATEMENT) {
            let states = jobs.iter().map(|job| &self.states[job]).collect_vec();
            let mut variants = grouped(variants(scope, &states).await?);
            let mut compared = Vec::new();
            for (job, all) in variants.iter().filter(|(_, all)| all.len() <= FLOWS_WORTH_COMPARING)
            {
                if let Some(completed) = self.states[job].completed_flows {
                    compared.extend(all.iter().map(|variant| variant.flows).chain([completed]));
                }
            }
            let known = KnownFlows::read(scope, compared).await?;

            for job in jobs {
                let state = self.states.entry(*job).or_default();
                let mut others = variants.remove(job).unwrap_or_default();
                others.retain(|other| !known.are_covered(state, other.flows));
                let counts = |other: &&Variant| {
                    Some(other.latest_at) >= state.completed_at
                        || (other.parent.is_some() && other.parent == state.completed_parent)
                };
                let drawn = others.iter().filter(counts).map(|other| other.flows);
                let drawn =
                    state.completed_flows.into_iter().chain(drawn.sorted().dedup()).collect_vec();
                // An earlier run may yet turn out to be a sibling of a later one.
                state.is_steady =
                    others.iter().all(|other| !counts(&other) && other.parent.is_none());
                if state.drawn.0 != drawn {
                    state.drawn.0 = drawn;
                    self.rewired.push(*job);
                }
            }
        }
        Ok(())
    }
}

/// Those that are recent enough to count, and differ from their job's last completed run.
async fn variants(scope: Scope<'_>, jobs: &[&State]) -> Result<Vec<(AssetId, Variant)>> {
    let of_job = |state: &&State| {
        let since = state.completed_at.map(|end| Column::LatestAt.gte(end.minus(SIBLING_WINDOW)));
        let differs = state.completed_flows.map(|flows| Column::Flows.ne(flows));
        Condition::all().add(Column::JobId.eq(state.asset_id)).add_option(since).add_option(differs)
    };
    let runs = Entity::find()
        .filter(jobs.iter().map(of_job).fold(Condition::any(), Condition::add))
        .filter(Column::HasDatasets.eq(true))
        .select_only();
    let by = [Column::JobId, Column::Flows, Column::ParentDigest];
    let groups = by.into_iter().fold(runs, |runs, column| runs.column(column).group_by(column));
    let groups = groups.expr(Expr::cust("MAX(latest_at)")).into_query();
    let mut variants = Vec::new();
    for row in scope.rows(groups).await? {
        let (flows, parent) = (row.try_get_by_index(1)?, row.try_get_by_index(2)?);
        let variant = Variant { flows, parent, latest_at: row.try_get_by_index(3)? };
        variants.push((row.try_get_by_index(0)?, variant));
    }
    Ok(variants)
}

impl Catalog {
    /// A run stays for as long as its job's edges could be drawn from it.
    pub(crate) async fn forget_old_runs(&self, tenant: TenantId) -> Result<()> {
        let is_retired = Expr::cust(format!(
            "NOT has_datasets OR latest_at + {} <
            (SELECT s.completed_at FROM report_state s WHERE s.asset_id = job_run.job_id)",
            SIBLING_WINDOW.as_micros()
        ));
        let is_old = Column::ReceivedAt.lt(Timestamp::now().minus(RETENTION));
        self.forget::<Entity>(tenant, Column::Digest, is_old.and(is_retired)).await?;
        let is_unused = Expr::cust(
            "NOT EXISTS (SELECT 1 FROM job_run r
            WHERE r.job_id = run_flows.job_id AND r.flows = run_flows.digest)",
        );
        self.forget::<run_flows::Entity>(tenant, run_flows::Column::Digest, is_unused).await
    }

    /// Searches without the write lock, and asks again with it, since an event may have come.
    async fn forget<E: Tenanted>(&self, tenant: TenantId, key: E::Column, due: Expr) -> Result<()> {
        let (scope, due) = (self.store.read(tenant), due.and(ColumnTrait::eq(&E::TENANT, tenant)));
        loop {
            let found = E::find().filter(due.clone()).select_only().column(key);
            let found = scope.rows(found.limit(ROWS_PER_COMMIT).into_query()).await?;
            if found.is_empty() {
                return Ok(());
            }
            let keys: Vec<i64> = found.iter().map(|row| row.try_get_by_index(0)).try_collect()?;
            let mut tx = self.store.upkeep(tenant).await?;
            tx.delete_by::<E>(key, keys, Some(due.clone())).await?;
            tx.commit_quietly().await?;
        }
    }
}
