//! Readies a request for the executor, and makes up for where that departs from the specification.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use async_graphql::{
    Name, Positioned, Request, ServerError,
    parser::{
        parse_query,
        types::{
            DocumentOperations, ExecutableDocument, Field, OperationType, Selection, SelectionSet,
        },
    },
};
use parking_lot::RwLock;
use veinway_catalog::Error;

use crate::{errors::server_error, guard, weight};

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

#[derive(Default)]
pub(crate) struct Documents(RwLock<HashMap<String, Arc<ExecutableDocument>>>);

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
            && root_fields(&document, &operation.selection_set.node).len() != 1
        {
            return Err(refuse("query", "a subscription has exactly one root field".into()));
        }
        request.set_parsed_query(ExecutableDocument::clone(&document));
        Ok(Prepared { request, kind })
    }

    fn parse(&self, text: &str) -> Result<Arc<ExecutableDocument>, Refusal> {
        if let Some(known) = self.0.read().get(text) {
            return Ok(known.clone());
        }
        guard::check_text(text).map_err(server_error)?;
        let mut document = parse_query(text).map_err(ServerError::from)?;
        guard::check_document(&document).map_err(server_error)?;
        run_mutations_once(&mut document)?;
        let document = Arc::new(document);
        if text.len() <= MAX_KEPT_BYTES {
            let mut kept = self.0.write();
            if kept.len() == MAX_KEPT {
                kept.clear();
            }
            kept.insert(text.into(), document.clone());
        }
        Ok(document)
    }
}

/// The executor would run `mutation { a a }` twice. Plain repeats are merged, as the specification
/// asks, and those that fragments or directives disguise are refused.
fn run_mutations_once(document: &mut ExecutableDocument) -> Result<(), Refusal> {
    let operations = match &mut document.operations {
        DocumentOperations::Single(only) => vec![only],
        DocumentOperations::Multiple(all) => all.values_mut().collect(),
    };
    for mutation in
        operations.into_iter().filter(|operation| operation.node.ty == OperationType::Mutation)
    {
        merge_repeats(&mut mutation.node.selection_set.node);
    }
    for (_, mutation) in document
        .operations
        .iter()
        .filter(|(_, operation)| operation.node.ty == OperationType::Mutation)
    {
        let mut seen = HashSet::new();
        let fields = root_fields(document, &mutation.node.selection_set.node);
        for field in fields.iter().filter(|field| field.name.node != "__typename") {
            let key = &field.response_key().node;
            if !seen.insert(key) {
                let cause = format!("the mutation `{key}` is there twice; give one an alias");
                return Err(refuse("query", cause));
            }
        }
    }
    Ok(())
}

fn root_fields<'a>(document: &'a ExecutableDocument, root: &'a SelectionSet) -> Vec<&'a Field> {
    let (mut fields, mut sets) = (Vec::new(), vec![root]);
    while let Some(set) = sets.pop() {
        for selection in &set.items {
            match &selection.node {
                Selection::Field(field) => fields.push(&field.node),
                Selection::InlineFragment(inline) => sets.push(&inline.node.selection_set.node),
                Selection::FragmentSpread(spread) => {
                    let fragment = document.fragments.get(&spread.node.fragment_name.node);
                    sets.extend(fragment.map(|fragment| &fragment.node.selection_set.node));
                }
            }
        }
    }
    fields
}

fn merge_repeats(set: &mut SelectionSet) {
    let is_repeat = |a: &Field, b: &Field| {
        (a.response_key(), &a.name, &a.arguments) == (b.response_key(), &b.name, &b.arguments)
            && a.directives.len() + b.directives.len() == 0
    };
    let mut merged: Vec<Positioned<Selection>> = Vec::new();
    for mut selection in std::mem::take(&mut set.items) {
        let is_merged =
            merged.iter_mut().any(|earlier| match (&mut earlier.node, &mut selection.node) {
                (Selection::Field(first), Selection::Field(again))
                    if is_repeat(&first.node, &again.node) =>
                {
                    first
                        .node
                        .selection_set
                        .node
                        .items
                        .append(&mut again.node.selection_set.node.items);
                    true
                }
                _ => false,
            });
        if !is_merged {
            merged.push(selection);
        }
    }
    set.items = merged;
}
