//! The task queue. It lives in the record, so a task outlives the process that was running it.

use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use sea_orm::{
    ActiveValue::Set,
    ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
    sea_query::{self, Expr},
};
use veinway_entities::{
    Json,
    task::{ActiveModel, Column, Entity},
};
use veinway_model::{SourceId, TaskId, TaskKind, TaskState, TenantId, Timestamp, Work};

use super::{Outcome, Progress};
use crate::{
    Caller, Catalog, Error, Page, Paging, Result, Task,
    store::{Order, keyed, outcome},
};

/// A task whose worker has been silent this long is given to another.
const LEASE: Duration = Duration::from_secs(10);
/// A task that keeps killing its worker is given up.
const MAX_ATTEMPTS: i32 = 5;
const RETENTION: Duration = Duration::from_secs(30 * 24 * 3600);
/// How often a waiter looks at a task that another replica may be running.
const POLL: Duration = Duration::from_millis(200);

impl Catalog {
    /// Queues work, unless the same work is waiting already.
    pub(crate) async fn enqueue(&self, caller: &Caller, work: Work) -> Result<Task> {
        let queued = Entity::find()
            .filter(Column::State.eq(TaskState::Queued))
            .filter(Column::Subject.eq(work.subject()));
        let queued = self.store.read(caller.tenant).all(queued).await?;
        if let Some(same) = queued.into_iter().find(|task| *task.work == work) {
            return outcome::commit(true, async { Ok(same) }).await;
        }
        let task = new_task(caller, work);
        let insert = Entity::insert(ActiveModel::from(task.clone()));
        outcome::commit(true, insert.exec_without_returning(self.store.bookkeeping())).await?;
        self.store.ring();
        Ok(task)
    }

    pub async fn tasks(&self, caller: &Caller, ids: &[TaskId]) -> Result<FxHashMap<TaskId, Task>> {
        self.rows_of::<Entity, _>(caller, ids, |task| task.id).await
    }

    pub async fn list_tasks(
        &self,
        caller: &Caller,
        kind: Option<TaskKind>,
        paging: &Paging,
    ) -> Result<Page<Task>> {
        let scope = self.store.read(caller.tenant);
        let tasks = scope
            .find::<Entity>()
            .apply_if(kind, |tasks, kind| tasks.filter(Column::Kind.eq(kind)));
        scope.page(tasks, Order::NewestFirst(Column::CreatedAt, Column::Id), paging).await
    }

    /// The crawl of each source that was asked for last, whatever has become of it.
    pub async fn latest_crawls(
        &self,
        caller: &Caller,
        sources: &[SourceId],
    ) -> Result<FxHashMap<SourceId, Task>> {
        let scope = self.store.read(caller.tenant);
        let crawls = scope
            .find::<Entity>()
            .filter(Column::Kind.eq(TaskKind::Crawl))
            .filter(Column::Subject.is_in(sources.iter().map(|source| source.0)));
        let latest = (crawls.clone().select_only())
            .column(Column::Subject)
            .expr(Column::CreatedAt.max())
            .group_by(Column::Subject);
        let key = Expr::tuple([Column::Subject.into_expr(), Column::CreatedAt.into_expr()]);
        let is_latest = sea_query::ExprTrait::in_subquery(key, latest.into_query());
        Ok(keyed(scope.all(crawls.filter(is_latest)).await?, |task| SourceId(task.subject)))
    }

    /// The task once it has ended.
    pub async fn wait_for(&self, caller: &Caller, id: TaskId) -> Result<Task> {
        let mut bell = self.bell();
        loop {
            let task = self.store.read(caller.tenant).get::<Entity>(id).await?;
            let task =
                task.ok_or_else(|| Error::not_found("id", format!("task with the id {id}")))?;
            if task.state.has_ended() {
                return Ok(task);
            }
            _ = tokio::time::timeout(POLL, bell.changed()).await;
        }
    }

