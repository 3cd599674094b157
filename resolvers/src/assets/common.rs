//! The fields that every asset has.

use async_graphql::{Context, Object, SimpleObject};
use veinway_catalog::{self as catalog, ImpactRequest, LineageRequest, Result, Versioned};
use veinway_model::{AssetId, AssetKind, AssetStatus, ColumnUse, JsonValue, Origin, Timestamp};

use super::Row;
use crate::{
    connection::{Connection, paging},
    history::{Edit, edits},
    labels::{Owner, Tag, Term},
    lineage::{ImpactConnection, Lineage, OriginalSource},
    many::{Many, many},
    session::{HasSession, Nullable, nullable},
    sources::Source,
};

pub(crate) struct Common(pub Row);

/// What one origin says of an asset.
#[derive(SimpleObject)]
struct Description {
    /// Who wrote it.
    origin: Origin,
    /// Plain text.
    text: String,
}

/// Anything in the catalog that holds, moves or shows data.
#[Object(name = "AssetFields")]
impl Common {
    /// Opaque and permanent: it survives renames and re-crawls.
    pub async fn id(&self) -> AssetId {
        self.0.id
    }

    /// What it is.
    async fn kind(&self) -> AssetKind {
        self.0.kind
    }

    /// The last part of its qualified name.
    async fn name(&self) -> &str {
        &self.0.name
    }

    /// The path within its source: `pagila.public.film`, `sakila.film`; a SQLite file takes its
    /// source's name, `chinook.Track`. A part that holds a dot or a quote is double-quoted.
    async fn qualified_name(&self) -> &str {
        &self.0.qualified_name
    }

    /// Other names that find it: former ones, and those of its partitions.
    async fn aliases(&self, ctx: &Context<'_>) -> Result<Many<String>> {
        let aliases = ctx
            .session()
            .load(self.0.id, |catalog, caller, ids| Box::pin(catalog.aliases(caller, ids)));
        Ok(Many(aliases.await?.unwrap_or_default()))
    }

    /// Whether it is known to exist.
    async fn status(&self) -> AssetStatus {
        self.0.status
    }

    /// Plain text. A person's outranks a pushed one, then dbt's, then the source's comment.
    async fn description(&self, ctx: &Context<'_>) -> Result<Option<&str>> {
        self.0.description.as_deref().map(|text| ctx.session().text(text)).transpose()
    }

    /// Who wrote `description`.
    async fn description_origin(&self) -> Option<Origin> {
        self.0.description_origin
    }

    /// Changes with a person's description. Pass it to `setDescription`, to overwrite no text that you
    /// have not seen.
    async fn description_version(&self) -> String {
        self.0.version()
    }

    /// What each origin says, the one that is shown first.
    async fn descriptions(&self, ctx: &Context<'_>) -> Result<Many<Description>> {
        let outranked = ctx.session().load(self.0.id, |catalog, caller, ids| {
            Box::pin(catalog.outranked_descriptions(caller, ids))
        });
        let outranked =
            outranked.await?.into_iter().flatten().map(|other| (other.origin, other.text));
        let all =
            self.0.description_origin.zip(self.0.description.clone()).into_iter().chain(outranked);
        Ok(all.map(|(origin, text)| Description { origin, text }).collect())
    }

    /// The source that it belongs to.
    async fn source(&self, ctx: &Context<'_>) -> Nullable<Source> {
        ctx.session().source(self.0.source_id).await.transpose()
    }

    /// Who answers for it, by name.
    async fn owners(&self, ctx: &Context<'_>) -> Result<Many<Owner>> {
        Ok(many(ctx.session().labels::<catalog::Owner>(&self.0).await?, Owner))
    }

    /// Its tags, by name. A column's include those that it inherits.
    async fn tags(&self, ctx: &Context<'_>) -> Result<Many<Tag>> {
        Ok(many(ctx.session().labels::<catalog::Tag>(&self.0).await?, Tag))
    }

    /// The glossary terms that it is linked to, by name.
    async fn terms(&self, ctx: &Context<'_>) -> Result<Many<Term>> {
        Ok(many(ctx.session().labels::<catalog::Term>(&self.0).await?, Term))
    }

    /// Free-form facts, as an object of strings.
    async fn properties(&self, ctx: &Context<'_>) -> Result<JsonValue> {
        let properties = ctx
            .session()
            .load(self.0.id, |catalog, caller, ids| Box::pin(catalog.properties(caller, ids)));
        Ok(JsonValue(properties.await?.into_iter().flatten().collect()))
    }

    /// When it entered the catalog.
    async fn created_at(&self) -> Timestamp {
        self.0.created_at
    }

    /// When its name, status, type or description last changed.
    async fn updated_at(&self) -> Timestamp {
        self.0.updated_at
    }

    /// Changes to its description and labels and to those of its columns, and to its rules, newest first.
    async fn edits(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Edit>> {
        edits(ctx, (self.0.id.0, self.0.kind != AssetKind::Column), first, after).await
    }

    /// Depths count hops between datasets or, from a column, between columns (DIRECT edges, unless
    /// `uses` asks for more). Depths are at most 100, and `maxNodes` at most 5,000.
    #[allow(clippy::too_many_arguments)]
    async fn lineage(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 1)] upstream: i32,
        #[graphql(default = 1)] downstream: i32,
        #[graphql(default = 500)] max_nodes: i32,
        #[graphql(desc = "The graph as it was then.")] as_of: Option<Timestamp>,
        #[graphql(desc = "From a column: the edges to follow.")] uses: Option<Vec<ColumnUse>>,
        #[graphql(default, desc = "Draws each job as a node, at no cost in depth.")]
        include_jobs: bool,
    ) -> Nullable<Lineage> {
        let counts_hidden = ctx.look_ahead().field("nodes").field("hiddenNeighbors").exists();
        let request = LineageRequest {
            upstream,
            downstream,
            max_nodes,
            as_of,
            uses,
            include_jobs,
            counts_hidden,
        };
        Some(ctx.session().lineage(&self.0, request).await)
    }

    /// Everything downstream, nearest first, by every ColumnUse. A table or dashboard is affected
    /// when a column of it is. Jobs are listed only if `kinds` names JOB.
    async fn impact(
        &self,
        ctx: &Context<'_>,
        kinds: Option<Vec<AssetKind>>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
        #[graphql(desc = "The graph as it was then.")] as_of: Option<Timestamp>,
    ) -> Nullable<ImpactConnection> {
        nullable(async {
            let request = ImpactRequest { kinds, as_of, paging: paging(ctx, first, after)? };
            Ok(Some(ctx.session().impact(&self.0, request).await?.into()))
        })
        .await
    }

    /// Where its data begins: what lies upstream and is fed by nothing, nearest first.
    async fn original_sources(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
        #[graphql(desc = "The graph as it was then.")] as_of: Option<Timestamp>,
    ) -> Nullable<Connection<OriginalSource>> {
        nullable(async {
            let request = ImpactRequest { kinds: None, as_of, paging: paging(ctx, first, after)? };
            ctx.session().origins(&self.0, request).await.map(Some)
        })
        .await
    }
}
