use async_graphql::{Context, Object};
use veinway_catalog::Result;
use veinway_model::{AssetId, ClassificationId, OwnerId, TagId, TermId, input::*};

use super::{Classification, Owner, Tag, Term};
use crate::{
    assets::{AnyAsset, Column, wrap},
    many::Many,
    session::services,
};

#[derive(Default)]
pub struct LabelMutation;

#[Object]
impl LabelMutation {
    /// Creates a tag.
    async fn create_tag(&self, ctx: &Context<'_>, input: CreateTagInput) -> Result<Tag> {
        let (catalog, caller) = services(ctx);
        catalog.create_tag(caller, input).await.map(Tag)
    }

    /// Changes a tag.
    async fn update_tag(
        &self,
        ctx: &Context<'_>,
        id: TagId,
        input: UpdateTagInput,
        #[graphql(desc = "As you read it. If it has changed since, this is a CONFLICT.")]
        version: Option<String>,
    ) -> Result<Tag> {
        let (catalog, caller) = services(ctx);
        catalog.update_tag(caller, id, input, version).await.map(Tag)
    }

    /// Deletes a tag, and takes it off every asset.
    async fn delete_tag(&self, ctx: &Context<'_>, id: TagId) -> Result<Tag> {
        let (catalog, caller) = services(ctx);
        catalog.delete_tag(caller, id).await.map(Tag)
    }

    /// Tags an asset. Two tags of an exclusive classification are a CONFLICT.
    async fn add_tags(
        &self,
        ctx: &Context<'_>,
        asset_id: AssetId,
        tag_ids: Vec<TagId>,
    ) -> Result<AnyAsset> {
        let (catalog, caller) = services(ctx);
        catalog.attach::<veinway_catalog::Tag>(caller, asset_id, &tag_ids).await.map(wrap)
    }

    /// Does what `addTags` does for up to 500 assets, all or none.
    async fn tag_assets(
        &self,
        ctx: &Context<'_>,
        asset_ids: Vec<AssetId>,
        tag_ids: Vec<TagId>,
    ) -> Result<Many<AnyAsset>> {
        let (catalog, caller) = services(ctx);
        let assets = catalog
            .attach_all::<veinway_catalog::Tag>(caller, "assetIds", &asset_ids, &tag_ids)
            .await?;
        Ok(assets.into_iter().map(wrap).collect())
    }

    /// Takes tags off an asset. An inherited one stays; see `stopTag`.
    async fn remove_tags(
        &self,
        ctx: &Context<'_>,
        asset_id: AssetId,
        tag_ids: Vec<TagId>,
    ) -> Result<AnyAsset> {
        let (catalog, caller) = services(ctx);
        catalog.detach::<veinway_catalog::Tag>(caller, asset_id, &tag_ids).await.map(wrap)
    }

    /// Keeps a column, and what is computed only from it, from inheriting a tag or its mask. With
    /// `stopped: false`, lets it inherit again.
    async fn stop_tag(
        &self,
        ctx: &Context<'_>,
        column_id: AssetId,
        tag_id: TagId,
        #[graphql(default = true)] stopped: bool,
    ) -> Result<Column> {
        let (catalog, caller) = services(ctx);
        catalog.stop_tag(caller, column_id, tag_id, stopped).await.map(wrap)
    }

    /// Creates a classification.
    async fn create_classification(
        &self,
        ctx: &Context<'_>,
        input: CreateClassificationInput,
    ) -> Result<Classification> {
        let (catalog, caller) = services(ctx);
        catalog.create_classification(caller, input).await.map(Classification)
    }

    /// Changes a classification.
    async fn update_classification(
        &self,
        ctx: &Context<'_>,
        id: ClassificationId,
        input: UpdateClassificationInput,
        #[graphql(desc = "As you read it. If it has changed since, this is a CONFLICT.")]
        version: Option<String>,
    ) -> Result<Classification> {
        let (catalog, caller) = services(ctx);
        catalog.update_classification(caller, id, input, version).await.map(Classification)
    }

