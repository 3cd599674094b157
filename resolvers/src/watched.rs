//! The root of mutations, which notes what becomes of each one's change.

use std::borrow::Cow;

use async_graphql::{
    Context, ContextSelectionSet, ObjectType, OutputType, Positioned, ServerResult, Value,
    parser::types::Field,
    registry::Registry,
    resolver_utils::{ContainerType, resolve_container},
};

use crate::{Mutation, session::HasSession};

#[derive(Default)]
pub(crate) struct Watched(Mutation);

impl ContainerType for Watched {
    async fn resolve_field(&self, ctx: &Context<'_>) -> ServerResult<Option<Value>> {
        let watch = ctx.session().watch_mutation(&ctx.item.node.response_key().node);
        watch.over(Box::pin(self.0.resolve_field(ctx))).await
    }
}

impl ObjectType for Watched {}

impl OutputType for Watched {
    fn type_name() -> Cow<'static, str> {
        Mutation::type_name()
    }

    fn create_type_info(registry: &mut Registry) -> String {
        Mutation::create_type_info(registry)
    }

    async fn resolve(
        &self,
        ctx: &ContextSelectionSet<'_>,
        _: &Positioned<Field>,
    ) -> ServerResult<Value> {
        resolve_container(ctx, self).await
    }
}
