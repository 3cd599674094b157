//! `/graphql` by POST, GET and server-sent events.
//!
//! The stock handler ignores the body limit, takes batches of any length, and runs mutations by GET
//! and `text/plain`, which any page may send anywhere.

use std::sync::Arc;

use async_graphql::{Variables, parser::types::OperationType};
use axum::{
    RequestExt,
    body::Bytes,
    extract::{Query, Request, State},
    http::{
        HeaderMap, StatusCode,
        header::{CONTENT_TYPE, UPGRADE},
    },
    response::{
        IntoResponse, Response, Sse,
        sse::{Event, KeepAlive},
    },
};
use futures::{StreamExt, stream, stream::BoxStream};
use serde::Deserialize;
use veinway_catalog::{Caller, Code};
use veinway_schema::{Prepared, refusal};

use super::{
    CLIENT_TIMEOUT, Gateway, MAX_BODY_BYTES, Shared,
    reply::{Format, Refusal, Reply},
    socket,
};
use crate::access::Credentials;

const MAX_BATCH: usize = 20;

type Operation = Result<Prepared, Box<async_graphql::Response>>;

/// `V` and `E` are JSON objects in a body, and their text in a URL.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Parameters<V, E> {
    /// A persisted query may come without it.
    query: Option<String>,
    operation_name: Option<String>,
    variables: Option<V>,
    extensions: Option<E>,
}

type Body = Parameters<Variables, async_graphql::Extensions>;

fn json<T: serde::de::DeserializeOwned>(what: &str, text: &[u8]) -> Result<T, Refusal> {
    serde_json::from_slice(text).map_err(|cause| Refusal::malformed(format!("{what}: {cause}")))
}

pub(super) async fn get(State(gateway): Shared, request: Request) -> Result<Response, Refusal> {
    if request.headers().contains_key(UPGRADE) {
        return Ok(socket::upgrade(gateway, request).await);
    }
    let (request, _) = request.into_parts();
    let asking = Asking::new(gateway, &request.headers).await?;
    let Query(given) = Query::<Parameters<String, String>>::try_from_uri(&request.uri)
        .map_err(Refusal::malformed)?;
    let operation = asking.prepare(Body {
        query: given.query,
        operation_name: given.operation_name,
        variables: given.variables.map(|text| json("variables", text.as_bytes())).transpose()?,
        extensions: given.extensions.map(|text| json("extensions", text.as_bytes())).transpose()?,
    })?;
    if operation.as_ref().is_ok_and(|operation| operation.kind == OperationType::Mutation) {
        return Err(Refusal::new(
            StatusCode::METHOD_NOT_ALLOWED,
            Code::Forbidden,
            "a mutation must be sent by POST",
        ));
    }
    Ok(asking.answer(operation).await)
}

pub(super) async fn post(State(gateway): Shared, request: Request) -> Result<Response, Refusal> {
    let (parts, body) = request.into_parts();
    let content_type =
        parts.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    if !content_type.is_some_and(|given| given.trim().eq_ignore_ascii_case("application/json")) {
        return Err(Refusal::new(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            Code::BadInput,
            "the Content-Type must be application/json",
        ));
    }
    // Before the body is read, so that a stranger can't make us hold one.
    let asking = Asking::new(gateway, &parts.headers).await?;
    let body = read(Request::from_parts(parts, body)).await?;
    if !body.trim_ascii_start().starts_with(b"[") {
        let operation = asking.prepare(json("the body", &body)?)?;
        return Ok(asking.answer(operation).await);
    }

    let batch: Vec<Body> = json("the body", &body)?;
    if !(1..=MAX_BATCH).contains(&batch.len()) {
        return Err(Refusal::new(
            StatusCode::BAD_REQUEST,
            Code::TooExpensive,
            format!("a batch has from 1 to {MAX_BATCH} requests"),
        ));
    }
    (1..batch.len()).try_for_each(|_| asking.gateway.gate.count(&asking.caller))?;
    let operations: Vec<_> =
        batch.into_iter().map(|body| asking.prepare(body)).collect::<Result<_, _>>()?;
    let mut replies = Vec::new();
    for operation in operations {
        // Each is turned into text at once, which takes a tenth of the memory.
        replies.push(
            serde_json::value::to_raw_value(&Reply(asking.execute(operation).await))
                .map_err(Refusal::malformed)?,
        );
    }
    Ok(asking.format.body(StatusCode::OK, &replies))
}

