//! The roots, joined and ready to run.
//!
//! Async code is compiled again in every crate that awaits it. These functions return it boxed, so
//! that the resolvers are compiled once, here.

use std::{any::TypeId, sync::Arc};

use async_graphql::{Request, Response, SDLExportOptions, Schema};
use futures::{
    FutureExt, StreamExt,
    future::{self, BoxFuture},
    stream::{self, BoxStream},
};

use crate::{Query, Session, Subscription, watched::Watched};

/// It trusts its requests to have passed a guard on their size, and to carry an `Arc<Session>`.
#[derive(Clone)]
pub struct Executable(Schema<Query, Watched, Subscription>);

impl Default for Executable {
    #[inline(never)]
    fn default() -> Self {
        let schema = Schema::build(Query::default(), Watched::default(), Subscription::default());
        Self(
            schema
                .enable_federation()
                .enable_subscription_in_federation()
                .limit_recursive_depth(usize::MAX)
                .finish(),
        )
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
        let (schema, session) = (self.0.clone(), session_of(&request));
        let mut reply = async move { schema.execute(request).await }.boxed();
        future::poll_fn(move |cx| session.loaders.drive(cx, |cx| reply.poll_unpin(cx))).boxed()
    }

    #[inline(never)]
    pub fn subscribe(&self, request: Request) -> BoxStream<'static, Response> {
        let session = session_of(&request);
        let mut events = self.0.execute_stream(request);
        stream::poll_fn(move |cx| session.loaders.drive(cx, |cx| events.poll_next_unpin(cx)))
            .boxed()
    }
}

fn session_of(request: &Request) -> Arc<Session> {
    let session = request.data.get(&TypeId::of::<Arc<Session>>());
    session.and_then(|data| data.downcast_ref()).cloned().expect("a request carries its session")
}
