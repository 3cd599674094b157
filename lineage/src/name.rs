//! A name that is cheap to copy and to compare.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use veinway_model::CasePolicy;

/// Equality and hashing ignore case. Where case matters, callers prefer the match whose
/// [`text`](Self::text) is the same.
#[derive(Clone, Debug)]
pub(crate) struct Name {
    text: Arc<str>,
    hash: u64,
}

impl Name {
    pub fn new(text: &str) -> Self {
        Self { text: text.into(), hash: FxBuildHasher.hash_one(CasePolicy::Insensitive.fold(text)) }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether this is `word`, which is ASCII.
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash && CasePolicy::Insensitive.same(&self.text, &other.text)
    }
}

impl Eq for Name {}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
