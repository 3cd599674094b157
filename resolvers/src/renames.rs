//! Renames that a crawl could not be sure of.

use async_graphql::{Context, Object};
use veinway_catalog::{self as catalog, Result};
use veinway_model::{AssetId, RenameEvidence, Timestamp};

use crate::{
    assets::AnyAsset,
    connection::{Connection, paging},
    session::{HasSession, services},
};

struct RenameSuggestion(catalog::RenameSuggestion);

/// A table or column that a crawl found gone, and a new one that it may have become. Accept it with
/// `mergeAssets(from:, into:)`.
#[Object]
impl RenameSuggestion {
    /// The deleted one, which still has its descriptions, labels and rules.
    #[graphql(name = "from")]
    async fn old(&self, ctx: &Context<'_>) -> Result<AnyAsset> {
        ctx.session().asset(self.0.from_id).await
    }

    /// The new one.
    #[graphql(name = "into")]
    async fn successor(&self, ctx: &Context<'_>) -> Result<AnyAsset> {
        ctx.session().asset(self.0.into_id).await
    }

    /// Why they may be one.
    async fn evidence(&self) -> RenameEvidence {
        self.0.evidence
    }

    /// When the crawl found it.
    async fn created_at(&self) -> Timestamp {
        self.0.created_at
    }
}

#[derive(Default)]
pub struct RenameQuery;

#[Object]
impl RenameQuery {
    /// The renames that crawls could not be sure of, and that nobody has settled, newest first.
    async fn rename_suggestions(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<RenameSuggestion>> {
        let ((catalog, caller), paging) = (services(ctx), paging(ctx, first, after)?);
        Ok(Connection(catalog.rename_suggestions(caller, &paging).await?.map(RenameSuggestion)))
    }
}

#[derive(Default)]
pub struct RenameMutation;

#[Object]
impl RenameMutation {
    /// Says that a deleted table or column was not renamed as suggested.
    async fn dismiss_rename_suggestion(
        &self,
        ctx: &Context<'_>,
        from: AssetId,
    ) -> Result<RenameSuggestion> {
        let (catalog, caller) = services(ctx);
        catalog.dismiss_rename(caller, from).await.map(RenameSuggestion)
    }
}
