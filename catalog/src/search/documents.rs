//! From rows of the record to what search knows them by.

use itertools::{Itertools, chain};
use veinway_entities::{Tenanted, alert, audit_entry, owner, tag, term};
use veinway_model::{AssetId, search::SearchKind};
use veinway_search::Document;

use super::{
    Found,
    assets::{self, AssetText},
};
use crate::{
    Named, Result,
    assets::rows_of_assets,
    store::{Scope, grouped, keyed},
};

/// How many of its subjects an audit entry is found by.
const AUDIT_SUBJECTS: usize = 20;

/// Whatever these ids are, if they still exist.
pub(super) async fn load(record: Scope<'_>, ids: &[(SearchKind, i64)]) -> Result<Vec<Found>> {
    async fn rows<E: Tenanted>(
        record: Scope<'_>,
        ids: Vec<i64>,
        found: fn(E::Model) -> Found,
    ) -> Result<Vec<Found>> {
        Ok(record.get_many::<E>(ids).await?.into_iter().map(found).collect())
    }

    let (mut found, mut assets) = (Vec::new(), Vec::new());
    for (kind, ids) in grouped(ids.iter().copied()) {
        found.extend(match kind {
            SearchKind::Tag => rows::<tag::Entity>(record, ids, Found::Tag).await?,
            SearchKind::Term => rows::<term::Entity>(record, ids, Found::Term).await?,
            SearchKind::Owner => rows::<owner::Entity>(record, ids, Found::Owner).await?,
            SearchKind::Alert => rows::<alert::Entity>(record, ids, Found::Alert).await?,
            SearchKind::Audit => rows::<audit_entry::Entity>(record, ids, Found::Audit).await?,
            _ => {
                assets.extend(ids.into_iter().map(AssetId));
                continue;
            }
        });
    }
    found.extend(rows_of_assets(record, &assets).await?.into_values().map(Found::Asset));
    found.retain(|found| found.asset().is_none_or(|asset| asset.is_live()));
    Ok(found)
}

/// A document for each, in any order.
pub(super) async fn describe(record: Scope<'_>, found: &[Found]) -> Result<Vec<Document>> {
    let assets = found.iter().filter_map(Found::asset).map(AssetText::from).collect_vec();
    let columns = assets::by_dataset(&AssetText::columns_of(record, &assets).await?);
    let assets = assets::describe(record, assets, columns).await?;
    Ok(chain!(assets, others(record, found).await?).collect())
}

/// The same, with only what a highlight can show.
pub(super) async fn texts(record: Scope<'_>, found: &[Found]) -> Result<Vec<Document>> {
    let assets =
        assets::texts(record, &found.iter().filter_map(Found::asset).collect_vec()).await?;
    Ok(chain!(assets, others(record, found).await?).collect())
}

async fn others(record: Scope<'_>, found: &[Found]) -> Result<Vec<Document>> {
    let steward = |found: &Found| if let Found::Term(term) = found { term.owner_id } else { None };
    let stewards = found.iter().filter_map(steward).collect_vec();
    let stewards = keyed(record.get_many::<owner::Entity>(stewards).await?, Named::id);
    let others = found.iter().filter_map(|found| {
        let named = Document::new(found.id(), found.kind(), found.name());
        Some(match found {
            Found::Asset(_) => return None,
            Found::Alert(alert) => Document { description: Some(alert.message.clone()), ..named },
            Found::Audit(entry) => {
                let subjects = entry.subjects.iter().take(AUDIT_SUBJECTS);
                let subjects = subjects.map(|subject| &subject.name).join(", ");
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
        })
    });
    Ok(others.collect())
}
