//! The assembled GraphQL schema and its cost guard.
