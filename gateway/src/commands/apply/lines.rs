//! From a path like `rules.3.column` to its line in a YAML file.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{Error, MapAccess, SeqAccess, Visitor},
};
use serde_saphyr::Spanned;

/// A value's children, each with its key or index, and its line.
#[derive(Default)]
pub struct Outline(Vec<(String, u64, Outline)>);

impl Outline {
    /// The line of the path or, if the file lacks its end, of as much of it as is there.
    pub fn line(&self, path: &str) -> Option<u64> {
        let (step, rest) = path.split_once('.').unwrap_or((path, ""));
        let (_, line, inner) = self.0.iter().find(|(key, ..)| key == step)?;
        inner.line(rest).or(Some(*line))
    }
}

impl<'de> Deserialize<'de> for Outline {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

macro_rules! childless {
    ($($visit:ident($($scalar:ty)?)),+) => {$(
        fn $visit<E: Error>(self $(, _: $scalar)?) -> Result<Self, E> {
            Ok(self)
        }
    )+};
}

impl<'de> Visitor<'de> for Outline {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, inner)) = map.next_entry::<Spanned<String>, _>()? {
            self.0.push((key.value, key.referenced.line(), inner));
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(item) = list.next_element::<Spanned<_>>()? {
            self.0.push((self.0.len().to_string(), item.referenced.line(), item.value));
        }
        Ok(self)
    }

    childless!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );
}
