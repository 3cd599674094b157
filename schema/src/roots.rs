//! An operation's root fields, each of which must run once.

use std::collections::HashSet;

use async_graphql::{
    Positioned,
    parser::types::{
        DocumentOperations, ExecutableDocument, Field, OperationType, Selection, SelectionSet,
    },
};
use veinway_catalog::{Error, Result};

/// The executor would run `mutation { a a }` twice. Plain repeats are merged, as the specification
/// asks, and those that fragments or directives disguise are refused.
pub(crate) fn run_mutations_once(document: &mut ExecutableDocument) -> Result<()> {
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
        let fields = fields(document, &mutation.node.selection_set.node);
        for field in fields.iter().filter(|field| field.name.node != "__typename") {
            let key = &field.response_key().node;
            if !seen.insert(key) {
                let cause = format!("the mutation `{key}` is there twice; give one an alias");
                return Err(Error::bad_input("query", cause));
            }
        }
    }
    Ok(())
}

pub(crate) fn fields<'a>(
    document: &'a ExecutableDocument,
    root: &'a SelectionSet,
) -> Vec<&'a Field> {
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
