//! A typed value kept as JSON text, in its stored shape.

use std::ops::Deref;

use sea_orm::{
    ColIdx, ColumnType, DbErr, QueryResult, TryGetError, TryGetable, Value,
    sea_query::{ArrayType, Nullable, ValueType, ValueTypeErr},
};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Stored;

/// Text, because the databases' JSON types differ in what they reorder, round and refuse.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Json<T>(pub T);

impl<T> Deref for Json<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Stored> Serialize for Json<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.to_shape().serialize(serializer)
    }
}

impl<'de, T: Stored> Deserialize<'de> for Json<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::Shape::deserialize(deserializer).map(T::from_shape).map(Self)
    }
}

impl<T: Stored> From<Json<T>> for Value {
    fn from(json: Json<T>) -> Self {
        serde_json::to_string(&json).expect("stored values have only string keys").into()
    }
}

impl<T: Stored> TryGetable for Json<T> {
    fn try_get_by<I: ColIdx>(row: &QueryResult, index: I) -> Result<Self, TryGetError> {
        let value = serde_json::from_str(&String::try_get_by(row, index)?);
        Ok(value.map_err(|cause| DbErr::Json(cause.to_string()))?)
    }
}

impl<T: Stored> ValueType for Json<T> {
    fn try_from(value: Value) -> Result<Self, ValueTypeErr> {
        let text = <String as ValueType>::try_from(value)?;
        serde_json::from_str(&text).map_err(|_| ValueTypeErr)
    }

    fn type_name() -> String {
        "Json".into()
    }

    fn array_type() -> ArrayType {
        ArrayType::String
    }

    fn column_type() -> ColumnType {
        ColumnType::Text
    }
}

impl<T> Nullable for Json<T> {
    fn null() -> Value {
        Value::String(None)
    }
}
