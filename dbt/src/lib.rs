//! dbt's artifacts to the tables, jobs, dashboards and tests of a project. It must not know the
//! catalog.
//!
//! [`read`] keeps only the fields that matter, which are a small part of a manifest, and
//! [`Project::new`] puts those in the catalog's terms.

mod artifacts;
mod data_tests;
mod graph;
mod manifest;
mod microbatch;
mod notes;
mod plan;
mod project;
mod read;
mod warehouse;

pub use artifacts::{Artifacts, Catalog, RunResults};
pub use manifest::Manifest;
pub use microbatch::Microbatch;
pub use project::*;
pub use read::{Fault, MAX_BYTES, from_json, read};
