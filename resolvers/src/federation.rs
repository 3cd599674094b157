//! The entities that an Apollo Federation 2 router may ask this subgraph for. They come through the
//! usual loaders, so a list of them costs a fixed number of queries. An unknown one is null.

use async_graphql::{Context, InputObject, Object};
use veinway_catalog::NameQuery;
use veinway_model::{AssetId, AssetKind, TagId, TermId};

use crate::{
    assets::{Api, Application, Column, Dashboard, Database, File, Job, Row, Table, Topic},
    labels::{Tag, Term},
    many::pay_for,
    session::{HasSession, Nullable, nullable},
};

/// The part of an entity's key that names its source.
#[derive(InputObject)]
struct SourceKey {
    /// The source's name.
    name: String,
}

async fn by_id<T: From<Row>>(ctx: &Context<'_>, kind: AssetKind, id: AssetId) -> Nullable<T> {
    nullable(async {
        pay_for(ctx, 1)?;
        Ok(ctx.session().find_asset(id).await?.filter(|asset| asset.kind == kind).map(T::from))
    })
    .await
}

async fn by_name<T: From<Row>>(
    ctx: &Context<'_>,
    kind: AssetKind,
    source: SourceKey,
    name: String,
) -> Nullable<T> {
    nullable(async {
        pay_for(ctx, 1)?;
        ctx.session()
            .asset_named(NameQuery { name, kind: Some(kind), source: Some(source.name) })
            .await
    })
    .await
}

#[derive(Default)]
pub struct Entities;

#[Object]
impl Entities {
    #[graphql(entity)]
    async fn database_by_id(&self, ctx: &Context<'_>, id: AssetId) -> Nullable<Database> {
        by_id(ctx, AssetKind::Database, id).await
    }

    #[graphql(entity)]
    async fn table_by_id(&self, ctx: &Context<'_>, id: AssetId) -> Nullable<Table> {
        by_id(ctx, AssetKind::Table, id).await
    }

    #[graphql(entity)]
    async fn column_by_id(&self, ctx: &Context<'_>, id: AssetId) -> Nullable<Column> {
        by_id(ctx, AssetKind::Column, id).await
    }

    #[graphql(entity)]
    async fn job_by_id(&self, ctx: &Context<'_>, id: AssetId) -> Nullable<Job> {
        by_id(ctx, AssetKind::Job, id).await
    }

    #[graphql(entity)]
    async fn file_by_id(&self, ctx: &Context<'_>, id: AssetId) -> Nullable<File> {
        by_id(ctx, AssetKind::File, id).await
    }

    #[graphql(entity)]
    async fn topic_by_id(&self, ctx: &Context<'_>, id: AssetId) -> Nullable<Topic> {
        by_id(ctx, AssetKind::Topic, id).await
    }

    #[graphql(entity)]
    async fn dashboard_by_id(&self, ctx: &Context<'_>, id: AssetId) -> Nullable<Dashboard> {
        by_id(ctx, AssetKind::Dashboard, id).await
    }

    #[graphql(entity)]
    async fn api_by_id(&self, ctx: &Context<'_>, id: AssetId) -> Nullable<Api> {
        by_id(ctx, AssetKind::Api, id).await
    }

    #[graphql(entity)]
    async fn application_by_id(&self, ctx: &Context<'_>, id: AssetId) -> Nullable<Application> {
        by_id(ctx, AssetKind::Application, id).await
    }

    #[graphql(entity)]
    async fn table_by_name(
        &self,
        ctx: &Context<'_>,
        source: SourceKey,
        qualified_name: String,
    ) -> Nullable<Table> {
        by_name(ctx, AssetKind::Table, source, qualified_name).await
    }

    #[graphql(entity)]
    async fn column_by_name(
        &self,
        ctx: &Context<'_>,
        source: SourceKey,
        qualified_name: String,
    ) -> Nullable<Column> {
        by_name(ctx, AssetKind::Column, source, qualified_name).await
    }

    #[graphql(entity)]
    async fn tag_by_id(&self, ctx: &Context<'_>, id: TagId) -> Nullable<Tag> {
        nullable(async {
            pay_for(ctx, 1)?;
            Ok(ctx.session().named(id).await?.map(Tag))
        })
        .await
    }

    #[graphql(entity)]
    async fn term_by_id(&self, ctx: &Context<'_>, id: TermId) -> Nullable<Term> {
        nullable(async {
            pay_for(ctx, 1)?;
            Ok(ctx.session().named(id).await?.map(Term))
        })
        .await
    }
}
