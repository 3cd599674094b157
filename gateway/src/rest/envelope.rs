//! What every REST reply is wrapped in.

use aide::OperationOutput;
use axum::{
    Json,
    body::to_bytes,
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use schemars::JsonSchema;
use serde::Serialize;
use veinway_catalog::Error;

use crate::http::{advice, status_of};

pub(super) type Reply<T> = Result<Json<Success<T>>, Failure>;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "SuccessOf{T}")]
pub(super) struct Success<T> {
    /// Always 0.
    code: u16,
    data: T,
}

pub(super) fn success<T>(data: T) -> Reply<T> {
    Ok(Json(Success { code: 0, data }))
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Failure {
    code: u16,
    message: String,
}

impl Failure {
    pub fn new(status: StatusCode, message: String) -> Self {
        Self { code: status.as_u16(), message }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(status_of(error.code), error.message)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        (status, advice(status), Json(self)).into_response()
    }
}

impl OperationOutput for Failure {
    type Inner = Self;
}

/// The framework refuses a malformed body, path or query string in plain text.
pub(super) async fn wrap_rejection(response: Response) -> Response {
    let is_text = response
        .headers()
        .get(CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(b"text/plain"));
    if !is_text {
        return response;
    }
    let code = match response.status() {
        StatusCode::UNPROCESSABLE_ENTITY => StatusCode::BAD_REQUEST,
        other => other,
    };
    let text = to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
    Failure::new(code, String::from_utf8_lossy(&text).into()).into_response()
}
