//! How far a target is behind its source, from the counts that Kafka Connect reports.
//!
//! A mark says "the topics held this many records once the source had been read up to this time".
//! The target is as fresh as the newest mark whose records have all been written.

use serde::{Deserialize, Serialize};

use crate::Timestamp;

const MAX_MARKS: usize = 128;
/// Connectors save their offsets at different moments, so one quiet heartbeat proves nothing.
const QUIET_BEATS: u32 = 2;

#[derive(Clone, Copy, Debug, Default)]
pub struct Reading {
    pub at: Timestamp,
    /// When the last change that was read was committed, if the engine's offsets say.
    pub source_at: Option<Timestamp>,
    pub heartbeats: i64,
    pub produced: i64,
    pub written: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gauge {
    source_at: Option<Timestamp>,
    heartbeats: i64,
    produced: i64,
    quiet_beats: u32,
    /// Oldest first. The first may have been reached; the others have not.
    marks: Vec<(Timestamp, i64)>,
}

impl Gauge {
    /// The time up to which the target has the source's changes, once that is known.
    pub fn read(&mut self, now: Reading) -> Option<Timestamp> {
        let has_moved = now.source_at != self.source_at;
        let has_beaten = now.heartbeats != self.heartbeats;
        // One long transaction yields records while its time stands still.
        if has_moved || (now.source_at.is_some() && now.produced != self.produced) {
            self.quiet_beats = 0;
        } else if has_beaten {
            self.quiet_beats = self.quiet_beats.saturating_add(1);
        }
        (self.source_at, self.heartbeats, self.produced) =
            (now.source_at, now.heartbeats, now.produced);

        let is_idle = has_beaten && self.quiet_beats >= QUIET_BEATS;
        let read_up_to = if is_idle { Some(now.at) } else { now.source_at.filter(|_| has_moved) };
        if let Some(at) = read_up_to {
            let latest = self.marks.last().map_or(at, |(latest, _)| *latest);
            self.marks.push((at.max(latest).min(now.at), now.produced));
        }
        let reached = self.marks.iter().rposition(|(_, produced)| *produced <= now.written);
        self.marks.drain(..reached.unwrap_or(0));
        if self.marks.len() > MAX_MARKS {
            self.marks = self.marks.iter().copied().step_by(2).collect();
        }
        self.marks.first().map(|(at, _)| *at)
    }
}
