//! The assembled schema: its cost guard, its error codes, its SDL and its example operations. It
//! must not know the stores or HTTP.

mod errors;
mod guard;
mod request;

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use async_graphql::{Request, Response, parser::types::OperationType, value};
use futures::{FutureExt, StreamExt, stream, stream::BoxStream};
pub use request::Prepared;
use tokio::sync::Semaphore;
use veinway_catalog::{Caller, Catalog, Code, Error, count_queries};
use veinway_resolvers::{Executable, Session};

pub use self::errors::refusal;

const QUERY_DEADLINE: Duration = Duration::from_secs(30);
const MAX_SUBSCRIPTIONS: usize = 5_000;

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
    documents: Arc<request::Documents>,
    subscriptions: Arc<Semaphore>,
}

impl Api {
    pub fn new(catalog: Catalog) -> Self {
        let subscriptions = Arc::new(Semaphore::new(MAX_SUBSCRIPTIONS));
        Self { schema: Executable::default(), catalog, documents: Arc::default(), subscriptions }
    }

    /// Parses a request and holds it to the limits. Every transport goes through here.
    pub fn prepare(&self, request: Request) -> Result<Prepared, Box<Response>> {
        self.documents
            .prepare(request)
            .map_err(|error| Box::new(errors::coded(Response::from_errors(vec![*error]))))
    }

    pub async fn execute(&self, caller: Caller, prepared: Prepared) -> Response {
        let session = Session::new(self.catalog.clone(), caller);
        let run = self.schema.execute(prepared.request.data(session.clone()));
        // Cooperative yields would split the loaders' batches.
        let run = count_queries(tokio::task::unconstrained(run));
        let run = AssertUnwindSafe(run)
            .catch_unwind()
            .map(|run| run.map_err(|_| Error::internal("a resolver panicked")));
        let outcome = if prepared.kind == OperationType::Mutation {
            // On a task of its own, so that a client that leaves does not stop it half-way.
            tokio::spawn(run).await.unwrap_or_else(|cause| Err(cause.into()))
        } else {
            let late = |_| {
                Err(Error::new(
                    Code::TooExpensive,
                    format!("the query took over {QUERY_DEADLINE:?}"),
                ))
            };
            tokio::time::timeout(QUERY_DEADLINE, run).await.unwrap_or_else(late)
        };
        match outcome.and_then(|outcome| Ok((outcome, session.settle()?))) {
            Ok(((response, queries), values)) => errors::coded(response)
                .extension("cost", value!({ "values": values, "storeQueries": queries })),
            Err(error) => refusal(error),
        }
    }

    /// A subscription's events, or any other operation's one reply.
    pub fn stream(&self, caller: Caller, prepared: Prepared) -> BoxStream<'static, Response> {
        if prepared.kind != OperationType::Subscription {
            let api = self.clone();
            return stream::once(async move { api.execute(caller, prepared).await }).boxed();
        }
        let Ok(place) = self.subscriptions.clone().try_acquire_owned() else {
            let full = format!("this server already has {MAX_SUBSCRIPTIONS} subscriptions");
            return stream::iter([refusal(Error::new(Code::TooExpensive, full))]).boxed();
        };
        let session = Session::new(self.catalog.clone(), caller);
        let events = self.schema.subscribe(prepared.request.data(session.clone()));
        let settled = move |response| {
            let _held = &place;
            session.settle().map_or_else(refusal, |_| errors::coded(response))
        };
        events.map(settled).boxed()
    }
}
