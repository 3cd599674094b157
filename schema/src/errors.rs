//! Gives every error a stable `extensions.code`.

use std::collections::HashMap;

use async_graphql::{Response, ServerError, to_value};
use parking_lot::Mutex;
use veinway_catalog::{Code, Error};

/// A reply that holds only this error.
pub fn refusal(error: Error) -> Response {
    let mut error = server_error(error);
    give_code(&mut error);
    Response::from_errors(vec![error])
}

pub(crate) fn server_error(error: Error) -> ServerError {
    let error = async_graphql::Error::from(error).into_server_error(Default::default());
    ServerError { locations: Vec::new(), ..error }
}

fn give_code(error: &mut ServerError) -> Code {
    // What is not the catalog's is the executor's: syntax, validation, or a value's type.
    let cause = error.source::<Error>().cloned().unwrap_or_else(|| Error::new(Code::BadInput, ""));
    if let Ok(async_graphql::Value::Object(fields)) = to_value(&cause) {
        let extensions = error.extensions.get_or_insert_default();
        fields.into_iter().for_each(|(name, value)| extensions.set(name, value));
    }
    cause.code
}

/// Codes the errors in replies, and counts them.
#[derive(Default)]
pub(crate) struct Tally(Mutex<HashMap<Code, u64>>);

impl Tally {
    pub fn coded(&self, mut response: Response) -> Response {
        for code in response.errors.iter_mut().map(give_code) {
            *self.0.lock().entry(code).or_default() += 1;
        }
        response
    }

    pub fn so_far(&self) -> Vec<(Code, u64)> {
        self.0.lock().clone().into_iter().collect()
    }
}
