//! What to write to an index, a batch at a time. Nothing is read before its batch is asked for.

use futures::{StreamExt, stream, stream::BoxStream};
use itertools::{Itertools, chain};
use rustc_hash::FxHashSet;
use sea_orm::{QuerySelect, QueryTrait};
use strum::VariantArray;
use veinway_entities::{alert, asset, audit_entry, owner, tag, term};
use veinway_model::{AssetId, AssetKind, Changes, search::SearchKind};
use veinway_search::Document;

use super::{
    assets::{self, AssetText},
    documents,
};
use crate::{Progress, Result, store::Scope};

const DOCUMENTS_AT_ONCE: usize = 5_000;
/// About as many, with their columns.
const DATASETS_AT_ONCE: usize = 250;

pub(crate) struct Writes {
    pub upserts: Vec<Document>,
    pub deletes: Vec<i64>,
}

pub(crate) type Batches<'a> = BoxStream<'a, Result<Writes>>;

/// Whether a dataset's columns get their own documents, or are only read as part of its text.
#[derive(Clone, Copy, PartialEq)]
enum Columns {
    Written,
    LeftAlone,
}

/// What to write for these assets, none of them a column.
async fn datasets(record: Scope<'_>, ids: Vec<AssetId>, their: Columns) -> Result<Writes> {
    let mut assets = AssetText::by(record, asset::Column::Id, ids).await?;
    let columns = AssetText::columns_of(record, &assets).await?;
    let texts = assets::by_dataset(&columns);
    if their == Columns::Written {
        assets.extend(columns);
    }
    let (live, deleted): (Vec<_>, Vec<_>) = assets.into_iter().partition(AssetText::is_live);
    let deletes = deleted.iter().map(|asset| asset.id.0).collect();
    Ok(Writes { upserts: assets::describe(record, live, texts).await?, deletes })
}

/// What to write for things other than assets, which leave no row when they are deleted.
async fn others(record: Scope<'_>, ids: Vec<(SearchKind, i64)>) -> Result<Writes> {
    let upserts = documents::describe(record, &documents::load(record, &ids).await?).await?;
    let existing: FxHashSet<_> = upserts.iter().map(|document| document.id).collect();
    let deletes = ids.into_iter().map(|(_, id)| id).filter(|id| !existing.contains(id)).collect();
    Ok(Writes { upserts, deletes })
}

fn chunks<T: Clone>(items: Vec<T>, size: usize) -> stream::Iter<std::vec::IntoIter<Vec<T>>> {
    stream::iter(items.chunks(size).map(<[_]>::to_vec).collect_vec())
}

/// What to write so that an index holds these changes. `None` if they change no document.
pub(crate) fn changed<'a>(record: Scope<'a>, changes: &Changes) -> Option<Batches<'a>> {
    let labels = chain!(
        changes.tags.iter().map(|id| (SearchKind::Tag, id.0)),
        changes.terms.iter().map(|id| (SearchKind::Term, id.0)),
        changes.owners.iter().map(|id| (SearchKind::Owner, id.0)),
        changes.alerts.iter().map(|id| (SearchKind::Alert, id.0)),
        changes.audit.iter().map(|id| (SearchKind::Audit, id.0)),
    );
    let (assets, labels) = (changes.assets.iter().copied().collect_vec(), labels.collect_vec());
    let annotated = changes.annotated.difference(&changes.assets).copied().collect_vec();
    if assets.is_empty() && annotated.is_empty() && labels.is_empty() {
        return None;
    }
    let assets =
        chunks(assets, DATASETS_AT_ONCE).then(move |ids| datasets(record, ids, Columns::Written));
    let annotated = chunks(annotated, DATASETS_AT_ONCE)
        .then(move |ids| datasets(record, ids, Columns::LeftAlone));
    let labels = chunks(labels, DOCUMENTS_AT_ONCE).then(move |ids| others(record, ids));
    Some(assets.chain(annotated).chain(labels).boxed())
}

/// What to write so that an index holds everything of these kinds. Columns are written with their
/// dataset, and count as one with it in the progress.
pub(crate) async fn of_kinds<'a>(
    record: Scope<'a>,
    kinds: &[SearchKind],
    progress: &'a Progress,
) -> Result<Batches<'a>> {
    let mut labels = Vec::new();
    for &kind in kinds {
        let ids = match kind {
            SearchKind::Tag => record.ids::<tag::Entity>().await?,
            SearchKind::Term => record.ids::<term::Entity>().await?,
            SearchKind::Owner => record.ids::<owner::Entity>().await?,
            SearchKind::Alert => record.ids::<alert::Entity>().await?,
            SearchKind::Audit => record.ids::<audit_entry::Entity>().await?,
            _ => continue,
        };
        labels.extend(ids.into_iter().map(|id| (kind, id)));
    }
    let their =
        if kinds.contains(&SearchKind::Column) { Columns::Written } else { Columns::LeftAlone };
    let is_wanted = |kind: &AssetKind| {
        *kind != AssetKind::Column && (kinds.contains(&(*kind).into()) || their == Columns::Written)
    };
    let asset_kinds = AssetKind::VARIANTS.iter().copied().filter(is_wanted).collect_vec();
    let ids = record.of_kinds(&asset_kinds).select_only().column(asset::Column::Id);
    let ids = record.rows(ids.into_query()).await?;
    let mut ids: Vec<AssetId> = ids.iter().map(|row| row.try_get_by_index(0)).try_collect()?;
    // In this order, a batch's rows lie together on disk.
    ids.sort_unstable();
    progress.expect(ids.len() + labels.len());

    let assets = chunks(ids, DATASETS_AT_ONCE).then(move |ids| {
        progress.advance(ids.len());
        datasets(record, ids, their)
    });
    let labels = chunks(labels, DOCUMENTS_AT_ONCE).then(move |ids| {
        progress.advance(ids.len());
        others(record, ids)
    });
    Ok(assets.chain(labels).boxed())
}
