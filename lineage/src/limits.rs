//! The bounds that keep any script from exhausting time, memory or the stack.

/// The longest script, in bytes.
pub const MAX_BYTES: usize = 2 * 1024 * 1024;
/// The most words, literals and symbols in a script.
pub const MAX_TOKENS: usize = 500_000;
/// How deep expressions, subqueries and joins may nest.
pub const MAX_NESTING: usize = 200;

pub(crate) const MAX_NAME_BYTES: usize = 1024;
pub(crate) const MAX_NAME_PARTS: usize = 32;
pub(crate) const MAX_TABLE_PARTS: usize = 6;
/// An expression is cut to this length in results, since every edge carries a copy.
pub(crate) const MAX_EXPRESSION_BYTES: usize = 2000;
/// Of each kind.
pub(crate) const MAX_DIAGNOSTICS: usize = 1000;
/// The work that tracing may do. A short script can ask for more: `SELECT *, *` doubles at each CTE.
pub(crate) const MAX_STEPS: usize = 30_000_000;
pub(crate) const BRIEF_STEPS: usize = 200_000;
/// All the text that is read or made for one script: renderings, bodies and dynamic SQL.
pub(crate) const MAX_EXPANDED_BYTES: usize = 16 * MAX_BYTES;
pub(crate) const BRIEF_BYTES: usize = 64 * 1024;

/// Why a script was refused as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TooLarge {
    #[error("the SQL is longer than {MAX_BYTES} bytes")]
    Bytes,
    #[error("the SQL has more than {MAX_TOKENS} tokens")]
    Tokens,
    #[error("the SQL nests more than {MAX_NESTING} levels deep, at line {line}")]
    Nesting { line: u32 },
    #[error("the template takes too much work to render")]
    Template,
    #[error("the shell script takes too much work to follow")]
    Shell,
}

/// Runs one level of a recursion, on a new stack segment if this one is nearly used up.
pub(crate) fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 * 1024, 2 * 1024 * 1024, level)
}

/// `text`, cut to at most `limit` bytes and an ellipsis.
pub(crate) fn excerpt(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    format!("{}…", &text[..text.floor_char_boundary(limit)])
}
