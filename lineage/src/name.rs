//! A name that is cheap to copy and to compare.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use veinway_model::CasePolicy;

/// Equality and hashing ignore case. Where case matters, callers prefer the match whose
/// [`text`](Self::text) is the same.
#[derive(Clone, Debug)]
pub(crate) struct Name {
    text: Arc<str>,
    hash: u64,
}

/// FNV-1a, blind to the bit that tells an ASCII letter's case, so that no folded copy is needed.
fn hash_of(bytes: &[u8]) -> u64 {
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    for byte in bytes {
        hash = (hash ^ (*byte | 0x20) as u64).wrapping_mul(0x100_0000_01b3);
    }
    hash
}

impl Name {
    pub fn new(text: &str) -> Self {
        let hash = match text.is_ascii() {
            true => hash_of(text.as_bytes()),
            false => hash_of(CasePolicy::Insensitive.fold(text).as_bytes()),
        };
        Self { text: text.into(), hash }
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
        self.hash == other.hash
            && (self.text == other.text
                || self.is(&other.text)
                || CasePolicy::Insensitive.same(&self.text, &other.text))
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
