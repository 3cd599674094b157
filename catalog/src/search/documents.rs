//! From rows of the record to what search knows them by.

use futures::{StreamExt, TryStreamExt, stream, stream::BoxStream};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use sea_orm::EntityTrait;
use strum::VariantArray;
use veinway_entities::{alert, asset, asset_detail, audit_entry, owner, source, tag, term};
use veinway_model::{AssetKind, Changes, search::SearchKind};
use veinway_search::{ColumnText, Document};

use super::Found;
use crate::{
    Asset, Cursor, Named, Owner, Paging, Progress, Result, Tag, Term,
    assets::columns_of,
    labels::linked,
    store::{Order, Scope, grouped, keyed},
};

/// About 5,000 documents, with their columns.
const DATASETS_AT_ONCE: usize = 250;

#[derive(Default)]
pub(crate) struct Writes {
    pub upserts: Vec<Document>,
    pub deletes: Vec<i64>,
}

pub(crate) type Batches<'a> = BoxStream<'a, Result<Writes>>;

/// Whatever these ids are, if they still exist.
pub(super) async fn load(record: Scope<'_>, ids: &[(SearchKind, i64)]) -> Result<Vec<Found>> {
    let table = |kind| match kind {
        SearchKind::Tag
        | SearchKind::Term
        | SearchKind::Owner
        | SearchKind::Alert
        | SearchKind::Audit => kind,
        _ => SearchKind::Table,
    };
    let mut ids = grouped(ids.iter().map(|(kind, id)| (table(*kind), *id)));
    let mut of = |kind| ids.remove(&kind).unwrap_or_default();
    let assets = record.get_many::<asset::Entity>(of(SearchKind::Table)).await?;
    let mut found = assets.into_iter().filter(Asset::is_live).map(Found::Asset).collect_vec();
    found.extend(
        record.get_many::<tag::Entity>(of(SearchKind::Tag)).await?.into_iter().map(Found::Tag),
    );
    found.extend(
        record.get_many::<term::Entity>(of(SearchKind::Term)).await?.into_iter().map(Found::Term),
    );
    found.extend(
        record
            .get_many::<owner::Entity>(of(SearchKind::Owner))
            .await?
            .into_iter()
            .map(Found::Owner),
    );
    found.extend(
        record
            .get_many::<alert::Entity>(of(SearchKind::Alert))
            .await?
            .into_iter()
            .map(Found::Alert),
    );
    found.extend(
        record
            .get_many::<audit_entry::Entity>(of(SearchKind::Audit))
            .await?
            .into_iter()
            .map(Found::Audit),
    );
    Ok(found)
}

/// A document for each, in order.
pub(super) async fn describe(record: Scope<'_>, found: &[Found]) -> Result<Vec<Document>> {
    let assets = found.iter().filter_map(Found::asset);
    let datasets =
        assets.filter(|asset| !matches!(asset.kind, AssetKind::Column | AssetKind::Database));
    let columns = columns_of(record, &datasets.map(|asset| asset.id).collect_vec()).await?;
    let columns = columns.values().flatten().collect_vec();
    describe_with(record, found, &columns).await
}

