//! What can go wrong, sorted by what the caller should do about it.

use crate::Query;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure of an index. No message holds a password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It was never created, or has been wiped. Build a new generation.
    #[error("the search index does not exist")]
    Missing,
    /// It can no longer be trusted. Drop it and build a new generation.
    #[error("the search index is damaged: {0}")]
    Corrupt(String),
    /// Down, hanging or overloaded. Try again later.
    #[error("the search index is unavailable: {0}")]
    Unavailable(String),
    /// A wrong URL, password, certificate or prefix. Trying again won't help.
    #[error("search is misconfigured: {0}")]
    Misconfigured(String),
    /// The server refused a request, or some of its documents, for a lasting reason.
    #[error("the search server refused {0}")]
    Refused(String),
}

/// A search that is refused before it runs.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadQuery {
    #[error("a search may be at most {} characters long", Query::MAX_CHARACTERS)]
    TooLong,
    #[error(
        "a search may have at most {} words, where each Chinese, Japanese or Korean character is one",
        Query::MAX_WORDS
    )]
    TooManyWords,
    #[error("a search filter may have at most {} values", Query::MAX_FILTER_VALUES)]
    TooManyFilterValues,
    #[error("a page may have at most {} hits", Query::MAX_PAGE)]
    PageTooLarge,
    #[error("is not a cursor that this server gave out")]
    BadCursor,
}

impl BadQuery {
    /// The argument at fault.
    pub fn field(&self) -> &'static str {
        match self {
            Self::TooLong | Self::TooManyWords => "query",
            Self::TooManyFilterValues => "filter",
            Self::PageTooLarge => "first",
            Self::BadCursor => "after",
        }
    }
}
