//! SQL text to table and column lineage. It does no I/O, and must not know the catalog.
//!
//! [`Script::parse`] names the tables that a script mentions, the caller looks up their columns, and
//! [`Script::analyze`] traces the script against those. Bad SQL gives diagnostics, never a panic.

mod analysis;
mod dialect;
mod limits;
mod name;
mod schemas;
mod script;
mod syntax;
mod trace;

pub use analysis::*;
pub use dialect::{column_case, quote, table_case};
pub use limits::{MAX_BYTES, MAX_NESTING, MAX_TOKENS, TooLarge};
pub use schemas::Schemas;
pub use script::Script;
pub use syntax::is_templated;
