//! What callers send to read or change the catalog.

mod access;
mod alert;
mod asset;
mod dbt;
mod definitions;
mod label;
mod lineage;
mod pipeline;
mod quality;
mod source;

pub use access::*;
pub use alert::*;
pub use asset::*;
pub use dbt::*;
pub use definitions::*;
pub use label::*;
pub use lineage::*;
pub use pipeline::*;
pub use quality::*;
pub use source::*;
