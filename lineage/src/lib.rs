//! SQL text to table and column lineage. It does no I/O, and must not know the catalog.
//!
//! [`Script::parse`] names the tables that a script mentions, the caller looks up their columns, and
//! [`Script::analyze`] traces the script against those. Bad SQL gives diagnostics, never a panic.

mod analysis;
mod container;
mod dialect;
mod folder;
mod limits;
mod name;
mod options;
mod schemas;
mod script;
mod source;
mod syntax;
mod trace;
mod variables;

pub use analysis::*;
pub use container::{is_notebook, runs_sql};
pub use dialect::{column_case, quote, table_case};
pub use folder::{analyze_together, parse_together};
pub use limits::{MAX_BYTES, MAX_NESTING, MAX_TOKENS, TooLarge};
pub use options::{Options, RoutineDefinition, Routines};
pub use schemas::Schemas;
pub use script::Script;
pub use syntax::is_templated;
