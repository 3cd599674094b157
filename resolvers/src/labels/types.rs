use async_graphql::{Context, Object};
use veinway_catalog::{self as catalog, Result, Versioned};
use veinway_model::{
    ClassificationId, OwnerId, OwnerKind, TagId, TermId, TermStatus, quality::Mask,
};

use crate::{
    assets::AnyAsset,
    connection::{Connection, paging},
    history::{Edit, edits},
    many::{Many, many},
    session::{HasSession, Nullable},
};

pub(crate) struct Tag(pub catalog::Tag);

/// A label for assets.
#[Object]
impl Tag {
    /// Opaque and permanent.
    pub async fn id(&self) -> TagId {
        self.0.id
    }

    /// Changes when it is edited. Pass it to `updateTag`, to overwrite no edit that you have not seen.
    async fn version(&self) -> String {
        self.0.version()
    }

    /// Who changed it, and from what to what, newest first.
    async fn edits(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Edit>> {
        edits(ctx, (self.0.id.0, false), first, after).await
    }

    /// Unique, whatever its letter case.
    async fn name(&self) -> &str {
        &self.0.name
    }

    /// As in CSS.
    async fn color(&self) -> Option<&str> {
        self.0.color.as_deref()
    }

    /// When to use it.
    async fn description(&self) -> Option<&str> {
        self.0.description.as_deref()
    }

    /// If it marks columns as sensitive, how samples of failing rows hide them.
    async fn mask(&self) -> Option<Mask> {
        self.0.mask
    }

    /// Whether columns computed from a column with this tag inherit it.
    async fn propagates(&self) -> bool {
        self.0.propagates
    }

    /// The group that it belongs to.
    async fn classification(&self, ctx: &Context<'_>) -> Nullable<Classification> {
        Some(
            ctx.session().named_if(self.0.classification_id).await.transpose()?.map(Classification),
        )
    }

    /// The assets that carry it, newest first.
    async fn assets(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<AnyAsset>> {
        ctx.session().carriers(&self.0, paging(ctx, first, after)?).await
    }
}

pub(crate) struct Classification(pub catalog::Classification);

/// A group of tags, like Sensitivity: public, internal, PII.
#[Object]
impl Classification {
    /// Opaque and permanent.
    pub async fn id(&self) -> ClassificationId {
        self.0.id
    }

    /// Changes when it is edited. Pass it to `updateClassification`, to overwrite no edit that you have not seen.
    async fn version(&self) -> String {
        self.0.version()
    }

    /// Who changed it, and from what to what, newest first.
    async fn edits(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Edit>> {
        edits(ctx, (self.0.id.0, false), first, after).await
    }

    /// Unique, whatever its letter case.
    async fn name(&self) -> &str {
        &self.0.name
    }

    /// What its tags tell apart.
    async fn description(&self) -> Option<&str> {
        self.0.description.as_deref()
    }

    /// Whether an asset may be given only one of its tags.
    async fn is_exclusive(&self) -> bool {
        self.0.is_exclusive
    }

    /// Its tags, by name.
    async fn tags(&self, ctx: &Context<'_>) -> Result<Many<Tag>> {
        Ok(many(
            ctx.session()
                .load(self.0.id, |catalog, caller, ids| Box::pin(catalog.tags_in(caller, ids)))
                .await?,
            Tag,
        ))
    }
}

pub(crate) struct Term(pub catalog::Term);

/// An entry of the business glossary.
#[Object]
impl Term {
    /// Opaque and permanent.
    pub async fn id(&self) -> TermId {
        self.0.id
    }

    /// Changes when it is edited. Pass it to `updateTerm`, to overwrite no edit that you have not seen.
    async fn version(&self) -> String {
        self.0.version()
    }

    /// Who changed it, and from what to what, newest first.
    async fn edits(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Edit>> {
        edits(ctx, (self.0.id.0, false), first, after).await
    }

    /// Unique, whatever its letter case.
    async fn name(&self) -> &str {
        &self.0.name
    }

    /// What it means.
    async fn definition(&self) -> Option<&str> {
        self.0.definition.as_deref()
    }

    /// The subject that it falls under.
    async fn category(&self) -> Option<&str> {
        self.0.category.as_deref()
    }

    /// Other words for it.
    async fn synonyms(&self) -> Many<&String> {
        self.0.synonyms.iter().collect()
    }

    /// Where it stands in review.
    async fn status(&self) -> TermStatus {
        self.0.status
    }

    /// Who answers for the definition.
    async fn owner(&self, ctx: &Context<'_>) -> Nullable<Owner> {
        Some(ctx.session().named_if(self.0.owner_id).await.transpose()?.map(Owner))
    }

    /// The assets that are linked to it, newest first.
    async fn assets(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<AnyAsset>> {
        ctx.session().carriers(&self.0, paging(ctx, first, after)?).await
    }
}

pub(crate) struct Owner(pub catalog::Owner);

/// A person or team that answers for assets.
#[Object]
impl Owner {
    /// Opaque and permanent.
    pub async fn id(&self) -> OwnerId {
        self.0.id
    }

    /// Changes when it is edited. Pass it to `updateOwner`, to overwrite no edit that you have not seen.
    async fn version(&self) -> String {
        self.0.version()
    }

    /// Who changed it, and from what to what, newest first.
    async fn edits(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Edit>> {
        edits(ctx, (self.0.id.0, false), first, after).await
    }

    /// A login or team handle. Unique, whatever its letter case.
    async fn name(&self) -> &str {
        &self.0.name
    }

    /// One person or several.
    async fn kind(&self) -> OwnerKind {
        self.0.kind
    }

    /// The name to show.
    async fn display_name(&self) -> Option<&str> {
        self.0.display_name.as_deref()
    }

    /// Where to write.
    async fn email(&self) -> Option<&str> {
        self.0.email.as_deref()
    }

    /// The assets that it owns, newest first.
    async fn assets(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<AnyAsset>> {
        ctx.session().carriers(&self.0, paging(ctx, first, after)?).await
    }
}
