//! The kinds of asset other than tables and columns.

use async_graphql::{Context, Object};
use veinway_catalog::Result;
use veinway_model::{Lifecycle, RunState};

use super::{Column, Common, Table, dataset::Script, wrap};
use crate::{
    connection::{Connection, paging},
    runs::JobRun,
    session::{HasSession, Nullable},
};

pub(crate) struct Database(pub Common);

/// A database or schema: what directly holds tables.
#[Object]
impl Database {
    #[graphql(flatten)]
    fn common(&self) -> &Common {
        &self.0
    }

    /// Its tables and views, by name.
    async fn tables(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Table>> {
        let page = ctx.session().load_with(
            self.0.0.id,
            paging(ctx, first, after)?,
            |catalog, caller, ids, paging| Box::pin(catalog.tables_in(caller, ids, paging)),
        );
        Ok(Connection(page.await?.map(wrap)))
    }
}

pub(crate) struct Job(pub Common);

/// Work that reads and writes datasets.
#[Object]
impl Job {
    #[graphql(flatten)]
    fn common(&self) -> &Common {
        &self.0
    }

    /// A link to it in its scheduler.
    async fn url(&self, ctx: &Context<'_>) -> Nullable<String> {
        self.detail(ctx, |detail| detail.url).await
    }

    /// What `recordSql` last stored for it, or its OpenLineage events last gave.
    async fn sql(&self, ctx: &Context<'_>) -> Nullable<Script> {
        self.script(ctx).await
    }

    /// The runs that it has reported, newest first.
    async fn runs(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "In any of these states.")] states: Option<Vec<RunState>>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<JobRun>> {
        ctx.session().runs(self.0.0.id, states, paging(ctx, first, after)?).await
    }

    /// The job that last started it: a task's DAG, or a query's Spark application.
    async fn parent(&self, ctx: &Context<'_>) -> Nullable<Job> {
        ctx.session().parent_job(self.0.0.id).await.transpose()
    }
}

pub(crate) struct File(pub Common);

/// A file or folder of data.
#[Object]
impl File {
    #[graphql(flatten)]
    fn common(&self) -> &Common {
        &self.0
    }

    /// Its path or URI.
    async fn location(&self, ctx: &Context<'_>) -> Nullable<String> {
        self.detail(ctx, |detail| detail.url).await
    }

    /// How it is encoded.
    async fn format(&self, ctx: &Context<'_>) -> Nullable<String> {
        self.detail(ctx, |detail| detail.format).await
    }

    /// Its fields, in order.
    async fn columns(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 100)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Column>> {
        self.column_page(ctx, first, after).await
    }
}

pub(crate) struct Topic(pub Common);

/// A stream of messages.
#[Object]
impl Topic {
    #[graphql(flatten)]
    fn common(&self) -> &Common {
        &self.0
    }

    /// Its cluster.
    async fn location(&self, ctx: &Context<'_>) -> Nullable<String> {
        self.detail(ctx, |detail| detail.url).await
    }

    /// How its messages are encoded.
    async fn format(&self, ctx: &Context<'_>) -> Nullable<String> {
        self.detail(ctx, |detail| detail.format).await
    }

    /// Its messages' fields, in order.
    async fn columns(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 100)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Column>> {
        self.column_page(ctx, first, after).await
    }
}

pub(crate) struct Dashboard(pub Common);

/// A report that people read.
#[Object]
impl Dashboard {
    #[graphql(flatten)]
    fn common(&self) -> &Common {
        &self.0
    }

    /// A link to it.
    async fn url(&self, ctx: &Context<'_>) -> Nullable<String> {
        self.detail(ctx, |detail| detail.url).await
    }

    /// Its queries, as `recordSql` last stored them.
    async fn sql(&self, ctx: &Context<'_>) -> Nullable<Script> {
        self.script(ctx).await
    }

    /// What it shows: the outputs of its queries.
    async fn columns(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 100)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Column>> {
        self.column_page(ctx, first, after).await
    }
}

pub(crate) struct Api(pub Common);

/// An endpoint that serves data.
#[Object]
impl Api {
    #[graphql(flatten)]
    fn common(&self) -> &Common {
        &self.0
    }

    /// Its path, like `/v1/orders/{id}`.
    async fn path(&self, ctx: &Context<'_>) -> Nullable<String> {
        self.detail(ctx, |detail| detail.url).await
    }

    /// Its HTTP method.
    async fn method(&self, ctx: &Context<'_>) -> Nullable<String> {
        self.detail(ctx, |detail| detail.method).await
    }

    /// Its version.
    async fn version(&self, ctx: &Context<'_>) -> Nullable<String> {
        self.detail(ctx, |detail| detail.version).await
    }

    /// Whether it is in use.
    async fn lifecycle(&self, ctx: &Context<'_>) -> Nullable<Lifecycle> {
        self.detail(ctx, |detail| detail.lifecycle).await
    }

    /// The fields that it returns.
    async fn columns(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 100)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Column>> {
        self.column_page(ctx, first, after).await
    }
}

pub(crate) struct Application(pub Common);

/// A system that produces or consumes data.
#[Object]
impl Application {
    #[graphql(flatten)]
    fn common(&self) -> &Common {
        &self.0
    }

    /// Its short code.
    async fn code(&self, ctx: &Context<'_>) -> Nullable<String> {
        self.detail(ctx, |detail| detail.code).await
    }

    /// A link to it.
    async fn url(&self, ctx: &Context<'_>) -> Nullable<String> {
        self.detail(ctx, |detail| detail.url).await
    }

    /// Whether it is in use.
    async fn lifecycle(&self, ctx: &Context<'_>) -> Nullable<Lifecycle> {
        self.detail(ctx, |detail| detail.lifecycle).await
    }
}
