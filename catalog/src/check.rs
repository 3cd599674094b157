//! Checks on what callers send. Each refusal names the field and the cause.

use veinway_model::{CasePolicy, JsonValue, Path, Properties};

use crate::{Error, Result};

pub const MAX_NAME_CHARS: usize = 255;
pub const MAX_TEXT_BYTES: usize = 64 * 1024;
pub const MAX_PATH_PARTS: usize = 8;
pub const MAX_LIST_ITEMS: usize = 500;

pub fn name(field: &'static str, name: &str) -> Result<()> {
    short_text(field, name)?;
    if name.trim().is_empty() {
        return Err(Error::bad_input(field, "may not be empty"));
    }
    Ok(())
}

/// The name of a tag, term, owner or the like, without the spaces that pasting leaves around it.
pub fn label(field: &'static str, label: &str) -> Result<String> {
    name(field, label.trim())?;
    Ok(label.trim().into())
}

/// What makes two labels the same.
pub fn key(label: &str) -> Vec<u8> {
    CasePolicy::Insensitive.fold(label.trim()).as_bytes().to_vec()
}

fn short_text(field: &'static str, text: &str) -> Result<()> {
    let length = text.chars().count();
    if length > MAX_NAME_CHARS {
        let cause = format!("is too long: {length} characters, and the limit is {MAX_NAME_CHARS}");
        return Err(Error::bad_input(field, cause));
    }
    if text.contains(char::is_control) {
        return Err(Error::bad_input(field, "may not hold a line break or control character"));
    }
    Ok(())
}

pub fn line(field: &'static str, text: Option<&String>) -> Result<()> {
    text.map_or(Ok(()), |text| short_text(field, text))
}

pub fn text(field: &'static str, text: Option<&String>) -> Result<()> {
    let Some(text) = text else { return Ok(()) };
    if text.len() > MAX_TEXT_BYTES {
        let cause = format!("is too long: {} bytes, and the limit is {MAX_TEXT_BYTES}", text.len());
        return Err(Error::bad_input(field, cause));
    }
    storable(field, text)
}

/// Postgres can't store NUL, so no store accepts it.
pub fn storable(field: &'static str, text: &str) -> Result<()> {
    if text.contains('\0') {
        return Err(Error::bad_input(field, "may not hold a NUL character"));
    }
    Ok(())
}

pub fn path(field: &'static str, text: &str) -> Result<Path> {
    let path = text.parse().map_err(|cause| Error::bad_input(field, cause))?;
    parts(field, &path)?;
    Ok(path)
}

pub fn parts(field: &'static str, path: &Path) -> Result<()> {
    at_most(field, path.parts().len(), MAX_PATH_PARTS, "parts")?;
    path.parts().iter().try_for_each(|part| name(field, part))
}

pub fn list<T>(field: &'static str, items: &[T]) -> Result<()> {
    at_most(field, items.len(), MAX_LIST_ITEMS, "items")
}

pub fn at_most(field: &'static str, count: usize, limit: usize, unit: &str) -> Result<()> {
    if count > limit {
        return Err(Error::bad_input(
            field,
            format!("has {count} {unit}, and the limit is {limit}"),
        ));
    }
    Ok(())
}

/// Pages show these as links, so a scheme that runs code is refused.
pub fn link(field: &'static str, link: Option<&String>) -> Result<()> {
    text(field, link)?;
    match link.map(|link| url::Url::parse(link)) {
        Some(Err(cause)) => Err(Error::bad_input(field, format!("is not a URL: {cause}"))),
        Some(Ok(url)) if !matches!(url.scheme(), "http" | "https") => {
            Err(Error::bad_input(field, "must start with http:// or https://"))
        }
        _ => Ok(()),
    }
}

pub fn properties(given: Option<JsonValue>) -> Result<Option<Properties>> {
    let Some(JsonValue(given)) = given else { return Ok(None) };
    text("properties", Some(&given.to_string()))?;
    serde_json::from_value(given).map_err(|cause| {
        Error::bad_input("properties", format!("must be an object of strings: {cause}"))
    })
}

pub fn email(field: &'static str, address: &str) -> Result<()> {
    match address.parse::<email_address::EmailAddress>() {
        Ok(parsed) if parsed.email() == address => short_text(field, address),
        Ok(_) => Err(Error::bad_input(field, "must be the address alone, without a name")),
        Err(cause) => Err(Error::bad_input(field, format!("is not an e-mail address: {cause}"))),
    }
}

pub fn within(field: &'static str, value: i32, least: i32, most: i32) -> Result<u32> {
    let fits = (least..=most).contains(&value).then_some(value.unsigned_abs());
    fits.ok_or_else(|| {
        Error::bad_input(field, format!("must be from {least} to {most}, not {value}"))
    })
}
