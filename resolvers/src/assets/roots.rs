//! Finding, declaring and deleting assets.

use async_graphql::{Context, Object};
use strum::VariantArray;
use veinway_catalog::{NameQuery, Result};
use veinway_model::{
    AssetId, AssetKind,
    input::{AssetFilter, PutAssetInput, PutTableInput},
};

use super::{AnyAsset, Column, Table, wrap};
use crate::{
    connection::{Connection, paging},
    many::Many,
    session::{HasSession, Nullable, services},
};

#[derive(Default)]
pub struct AssetQuery;

#[Object]
impl AssetQuery {
    /// Finds by qualified name, or by its last parts if those are unique. Unknown or deleted is
    /// null; ambiguous is AMBIGUOUS_NAME with the candidates.
    async fn asset(
        &self,
        ctx: &Context<'_>,
        name: String,
        kind: Option<AssetKind>,
        source: Option<String>,
    ) -> Nullable<AnyAsset> {
        ctx.session().asset_named(NameQuery { name, kind, source }).await.transpose()
    }

    /// Finds a table or view as `asset` does.
    async fn table(
        &self,
        ctx: &Context<'_>,
        name: String,
        source: Option<String>,
    ) -> Nullable<Table> {
        ctx.session()
            .asset_named(NameQuery { name, kind: Some(AssetKind::Table), source })
            .await
            .transpose()
    }

    /// Finds a column by its dataset's name and its own, like `film.title`.
    async fn column(
        &self,
        ctx: &Context<'_>,
        name: String,
        source: Option<String>,
    ) -> Nullable<Column> {
        ctx.session()
            .asset_named(NameQuery { name, kind: Some(AssetKind::Column), source })
            .await
            .transpose()
    }

    /// By qualified name. ACTIVE and INFERRED ones, unless the filter says otherwise.
    async fn tables(
        &self,
        ctx: &Context<'_>,
        filter: Option<AssetFilter>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Table>> {
        let (catalog, caller) = services(ctx);
        let page = catalog
            .list_assets(
                caller,
                &[AssetKind::Table],
                &filter.unwrap_or_default(),
                &paging(ctx, first, after)?,
            )
            .await?;
        Ok(Connection(page.map(wrap)))
    }

    /// Assets of these kinds, or of every kind but COLUMN, by qualified name.
    async fn assets(
        &self,
        ctx: &Context<'_>,
        kinds: Option<Vec<AssetKind>>,
        filter: Option<AssetFilter>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<AnyAsset>> {
        let (catalog, caller) = services(ctx);
        let kinds = kinds.unwrap_or_else(|| {
            AssetKind::VARIANTS.iter().copied().filter(|kind| *kind != AssetKind::Column).collect()
        });
        let page = catalog
            .list_assets(caller, &kinds, &filter.unwrap_or_default(), &paging(ctx, first, after)?)
            .await?;
        Ok(Connection(page.map(wrap)))
    }
}

#[derive(Default)]
pub struct AssetMutation;

#[Object]
impl AssetMutation {
    /// Creates a table, or updates the one with this name. Its descriptions have the origin API, so a
    /// person's outrank them.
    async fn put_table(&self, ctx: &Context<'_>, input: PutTableInput) -> Result<Table> {
        let (catalog, caller) = services(ctx);
        Ok(wrap(catalog.put_tables(caller, vec![input]).await?.remove(0)))
    }

    /// Does what `putTable` does for up to 500 tables, all or none.
    async fn put_tables(
        &self,
        ctx: &Context<'_>,
        inputs: Vec<PutTableInput>,
    ) -> Result<Many<Table>> {
        let (catalog, caller) = services(ctx);
        Ok(catalog.put_tables(caller, inputs).await?.into_iter().map(wrap).collect())
    }

    /// Creates a job, file, topic, dashboard, API or application, or updates the one with this name.
    async fn put_asset(&self, ctx: &Context<'_>, input: PutAssetInput) -> Result<AnyAsset> {
        let (catalog, caller) = services(ctx);
        catalog.put_asset(caller, input).await.map(wrap)
    }

    /// A person's description outranks collected ones. Null removes it, and theirs shows again.
    async fn set_description(
        &self,
        ctx: &Context<'_>,
        asset_id: AssetId,
        description: Option<String>,
        #[graphql(
            desc = "The `descriptionVersion` that you read. If it has changed since, this is a CONFLICT."
        )]
        version: Option<String>,
    ) -> Result<AnyAsset> {
        let (catalog, caller) = services(ctx);
        catalog.set_description(caller, asset_id, description, version).await.map(wrap)
    }

    /// Marks an asset as DELETED. If it is declared or crawled again, it returns with its id and
    /// labels.
    async fn delete_asset(&self, ctx: &Context<'_>, id: AssetId) -> Result<AnyAsset> {
        let (catalog, caller) = services(ctx);
        catalog.delete_asset(caller, id).await.map(wrap)
    }

    /// Joins two datasets, or two columns of one dataset, that turn out to be one. `from` may be deleted.
    /// `into` gets its names, labels, rules, history and lineage, and is returned.
    async fn merge_assets(
        &self,
        ctx: &Context<'_>,
        from: AssetId,
        into: AssetId,
    ) -> Result<AnyAsset> {
        let (catalog, caller) = services(ctx);
        catalog.merge_assets(caller, from, into).await.map(wrap)
    }
}
