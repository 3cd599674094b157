//! Numbers that never pass through a float.

use std::{fmt, str::FromStr};

use async_graphql::{InputValueError, InputValueResult, Scalar, ScalarType, Value};
use bigdecimal::BigDecimal;
use serde::{Deserialize, Serialize};

/// Room for any double. Comparing `1e999999999` would take a gigabyte.
const MAX_SCALE: u64 = 400;
const MAX_LENGTH: usize = 1000;

/// An exact number of a sane size. `1.50` equals `1.5`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Decimal(BigDecimal);

/// Text that is not a decimal.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadDecimal {
    #[error("expected a number like -12.5")]
    Malformed,
    #[error("a number may have at most {MAX_SCALE} digits on each side of its point")]
    TooLong,
}

impl Decimal {
    pub fn value(&self) -> &BigDecimal {
        &self.0
    }
}

impl From<i64> for Decimal {
    fn from(number: i64) -> Self {
        Self(number.into())
    }
}

impl FromStr for Decimal {
    type Err = BadDecimal;

    fn from_str(text: &str) -> Result<Self, BadDecimal> {
        if text.len() > MAX_LENGTH {
            return Err(BadDecimal::TooLong);
        }
        let number: BigDecimal = text.parse().map_err(|_| BadDecimal::Malformed)?;
        let scale = number.fractional_digit_count();
        if scale.unsigned_abs() > MAX_SCALE
            || number.digits().saturating_add_signed(-scale) > MAX_SCALE
        {
            return Err(BadDecimal::TooLong);
        }
        Ok(Self(number))
    }
}

/// Never with an exponent, which SQL would read as a float.
impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.write_plain_string(f)
    }
}

impl From<Decimal> for String {
    fn from(number: Decimal) -> Self {
        number.to_string()
    }
}

impl TryFrom<String> for Decimal {
    type Error = BadDecimal;

    fn try_from(text: String) -> Result<Self, BadDecimal> {
        text.parse()
    }
}

/// Exact. Sent as a string; taken as a string or a number. A number with more than 15 digits is
/// exact only as a string.
#[Scalar(name = "Decimal")]
impl ScalarType for Decimal {
    fn parse(value: Value) -> InputValueResult<Self> {
        match value {
            Value::String(text) => Ok(text.parse()?),
            Value::Number(number) => Ok(number.to_string().parse()?),
            other => Err(InputValueError::expected_type(other)),
        }
    }

    fn to_value(&self) -> Value {
        Value::String(self.to_string())
    }
}