    /// Takes the oldest task of these kinds that nobody is working on, in one tenant or in any.
    pub async fn claim_task(
        &self,
        kinds: &[TaskKind],
        tenant: Option<TenantId>,
    ) -> Result<Option<Task>> {
        let unfinished = Entity::find()
            .filter(Column::State.is_in([TaskState::Queued, TaskState::Running]))
            .filter(Column::Kind.is_in(kinds.to_vec()))
            .apply_if(tenant, |tasks, tenant| tasks.filter(Column::TenantId.eq(tenant)))
            .order_by_asc(Column::CreatedAt)
            .order_by_asc(Column::Id)
            .limit(500);
        let now = Timestamp::now();
        let unfinished = unfinished.all(self.store.all_tenants()).await?;
        let (held, free): (Vec<_>, Vec<_>) =
            unfinished.into_iter().partition(|task| task.lease_until > Some(now));
        let mut busy: FxHashSet<_> = held.iter().flat_map(subjects).collect();
        for task in free {
            // Only a subject's oldest task is tried: a claim that fails has lost to another
            // replica, which is now working on that subject.
            let is_waiting = subjects(&task).iter().any(|subject| busy.contains(subject));
            busy.extend(subjects(&task));
            if is_waiting {
                continue;
            }
            let claim = ActiveModel {
                state: Set(TaskState::Running),
                attempts: Set(task.attempts + 1),
                lease_until: Set(Some(now + LEASE)),
                started_at: Set(Some(now)),
                ..Default::default()
            };
            if !self.update_task(&task, claim).await? {
                continue;
            }
            let task = Task { attempts: task.attempts + 1, ..task };
            if task.attempts <= MAX_ATTEMPTS {
                return Ok(Some(task));
            }
            let given_up = Error::unavailable(format!(
                "its worker stopped {MAX_ATTEMPTS} times while running it"
            ));
            self.end_task(&task, &Progress::default(), given_up.into()).await?;
        }
        Ok(None)
    }

    /// Reports progress and keeps the claim. False if another worker has taken the task over.
    pub async fn renew_task(&self, task: &Task, progress: &Progress) -> Result<bool> {
        let lease_until = Set(Some(Timestamp::now() + LEASE));
        self.update_task(task, ActiveModel { lease_until, ..reported(progress) }).await
    }

    /// Lets another worker take the task at once.
    pub async fn release_task(&self, task: &Task) -> Result<()> {
        let free = ActiveModel {
            state: Set(TaskState::Queued),
            lease_until: Set(None),
            ..Default::default()
        };
        self.update_task(task, free).await.map(drop)
    }

    pub async fn end_task(&self, task: &Task, progress: &Progress, outcome: Outcome) -> Result<()> {
        let ended = ActiveModel {
            state: Set(outcome.state),
            message: Set(Some(outcome.message.replace('\0', ""))),
            ended_at: Set(Some(Timestamp::now())),
            ..reported(progress)
        };
        if self.update_task(task, ended).await? {
            self.forget_input(task).await?;
        }
        self.store.ring();
        Ok(())
    }

    async fn update_task(&self, seen: &Task, change: ActiveModel) -> Result<bool> {
        let update = Entity::update_many()
            .set(change)
            .filter(Column::Id.eq(seen.id))
            .filter(Column::Attempts.eq(seen.attempts))
            .filter(Column::EndedAt.is_null());
        Ok(update.exec(self.store.bookkeeping()).await?.rows_affected == 1)
    }

    /// Forgets the commits, results, notifications and tasks that are past their retention.
    pub async fn forget_old(&self, tenant: TenantId) -> Result<()> {
        self.trim_log(tenant).await?;
        self.forget_old_results(tenant).await?;
        Box::pin(self.forget_old_runs(tenant)).await?;
        self.forget_old_deliveries(tenant).await?;
        Entity::delete_many()
            .filter(Column::TenantId.eq(tenant))
            .filter(Column::CreatedAt.lt(Timestamp::now().minus(RETENTION)))
            .filter(Column::EndedAt.is_not_null())
            .exec(self.store.bookkeeping())
            .await?;
        Ok(())
    }
}

pub(super) fn new_task(caller: &Caller, work: Work) -> Task {
    Task {
        tenant_id: caller.tenant,
        id: TaskId(rand::random_range(1..i64::MAX)),
        kind: work.kind(),
        state: TaskState::Queued,
        actor: caller.actor.to_string(),
        subject: work.subject(),
        work: Json(work),
        done: 0,
        total: None,
        message: None,
        attempts: 0,
        lease_until: None,
        created_at: Timestamp::now(),
        started_at: None,
        ended_at: None,
    }
}

/// What a task works on, and no other may at the same time.
fn subjects(task: &Task) -> Vec<(TenantId, i64)> {
    match &*task.work {
        Work::Check { rules } => rules.iter().map(|rule| (task.tenant_id, rule.0)).collect(),
        _ => vec![(task.tenant_id, task.subject)],
    }
}

fn reported(progress: &Progress) -> ActiveModel {
    let (done, total) = progress.read();
    ActiveModel { done: Set(done), total: Set(total), ..Default::default() }
}
