//! Reading runs, and the jobs that start others.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryTrait, Select};
use veinway_entities::{
    job_run::{Column, Entity},
    report_facts, report_name,
};
use veinway_model::{AssetId, RunState, Timestamp};
use veinway_openlineage::{Fact, FactKind, digest};

use super::JobRun;
use crate::{
    Caller, Catalog, Page, Paging, Result,
    store::{Order, Scope, keyed},
};

/// How many of a job's latest failures, and of its completions, are looked at for an alert's cause.
const RUNS_PER_JOB: i32 = 20;
const NEWEST_FIRST: Order<Entity> = Order::NewestFirst(Column::FirstAt, Column::Digest);

fn runs_of(job: AssetId) -> Select<Entity> {
    Entity::find().filter(Column::JobId.eq(job)).filter(Column::RunId.is_not_null())
}

impl Catalog {
    /// For each job, a page of its runs, newest first.
    pub async fn runs(
        &self,
        caller: &Caller,
        jobs: &[AssetId],
        states: Option<&[RunState]>,
        paging: &Paging,
    ) -> Result<Vec<Page<JobRun>>> {
        let wanted = states.map(|states| Column::State.is_in(states.iter().copied().unique()));
        let list = |job: &AssetId| runs_of(*job).apply_if(wanted.clone(), QueryFilter::filter);
        let lists = jobs.iter().map(list).collect();
        self.store.read(caller.tenant).pages(lists, NEWEST_FIRST, paging).await
    }

    /// For each run id, a page of the runs that name it as their parent, newest first.
    pub async fn child_runs(
        &self,
        caller: &Caller,
        parents: &[String],
        paging: &Paging,
    ) -> Result<Vec<Page<JobRun>>> {
        let scope = self.store.read(caller.tenant);
        let list = |id: &String| scope.find::<Entity>().filter(Column::ParentDigest.eq(digest(id)));
        scope.pages(parents.iter().map(list).collect(), NEWEST_FIRST, paging).await
    }

    /// By run id. Should two jobs have used one id, the earlier run is meant.
    pub async fn runs_by_id(
        &self,
        caller: &Caller,
        ids: &[String],
    ) -> Result<FxHashMap<String, JobRun>> {
        let key = |id: &String| digest(&id.to_ascii_lowercase());
        let keys = ids.iter().map(key).collect_vec();
        let mut runs = self.store.read(caller.tenant).get_many::<Entity>(keys).await?;
        runs.sort_by_key(|run| std::cmp::Reverse((run.first_at, run.job_id)));
        let runs = keyed(runs, |run| run.digest);
        Ok(ids.iter().filter_map(|id| Some((id.clone(), runs.get(&key(id))?.clone()))).collect())
    }

    /// The job that last started each of these.
    pub async fn parent_jobs(
        &self,
        caller: &Caller,
        jobs: &[AssetId],
    ) -> Result<FxHashMap<AssetId, AssetId>> {
        let scope = self.store.read(caller.tenant);
        let parent = |row: report_facts::Model| match row.facts.get(&FactKind::Parent)? {
            Fact::Parent(key) => Some((row.asset_id, *key)),
            _ => None,
        };
        let rows = scope.get_many::<report_facts::Entity>(jobs.to_vec()).await?;
        let parents = rows.into_iter().filter_map(parent).collect_vec();
        let keys = parents.iter().map(|(_, key)| *key).collect_vec();
        let names = keyed(scope.get_many::<report_name::Entity>(keys).await?, |name| name.digest);
        Ok(parents.iter().filter_map(|(job, key)| Some((*job, names.get(key)?.asset_id))).collect())
    }
}

/// A job's latest failed or aborted runs, newest first.
pub(crate) struct Failure {
    pub runs: Vec<JobRun>,
    completed: Page<JobRun>,
}

impl Failure {
    /// Whether a run had completed by then, after this one. One that is too far back is taken to.
    pub fn was_made_good(&self, run: &JobRun, by: Timestamp) -> bool {
        let mut ends = self.completed.items.iter().map(|run| run.latest_at);
        ends.find(|end| *end <= by).map_or(self.completed.has_next, |end| end > run.latest_at)
    }
}

/// Of those jobs that have any.
pub(crate) async fn failures(
    scope: Scope<'_>,
    jobs: Vec<AssetId>,
) -> Result<FxHashMap<AssetId, Failure>> {
    let failed = latest(scope, &jobs, &[RunState::Failed, RunState::Aborted]).await?;
    let (jobs, failed): (Vec<_>, Vec<_>) =
        jobs.into_iter().zip(failed).filter(|(_, page)| !page.items.is_empty()).unzip();
    let completed = latest(scope, &jobs, &[RunState::Completed]).await?;
    let failure =
        |(failed, completed): (Page<JobRun>, _)| Failure { runs: failed.items, completed };
    Ok(jobs.into_iter().zip(failed.into_iter().zip(completed).map(failure)).collect())
}

async fn latest(
    scope: Scope<'_>,
    jobs: &[AssetId],
    states: &[RunState],
) -> Result<Vec<Page<JobRun>>> {
    let list = |job: &AssetId| runs_of(*job).filter(Column::State.is_in(states.to_vec()));
    let order = Order::NewestFirst(Column::LatestAt, Column::Digest);
    scope
        .pages(jobs.iter().map(list).collect(), order, &Paging::new(RUNS_PER_JOB, None, false)?)
        .await
}
