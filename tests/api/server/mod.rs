//! The server: its start, its routes and its limits.
