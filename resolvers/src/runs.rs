//! The runs that jobs report.

use async_graphql::{Context, Object};
use veinway_catalog::{self as catalog, Result};
use veinway_model::{AssetId, RunError, RunState, Timestamp};

use crate::{
    assets::Job,
    connection::{Connection, paging},
    session::{HasSession, Nullable, Session},
};

impl Session {
    async fn run(&self, id: String) -> Result<Option<JobRun>> {
        let run = self.load(id, |catalog, caller, ids| Box::pin(catalog.runs_by_id(caller, ids)));
        Ok(run.await?.map(JobRun))
    }

    pub(crate) async fn runs(
        &self,
        job: AssetId,
        states: Option<Vec<RunState>>,
        paging: catalog::Paging,
    ) -> Result<Connection<JobRun>> {
        let page =
            self.load_with(job, (states, paging), |catalog, caller, ids, (states, paging)| {
                Box::pin(catalog.runs(caller, ids, states.as_deref(), paging))
            });
        Ok(Connection(page.await?.map(JobRun)))
    }

    pub(crate) async fn parent_job(&self, job: AssetId) -> Result<Option<Job>> {
        let parent =
            self.load(job, |catalog, caller, ids| Box::pin(catalog.parent_jobs(caller, ids)));
        self.asset_if(parent.await?).await
    }
}

pub(crate) struct JobRun(pub catalog::JobRun);

/// One run of a job, as its OpenLineage events tell it. It is kept for 90 days after the last of
/// them arrived, and for as long as the job's lineage rests on it.
#[Object]
impl JobRun {
    /// The id that its producer gave it, in lower case.
    async fn run_id(&self) -> &str {
        self.0.run_id.as_deref().unwrap_or_default()
    }

    /// What ran.
    async fn job(&self, ctx: &Context<'_>) -> Result<Job> {
        ctx.session().asset(self.0.job_id).await
    }

    /// How far it has come.
    async fn state(&self) -> RunState {
        self.0.state
    }

    /// The time of its first event, by which runs are listed.
    async fn first_event_at(&self) -> Timestamp {
        self.0.first_at
    }

    /// Null if no START event has come.
    async fn started_at(&self) -> Option<Timestamp> {
        self.0.started_at
    }

    /// When it completed, failed or was aborted.
    async fn ended_at(&self) -> Option<Timestamp> {
        self.0.state.has_ended().then_some(self.0.latest_at)
    }

    /// The last error that it reported. Its words are left out if the job handles masked data.
    async fn error(&self, ctx: &Context<'_>) -> Result<Option<RunError>> {
        let Some((_, error)) = self.0.error.as_deref() else { return Ok(None) };
        if ctx.session().handles_masked_data(self.0.job_id).await? {
            let message = "not shown, as it could quote a sensitive value; see the job's own log";
            return Ok(Some(RunError { message: message.into(), stack_trace: None }));
        }
        ctx.session().text(&error.message)?;
        ctx.session().text(error.stack_trace.as_deref().unwrap_or_default())?;
        Ok(Some(error.clone()))
    }

    /// The id of the run that started it.
    async fn parent_run_id(&self) -> Option<&str> {
        self.0.parent_run_id.as_deref()
    }

    /// The run that started it, if that has sent an event of its own.
    async fn parent(&self, ctx: &Context<'_>) -> Nullable<JobRun> {
        ctx.session().run(self.0.parent_run_id.clone()?).await.transpose()
    }

    /// The runs that it started, newest first.
    async fn children(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<JobRun>> {
        let page = ctx.session().load_with(
            self.0.run_id.clone().unwrap_or_default(),
            paging(ctx, first, after)?,
            |catalog, caller, ids, paging| Box::pin(catalog.child_runs(caller, ids, paging)),
        );
        Ok(Connection(page.await?.map(JobRun)))
    }
}

#[derive(Default)]
pub struct RunQuery;

#[Object]
impl RunQuery {
    /// A job's run, by the id that its producer gave it. Unknown is null.
    async fn job_run(&self, ctx: &Context<'_>, run_id: String) -> Nullable<JobRun> {
        ctx.session().run(run_id).await.transpose()
    }
}
