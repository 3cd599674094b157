//! Reading an artifact as a stream, so that memory goes only to the fields that are kept.

use std::io::{BufRead, BufReader, Read};

use serde::{Deserialize, Deserializer, de::DeserializeOwned};

/// Of one file, and of one upload once it is decompressed.
pub const MAX_BYTES: u64 = 1 << 30;

/// What is wrong with an artifact, and where.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("is over the limit of {MAX_BYTES} bytes")]
    TooLarge,
    #[error("is UTF-16; save it as UTF-8")]
    Utf16,
    #[error("{0}")]
    Unreadable(String),
    #[error("`{field}`: {cause}")]
    Field { field: String, cause: String },
}

impl<E: std::fmt::Display> From<serde_path_to_error::Error<E>> for Fault {
    fn from(error: serde_path_to_error::Error<E>) -> Self {
        let (path, cause) = (error.path(), error.inner().to_string());
        match path.to_string().trim_end_matches(['.', '?']) {
            "" => Self::Unreadable(cause),
            field => Self::Field { field: field.into(), cause },
        }
    }
}

/// Reads a manifest, a catalog, run results, or an object that holds them.
pub fn read<T: DeserializeOwned>(bytes: &mut dyn Read) -> Result<T, Fault> {
    let mut bytes = BufReader::with_capacity(1 << 16, bytes.take(MAX_BYTES + 1));
    match bytes.fill_buf().map_err(|cause| Fault::Unreadable(cause.to_string()))? {
        [0xef, 0xbb, 0xbf, ..] => bytes.consume(3),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [b'{', 0, ..] | [0, b'{', ..] => {
            return Err(Fault::Utf16);
        }
        _ => {}
    }
    let mut json = serde_json::Deserializer::from_reader(&mut bytes);
    let read = serde_path_to_error::deserialize(&mut json).map_err(Fault::from).and_then(|value| {
        json.end().map(|()| value).map_err(|cause| Fault::Unreadable(cause.to_string()))
    });
    if bytes.get_ref().limit() == 0 { Err(Fault::TooLarge) } else { read }
}

/// The same, from JSON that has been parsed already.
pub fn from_json<T: DeserializeOwned>(json: serde_json::Value) -> Result<T, Fault> {
    Ok(serde_path_to_error::deserialize(json)?)
}

/// For a list, a map or text, which dbt's versions variously leave out, write as null or leave empty.
pub(crate) fn or_empty<'de, D, T>(field: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Option::deserialize(field).map(Option::unwrap_or_default)
}

/// A struct with the part of an artifact that is read. Its `required` fields must be there.
macro_rules! artifact {
    ($(
        $(#[$meta:meta])* $vis:vis struct $name:ident {
            $(required { $($needed:ident: $needed_type:ty,)+ })?
            optional { $($(#[$field_meta:meta])* $field:ident: $type:ty,)+ }
        }
    )+) => {$(
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(expecting = "an object")]
        $(#[$meta])*
        $vis struct $name {
            $($(pub(crate) $needed: $needed_type,)+)?
            $(
                $(#[$field_meta])*
                #[serde(default, deserialize_with = "crate::read::or_empty")]
                pub(crate) $field: $type,
            )+
        }
    )+};
}

pub(crate) use artifact;
