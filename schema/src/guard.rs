//! Refuses a document that would be costly even to validate.
//!
//! The executor's own limits run after passes that expand fragments, where a kilobyte of fragments
//! that each use the next twice takes minutes. So the expanded size is worked out here first, once
//! for each fragment.

use async_graphql::{
    Name,
    parser::types::{ExecutableDocument, Selection, SelectionSet},
};
use rustc_hash::FxHashMap;
use veinway_catalog::{Code, Error, Result};

/// Long SQL belongs in a variable, which has only the body's limit.
const MAX_BYTES: usize = 512 * 1024;
/// Of braces, brackets and parentheses, or of fields and fragments.
const MAX_DEPTH: usize = 48;
const MAX_DEFINITIONS: usize = 200;
const MAX_FIELDS: usize = 5_000;

pub(crate) fn too_expensive(what: &str, limit: usize) -> Error {
    Error::new(Code::TooExpensive, format!("the document has more than {limit} {what}"))
}

/// Before parsing, which recurses.
pub(crate) fn check_text(text: &str) -> Result<()> {
    if text.len() > MAX_BYTES {
        return Err(too_expensive("bytes; pass long text as a variable", MAX_BYTES));
    }
    let (mut rest, mut depth) = (text.as_bytes(), 0_usize);
    while let Some((byte, after)) = rest.split_first() {
        rest = match byte {
            b'"' if after.starts_with(b"\"\"") => past(&after[2..], b"\"\"\"", &[b"\\\"\"\""]),
            b'"' => past(after, b"\"", &[b"\\\"", b"\\\\"]),
            b'#' => {
                &after
                    [after.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(after.len())..]
            }
            _ => after,
        };
        depth = (depth + usize::from(b"{[(".contains(byte)))
            .saturating_sub(usize::from(b"}])".contains(byte)));
        if depth > MAX_DEPTH {
            return Err(too_expensive("levels of nesting", MAX_DEPTH));
        }
    }
    Ok(())
}

/// What follows the end of a string.
fn past<'a>(mut rest: &'a [u8], end: &[u8], escapes: &[&[u8]]) -> &'a [u8] {
    while !rest.is_empty() && !rest.starts_with(end) {
        let escape = escapes.iter().find(|escape| rest.starts_with(escape));
        rest = &rest[escape.map_or(1, |escape| escape.len())..];
    }
    rest.strip_prefix(end).unwrap_or(rest)
}

pub(crate) fn check_document(document: &ExecutableDocument) -> Result<()> {
    if document.fragments.len() + document.operations.iter().len() > MAX_DEFINITIONS {
        return Err(too_expensive("fragments and operations", MAX_DEFINITIONS));
    }
    let mut expansion = Expansion { document, sizes: FxHashMap::default() };
    let mut fields = 0;
    for (_, operation) in document.operations.iter() {
        fields += expansion.size(&operation.node.selection_set.node, 0)?.fields;
    }
    // Validation also goes through the fragments that no operation uses.
    for name in document.fragments.keys() {
        if !expansion.sizes.contains_key(name) {
            fields += expansion.fragment(name, 0)?.fields;
        }
    }
    Size { fields, depth: 0 }.checked().map(drop)
}

#[derive(Clone, Copy, Default)]
struct Size {
    fields: usize,
    depth: usize,
}

impl Size {
    fn checked(self) -> Result<Self> {
        if self.depth > MAX_DEPTH {
            return Err(too_expensive("levels of nesting", MAX_DEPTH));
        }
        if self.fields > MAX_FIELDS {
            return Err(too_expensive("fields, with its fragments expanded", MAX_FIELDS));
        }
        Ok(self)
    }
}

struct Expansion<'a> {
    document: &'a ExecutableDocument,
    /// `None` while a fragment is being expanded.
    sizes: FxHashMap<&'a Name, Option<Size>>,
}

impl<'a> Expansion<'a> {
    fn size(&mut self, set: &'a SelectionSet, above: usize) -> Result<Size> {
        Size { fields: 0, depth: above }.checked()?;
        let mut total = Size::default();
        for selection in &set.items {
            let inner = match &selection.node {
                Selection::Field(field) => self.size(&field.node.selection_set.node, above + 1)?,
                Selection::InlineFragment(inline) => {
                    self.size(&inline.node.selection_set.node, above + 1)?
                }
                Selection::FragmentSpread(spread) => {
                    self.fragment(&spread.node.fragment_name.node, above + 1)?
                }
            };
            let fields = total.fields + 1 + selection.node.directives().len() + inner.fields;
            total = Size { fields, depth: total.depth.max(inner.depth + 1) }.checked()?;
        }
        Ok(total)
    }

    fn fragment(&mut self, name: &'a Name, above: usize) -> Result<Size> {
        let Some(fragment) = self.document.fragments.get(name) else { return Ok(Size::default()) };
        if let Some(known) = self.sizes.get(name) {
            return known.ok_or_else(|| {
                Error::bad_input("query", format!("the fragment `{name}` spreads itself"))
            });
        }
        self.sizes.insert(name, None);
        let size = self.size(&fragment.node.selection_set.node, above)?;
        self.sizes.insert(name, Some(size));
        Ok(size)
    }
}
