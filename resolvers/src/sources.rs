//! The databases that are crawled and checked.

use async_graphql::{Context, Object};
use veinway_catalog::{self as catalog, Result};
use veinway_model::{
    SourceId, SourceKind, Timestamp,
    input::{CreateSourceInput, UpdateSourceInput},
};

use crate::{
    connection::{Connection, paging},
    mentioned::Mentioned,
    session::{HasSession, Nullable, Session, services},
    tasks::Task,
};

impl Session {
    pub(crate) async fn source(&self, id: Option<SourceId>) -> Result<Option<Source>> {
        Ok(self.named_if(id).await?.map(Source))
    }
}

pub(crate) struct Source(pub catalog::Source);

/// A database that is crawled and checked.
#[Object]
impl Source {
    /// Opaque and permanent.
    pub async fn id(&self) -> SourceId {
        self.0.id
    }

    /// Unique, and fixed.
    async fn name(&self) -> &str {
        &self.0.name
    }

    /// Its engine.
    async fn kind(&self) -> SourceKind {
        self.0.kind
    }

    /// Without its password.
    async fn url(&self) -> &str {
        &self.0.url
    }

    /// What it holds.
    async fn description(&self) -> Option<&str> {
        self.0.description.as_deref()
    }

    /// Patterns for the tables to crawl; none means all.
    async fn include(&self) -> &[String] {
        &self.0.include
    }

    /// Patterns for the tables to leave out.
    async fn exclude(&self) -> &[String] {
        &self.0.exclude
    }

    /// When it is crawled, as a cron expression in UTC.
    async fn schedule(&self) -> Option<&str> {
        self.0.schedule.as_deref()
    }

    /// When the last complete crawl listed it.
    async fn crawled_at(&self) -> Option<Timestamp> {
        self.0.crawled_at
    }

    /// The crawl that was asked for last, which may be running or have failed. Null if there was
    /// none in the 30 days that tasks are kept.
    async fn latest_crawl(&self, ctx: &Context<'_>) -> Nullable<Mentioned<Task>> {
        let latest = (ctx.session())
            .load(self.0.id, |catalog, caller, ids| Box::pin(catalog.latest_crawls(caller, ids)));
        latest.await.map(|task| task.map(Task).map(Mentioned)).transpose()
    }

    /// A deleted source is still reached through its deleted assets.
    async fn is_deleted(&self) -> bool {
        self.0.is_deleted
    }
}

#[derive(Default)]
pub struct SourceQuery;

#[Object]
impl SourceQuery {
    /// The source with this name.
    async fn source(&self, ctx: &Context<'_>, name: String) -> Nullable<Source> {
        let (catalog, caller) = services(ctx);
        let source = catalog.named::<catalog::Source>(caller, &name).await;
        source.map(|source| source.filter(|source| !source.is_deleted).map(Source)).transpose()
    }

    /// All sources, by name.
    async fn sources(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Source>> {
        let (catalog, caller) = services(ctx);
        Ok(Connection(catalog.sources(caller, &paging(ctx, first, after)?).await?.map(Source)))
    }
}

#[derive(Default)]
pub struct SourceMutation;

#[Object]
impl SourceMutation {
    /// Saves a source, after connecting to it. `crawlSource` then reads it at once.
    async fn create_source(&self, ctx: &Context<'_>, input: CreateSourceInput) -> Result<Source> {
        let (catalog, caller) = services(ctx);
        catalog.create_source(caller, input).await.map(Source)
    }

    /// Changes a source.
    async fn update_source(
        &self,
        ctx: &Context<'_>,
        name: String,
        input: UpdateSourceInput,
    ) -> Result<Source> {
        let (catalog, caller) = services(ctx);
        catalog.update_source(caller, &name, input).await.map(Source)
    }

    /// Forgets a source's credentials and deletes its assets. They return with their ids and labels
    /// if a source of this name is added and crawled again.
    async fn delete_source(&self, ctx: &Context<'_>, name: String) -> Result<Source> {
        let (catalog, caller) = services(ctx);
        catalog.delete_source(caller, &name).await.map(Source)
    }

    /// Connects to a saved source. Returns the engine's name and version, or an error with the cause.
    async fn test_source(&self, ctx: &Context<'_>, name: String) -> Result<String> {
        let (catalog, caller) = services(ctx);
        catalog.test_source(caller, &name).await
    }

    /// Connects to a URL as `testSource` does, and saves nothing.
    async fn test_connection(&self, ctx: &Context<'_>, url: String) -> Result<String> {
        let (catalog, caller) = services(ctx);
        catalog.test_url(caller, &url).await
    }

    /// Reads a source's tables and columns. Returns the task at once or, with `wait`, when it has ended.
    async fn crawl_source(
        &self,
        ctx: &Context<'_>,
        name: String,
        #[graphql(default)] wait: bool,
        #[graphql(default, desc = "Lets the crawl delete most of the source's tables.")]
        allow_mass_delete: bool,
    ) -> Result<Task> {
        let (catalog, caller) = services(ctx);
        ctx.session()
            .started(catalog.request_crawl(caller, &name, allow_mass_delete).await?, wait)
            .await
    }
}
