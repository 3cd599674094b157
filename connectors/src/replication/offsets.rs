//! What connectors' saved offsets say of their progress.

use std::collections::BTreeMap;

use serde_json::Value;
use veinway_model::Timestamp;

use crate::kafka_connect::Offset;

pub struct SourcePosition {
    /// Whether the first copy is still being read.
    pub is_copying: bool,
    /// When the last change that was read was committed. SQL Server and Oracle do not say.
    pub at: Option<Timestamp>,
}

impl SourcePosition {
    pub fn of(offsets: &[Offset]) -> Option<Self> {
        let offset = &offsets.iter().find(|each| each.offset.is_object())?.offset;
        let is_snapshot = match &offset["snapshot"] {
            Value::String(kind) => !["false", "incremental"].contains(&&*kind.to_lowercase()),
            flag => *flag == true,
        };
        let seconds = offset["ts_sec"].as_i64().map(|seconds| seconds.saturating_mul(1_000_000));
        Some(Self {
            is_copying: is_snapshot && offset["snapshot_completed"] != true,
            at: offset["ts_usec"].as_i64().or(seconds).filter(|at| *at > 0).map(Timestamp),
        })
    }
}

/// How many records a sink has finished with, by topic.
pub fn counts(offsets: &[Offset]) -> BTreeMap<String, i64> {
    let mut counts = BTreeMap::new();
    for Offset { partition, offset } in offsets {
        let topic = partition["kafka_topic"].as_str().unwrap_or_default();
        *counts.entry(topic.into()).or_default() += offset["kafka_offset"].as_i64().unwrap_or(0);
    }
    counts
}
