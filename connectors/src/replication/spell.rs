//! How a name or a value stays text. Nothing that is spelled here holds `${` or a comma.

use base64::{Engine, prelude::BASE64_STANDARD};
use veinway_model::Path;

use super::invalid;
use crate::Error;

/// Besides letters and digits, what Debezium can be trusted to carry into SQL: it quotes names
/// without escaping them, and splits them at dots.
const PLAIN: &str = "_-$#@ ";

pub(super) fn is_made_of(text: &str, others: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || others.contains(c))
}

pub(super) fn ensure_plain(name: &str, remedy: &str) -> Result<(), Error> {
    if is_made_of(name, PLAIN) && name.trim() == name {
        return Ok(());
    }
    invalid(format!(
        "Debezium can't use the name `{name}`: it takes letters, digits, inner spaces and _ - $ # @{remedy}"
    ))
}

/// For a name that goes into a transform's list, which has no way to escape.
pub(super) fn ensure_listable(name: &str) -> Result<(), Error> {
    if name.contains([',', ':']) || name.contains("${") || name.trim() != name {
        return invalid(format!(
            "Kafka Connect's transforms can't name the column `{name}`, for its comma, colon, \
             `${{` or outer space"
        ));
    }
    Ok(())
}

/// A Java regular expression for just this text. A plain name gets no backslash, so that it reads
/// the same inside JSON and inside every engine's SQL strings.
pub(super) fn pattern(text: &str) -> String {
    let spell = |c: char| match c {
        _ if c.is_alphanumeric() || c == '_' => c.to_string(),
        '.' | '-' | '$' | '#' | '@' | ' ' => format!("[{c}]"),
        _ => format!("\\x{{{:x}}}", u32::from(c)),
    };
    text.chars().map(spell).collect()
}

/// `schema.table`, or `database.table` in MySQL: a table as Debezium's lists name it.
pub(super) fn table_id(table: &Path) -> String {
    let parts = table.parts();
    parts[parts.len().saturating_sub(2)..].join(".")
}

/// A plain name, as what replaces a match.
pub(super) fn replacement(name: &str) -> String {
    name.replace('$', "\\$")
}

/// A Groovy expression for this text.
pub(super) fn groovy(text: &str) -> String {
    if is_made_of(text, "_-. @") {
        return format!("'{text}'");
    }
    format!("new String('{}'.decodeBase64(), 'UTF-8')", BASE64_STANDARD.encode(text))
}

/// Writes each character that a topic's name may not hold, or that is not `kept`, by its number.
pub(super) fn topic(text: &str, kept: &str, escape: &str) -> String {
    let spell = |unit: u16| match char::from_u32(unit.into()) {
        Some(c) if c.is_ascii_alphanumeric() || kept.contains(c) => c.to_string(),
        _ if unit < 0x100 => format!("{escape}00{unit:x}"),
        _ => format!("{escape}{unit:x}"),
    };
    text.encode_utf16().map(spell).collect()
}
