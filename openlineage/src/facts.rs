//! What facets say of a job or dataset. Of each kind of fact, the latest stands.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use veinway_model::{Properties, SqlDialect, TableType, Timestamp};

/// An empty value is what a deleted facet leaves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::EnumDiscriminants)]
#[strum_discriminants(name(FactKind), derive(PartialOrd, Ord, Serialize, Deserialize))]
pub enum Fact {
    Description(Option<String>),
    Owners(Vec<String>),
    Schema(Vec<Field>),
    IsDropped(bool),
    Format(Option<String>),
    TableType(Option<TableType>),
    Size {
        rows: Option<i64>,
        bytes: Option<i64>,
    },
    Sql(Option<Sql>),
    Link(Option<String>),
    JobType(Properties),
    /// The key of the job that started it.
    Parent(i64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub data_type: Option<String>,
    pub description: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sql {
    pub text: String,
    pub dialect: SqlDialect,
}

pub type Facts = BTreeMap<FactKind, Fact>;

/// When a fact was last stated, and its digest, which also decides between two of one instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stamp(pub Timestamp, pub i64);

/// Enough to tell whether a fact is news, without reading the facts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stamps(BTreeMap<FactKind, Stamp>);

impl Stamps {
    /// Notes that a fact was stated. True if it replaces another value, or is the first of its kind.
    pub fn admit(&mut self, kind: FactKind, stamp: Stamp) -> bool {
        if self.0.get(&kind).is_some_and(|known| *known >= stamp) {
            return false;
        }
        self.0.insert(kind, stamp).is_none_or(|known| known.1 != stamp.1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (FactKind, Stamp)> {
        self.0.iter().map(|(kind, stamp)| (*kind, *stamp))
    }
}
