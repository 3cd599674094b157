//! GraphQL replies as HTTP responses, by the GraphQL over HTTP specification.

use async_graphql::Value;
use axum::{
    http::{
        HeaderMap, StatusCode,
        header::{ACCEPT, ALLOW, CONTENT_TYPE},
    },
    response::{IntoResponse, Response},
};
use serde::{Serialize, Serializer, ser::SerializeMap};
use veinway_catalog::{Code, Error};

/// What the client asked to get back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    /// Always with the status 200, which older clients rely on.
    Json,
    GraphqlResponse,
    EventStream,
}

impl Format {
    pub fn accepted(headers: &HeaderMap) -> Self {
        let accept =
            headers.get(ACCEPT).and_then(|accept| accept.to_str().ok()).unwrap_or_default();
        let known = accept.split(',').find_map(|range| match range.split(';').next()?.trim() {
            "application/json" => Some(Self::Json),
            "application/graphql-response+json" => Some(Self::GraphqlResponse),
            "text/event-stream" => Some(Self::EventStream),
            _ => None,
        });
        known.unwrap_or(Self::Json)
    }

    pub fn one(self, reply: async_graphql::Response) -> Response {
        let reply = Reply(reply);
        let is_refused = self == Self::GraphqlResponse && !reply.has_data();
        self.body(if is_refused { StatusCode::BAD_REQUEST } else { StatusCode::OK }, &reply)
    }

    pub fn body(self, status: StatusCode, body: &impl Serialize) -> Response {
        let content_type = match self {
            Self::GraphqlResponse => "application/graphql-response+json; charset=utf-8",
            _ => "application/json; charset=utf-8",
        };
        (status, [(CONTENT_TYPE, content_type)], serde_json::to_vec(body).unwrap_or_default())
            .into_response()
    }
}

/// Leaves `data` out for a request that was refused before it ran.
pub(super) struct Reply(pub async_graphql::Response);

impl Reply {
    fn has_data(&self) -> bool {
        self.0.data != Value::Null || self.0.errors.iter().any(|error| !error.path.is_empty())
    }
}

impl Serialize for Reply {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.has_data() {
            return self.0.serialize(serializer);
        }
        let mut reply = serializer.serialize_map(Some(1))?;
        reply.serialize_entry("errors", &self.0.errors)?;
        reply.end()
    }
}

/// An HTTP request that is no GraphQL request, or may not be made.
pub(super) struct Refusal(StatusCode, Error);

impl Refusal {
    pub fn new(status: StatusCode, code: Code, message: impl std::fmt::Display) -> Self {
        Self(status, Error::new(code, message))
    }

    pub fn malformed(message: impl std::fmt::Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, Code::BadInput, message)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let allow = (self.0 == StatusCode::METHOD_NOT_ALLOWED).then_some([(ALLOW, "POST")]);
        (allow, Format::Json.body(self.0, &Reply(veinway_schema::refusal(self.1)))).into_response()
    }
}
