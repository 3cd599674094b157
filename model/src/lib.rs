//! Veinway's vocabulary: ids, names, changes and plain values. It does no I/O.
//!
//! A value that the API and the services would spell field for field alike is defined here once, and
//! its doc comments are its descriptions in the schema. The shape that it is stored in is not here,
//! but with the rows.

#[macro_use]
mod macros;

mod access;
mod alert;
mod asset;
mod change;
mod edit;
mod id;
mod imported;
pub mod input;
mod json;
mod lineage;
mod name;
mod observation;
mod patch;
mod pipeline;
pub mod quality;
pub mod renames;
mod run;
mod schema;
pub mod search;
mod sheet;
mod time;
mod work;

pub use access::*;
pub use alert::*;
pub use asset::*;
pub use change::*;
pub use edit::*;
pub use id::*;
pub use imported::*;
pub use json::*;
pub use lineage::*;
pub use name::*;
pub use observation::*;
pub use patch::*;
pub use pipeline::*;
pub use renames::RenameEvidence;
pub use run::*;
pub use schema::*;
pub use sheet::*;
pub use time::*;
pub use work::*;
