//! Gives every error a stable `extensions.code`.

use async_graphql::{Response, ServerError, to_value};
use veinway_catalog::{Code, Error};

/// A reply that holds only this error.
pub fn refusal(error: Error) -> Response {
    coded(Response::from_errors(vec![server_error(error)]))
}

pub(crate) fn server_error(error: Error) -> ServerError {
    ServerError {
        locations: Vec::new(),
        ..async_graphql::Error::from(error).into_server_error(Default::default())
    }
}

pub(crate) fn coded(mut response: Response) -> Response {
    for error in &mut response.errors {
        // What is not the catalog's is the executor's: syntax, validation, or a value's type.
        let cause =
            error.source::<Error>().cloned().unwrap_or_else(|| Error::new(Code::BadInput, ""));
        if let Ok(async_graphql::Value::Object(fields)) = to_value(cause) {
            let extensions = error.extensions.get_or_insert_default();
            fields.into_iter().for_each(|(name, value)| extensions.set(name, value));
        }
    }
    response
}