    /// Deletes a classification. Its tags stay.
    async fn delete_classification(
        &self,
        ctx: &Context<'_>,
        id: ClassificationId,
    ) -> Result<Classification> {
        let (catalog, caller) = services(ctx);
        catalog.delete_classification(caller, id).await.map(Classification)
    }

    /// Creates a term.
    async fn create_term(&self, ctx: &Context<'_>, input: CreateTermInput) -> Result<Term> {
        let (catalog, caller) = services(ctx);
        catalog.create_term(caller, input).await.map(Term)
    }

    /// Changes a term.
    async fn update_term(
        &self,
        ctx: &Context<'_>,
        id: TermId,
        input: UpdateTermInput,
        #[graphql(desc = "As you read it. If it has changed since, this is a CONFLICT.")]
        version: Option<String>,
    ) -> Result<Term> {
        let (catalog, caller) = services(ctx);
        catalog.update_term(caller, id, input, version).await.map(Term)
    }

    /// Deletes a term, and its links to assets.
    async fn delete_term(&self, ctx: &Context<'_>, id: TermId) -> Result<Term> {
        let (catalog, caller) = services(ctx);
        catalog.delete_term(caller, id).await.map(Term)
    }

    /// Links an asset to terms.
    async fn add_terms(
        &self,
        ctx: &Context<'_>,
        asset_id: AssetId,
        term_ids: Vec<TermId>,
    ) -> Result<AnyAsset> {
        let (catalog, caller) = services(ctx);
        catalog.attach::<veinway_catalog::Term>(caller, asset_id, &term_ids).await.map(wrap)
    }

    /// Unlinks an asset from terms.
    async fn remove_terms(
        &self,
        ctx: &Context<'_>,
        asset_id: AssetId,
        term_ids: Vec<TermId>,
    ) -> Result<AnyAsset> {
        let (catalog, caller) = services(ctx);
        catalog.detach::<veinway_catalog::Term>(caller, asset_id, &term_ids).await.map(wrap)
    }

    /// Creates an owner.
    async fn create_owner(&self, ctx: &Context<'_>, input: CreateOwnerInput) -> Result<Owner> {
        let (catalog, caller) = services(ctx);
        catalog.create_owner(caller, input).await.map(Owner)
    }

    /// Changes an owner.
    async fn update_owner(
        &self,
        ctx: &Context<'_>,
        id: OwnerId,
        input: UpdateOwnerInput,
        #[graphql(desc = "As you read it. If it has changed since, this is a CONFLICT.")]
        version: Option<String>,
    ) -> Result<Owner> {
        let (catalog, caller) = services(ctx);
        catalog.update_owner(caller, id, input, version).await.map(Owner)
    }

    /// Deletes an owner. What it owned stays.
    async fn delete_owner(&self, ctx: &Context<'_>, id: OwnerId) -> Result<Owner> {
        let (catalog, caller) = services(ctx);
        catalog.delete_owner(caller, id).await.map(Owner)
    }

    /// Gives an asset owners.
    async fn add_owners(
        &self,
        ctx: &Context<'_>,
        asset_id: AssetId,
        owner_ids: Vec<OwnerId>,
    ) -> Result<AnyAsset> {
        let (catalog, caller) = services(ctx);
        catalog.attach::<veinway_catalog::Owner>(caller, asset_id, &owner_ids).await.map(wrap)
    }

    /// Takes owners off an asset.
    async fn remove_owners(
        &self,
        ctx: &Context<'_>,
        asset_id: AssetId,
        owner_ids: Vec<OwnerId>,
    ) -> Result<AnyAsset> {
        let (catalog, caller) = services(ctx);
        catalog.detach::<veinway_catalog::Owner>(caller, asset_id, &owner_ids).await.map(wrap)
    }
}