async fn describe_with(
    record: Scope<'_>,
    found: &[Found],
    columns: &[&Asset],
) -> Result<Vec<Document>> {
    let assets = found.iter().filter_map(Found::asset).collect_vec();
    let ids = assets.iter().map(|asset| asset.id).collect_vec();
    let (tags, terms) = (linked::<Tag>(record, &ids).await?, linked::<Term>(record, &ids).await?);
    let owners = linked::<Owner>(record, &ids).await?;
    let sources = assets.iter().filter_map(|asset| asset.source_id).collect_vec();
    let sources = keyed(record.get_many::<source::Entity>(sources).await?, Named::id);
    let stewards = found
        .iter()
        .filter_map(|found| if let Found::Term(term) = found { term.owner_id } else { None });
    let stewards =
        keyed(record.get_many::<owner::Entity>(stewards.collect_vec()).await?, Named::id);
    let services =
        assets.iter().filter(|asset| matches!(asset.kind, AssetKind::Api | AssetKind::Application));
    let details = record
        .get_many::<asset_detail::Entity>(services.map(|asset| asset.id).collect_vec())
        .await?;
    let details = keyed(details, |detail| detail.asset_id);

    // Twice up: from a column to its table, and from there to its database.
    let mut above = rustc_hash::FxHashMap::from_iter(
        assets.iter().filter(|a| a.kind != AssetKind::Column).map(|a| (a.id, (*a).clone())),
    );
    for _ in 0..2 {
        let parents =
            assets.iter().copied().chain(above.values()).filter_map(|asset| asset.parent_id);
        let missing = parents.filter(|id| !above.contains_key(id)).collect_vec();
        above.extend(keyed(record.get_many::<asset::Entity>(missing).await?, |asset| asset.id));
    }
    let database = |asset: &Asset| {
        let mut outwards = std::iter::successors(Some(asset), |asset| above.get(&asset.parent_id?));
        outwards
            .find(|asset| asset.kind == AssetKind::Database)
            .map(|database| database.qualified_name.clone())
    };
    let texts = columns.iter().map(|column| {
        (
            column.parent_id,
            ColumnText { name: column.name.clone(), comment: column.description.clone() },
        )
    });
    let mut texts = grouped(texts);

    let document = |found: &Found| {
        let named = Document::new(found.id(), found.kind(), found.name());
        match found {
            Found::Asset(asset) => {
                let glossary = terms.get(&asset.id).into_iter().flatten();
                let synonyms = glossary.flat_map(|term| term.synonyms.iter().chain([&term.name]));
                let handles = details
                    .get(&asset.id)
                    .into_iter()
                    .flat_map(|detail| detail.code.iter().chain(&detail.url));
                Document {
                    parent: asset
                        .parent_id
                        .filter(|_| asset.kind == AssetKind::Column)
                        .map(i64::from),
                    qualified_name: asset.qualified_name.clone(),
                    description: asset.description.clone(),
                    columns: texts.remove(&Some(asset.id)).unwrap_or_default(),
                    synonyms: synonyms.chain(handles).cloned().collect(),
                    source: asset.source_id.and_then(|id| Some(sources.get(&id)?.name.clone())),
                    database: database(asset),
                    tags: names(tags.get(&asset.id)),
                    terms: names(terms.get(&asset.id)),
                    owners: names(owners.get(&asset.id)),
                    status: Some(asset.status),
                    ..named
                }
            }
            Found::Alert(alert) => Document { description: Some(alert.message.clone()), ..named },
            Found::Audit(entry) => {
                let subjects =
                    entry.subjects.iter().take(20).map(|subject| &subject.name).join(", ");
                Document { description: Some(format!("{}: {subjects}", entry.actor)), ..named }
            }
            Found::Tag(tag) => Document { description: tag.description.clone(), ..named },
            Found::Owner(owner) => Document {
                synonyms: owner.display_name.iter().chain(&owner.email).cloned().collect(),
                ..named
            },
            Found::Term(term) => Document {
                description: term.definition.clone(),
                synonyms: term.synonyms.0.clone(),
                owners: Vec::from_iter(
                    term.owner_id.and_then(|id| Some(stewards.get(&id)?.name.clone())),
                ),
                ..named
            },
        }
    };
    Ok(found.iter().map(document).collect())
}

fn names<N: Named>(labels: Option<&Vec<N>>) -> Vec<String> {
    labels.into_iter().flatten().map(|label| label.name().into()).collect()
}

