//! The API's free-form value.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JsonValue(pub serde_json::Value);

async_graphql::scalar!(JsonValue, "JSON", "Any JSON value.");

impl JsonValue {
    /// An input object, as a caller would send it.
    pub fn of_input(input: &impl async_graphql::InputType) -> Self {
        Self(input.to_value().into_json().unwrap_or_default())
    }
}