async fn read(request: Request) -> Result<Bytes, Refusal> {
    let late = |_| {
        Refusal::new(
            StatusCode::REQUEST_TIMEOUT,
            Code::BadInput,
            format!("the body did not arrive within {CLIENT_TIMEOUT:?}"),
        )
    };
    let body =
        tokio::time::timeout(CLIENT_TIMEOUT, request.extract::<Bytes, _>()).await.map_err(late)?;
    body.map_err(|cause| match cause.status() {
        status @ StatusCode::PAYLOAD_TOO_LARGE => Refusal::new(
            status,
            Code::TooExpensive,
            format!("the body is over {MAX_BODY_BYTES} bytes"),
        ),
        _ => Refusal::malformed(cause),
    })
}

/// An HTTP request whose caller is known.
struct Asking {
    gateway: Arc<Gateway>,
    credentials: Credentials,
    caller: Caller,
    format: Format,
}

impl Asking {
    async fn new(gateway: Arc<Gateway>, headers: &HeaderMap) -> Result<Self, Refusal> {
        let credentials = Credentials::in_headers(headers);
        let caller = gateway.gate.admit(&credentials).await?;
        Ok(Self { gateway, credentials, caller, format: Format::accepted(headers) })
    }

    fn prepare(&self, body: Body) -> Result<Operation, Refusal> {
        let extensions = body.extensions.unwrap_or_default();
        if body.query.is_none() && !extensions.contains_key("persistedQuery") {
            return Err(Refusal::malformed(
                "the request has no `query`. To explore, open /graphiql",
            ));
        }
        let mut request = async_graphql::Request::new(body.query.unwrap_or_default());
        (request.operation_name, request.extensions) = (body.operation_name, extensions);
        Ok(self.gateway.api.prepare(request.variables(body.variables.unwrap_or_default())))
    }

    async fn execute(&self, operation: Operation) -> async_graphql::Response {
        match operation {
            Ok(operation) => self.gateway.api.execute(self.caller.clone(), operation).await,
            Err(refusal) => *refusal,
        }
    }

    async fn answer(self, operation: Operation) -> Response {
        if self.format != Format::EventStream {
            return self.format.one(self.execute(operation).await);
        }
        // The "distinct connections" mode of graphql-sse. A server that stops does not say
        // `complete`, so that the client connects again.
        let stopping = self.gateway.stopping.clone().cancelled_owned();
        let replies = self.gateway.stream(self.credentials, self.caller, operation);
        let events = replies.map(|reply| Event::default().event("next").json_data(Reply(reply)));
        let events = events.chain(stream::iter([Ok(Event::default().event("complete").data(" "))]));
        Sse::new(events.take_until(stopping)).keep_alive(KeepAlive::default()).into_response()
    }
}

impl Gateway {
    /// An operation's replies. A subscription's end with an error once the credential does, and no
    /// event is sent without a look at it.
    pub(super) fn stream(
        self: Arc<Self>,
        credentials: Credentials,
        caller: Caller,
        operation: Operation,
    ) -> BoxStream<'static, async_graphql::Response> {
        let operation = match operation {
            Ok(operation) => operation,
            Err(refusal) => return stream::iter([*refusal]).boxed(),
        };
        let is_watched =
            operation.kind == OperationType::Subscription && self.gate.catalog.is_guarded();
        let replies = self.api.stream(caller, operation);
        if !is_watched {
            return replies;
        }
        let watched = stream::unfold(Some((self, credentials, replies)), |state| async move {
            let (gateway, credentials, mut replies) = state?;
            let next = tokio::select! {
                reply = replies.next() => {
                    let reply = reply?;
                    gateway.gate.identify(&credentials).await.map(|_| reply)
                }
                error = gateway.gate.lapse(&credentials) => Err(error),
            };
            Some(next.map_or_else(
                |error| (refusal(error), None),
                |reply| (reply, Some((gateway, credentials, replies))),
            ))
        });
        watched.boxed()
    }
}
