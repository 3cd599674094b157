//! Frozen migrations of the record.
