//! A dataset's columns at one time, and how they differ from another.

use std::collections::HashMap;

use async_graphql::SimpleObject;

use crate::AssetId;

/// A column as one version of a schema has it.
#[derive(Clone, Debug, PartialEq, Eq, SimpleObject)]
pub struct SchemaColumn {
    /// The column's id, which a rename keeps.
    pub column_id: AssetId,
    /// Its name at the time.
    pub name: String,
    /// Its type at the time.
    pub data_type: Option<String>,
    /// Whether it allowed NULL at the time.
    pub is_nullable: Option<bool>,
}

vocabulary! {
    /// What happened to a column.
    pub enum SchemaChangeKind {
        /// It is new.
        Added,
        /// It is gone.
        Dropped,
        /// It has another name.
        Renamed,
        /// It has another type.
        Retyped,
        /// It allows NULL where it didn't, or the reverse.
        NullabilityChanged,
    }
}

/// One difference between a schema and the version before it.
#[derive(Clone, Debug, PartialEq, Eq, SimpleObject)]
pub struct SchemaChange {
    /// What happened.
    pub kind: SchemaChangeKind,
    /// The column's latest name.
    pub column: String,
    /// The old name, type or nullability.
    pub before: Option<String>,
    /// The new name, type or nullability.
    pub after: Option<String>,
}

impl SchemaChange {
    pub fn between(old: &[SchemaColumn], new: &[SchemaColumn]) -> Vec<Self> {
        use SchemaChangeKind::*;
        let nullability = |column: &SchemaColumn| {
            column.is_nullable.map(|nullable| if nullable { "NULL" } else { "NOT NULL" }.into())
        };
        let mut unmatched: HashMap<_, _> = old.iter().map(|was| (was.column_id, was)).collect();
        let mut changes = Vec::new();
        for is in new {
            let change =
                |kind, before, after| Self { kind, column: is.name.clone(), before, after };
            let Some(was) = unmatched.remove(&is.column_id) else {
                changes.push(change(Added, None, is.data_type.clone()));
                continue;
            };
            let compared = [
                change(Renamed, Some(was.name.clone()), Some(is.name.clone())),
                change(Retyped, was.data_type.clone(), is.data_type.clone()),
                change(NullabilityChanged, nullability(was), nullability(is)),
            ];
            changes.extend(compared.into_iter().filter(|change| change.before != change.after));
        }
        for was in old.iter().filter(|was| unmatched.contains_key(&was.column_id)) {
            let (column, before) = (was.name.clone(), was.data_type.clone());
            changes.push(Self { kind: Dropped, column, before, after: None });
        }
        changes
    }
}
