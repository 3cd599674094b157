//! OpenLineage events to reports. It does no I/O, and must not know the catalog.
//!
//! Events come late, twice and out of order. So all that a [`Report`] says is either a set, which is
//! joined with what is known, or a [`Fact`], of which the latest stands.

mod bypass;
mod facts;
mod flows;
mod identifier;
mod read;
mod report;
mod series;
mod site;
mod sql;

pub use facts::{Fact, FactKind, Facts, Field, Sql, Stamp, Stamps};
pub use flows::{Basis, ColumnFlow, Flows, Part};
pub use identifier::{Class, Identifier};
pub use read::Fault;
pub use report::{Assertion, Report, Run, Subject};
pub use site::Site;
pub use sql::is_same_table;

/// Stands for a value in the record, so it must be the same on every machine.
pub fn digest(value: &(impl serde::Serialize + ?Sized)) -> i64 {
    let text = serde_json::to_vec(value).expect("reported values have only simple keys");
    xxhash_rust::xxh3::xxh3_64(&text).cast_signed()
}
