//! Permanent ids. Each is a number in the record, and text that names its type in the API.

use std::{borrow::Cow, fmt, str::FromStr};

use async_graphql::{
    ContextSelectionSet, ID, InputType, InputValueError, InputValueResult, OutputType, Positioned,
    ServerResult, Value, parser::types::Field, registry::Registry,
};
use serde::{Deserialize, Serialize};

/// Text that is not an id of the expected type.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not an id of the right type; one looks like `{prefix}_1a2b3c`")]
pub struct BadId {
    text: String,
    prefix: &'static str,
}

fn parse(text: &str, prefix: &'static str) -> Result<i64, BadId> {
    text.split_once('_')
        .filter(|(given, _)| *given == prefix)
        .and_then(|_| number_in(text))
        .ok_or_else(|| BadId { text: text.chars().take(80).collect(), prefix })
}

/// The number in an id of any type.
pub fn number_in(id: &str) -> Option<i64> {
    i64::from_str_radix(id.split_once('_')?.1, 16).ok()
}

macro_rules! numbers {
    ($($(#[$meta:meta])* $name:ident;)+) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        #[cfg_attr(feature = "orm", derive(sea_orm::DeriveValueType))]
        pub struct $name(pub i64);

        impl From<i64> for $name {
            fn from(number: i64) -> Self {
                Self(number)
            }
        }

        impl From<$name> for i64 {
            fn from(number: $name) -> Self {
                number.0
            }
        }
    )+};
}

macro_rules! ids {
    ($($(#[$meta:meta])* $name:ident = $prefix:literal;)+) => {$(
        numbers! { $(#[$meta])* $name; }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, concat!($prefix, "_{:x}"), self.0)
            }
        }

        impl FromStr for $name {
            type Err = BadId;

            fn from_str(text: &str) -> Result<Self, BadId> {
                parse(text, $prefix).map(Self)
            }
        }

        impl InputType for $name {
            type RawValueType = Self;

            fn type_name() -> Cow<'static, str> {
                <ID as InputType>::type_name()
            }

            fn create_type_info(registry: &mut Registry) -> String {
                <ID as InputType>::create_type_info(registry)
            }

            fn parse(value: Option<Value>) -> InputValueResult<Self> {
                Ok(ID::parse(value).map_err(InputValueError::propagate)?.parse()?)
            }

            fn to_value(&self) -> Value {
                // A reply may hold thousands, and `to_string` would grow each twice.
                let mut text = String::with_capacity(32);
                _ = fmt::write(&mut text, format_args!("{self}"));
                Value::String(text)
            }

            fn as_raw_value(&self) -> Option<&Self> {
                Some(self)
            }
        }

        impl OutputType for $name {
            fn type_name() -> Cow<'static, str> {
                <ID as OutputType>::type_name()
            }

            fn create_type_info(registry: &mut Registry) -> String {
                <ID as OutputType>::create_type_info(registry)
            }

            async fn resolve(
                &self,
                _: &ContextSelectionSet<'_>,
                _: &Positioned<Field>,
            ) -> ServerResult<Value> {
                Ok(self.to_value())
            }
        }
    )+};
}

numbers! {
    /// A company or unit whose catalog is invisible to every other.
    TenantId;
    /// A commit's place in its tenant's change log: 1, 2, 3, in commit order and without gaps.
    Revision;
}

ids! {
    AlertId = "alert";
    ApiKeyId = "key";
    AssetId = "asset";
    AuditId = "audit";
    ChannelId = "channel";
    ClassificationId = "classification";
    DeliveryId = "delivery";
    EdgeId = "edge";
    EditId = "edit";
    OwnerId = "owner";
    PipelineId = "pipeline";
    ResultId = "result";
    RuleId = "rule";
    SourceId = "source";
    TagId = "tag";
    TaskId = "task";
    TermId = "term";
}

impl TenantId {
    /// The tenant that every store starts with.
    pub const DEFAULT: Self = Self(1);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_read_back_only_as_its_own_type() {
        let text = AssetId(0x1f00).to_string();
        assert_eq!(text.parse(), Ok(AssetId(0x1f00)));
        assert!(text.parse::<TagId>().unwrap_err().to_string().contains("tag_1a2b3c"));
    }
}
