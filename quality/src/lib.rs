//! Quality rules to SQL, and measurements to outcomes. It does no I/O: the caller's [`Execute`]
//! carries each query to its source.
//!
//! A rule compiles to a plan: what to ask the source, and how to judge the answer. Saving a rule
//! and running it go through that same step, so what is accepted is what can run.

mod calls;
mod checks;
mod dialect;
mod execute;
mod input;
mod masks;
mod mentions;
mod number;
mod plan;
mod quotes;
mod run;
mod sample;
mod score;
mod target;
mod types;
mod user_sql;

pub use calls::{Author, Calls};
pub use checks::validate;
pub use dialect::{quote_name, quote_text};
pub use execute::{Execute, Rows, SourceError};
pub use input::{Column, Invalid, Rule, Table};
pub use masks::{ColumnMasks, Masks, mask};
pub use mentions::Reads;
pub use quotes::{HIDDEN_MEASURE, Measured, hide_measure, without_reason};
pub use run::{Finding, run};
pub use sample::sample_sql;
pub use score::{Score, score};