/// What to write for these assets, none of them a column, and for all of their columns.
async fn with_columns(record: Scope<'_>, mut assets: Vec<Asset>) -> Result<Writes> {
    let datasets = assets
        .iter()
        .filter(|asset| asset.kind != AssetKind::Database)
        .map(|asset| asset.id)
        .collect_vec();
    assets.extend(record.by(asset::Entity::find(), asset::Column::ParentId, datasets).await?);
    let deletes = assets.iter().filter(|asset| !asset.is_live()).map(|asset| asset.id.0).collect();
    let found = assets.into_iter().filter(Asset::is_live).map(Found::Asset).collect_vec();
    let columns = found
        .iter()
        .filter_map(Found::asset)
        .filter(|asset| asset.kind == AssetKind::Column)
        .collect_vec();
    Ok(Writes { upserts: describe_with(record, &found, &columns).await?, deletes })
}

/// What to write for things other than assets, which leave no row when they are deleted.
async fn others(record: Scope<'_>, ids: Vec<(SearchKind, i64)>) -> Result<Writes> {
    let upserts = describe(record, &load(record, &ids).await?).await?;
    let existing: FxHashSet<_> = upserts.iter().map(|document| document.id).collect();
    Ok(Writes {
        upserts,
        deletes: ids.into_iter().map(|(_, id)| id).filter(|id| !existing.contains(id)).collect(),
    })
}

/// What to write so that an index holds these changes.
pub(crate) fn changed<'a>(record: Scope<'a>, changes: &Changes) -> Batches<'a> {
    let assets = changes
        .assets
        .iter()
        .copied()
        .collect_vec()
        .chunks(DATASETS_AT_ONCE)
        .map(<[_]>::to_vec)
        .collect_vec();
    let assets = stream::iter(assets).then(move |ids| async move {
        with_columns(record, record.get_many::<asset::Entity>(ids).await?).await
    });
    let labels = itertools::chain!(
        changes.tags.iter().map(|id| (SearchKind::Tag, id.0)),
        changes.terms.iter().map(|id| (SearchKind::Term, id.0)),
        changes.owners.iter().map(|id| (SearchKind::Owner, id.0)),
        changes.alerts.iter().map(|id| (SearchKind::Alert, id.0)),
        changes.audit.iter().map(|id| (SearchKind::Audit, id.0)),
    );
    let labels = stream::once(others(record, labels.collect()));
    assets
        .chain(labels)
        .try_filter(|writes| std::future::ready(writes.upserts.len() + writes.deletes.len() > 0))
        .boxed()
}

/// What to write so that an index holds everything of these kinds.
pub(crate) async fn of_kinds<'a>(
    record: Scope<'a>,
    kinds: &[SearchKind],
    progress: &'a Progress,
) -> Result<Batches<'a>> {
    let is_wanted =
        |kind: &AssetKind| kinds.contains(&(*kind).into()) || kinds.contains(&SearchKind::Column);
    let asset_kinds = AssetKind::VARIANTS.iter().copied().filter(is_wanted).collect_vec();
    progress.expect(record.counts(vec![record.of_kinds(&asset_kinds)]).await?[0] as usize);
    let of_kind = move |kind| {
        stream::try_unfold(Some(None::<Cursor>), move |next| async move {
            let Some(after) = next else { return Ok(None) };
            let paging = Paging { first: DATASETS_AT_ONCE, after, with_total: false };
            let by_name = Order::ByKey(asset::Column::SortKey, asset::Column::Id);
            let mut page = record.page(record.of_kinds(&[kind]), by_name, &paging).await?;
            progress.advance(page.items.len());
            let next = page.has_next.then(|| page.cursors.pop());
            Ok(Some((with_columns(record, page.items).await?, next)))
        })
    };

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
        labels.extend(ids.chunks(5_000).map(|ids| ids.iter().map(|id| (kind, *id)).collect_vec()));
    }
    let labels = stream::iter(labels).then(move |ids| others(record, ids));
    Ok(stream::iter(asset_kinds).flat_map(of_kind).chain(labels).boxed())
}
