use async_graphql::{Context, Object};
use veinway_catalog::Result;
use veinway_model::input::TermFilter;

use super::{Classification, Owner, Tag, Term};
use crate::{
    connection::{Connection, paging},
    session::{Nullable, services},
};

#[derive(Default)]
pub struct LabelQuery;

#[Object]
impl LabelQuery {
    /// The tag with this name, whatever its letter case.
    async fn tag(&self, ctx: &Context<'_>, name: String) -> Nullable<Tag> {
        let (catalog, caller) = services(ctx);
        Some(catalog.named(caller, &name).await.transpose()?.map(Tag))
    }

    /// All tags, by name.
    async fn tags(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Tag>> {
        let (catalog, caller) = services(ctx);
        Ok(Connection(catalog.list(caller, &paging(ctx, first, after)?).await?.map(Tag)))
    }

    /// The classification with this name, whatever its letter case.
    async fn classification(&self, ctx: &Context<'_>, name: String) -> Nullable<Classification> {
        let (catalog, caller) = services(ctx);
        Some(catalog.named(caller, &name).await.transpose()?.map(Classification))
    }

    /// All classifications, by name.
    async fn classifications(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Classification>> {
        let (catalog, caller) = services(ctx);
        Ok(Connection(catalog.list(caller, &paging(ctx, first, after)?).await?.map(Classification)))
    }

    /// The term with this name, whatever its letter case.
    async fn term(&self, ctx: &Context<'_>, name: String) -> Nullable<Term> {
        let (catalog, caller) = services(ctx);
        Some(catalog.named(caller, &name).await.transpose()?.map(Term))
    }

    /// The glossary, by name.
    async fn terms(
        &self,
        ctx: &Context<'_>,
        filter: Option<TermFilter>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Term>> {
        let (catalog, caller) = services(ctx);
        Ok(Connection(
            catalog
                .terms(caller, filter.unwrap_or_default(), &paging(ctx, first, after)?)
                .await?
                .map(Term),
        ))
    }

    /// The owner with this name, whatever its letter case.
    async fn owner(&self, ctx: &Context<'_>, name: String) -> Nullable<Owner> {
        let (catalog, caller) = services(ctx);
        Some(catalog.named(caller, &name).await.transpose()?.map(Owner))
    }

    /// All owners, by name.
    async fn owners(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Owner>> {
        let (catalog, caller) = services(ctx);
        Ok(Connection(catalog.list(caller, &paging(ctx, first, after)?).await?.map(Owner)))
    }
}
