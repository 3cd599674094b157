//! Refuses a request whose arguments, entities or introspection would multiply.
//!
//! The executor does this work before or apart from the resolvers, so no reply's budget sees it.

use async_graphql::{
    Name, Value, Variables,
    parser::types::{ExecutableDocument, Selection, SelectionSet},
};
use rustc_hash::FxHashSet;
use veinway_catalog::Result;

use crate::guard::too_expensive;

/// Each use of a variable or a fragment is a copy of its values.
const MAX_ARGUMENT_BYTES: usize = 48 * 1024 * 1024;
const BYTES_PER_VALUE: usize = 16;
const MAX_ENTITIES: usize = 5_000;
/// About twice what the introspection query of GraphiQL and other tools comes to.
const MAX_INTROSPECTED: usize = 3_000;
/// The lists by which introspection gets from one type to others, and what each is taken to hold.
const TYPE_LISTS: [&str; 4] = ["fields", "inputFields", "interfaces", "possibleTypes"];
const TYPE_LIST_LENGTH: usize = 8;

/// The document must have passed the guard, which bounds its size with fragments expanded.
pub(crate) fn check(document: &ExecutableDocument, variables: &Variables) -> Result<()> {
    let mut scale = Scale {
        document,
        variables,
        spread: FxHashSet::default(),
        argument_bytes: 0,
        entities: 0,
        introspected: 0,
    };
    for (_, operation) in document.operations.iter() {
        scale.selections(&operation.node.selection_set.node, 0)?;
    }
    for (name, fragment) in &document.fragments {
        if !scale.spread.contains(name) {
            scale.selections(&fragment.node.selection_set.node, 0)?;
        }
    }
    Ok(())
}

struct Scale<'a> {
    document: &'a ExecutableDocument,
    variables: &'a Variables,
    spread: FxHashSet<&'a Name>,
    argument_bytes: usize,
    entities: usize,
    introspected: usize,
}

impl<'a> Scale<'a> {
    /// `times` is how often introspection answers each of the fields, and 0 outside it.
    fn selections(&mut self, set: &'a SelectionSet, times: usize) -> Result<()> {
        for selection in set.items.iter().map(|selection| &selection.node) {
            let own = match selection {
                Selection::Field(field) => field.node.arguments.as_slice(),
                _ => &[],
            };
            let directed = selection.directives().iter().flat_map(|each| &each.node.arguments);
            for (name, value) in own.iter().chain(directed) {
                let (variables, mut used) = (self.variables, None);
                let literal = value.node.clone().into_const_with(|variable| {
                    used = variables.get(&variable);
                    used.map_or(Ok(()), |value| self.copy(value)).map(|()| Value::Null)
                })?;
                self.copy(&literal)?;
                if name.node == "representations" {
                    self.entities += match (&literal, used) {
                        (Value::List(all), _) | (_, Some(Value::List(all))) => all.len(),
                        _ => 1,
                    };
                }
            }
            if self.entities > MAX_ENTITIES {
                return Err(too_expensive("entities", MAX_ENTITIES));
            }
            match selection {
                Selection::Field(field) => {
                    self.introspected += times;
                    if self.introspected > MAX_INTROSPECTED {
                        let what = "fields of introspection, with its nested lists multiplied out";
                        return Err(too_expensive(what, MAX_INTROSPECTED));
                    }
                    let times = match field.node.name.node.as_str() {
                        "__schema" | "__type" => 1,
                        name if TYPE_LISTS.contains(&name) => times * TYPE_LIST_LENGTH,
                        _ => times,
                    };
                    self.selections(&field.node.selection_set.node, times)?;
                }
                Selection::InlineFragment(inline) => {
                    self.selections(&inline.node.selection_set.node, times)?;
                }
                Selection::FragmentSpread(spread) => {
                    let name = &spread.node.fragment_name.node;
                    if let Some(fragment) = self.document.fragments.get(name) {
                        self.spread.insert(name);
                        self.selections(&fragment.node.selection_set.node, times)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn copy(&mut self, value: &Value) -> Result<()> {
        self.argument_bytes += bytes(value);
        if self.argument_bytes > MAX_ARGUMENT_BYTES {
            let what = "bytes of arguments, with each use of a variable counted";
            return Err(too_expensive(what, MAX_ARGUMENT_BYTES));
        }
        Ok(())
    }
}

fn bytes(value: &Value) -> usize {
    let held = match value {
        Value::String(text) => text.len(),
        Value::Enum(name) => name.len(),
        Value::List(items) => items.iter().map(bytes).sum(),
        Value::Object(fields) => fields.iter().map(|(name, value)| name.len() + bytes(value)).sum(),
        _ => 0,
    };
    BYTES_PER_VALUE + held
}
