//! Renames: following those that a crawl finds, suggesting those that it can't be sure of, and
//! remembering former names.

mod columns;
mod former;
mod suggestions;
mod tables;

pub(crate) use former::{FormerName, former_names};
use rustc_hash::FxHashMap;
pub(crate) use tables::{TableRenames, swapped_tables};
use veinway_entities::engine_id;
use veinway_model::{AssetId, ObservedColumn};

use crate::Asset;

/// What the last crawl learnt of each table's ids.
pub(crate) type EngineIds = FxHashMap<AssetId, engine_id::Model>;

/// A crawled column as its source last listed it, but for its comment.
fn as_observed(column: &Asset) -> ObservedColumn {
    ObservedColumn {
        name: column.name.clone(),
        data_type: column.data_type.clone(),
        comment: None,
        is_nullable: column.is_nullable,
        default_value: column.default_value.clone(),
        is_primary_key: column.is_primary_key,
        is_partition_key: column.is_partition_key,
    }
}
