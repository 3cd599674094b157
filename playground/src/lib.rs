//! GraphiQL, embedded in the binary.
