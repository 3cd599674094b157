//! The history of the values that people curate: descriptions, labels, terms and rules.
//!
//! An edit is written in the transaction that makes it, and is kept for good. What a tool wrote has
//! none, since the tool still has it.

mod changes;
mod record;
mod revert;
mod values;

pub use changes::changes_of;
use itertools::Itertools;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryTrait, Select};
pub use values::Versioned;
use veinway_entities::{
    asset,
    edit::{Column, Entity},
};
use veinway_model::{AssetId, AssetKind, EditFilter};

use crate::{Caller, Catalog, Edit, Error, Page, Paging, Result, check, store::Order};

const NEWEST_FIRST: Order<Entity> = Order::NewestFirst(Column::Id, Column::Id);

/// `has_parts` is for an asset, whose history has those of its columns and rules too.
fn edits_of(subject: i64, has_parts: bool) -> Select<Entity> {
    let column = if has_parts { Column::AssetId } else { Column::SubjectId };
    Entity::find().filter(column.eq(subject))
}

impl Catalog {
    /// A page of the edits of each subject, newest first. With each subject's id goes whether it is
    /// an asset other than a column.
    pub async fn edits_of(
        &self,
        caller: &Caller,
        subjects: &[(i64, bool)],
        paging: &Paging,
    ) -> Result<Vec<Page<Edit>>> {
        let lists = subjects.iter().map(|&(subject, has_parts)| edits_of(subject, has_parts));
        self.store.read(caller.tenant).pages(lists.collect(), NEWEST_FIRST, paging).await
    }

    /// Newest first.
    pub async fn edits(
        &self,
        caller: &Caller,
        filter: EditFilter,
        paging: &Paging,
    ) -> Result<Page<Edit>> {
        let scope = self.store.read(caller.tenant);
        let mut edits = Entity::find();
        if let Some(id) = filter.subject_id {
            let subject = veinway_model::number_in(&id)
                .ok_or_else(|| Error::bad_input("filter.subjectId", "is not an id"))?;
            let asset = scope.get::<asset::Entity>(AssetId(subject)).await?;
            edits = edits_of(subject, asset.is_some_and(|asset| asset.kind != AssetKind::Column));
        }
        if let Some(actor) = filter.actor {
            check::storable("filter.actor", &actor)?;
            edits = edits.filter(Column::Actor.eq(actor));
        }
        let kinds = filter.kinds.map(|kinds| Column::Kind.is_in(kinds.into_iter().unique()));
        let since = filter.since.map(|since| Column::At.gte(since));
        let edits = edits.apply_if(kinds, QueryFilter::filter).apply_if(since, QueryFilter::filter);
        scope.page(scope.own(edits), NEWEST_FIRST, paging).await
    }
}
