//! Readies a request for the executor, and makes up for where that departs from the specification.

use std::sync::Arc;

use async_graphql::{
    Name, Request, ServerError,
    parser::{
        parse_query,
        types::{ExecutableDocument, OperationType},
    },
};
use quick_cache::sync::Cache;
use veinway_catalog::Error;

use crate::{errors::server_error, guard, roots, weight};

/// Applications send the same few documents again and again, and parsing one costs as much as
/// running it.
const MAX_KEPT: usize = 500;
const MAX_KEPT_BYTES: usize = 8 * 1024;

type Refusal = Box<ServerError>;

/// A request that has passed the guard.
pub struct Prepared {
    pub(crate) request: Request,
    pub kind: OperationType,
}

pub(crate) struct Documents(Cache<String, Arc<ExecutableDocument>>);

impl Default for Documents {
    fn default() -> Self {
        Self(Cache::new(MAX_KEPT))
    }
}

fn refuse(field: &str, message: String) -> Refusal {
    Box::new(server_error(Error::bad_input(field, message)))
}

impl Documents {
    pub fn prepare(&self, mut request: Request) -> Result<Prepared, Refusal> {
        let document = self.parse(&request.query)?;
        let wanted = request.operation_name.as_deref().filter(|name| !name.is_empty());
        let mut operations = document
            .operations
            .iter()
            .filter(|(name, _)| wanted.is_none() || name.map(Name::as_str) == wanted);
        let operation = match (operations.next(), operations.next()) {
            (Some((_, only)), None) => &only.node,
            (None, _) => {
                return Err(refuse("operationName", "names no operation in the document".into()));
            }
            _ => {
                return Err(refuse(
                    "operationName",
                    "is needed, as the document has several operations".into(),
                ));
            }
        };
        request.operation_name = wanted.map(Into::into);
        // The executor lets a missing variable through, and `@skip` and `@include` ignore defaults.
        for variable in operation.variable_definitions.iter().map(|variable| &variable.node) {
            let name = &variable.name.node;
            match (request.variables.contains_key(name), &variable.default_value) {
                (false, Some(default)) => {
                    _ = request.variables.insert(name.clone(), default.node.clone())
                }
                (false, None) if !variable.var_type.node.nullable => {
                    return Err(refuse(
                        "variables",
                        format!("`${name}` is required, and was not given"),
                    ));
                }
                _ => {}
            }
        }
        weight::check(&document, &request.variables).map_err(server_error)?;
        let kind = operation.ty;
        if kind == OperationType::Subscription
            && roots::fields(&document, &operation.selection_set.node).len() != 1
        {
            return Err(refuse("query", "a subscription has exactly one root field".into()));
        }
        request.set_parsed_query(ExecutableDocument::clone(&document));
        Ok(Prepared { request, kind })
    }

    fn parse(&self, text: &str) -> Result<Arc<ExecutableDocument>, Refusal> {
        if let Some(known) = self.0.get(text) {
            return Ok(known);
        }
        guard::check_text(text).map_err(server_error)?;
        let mut document = parse_query(text).map_err(ServerError::from)?;
        guard::check_document(&document).map_err(server_error)?;
        roots::run_mutations_once(&mut document).map_err(server_error)?;
        let document = Arc::new(document);
        if text.len() <= MAX_KEPT_BYTES {
            self.0.insert(text.into(), document.clone());
        }
        Ok(document)
    }
}
