//! `/graphql` by POST, GET and server-sent events.
//!
//! The stock handler ignores the body limit, takes batches of any length, and runs mutations by GET
//! and `text/plain`, which any page may send anywhere.

use async_graphql::{Request, Variables, parser::types::OperationType};
use axum::{
    body::Bytes,
    extract::{
        Query, State,
        rejection::{BytesRejection, QueryRejection},
    },
    http::{
        HeaderMap, StatusCode,
        header::{CONTENT_TYPE, UPGRADE},
    },
    response::{
        IntoResponse, Response, Sse,
        sse::{Event, KeepAlive},
    },
};
use futures::{StreamExt, stream};
use serde::Deserialize;
use veinway_catalog::{Caller, Code};
use veinway_schema::Prepared;

use super::{
    Gateway, MAX_BODY_BYTES, Shared,
    reply::{Format, Refusal, Reply},
    socket,
};

const MAX_BATCH: usize = 20;

/// `V` and `E` are JSON objects in a body, and their text in a URL.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Parameters<V, E> {
    query: String,
    operation_name: Option<String>,
    variables: Option<V>,
    extensions: Option<E>,
}

type Body = Parameters<Variables, serde_json::Map<String, serde_json::Value>>;

impl From<Body> for Request {
    fn from(body: Body) -> Self {
        let mut request = Self::new(body.query).variables(body.variables.unwrap_or_default());
        request.operation_name = body.operation_name;
        request
    }
}

fn json<T: serde::de::DeserializeOwned>(what: &str, text: &[u8]) -> Result<T, Refusal> {
    serde_json::from_slice(text).map_err(|cause| Refusal::malformed(format!("{what}: {cause}")))
}

pub(super) async fn get(
    State(gateway): Shared,
    request: axum::extract::Request,
) -> Result<Response, Refusal> {
    if request.headers().contains_key(UPGRADE) {
        return Ok(socket::upgrade(gateway, request).await);
    }
    let given: Result<Query<Parameters<String, String>>, QueryRejection> =
        Query::try_from_uri(request.uri());
    let Query(given) = given
        .map_err(|cause| Refusal::malformed(format!("{cause}. To explore, open /graphiql")))?;
    let body = Body {
        query: given.query,
        operation_name: given.operation_name,
        variables: given.variables.map(|text| json("variables", text.as_bytes())).transpose()?,
        extensions: given.extensions.map(|text| json("extensions", text.as_bytes())).transpose()?,
    };
    let prepared = gateway.api.prepare(body.into());
    if prepared.as_ref().is_ok_and(|prepared| prepared.kind == OperationType::Mutation) {
        return Err(Refusal::new(
            StatusCode::METHOD_NOT_ALLOWED,
            Code::Forbidden,
            "a mutation must be sent by POST",
        ));
    }
    let format = Format::accepted(request.headers());
    Ok(gateway.answer(format, prepared).await)
}

pub(super) async fn post(
    State(gateway): Shared,
    headers: HeaderMap,
    body: Result<Bytes, BytesRejection>,
) -> Result<Response, Refusal> {
    let content_type =
        headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    if !content_type.is_some_and(|given| given.trim().eq_ignore_ascii_case("application/json")) {
        return Err(Refusal::new(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            Code::BadInput,
            "the Content-Type must be application/json",
        ));
    }
    let body = body.map_err(|cause| match cause.status() {
        status @ StatusCode::PAYLOAD_TOO_LARGE => Refusal::new(
            status,
            Code::TooExpensive,
            format!("the body is over {MAX_BODY_BYTES} bytes"),
        ),
        _ => Refusal::malformed(cause),
    })?;
    let format = Format::accepted(&headers);
    if !body.trim_ascii_start().starts_with(b"[") {
        return Ok(gateway
            .answer(format, gateway.api.prepare(json::<Body>("the body", &body)?.into()))
            .await);
    }

    let batch: Vec<Body> = json("the body", &body)?;
    if !(1..=MAX_BATCH).contains(&batch.len()) {
        return Err(Refusal::new(
            StatusCode::BAD_REQUEST,
            Code::TooExpensive,
            format!("a batch has from 1 to {MAX_BATCH} requests"),
        ));
    }
    let mut replies = Vec::new();
    for body in batch {
        replies.push(Reply(gateway.execute(gateway.api.prepare(body.into())).await));
    }
    Ok(format.body(StatusCode::OK, &replies))
}

impl Gateway {
    async fn execute(
        &self,
        prepared: Result<Prepared, Box<async_graphql::Response>>,
    ) -> async_graphql::Response {
        match prepared {
            Ok(prepared) => self.api.execute(Caller::local(), prepared).await,
            Err(refusal) => *refusal,
        }
    }

    pub(super) fn stream(
        &self,
        prepared: Result<Prepared, Box<async_graphql::Response>>,
    ) -> stream::BoxStream<'static, async_graphql::Response> {
        match prepared {
            Ok(prepared) => self.api.stream(Caller::local(), prepared),
            Err(refusal) => stream::iter([*refusal]).boxed(),
        }
    }

    async fn answer(
        &self,
        format: Format,
        prepared: Result<Prepared, Box<async_graphql::Response>>,
    ) -> Response {
        if format != Format::EventStream {
            return format.one(self.execute(prepared).await);
        }
        // The "distinct connections" mode of graphql-sse. A server that stops does not say
        // `complete`, so that the client connects again.
        let events = self
            .stream(prepared)
            .map(|reply| Event::default().event("next").json_data(Reply(reply)));
        let events = events.chain(stream::iter([Ok(Event::default().event("complete").data(" "))]));
        Sse::new(events.take_until(self.stopping.clone().cancelled_owned()))
            .keep_alive(KeepAlive::default())
            .into_response()
    }
}
