//! Notifications. An alert's opening or end leaves a notice in its own transaction; notices are
//! grouped by cause into deliveries; and a delivery is tried until it arrives.

mod channels;
mod compose;
mod deliveries;
mod digest;

pub use channels::Destination;
pub use deliveries::Outgoing;
