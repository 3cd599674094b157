//! Notifications. An alert's opening or end leaves a notice in its own transaction; notices are
//! grouped by cause into deliveries; and a delivery is tried until it arrives.

mod channels;
mod compose;
mod deliveries;
mod digest;
mod redact;

pub use channels::Destination;
pub(crate) use channels::follow_rename;
pub use deliveries::Outgoing;
pub(crate) use redact::{hide_messages, hide_pending_causes};
