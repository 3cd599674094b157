//! Qualified names: their parts, their text, and when two of them mean the same thing.

use std::{borrow::Cow, fmt, str::FromStr};

use serde::{Deserialize, Serialize};

vocabulary! {
    /// Whether two names that differ only in letter case are different things.
    pub enum CasePolicy {
        /// `Seat` and `seat` are two things.
        Sensitive,
        /// `Seat` and `seat` are one thing.
        Insensitive,
    }
}

impl CasePolicy {
    /// The key under which a name is compared. Folding happens here, never in a database, because
    /// collations also merge accents, trailing spaces and emoji.
    pub fn fold(self, name: &str) -> Cow<'_, str> {
        let unchanged = |byte: u8| byte.is_ascii() && !byte.is_ascii_uppercase();
        if self == Self::Sensitive || name.bytes().all(unchanged) {
            Cow::Borrowed(name)
        } else {
            Cow::Owned(name.to_lowercase())
        }
    }

    pub fn same(self, a: &str, b: &str) -> bool {
        a == b || self.fold(a) == self.fold(b)
    }
}

/// A qualified name as a list of parts, outermost first; never empty.
///
/// As text the parts are joined by dots, and a part that holds a dot or a quote is double-quoted,
/// as in SQL. Parsing that text gives the same parts back.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Path(Vec<String>);

/// Text that is not a qualified name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadPath {
    #[error("a name may not be empty, or have an empty part")]
    EmptyPart,
    #[error("a double quote is never closed")]
    OpenQuote,
    #[error("a double quote must enclose a whole part, and is written twice inside one")]
    StrayQuote,
}

impl Path {
    /// # Panics
    /// If there are no parts.
    pub fn new(parts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let parts: Vec<String> = parts.into_iter().map(Into::into).collect();
        assert!(!parts.is_empty(), "a path has at least one part");
        Self(parts)
    }

    pub fn parts(&self) -> &[String] {
        &self.0
    }

    /// The last part.
    pub fn name(&self) -> &str {
        &self.0[self.0.len() - 1]
    }

    pub fn parent(&self) -> Option<Self> {
        (self.0.len() > 1).then(|| Self(self.0[..self.0.len() - 1].to_vec()))
    }

    pub fn child(&self, name: &str) -> Self {
        Self::new(self.0.iter().map(String::as_str).chain([name]))
    }

    /// Whether `tail` is this name, or its last whole parts.
    pub fn ends_with(&self, tail: &Self, case: CasePolicy) -> bool {
        tail.0.len() <= self.0.len()
            && self.0.iter().rev().zip(tail.0.iter().rev()).all(|(a, b)| case.same(a, b))
    }

    /// Every way to shorten this name, from the whole name down to its last part.
    pub fn tails(&self) -> impl Iterator<Item = Self> {
        (0..self.0.len()).map(|start| Self(self.0[start..].to_vec()))
    }

    /// A digest that ignores case. The record's name table is keyed by it, so it never changes.
    pub fn digest(&self) -> i64 {
        let text = self.to_string();
        xxhash_rust::xxh3::xxh3_64(CasePolicy::Insensitive.fold(&text).as_bytes()).cast_signed()
    }
}

/// One part of a name, as it is written within a qualified name.
fn quote_part(part: &str) -> Cow<'_, str> {
    if part.is_empty() || part.bytes().any(|byte| matches!(byte, b'.' | b'"')) {
        Cow::Owned(format!("\"{}\"", part.replace('"', "\"\"")))
    } else {
        Cow::Borrowed(part)
    }
}

/// The qualified name of a dataset's column.
pub fn column_name(dataset: &str, column: &str) -> String {
    [dataset, ".", &quote_part(column)].concat()
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, part) in self.0.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { "." })?;
            f.write_str(&quote_part(part))?;
        }
        Ok(())
    }
}

impl FromStr for Path {
    type Err = BadPath;

    fn from_str(mut text: &str) -> Result<Self, BadPath> {
        let mut parts = Vec::new();
        loop {
            let (part, rest) = first_part(text)?;
            parts.push(part);
            if rest.is_empty() {
                return Ok(Self(parts));
            }
            text = rest.strip_prefix('.').ok_or(BadPath::StrayQuote)?;
        }
    }
}

fn first_part(text: &str) -> Result<(String, &str), BadPath> {
    let Some(mut rest) = text.strip_prefix('"') else {
        let (part, rest) = text.split_at(text.find(['.', '"']).unwrap_or(text.len()));
        return if part.is_empty() { Err(BadPath::EmptyPart) } else { Ok((part.into(), rest)) };
    };
    let mut part = String::new();
    loop {
        let (inside, after) = rest.split_once('"').ok_or(BadPath::OpenQuote)?;
        part.push_str(inside);
        let Some(after_pair) = after.strip_prefix('"') else { return Ok((part, after)) };
        part.push('"');
        rest = after_pair;
    }
}

impl From<Path> for String {
    fn from(path: Path) -> Self {
        path.to_string()
    }
}

impl TryFrom<String> for Path {
    type Error = BadPath;

    fn try_from(text: String) -> Result<Self, BadPath> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn path(text: &str) -> Path {
        text.parse().unwrap()
    }

    #[test]
    fn a_shortened_name_matches_whole_parts_only() {
        let film = path("pagila.public.film");
        assert!(film.ends_with(&path("public.film"), CasePolicy::Sensitive));
        assert!(film.ends_with(&path("FILM"), CasePolicy::Insensitive));
        assert!(!film.ends_with(&path("FILM"), CasePolicy::Sensitive));
        assert!(!film.ends_with(&path("lic.film"), CasePolicy::Sensitive));
        assert!(!film.ends_with(&path("\"public.film\""), CasePolicy::Sensitive));
    }

    #[test]
    fn malformed_text_names_its_fault() {
        assert_eq!("a..b".parse::<Path>(), Err(BadPath::EmptyPart));
        assert_eq!("a.\"b".parse::<Path>(), Err(BadPath::OpenQuote));
        assert_eq!("a\"b".parse::<Path>(), Err(BadPath::StrayQuote));
    }

    #[test]
    fn the_digest_ignores_case() {
        assert_eq!(path("ODS.Größe").digest(), path("ods.größe").digest());
        assert_ne!(path("ods.orders").digest(), path("\"ods.orders\"").digest());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn text_gives_the_same_parts_back(parts in prop::collection::vec("[a.\" É表]{0,5}", 1..4)) {
            let original = Path::new(parts);
            prop_assert_eq!(original.to_string().parse(), Ok(original));
        }
    }
}
