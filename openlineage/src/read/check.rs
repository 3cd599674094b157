//! The limits on an event. Each refusal names the field at fault.

use std::fmt::Display;

/// Longer than the catalog's own limit, since names hold whole paths and expressions here.
const MAX_NAME_CHARS: usize = 2_000;
pub const MAX_LABEL_CHARS: usize = 255;
const MAX_TEXT_BYTES: usize = 64 * 1024;
const MAX_IGNORED: usize = 10;

/// Why an event is refused, or a facet of it left out.
#[derive(Debug, thiserror::Error)]
#[error("{field}: {cause}")]
pub struct Fault {
    /// Like `inputs[0].name`.
    pub field: String,
    pub cause: String,
}

pub type Result<T> = std::result::Result<T, Fault>;

impl Fault {
    pub(super) fn new(field: impl Display, cause: impl Display) -> Self {
        Self { field: field.to_string(), cause: cause.to_string() }
    }
}

/// Puts the part of the event that was being read in front of a fault's field.
pub fn under<T>(part: impl Display, outcome: Result<T>) -> Result<T> {
    outcome.map_err(|Fault { field, cause }| match field.as_str() {
        "" => Fault::new(part, cause),
        _ => Fault::new(format_args!("{part}.{field}"), cause),
    })
}

/// The facets that were left out of an event.
#[derive(Default)]
pub struct Ignored(pub Vec<Fault>);

impl Ignored {
    /// What a facet says, if the event has it and it is sound.
    pub fn unless_bad<T>(&mut self, facet: impl Display, read: Option<Result<T>>) -> Option<T> {
        under(facet, read?).map_err(|fault| self.note(fault)).ok()
    }

    fn note(&mut self, fault: Fault) {
        if self.0.len() < MAX_IGNORED {
            self.0.push(Fault::new(format_args!("{:.300}", fault.field), fault.cause));
        }
    }
}

pub fn at_most(field: &str, count: usize, limit: usize, unit: &str) -> Result<()> {
    if count > limit {
        return Err(Fault::new(field, format!("has {count} {unit}, and the limit is {limit}")));
    }
    Ok(())
}

/// A column that an expression makes may be named after it, line breaks and all.
pub fn column(field: &str, name: &str) -> Result<()> {
    if name.trim().is_empty() {
        return Err(Fault::new(field, "may not be missing or empty"));
    }
    if name.contains('\0') {
        return Err(Fault::new(field, "may not hold a NUL character"));
    }
    at_most(field, name.chars().count(), MAX_NAME_CHARS, "characters")
}

pub fn name(field: &str, name: &str) -> Result<()> {
    column(field, name)?;
    if name.contains(char::is_control) {
        return Err(Fault::new(field, "may not hold a line break or control character"));
    }
    Ok(())
}

pub fn identifier(namespace: &str, own_name: &str) -> Result<()> {
    name("namespace", namespace)?;
    name("name", own_name)
}

/// Without NULs, which Postgres can't store. Blank text is none.
pub fn storable(text: Option<String>) -> Option<String> {
    let text = text.map(|text| if text.contains('\0') { text.replace('\0', "") } else { text });
    text.filter(|text| !text.trim().is_empty())
}

pub fn text(field: &str, text: Option<String>) -> Result<Option<String>> {
    at_most(field, text.as_ref().map_or(0, String::len), MAX_TEXT_BYTES, "bytes")?;
    Ok(storable(text))
}

/// For what a machine wrote. A long stack trace is no reason to lose the news of a failure.
pub fn clipped(text: Option<String>) -> Option<String> {
    storable(text).map(|mut text| {
        text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
        text
    })
}
