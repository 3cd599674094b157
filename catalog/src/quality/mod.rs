//! Quality rules, their runs and results, and the alerts that they raise.

pub(crate) mod alerts;
mod causes;
pub(crate) mod edit;
mod filter;
mod quotes;
mod reads;
pub(crate) mod renames;
mod reported;
mod results;
mod rules;
mod run;
mod sample;
mod subject;
mod upgrade;
mod upstream;

pub(crate) use causes::without_quote;
pub use causes::{Cause, Evidence};
pub(crate) use edit::put_rule;
pub(crate) use filter::{AlertMatcher, StandingFilter};
pub(crate) use quotes::{hide_quotes, note_stored_quotes};
pub(crate) use reported::{ReportedResult, ReportedRule, report, withdraw};
pub use results::Report;
pub(crate) use rules::move_rules;
pub(crate) use subject::Subjects;
pub(crate) use upgrade::recover_baselines;
pub use veinway_quality::{Rows as Sample, Score};
