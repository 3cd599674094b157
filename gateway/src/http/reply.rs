//! GraphQL replies as HTTP responses, by the GraphQL over HTTP specification.

use async_graphql::Value;
use axum::{
    http::{
        HeaderMap, HeaderName, StatusCode,
        header::{ACCEPT, ALLOW, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE},
    },
    response::{IntoResponse, Response},
};
use serde::{Serialize, Serializer, ser::SerializeMap};
use veinway_catalog::{Code, Error};

use crate::access::RateLimit;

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
        self.0.data != Value::Null
            || self.0.extensions.contains_key("committed")
            || self.0.errors.iter().any(|error| !error.path.is_empty())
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

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(status_of(error.code), error)
    }
}

pub fn status_of(code: Code) -> StatusCode {
    match code {
        Code::BadInput | Code::TooExpensive | Code::PersistedQueryNotFound => {
            StatusCode::BAD_REQUEST
        }
        Code::Unauthenticated => StatusCode::UNAUTHORIZED,
        Code::Forbidden => StatusCode::FORBIDDEN,
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::AmbiguousName | Code::Conflict => StatusCode::CONFLICT,
        Code::CursorExpired => StatusCode::GONE,
        Code::RateLimited => StatusCode::TOO_MANY_REQUESTS,
        Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
    }
}

/// The header that HTTP asks for beside this status.
pub fn advice(status: StatusCode) -> Option<[(HeaderName, String); 1]> {
    Some([match status {
        StatusCode::UNAUTHORIZED => (WWW_AUTHENTICATE, "Bearer".into()),
        StatusCode::TOO_MANY_REQUESTS => (RETRY_AFTER, RateLimit::seconds_left().to_string()),
        StatusCode::METHOD_NOT_ALLOWED => (ALLOW, "POST".into()),
        _ => return None,
    }])
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (advice(self.0), Format::Json.body(self.0, &Reply(veinway_schema::refusal(self.1))))
            .into_response()
    }
}
