//! The roots, joined and ready to run.
//!
//! Async code is compiled again in every crate that awaits it. These functions return it boxed, so
//! that the resolvers are compiled once, here.

use async_graphql::{Request, Response, SDLExportOptions, Schema};
use futures::{future::BoxFuture, stream::BoxStream};

use crate::{Mutation, Query, Subscription};

/// It trusts its requests to have passed a guard on their size.
#[derive(Clone)]
pub struct Executable(Schema<Query, Mutation, Subscription>);

impl Default for Executable {
    #[inline(never)]
    fn default() -> Self {
        let schema = Schema::build(Query::default(), Mutation::default(), Subscription::default());
        Self(schema.limit_recursive_depth(usize::MAX).finish())
    }
}

impl Executable {
    pub fn sdl(&self) -> String {
        self.0.sdl_with_options(
            SDLExportOptions::new().use_space_ident().prefer_single_line_descriptions(),
        )
    }

    #[inline(never)]
    pub fn execute(&self, request: Request) -> BoxFuture<'static, Response> {
        let schema = self.0.clone();
        Box::pin(async move { schema.execute(request).await })
    }

    #[inline(never)]
    pub fn subscribe(&self, request: Request) -> BoxStream<'static, Response> {
        self.0.execute_stream(request)
    }
}
