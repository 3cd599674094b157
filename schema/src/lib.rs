//! The assembled schema: its cost guard, its error codes, its SDL and its example operations. It
//! must not know the stores or HTTP.

mod commits;
mod errors;
mod guard;
mod persisted;
mod request;
mod roots;
mod subscribers;
mod weight;

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use async_graphql::{Request, Response, parser::types::OperationType, value};
use futures::{FutureExt, StreamExt, stream, stream::BoxStream};
pub use request::Prepared;
use tracing::Instrument;
use veinway_catalog::{Caller, Catalog, Code, Error, count_queries, poll_with_cache, with_cache};
use veinway_resolvers::{Executable, Session};

pub use self::errors::refusal;

/// What GraphiQL opens on. Each runs on the demo.
pub const EXAMPLES: [(&str, &str); 7] = [
    ("A table's whole page", include_str!("../operations/table-page.graphql")),
    ("Search", include_str!("../operations/search.graphql")),
    ("Column lineage", include_str!("../operations/column-lineage.graphql")),
    ("Analyse SQL", include_str!("../operations/analyze-sql.graphql")),
    ("Alerts and their causes", include_str!("../operations/alerts.graphql")),
    ("Run the quality checks", include_str!("../operations/run-checks.graphql")),
    ("Follow alerts", include_str!("../operations/follow-alerts.graphql")),
];

/// The schema as text.
pub fn sdl() -> String {
    Executable::default().sdl()
}

/// Runs operations on a catalog. Clones share everything.
#[derive(Clone)]
pub struct Api {
    schema: Executable,
    catalog: Catalog,
    /// For a query. A mutation has none, as it may wait for a task.
    deadline: Duration,
    documents: Arc<request::Documents>,
    persisted: Arc<persisted::Persisted>,
    subscribers: subscribers::Subscribers,
    errors: Arc<errors::Tally>,
}

impl Api {
    pub fn new(catalog: Catalog, deadline: Duration, max_subscriptions: usize) -> Self {
        Self {
            schema: Executable::default(),
            catalog,
            deadline,
            documents: Arc::default(),
            persisted: Arc::default(),
            subscribers: subscribers::Subscribers::new(max_subscriptions),
            errors: Arc::default(),
        }
    }

    /// Parses a request and holds it to the limits. Every transport goes through here.
    pub fn prepare(&self, mut request: Request) -> Result<Prepared, Box<Response>> {
        let completed = self
            .persisted
            .complete(&mut request)
            .map_err(|error| Box::new(errors::server_error(error)));
        let prepared = completed.and_then(|()| self.documents.prepare(request));
        prepared.map_err(|error| Box::new(self.errors.coded(Response::from_errors(vec![*error]))))
    }

    pub async fn execute(&self, caller: Caller, prepared: Prepared) -> Response {
        let session = Session::new(self.catalog.clone(), caller);
        let is_mutation = prepared.kind == OperationType::Mutation;
        let run = self.schema.execute(prepared.request.data(session.clone()));
        let run = AssertUnwindSafe(count_queries(run)).catch_unwind();
        let run = run.map(|run| run.map_err(|_| Error::internal("a resolver panicked")));
        let outcome = if is_mutation {
            // On a task of its own, so that a client that leaves does not stop it half-way.
            tokio::spawn(run.in_current_span()).await.unwrap_or_else(|cause| Err(cause.into()))
        } else {
            let late = |_| {
                Err(Error::new(
                    Code::TooExpensive,
                    format!("the query took over {:?} (--request-timeout)", self.deadline),
                ))
            };
            tokio::time::timeout(self.deadline, with_cache(run)).await.unwrap_or_else(late)
        };
        let response =
            self.errors.coded(match outcome.and_then(|outcome| Ok((outcome, session.settle()?))) {
                Ok(((response, queries), values)) => response
                    .extension("cost", value!({ "values": values, "storeQueries": queries })),
                Err(error) => refusal(error),
            });
        if is_mutation { commits::tell(response, &session) } else { response }
    }

    /// A subscription's events, or any other operation's one reply.
    pub fn stream(&self, caller: Caller, prepared: Prepared) -> BoxStream<'static, Response> {
        let api = self.clone();
        if prepared.kind != OperationType::Subscription {
            return stream::once(async move { api.execute(caller, prepared).await }).boxed();
        }
        let place = match self.subscribers.join(&caller) {
            Ok(place) => place,
            Err(error) => return stream::iter([self.errors.coded(refusal(error))]).boxed(),
        };
        let session = Session::new(self.catalog.clone(), caller);
        let mut events = self.schema.subscribe(prepared.request.data(session.clone()));
        let events = stream::poll_fn(move |cx| poll_with_cache(|| events.poll_next_unpin(cx)));
        let settled = move |response| {
            let _held = &place;
            api.errors.coded(session.settle().map_or_else(refusal, |_| response))
        };
        events.map(settled).boxed()
    }

    pub fn subscribers(&self) -> usize {
        self.subscribers.count()
    }

    /// How many errors of each code it has replied with.
    pub fn errors_so_far(&self) -> Vec<(Code, u64)> {
        self.errors.so_far()
    }
}
