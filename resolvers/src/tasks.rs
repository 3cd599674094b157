//! Long work, and how far it has come.

use async_graphql::{Context, Object};
use veinway_catalog::{self as catalog, Result};
use veinway_model::{TaskId, TaskKind, TaskState, Timestamp, Work};

use crate::{
    connection::{Connection, paging},
    quality::QualityResult,
    session::{HasSession, Nullable, Session, services},
    sources::Source,
};

impl Session {
    pub(crate) async fn task(&self, id: TaskId) -> Result<Option<Task>> {
        Ok(self
            .load(id, |catalog, caller, ids| Box::pin(catalog.tasks(caller, ids)))
            .await?
            .map(Task))
    }

    /// A task that has just been queued or, with `wait`, the same once it has ended.
    pub(crate) async fn started(&self, task: catalog::Task, wait: bool) -> Result<Task> {
        Ok(Task(if wait { self.catalog.wait_for(&self.caller, task.id).await? } else { task }))
    }
}

pub(crate) struct Task(pub catalog::Task);

/// Long work. It survives a restart, and is kept for 30 days.
#[Object]
impl Task {
    /// Opaque and permanent.
    pub async fn id(&self) -> TaskId {
        self.0.id
    }

    /// What it does.
    async fn kind(&self) -> TaskKind {
        self.0.kind
    }

    /// How far it has come.
    async fn state(&self) -> TaskState {
        self.0.state
    }

    /// Once it has ended: what it did, or why it failed.
    async fn message(&self) -> Option<&str> {
        self.0.message.as_deref()
    }

    /// How many tables, rules, assets or edges it has dealt with.
    async fn done(&self) -> i64 {
        self.0.done
    }

    /// How many it has to deal with, once that is known.
    async fn total(&self) -> Option<i64> {
        self.0.total
    }

    /// Who asked for it; `veinway` for scheduled work.
    async fn requested_by(&self) -> &str {
        &self.0.actor
    }

    /// When it was queued.
    async fn created_at(&self) -> Timestamp {
        self.0.created_at
    }

    /// When a worker took it up.
    async fn started_at(&self) -> Option<Timestamp> {
        self.0.started_at
    }

    /// When it ended.
    async fn ended_at(&self) -> Option<Timestamp> {
        self.0.ended_at
    }

    /// What a crawl reads.
    async fn source(&self, ctx: &Context<'_>) -> Nullable<Source> {
        let Work::Crawl { source, .. } = *self.0.work else { return None };
        ctx.session().source(Some(source)).await.transpose()
    }

    /// What a check has found so far.
    async fn results(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<QualityResult>> {
        let page = ctx.session().load_with(
            self.0.id,
            paging(ctx, first, after)?,
            |catalog, caller, ids, paging| Box::pin(catalog.results_of_tasks(caller, ids, paging)),
        );
        Ok(Connection(page.await?.map(QualityResult)))
    }
}

#[derive(Default)]
pub struct TaskQuery;

#[Object]
impl TaskQuery {
    /// A task, by its id.
    async fn task(&self, ctx: &Context<'_>, id: TaskId) -> Nullable<Task> {
        ctx.session().task(id).await.transpose()
    }

    /// Tasks, newest first.
    async fn tasks(
        &self,
        ctx: &Context<'_>,
        kind: Option<TaskKind>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Task>> {
        let (catalog, caller) = services(ctx);
        Ok(Connection(
            catalog.list_tasks(caller, kind, &paging(ctx, first, after)?).await?.map(Task),
        ))
    }
}
