//! Long work, as the routes that start it tell of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(super) const TASK: &str = "... on Task { id state message done total }";

#[derive(Deserialize, Serialize, JsonSchema)]
pub(super) struct Task {
    /// GraphQL's `task(id:)` follows it.
    id: String,
    state: String,
    message: Option<String>,
    done: u64,
    total: Option<u64>,
}
