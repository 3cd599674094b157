//! Decoding an event so that a facet of the wrong shape spoils nothing else.

use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use serde_json::value::RawValue;

use super::check::{Fault, Result};

/// `whole` is the field to blame for a fault that is in no part of the JSON.
///
/// Keeping track of the path costs as much as parsing, so only a second reading does.
pub fn parse<T: DeserializeOwned>(json: &[u8], whole: &str) -> Result<T> {
    serde_json::from_slice(json).map_err(|cause| {
        let mut again = serde_json::Deserializer::from_slice(json);
        let traced = serde_path_to_error::deserialize::<_, T>(&mut again).err();
        let path = traced.map(|error| error.path().to_string());
        let field = path.filter(|path| !matches!(path.as_str(), "." | "?"));
        Fault::new(
            format!("{:.300}", field.as_deref().unwrap_or(whole)),
            format!("{:.300}", cause.to_string()),
        )
    })
}

/// A facet, which may be missing or malformed.
#[derive(Default)]
pub struct Given<T>(Option<Result<T>>);

impl<'de, T: DeserializeOwned> Deserialize<'de> for Given<T> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> std::result::Result<Self, D::Error> {
        let facet = parse(<&RawValue>::deserialize(json)?.get().as_bytes(), "");
        // Its line and column would count from the start of the facet.
        Ok(Self(Some(facet.map_err(|Fault { field, cause }| {
            Fault::new(field, cause.rsplit_once(" at line ").map_or(&*cause, |(words, _)| words))
        }))))
    }
}

impl<T> Given<T> {
    pub fn is_present(&self) -> bool {
        self.0.is_some()
    }

    /// The facet, if it is there and well formed.
    pub fn get(&self) -> Option<&T> {
        self.0.as_ref()?.as_ref().ok()
    }

    /// `None` if it is missing.
    pub fn read<U>(self, read: impl FnOnce(T) -> Result<U>) -> Option<Result<U>> {
        self.0.map(|facet| facet.and_then(read))
    }
}
