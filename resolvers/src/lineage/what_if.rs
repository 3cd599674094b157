//! What a proposed change would do.

use async_graphql::{Context, Object};
use veinway_catalog::{self as catalog, Result};
use veinway_model::Verdict;

use crate::{
    assets::AnyAsset,
    labels::Owner,
    many::{Many, many},
    quality::QualityRule,
    session::{HasSession, Nullable, nullable},
};

pub(crate) struct ChangeImpact(pub catalog::ChangeImpact);

/// What a proposed change would do to the jobs, views, dashboards and rules that the catalog knows.
#[Object]
impl ChangeImpact {
    /// The worst finding: BREAKS, then UNKNOWN, then CHANGES.
    async fn verdict(&self) -> Verdict {
        self.0.verdict
    }

    /// Worst first, then nearest to the change. Each thing affected has up to ten.
    async fn findings(&self) -> Many<ChangeFinding<'_>> {
        self.0.findings.iter().map(ChangeFinding).collect()
    }
}

struct ChangeFinding<'a>(&'a catalog::ChangeFinding);

/// One way in which one thing is affected.
#[Object]
impl ChangeFinding<'_> {
    /// Never SAFE.
    async fn verdict(&self) -> Verdict {
        self.0.verdict
    }

    /// The name of what is affected, even if the catalog does not have it.
    async fn subject(&self) -> &str {
        &self.0.subject
    }

    /// The job, view, dashboard or table affected; null when the script names something unknown.
    async fn asset(&self, ctx: &Context<'_>) -> Nullable<AnyAsset> {
        ctx.session().asset_if(self.0.asset).await.transpose()
    }

    /// The quality rule affected. `asset` is then its table.
    async fn rule(&self, ctx: &Context<'_>) -> Nullable<QualityRule> {
        nullable(ctx.session().rule(self.0.rule?)).await
    }

    /// Why, as a sentence that follows `subject`. Plain text, with names between backticks.
    async fn reason(&self) -> &str {
        &self.0.reason
    }

    /// The line of SQL at fault, from 1.
    async fn line(&self) -> Option<u32> {
        self.0.line
    }

    /// The job, view or dashboard whose SQL has that line. Null if it is in the proposed `sql`.
    async fn line_in(&self) -> Option<&str> {
        self.0.line_in.as_deref()
    }

    /// Who answers for `asset`.
    async fn owners(&self, ctx: &Context<'_>) -> Result<Many<Owner>> {
        let Some(asset) = self.0.asset else { return Ok(Many(Vec::new())) };
        let asset = ctx.session().given_asset("id", asset).await?;
        Ok(many(ctx.session().labels::<catalog::Owner>(&asset).await?, Owner))
    }

    /// One way from what is changed to `asset`, both included, with the jobs in between.
    async fn path(&self, ctx: &Context<'_>) -> Result<Many<AnyAsset>> {
        ctx.session().assets(self.0.path.clone()).await
    }
}
