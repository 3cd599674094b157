//! The rows of the record.
