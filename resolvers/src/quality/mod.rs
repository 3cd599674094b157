//! Quality rules, alerts and notifications.

mod alert;
mod channel;
mod mask;
mod roots;
mod rule;

pub(crate) use alert::Alert;
pub use alert::AlertSubscription;
pub(crate) use channel::NotificationChannel;
pub(crate) use mask::ColumnMask;
pub use roots::{QualityMutation, QualityQuery};
pub(crate) use rule::{QualityReport, QualityResult, QualityRule};
