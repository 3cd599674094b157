//! Exact numbers: their bounds, and how they are shown.

use std::fmt;

use bigdecimal::{BigDecimal, Signed};
use veinway_model::quality::{Bounds, Decimal, Tolerance};

use crate::{Invalid, input::ensure};

/// Inclusive bounds, at least one of them given.
#[derive(Clone)]
pub(crate) struct Interval {
    pub min: Option<Decimal>,
    pub max: Option<Decimal>,
}

impl Interval {
    pub fn new(bounds: &Bounds, field: &str) -> Result<Self, Invalid> {
        let Bounds { min, max, equals, .. } = bounds.clone();
        let has_ends = min.is_some() || max.is_some();
        ensure(has_ends != equals.is_some(), field, "give min, max or both, or else equals")?;
        if let (Some(min), Some(max)) = (&min, &max) {
            ensure(min <= max, &format!("{field}.min"), &format!("min {min} is above max {max}"))?;
        }
        Ok(Self { min: min.or(equals.clone()), max: max.or(equals) })
    }

    /// For one number, where there are no rows to tolerate.
    pub fn of_measure(bounds: &Bounds, field: &str) -> Result<Self, Invalid> {
        let is_strict = bounds.tolerance() == Tolerance::default();
        ensure(is_strict, field, "only a range has rows that may fail")?;
        Self::new(bounds, field)
    }

    pub fn contains(&self, number: &BigDecimal) -> bool {
        self.min.as_ref().is_none_or(|min| min.value() <= number)
            && self.max.as_ref().is_none_or(|max| number <= max.value())
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.min, &self.max) {
            (Some(min), Some(max)) if min == max => write!(f, "{min}"),
            (Some(min), Some(max)) => write!(f, "from {min} to {max}"),
            (Some(min), None) => write!(f, "at least {min}"),
            (None, Some(max)) => write!(f, "at most {max}"),
            (None, None) => f.write_str("any number"),
        }
    }
}

pub(crate) fn ensure_not_negative(number: &BigDecimal, field: &str) -> Result<(), Invalid> {
    ensure(!number.is_negative(), field, &format!("{} is negative", show(number)))
}

/// Alike on every engine: no trailing zeros, and 20 digits of a quotient that never ends.
pub(crate) fn show(number: &BigDecimal) -> String {
    let number = number.normalized();
    if number.digits() > 80 { number.with_prec(20).normalized() } else { number }.to_plain_string()
}

pub(crate) fn rows(count: i64) -> String {
    match count {
        0 => "no rows".into(),
        1 => "1 row".into(),
        _ => format!("{count} rows"),
    }
}
