//! An optional field of an update, where leaving it out differs from sending null.

use std::borrow::Cow;

use async_graphql::{InputType, InputValueError, InputValueResult, Value, registry::Registry};

/// What an update does to one nullable value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Patch<T> {
    /// The field was left out.
    #[default]
    Keep,
    /// The field was given; `None` removes the value.
    Set(Option<T>),
}

impl<T> Patch<T> {
    pub fn apply(self, slot: &mut Option<T>) {
        if let Self::Set(value) = self {
            *slot = value;
        }
    }

    /// The new value, if there is one.
    pub fn value(&self) -> Option<&T> {
        match self {
            Self::Keep => None,
            Self::Set(value) => value.as_ref(),
        }
    }
}

impl<T: InputType> InputType for Patch<T> {
    type RawValueType = T::RawValueType;

    fn type_name() -> Cow<'static, str> {
        T::type_name()
    }

    fn qualified_type_name() -> String {
        Option::<T>::qualified_type_name()
    }

    fn create_type_info(registry: &mut Registry) -> String {
        Option::<T>::create_type_info(registry)
    }

    fn parse(value: Option<Value>) -> InputValueResult<Self> {
        match value {
            None => Ok(Self::Keep),
            given => Option::parse(given).map(Self::Set).map_err(InputValueError::propagate),
        }
    }

    fn to_value(&self) -> Value {
        self.value().map_or(Value::Null, T::to_value)
    }

    fn as_raw_value(&self) -> Option<&T::RawValueType> {
        self.value()?.as_raw_value()
    }
}
