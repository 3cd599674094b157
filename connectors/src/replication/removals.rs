//! Deletes and TRUNCATEs, on their way from Debezium's events to the sink.
//!
//! Debezium's own transform for taking the row out of an event drops a TRUNCATE, and no predicate
//! tells one from a delete. So both become `{before: {}, op: "d" or "t"}`: an event that the sink
//! understands, and that holds nothing of the row but the record's key.

use itertools::Itertools;

use super::{
    Blueprint,
    transforms::{Chain, KEEP_NULL},
};

/// Holds the event's `op`. Only removals take it to a topic.
const HEADER: &str = "veinway.op";

/// Leaves only the row as it now is, since an event's `before` would escape the masks. A removal
/// is left with no value.
pub(super) fn unwrap(plan: &Blueprint, chain: &mut Chain) {
    let own = plan.spec.tables.iter().filter(|table| !plan.shared_targets.contains(&table.to));
    let topics = own.map(|table| plan.names().first_topic(&table.from));
    // No topic's name is empty, but a pattern may not be.
    let topics = topics.chain(["^$".into()]).join("|");
    chain.predicate("truncatable", "TopicNameMatches", &[("pattern", &topics)]);
    chain.predicate("deleted", "RecordIsTombstone", &[]);
    let (own, unless) = (Some("truncatable"), ("negate", "true"));

    let others = [("delete.tombstone.handling.mode", "delete-to-tombstone"), KEEP_NULL, unless];
    chain.add("unwrap", "io.debezium.transforms.ExtractNewRecordState", own, &others);
    let copy = [("fields", "op"), ("headers", HEADER), ("operation", "copy")];
    chain.add("noteOp", "HeaderFrom$Value", own, &copy);
    chain.add("row", "ExtractField$Value", own, &[("field", "after"), KEEP_NULL]);
    chain.add("forgetOp", "DropHeaders", Some("deleted"), &[("headers", HEADER), unless]);
}

/// Gives each removal the value that the sink reads.
pub(super) fn wrap(chain: &mut Chain) {
    let only = Some(declare_predicate(chain));
    chain.add("hoistNull", "HoistField$Value", only, &[("field", "row")]);
    chain.add("emptyRow", "ReplaceField$Value", only, &[("exclude", "row")]);
    chain.add("hoistRow", "HoistField$Value", only, &[("field", "before")]);
    let copy = [("headers", HEADER), ("fields", "op"), ("operation", "copy")];
    chain.add("addOp", "io.debezium.transforms.HeaderToValue", only, &copy);
}

/// The name of a predicate that holds for removals.
pub(super) fn declare_predicate(chain: &mut Chain) -> &'static str {
    chain.predicate("removal", "HasHeaderKey", &[("name", HEADER)]);
    "removal"
}
