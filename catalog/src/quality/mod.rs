//! Quality rules, their runs and results, and the alerts that they raise.

mod alerts;
mod causes;
mod results;
mod rules;
mod run;
mod subject;

pub(crate) use alerts::AlertMatcher;
pub use causes::{Cause, Evidence};
pub use results::Report;
pub(crate) use rules::{move_rules, put_rule};
pub use veinway_quality::{Rows as Sample, Score};
