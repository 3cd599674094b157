//! Domain services: every read and write of the record.
