//! GraphQL from inside the process, as the request's caller.

use std::sync::Arc;

use aide::OperationInput;
use async_graphql::{Request, Variables};
use axum::{
    extract::FromRequestParts,
    http::{HeaderValue, StatusCode, header::CONTENT_TYPE, request::Parts},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use veinway_catalog::{Caller, Catalog, Code, Error, MAX_PAGE, Result};
use veinway_model::AssetId;

use super::envelope::Failure;
use crate::{access::Credentials, http::Gateway};

/// A page by number is reached by walking the cursors before it.
const MAX_OFFSET: usize = 100_000;

/// A handler can reach nothing without one, and has one only for an admitted caller.
pub(super) struct Client {
    gateway: Arc<Gateway>,
    caller: Caller,
}

impl FromRequestParts<Arc<Gateway>> for Client {
    type Rejection = Failure;

    async fn from_request_parts(
        request: &mut Parts,
        gateway: &Arc<Gateway>,
    ) -> Result<Self, Failure> {
        // A route without a body would otherwise take a form that another site's page submits.
        let is_json = |kind: &HeaderValue| kind.as_bytes().starts_with(b"application/json");
        if !request.method.is_safe() && !request.headers.get(CONTENT_TYPE).is_none_or(is_json) {
            let message = "expected `Content-Type: application/json`".into();
            return Err(Failure::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, message));
        }
        Ok(Self {
            caller: gateway.gate.admit(&Credentials::in_headers(&request.headers)).await?,
            gateway: gateway.clone(),
        })
    }
}

impl OperationInput for Client {}

pub(super) fn shape<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_json::from_value(value).map_err(Error::internal)
}

/// Leaves out the fields that the caller did, so that an update keeps them.
pub(super) fn given(mut fields: Value) -> Value {
    fields
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|_, value| !value.is_null()));
    fields
}

impl Client {
    /// For what GraphQL has no operation for.
    pub fn services(&self) -> (&Catalog, &Caller) {
        (&self.gateway.gate.catalog, &self.caller)
    }

    /// The value of the operation's field `it`.
    pub async fn ask(&self, operation: &str, variables: Value) -> Result<Value> {
        let api = &self.gateway.api;
        let reply =
            match api.prepare(Request::new(operation).variables(Variables::from_json(variables))) {
                Ok(operation) => api.execute(self.caller.clone(), operation).await,
                Err(refusal) => *refusal,
            };
        if let Some(error) = reply.errors.first() {
            return Err(error
                .source::<Error>()
                .cloned()
                .unwrap_or_else(|| Error::new(Code::BadInput, &error.message)));
        }
        Ok(reply.data.into_json().map_err(Error::internal)?["it"].take())
    }

    /// The same, where null means that there is no such thing.
    pub async fn find(&self, what: &str, operation: &str, variables: Value) -> Result<Value> {
        let found = self.ask(operation, variables).await?;
        let is_there = found.as_object().is_some_and(|fields| !fields.is_empty());
        is_there.then_some(found).ok_or_else(|| Error::not_found("id", what))
    }

    /// The `fields` of the thing with this id. If none applies to its type, there is no such thing.
    pub async fn node(&self, what: &str, id: impl Into<Value>, fields: &str) -> Result<Value> {
        let read = format!("query($id: ID!) {{ it: node(id: $id) {{ {fields} }} }}");
        self.find(&format!("such {what}"), &read, json!({ "id": id.into() })).await
    }

    /// An asset's id, from the same or from a name, which may be `source:name`.
    pub async fn asset_id(&self, reference: &str, kind: Option<&str>) -> Result<Value> {
        if reference.parse::<AssetId>().is_ok() {
            return Ok(reference.into());
        }
        let find = "query($name: String!, $kind: AssetKind, $source: String) { it: asset(name: $name, kind: $kind, source: $source) { id } }";
        let readings = [(None, reference)]
            .into_iter()
            .chain(reference.split_once(':').map(|(source, name)| (Some(source), name)));
        for (source, name) in readings {
            if let Some(id) = self
                .ask(find, json!({ "name": name, "kind": kind, "source": source }))
                .await?
                .get("id")
            {
                return Ok(id.clone());
            }
        }
        Err(Error::not_found(
            "name",
            format!("{} named `{reference}`", kind.unwrap_or("asset").to_lowercase()),
        ))
    }

    /// Every item of the connection at `pointer`, in an operation that takes `$after`.
    pub async fn all(
        &self,
        operation: &str,
        mut variables: Value,
        pointer: &str,
    ) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        loop {
            let mut answer = self.ask(operation, variables.clone()).await?;
            let page =
                answer.pointer_mut(pointer).ok_or_else(|| Error::not_found("id", "such asset"))?;
            items.extend(shape::<Vec<Value>>(page["nodes"].take())?);
            if page["pageInfo"]["hasNextPage"] != true {
                return Ok(items);
            }
            if items.len() >= MAX_OFFSET {
                return Err(Error::new(
                    Code::TooExpensive,
                    format!("there are over {MAX_OFFSET}; page through them in GraphQL"),
                ));
            }
            variables["after"] = page["pageInfo"]["endCursor"].take();
        }
    }

    /// Every item of one of the root's connections.
    pub async fn list(&self, field: &str, selection: &str) -> Result<Vec<Value>> {
        let page = format!(
            "query($after: String) {{ it: {field}(first: 500, after: $after) {{
                nodes {selection} pageInfo {{ hasNextPage endCursor }} }} }}"
        );
        self.all(&page, json!({}), "").await
    }

    /// The cursor after the first `offset` hits of a search, or after the last if there are fewer.
    pub async fn skip_hits(&self, query: &str, filter: &Value, mut offset: usize) -> Result<Value> {
        if offset > MAX_OFFSET {
            return Err(Error::bad_input(
                "page",
                format!("lies beyond the first {MAX_OFFSET} hits; page on in GraphQL"),
            ));
        }
        let skip = "query($query: String!, $filter: SearchFilter, $first: Int!, $after: String) {
            it: search(query: $query, filter: $filter, first: $first, after: $after) { pageInfo { hasNextPage endCursor } } }";
        let mut after = Value::Null;
        while offset > 0 {
            let first = offset.min(MAX_PAGE);
            let mut page = self
                .ask(
                    skip,
                    json!({ "query": query, "filter": filter, "first": first, "after": after }),
                )
                .await?;
            after = page["pageInfo"]["endCursor"].take();
            offset = if page["pageInfo"]["hasNextPage"] == true { offset - first } else { 0 };
        }
        Ok(after)
    }
}
