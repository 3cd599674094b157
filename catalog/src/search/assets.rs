//! The documents of assets. A full sync makes millions, so only the text that they need is read.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect, QueryTrait};
use veinway_entities::{
    asset::{Column, Entity},
    asset_detail, source,
};
use veinway_model::{AssetId, AssetKind, AssetStatus, SourceId};
use veinway_search::{ColumnText, Document};

use crate::{
    Asset, AssetDetail, Label, Named, Owner, Result, Tag, Term,
    assets::columns_of,
    labels::{carried, linked},
    store::{Scope, grouped, keyed},
};

/// For more assets than this, it pays to first ask which of them have any label.
const MANY: usize = 500;

/// The part of an asset's row that search knows.
pub(super) struct AssetText {
    pub id: AssetId,
    kind: AssetKind,
    status: AssetStatus,
    source: Option<SourceId>,
    parent: Option<AssetId>,
    name: String,
    qualified_name: String,
    description: Option<String>,
}

impl From<&Asset> for AssetText {
    fn from(asset: &Asset) -> Self {
        let Asset {
            id,
            kind,
            status,
            source_id: source,
            parent_id: parent,
            name,
            qualified_name,
            description,
            ..
        } = asset.clone();
        Self { id, kind, status, source, parent, name, qualified_name, description }
    }
}

impl AssetText {
    /// Those whose `column` is one of `ids`, which must be the tenant's own.
    pub async fn by(record: Scope<'_>, column: Column, ids: Vec<AssetId>) -> Result<Vec<Self>> {
        use Column::*;
        let columns = [Id, Kind, Status, SourceId, ParentId, Name, QualifiedName, Description];
        let mut texts = Vec::new();
        for among in record.among(column, ids.into_iter().unique().map_into().collect()) {
            let select = Entity::find().select_only().columns(columns).filter(among);
            for row in record.rows(select.into_query()).await? {
                let (id, kind, status, source, parent, name, qualified_name, description) =
                    row.try_get_many_by_index()?;
                texts.push(Self {
                    id,
                    kind,
                    status,
                    source,
                    parent,
                    name,
                    qualified_name,
                    description,
                });
            }
        }
        Ok(texts)
    }

    /// The columns of these assets, deleted ones included.
    pub async fn columns_of(record: Scope<'_>, assets: &[Self]) -> Result<Vec<Self>> {
        let datasets = assets.iter().filter(|asset| has_columns(asset.kind));
        let datasets = datasets.map(|asset| asset.id).collect_vec();
        let mut columns = Self::by(record, Column::ParentId, datasets).await?;
        columns.retain(|column| column.kind == AssetKind::Column);
        columns.sort_unstable_by_key(|column| column.id);
        Ok(columns)
    }

    pub fn is_live(&self) -> bool {
        self.status != AssetStatus::Deleted
    }

    fn column_of(&self) -> Option<AssetId> {
        self.parent.filter(|_| self.kind == AssetKind::Column)
    }
}

fn has_columns(kind: AssetKind) -> bool {
    !matches!(kind, AssetKind::Column | AssetKind::Database)
}

/// The live ones among `columns`, as text of their datasets.
pub(super) fn by_dataset(columns: &[AssetText]) -> FxHashMap<AssetId, Vec<ColumnText>> {
    grouped(columns.iter().filter(|column| column.is_live()).filter_map(|column| {
        let text = ColumnText { name: column.name.clone(), comment: column.description.clone() };
        Some((column.parent?, text))
    }))
}

pub(super) async fn describe(
    record: Scope<'_>,
    assets: Vec<AssetText>,
    mut columns: FxHashMap<AssetId, Vec<ColumnText>>,
) -> Result<Vec<Document>> {
    let ids = assets.iter().map(|asset| asset.id).collect_vec();
    let (tags, terms) = (labels::<Tag>(record, &ids).await?, labels::<Term>(record, &ids).await?);
    let owners = labels::<Owner>(record, &ids).await?;
    let sources = assets.iter().filter_map(|asset| asset.source).dedup().collect_vec();
    let sources = keyed(record.get_many::<source::Entity>(sources).await?, Named::id);
    let details =
        details(record, assets.iter().map(|asset| (asset.id, asset.kind)).collect()).await?;
    let databases = databases(record, &assets).await?;

    let document = |asset: AssetText| {
        let (id, columns) = (asset.id, columns.remove(&asset.id).unwrap_or_default());
        Document {
            source: asset.source.and_then(|id| Some(sources.get(&id)?.name.clone())),
            database: databases.get(&asset.column_of().unwrap_or(id)).cloned(),
            tags: names(tags.get(&id)),
            terms: names(terms.get(&id)),
            owners: names(owners.get(&id)),
            ..worded(asset, columns, terms.get(&id), details.get(&id))
        }
    };
    Ok(assets.into_iter().map(document).collect())
}

/// Documents that have only the texts that a highlight can show.
pub(super) async fn texts(record: Scope<'_>, assets: &[&Asset]) -> Result<Vec<Document>> {
    let datasets = assets.iter().filter(|asset| has_columns(asset.kind)).map(|asset| asset.id);
    let mut columns = columns_of(record, &datasets.collect_vec()).await?;
    let carriers = assets.iter().copied().map_into().collect_vec();
    let terms = carried::<Term>(record, &carriers).await?;
    let details =
        details(record, assets.iter().map(|asset| (asset.id, asset.kind)).collect()).await?;
    let document = |&asset: &&Asset| {
        let columns = columns.remove(&asset.id).into_iter().flatten();
        let columns = columns.map(|it| ColumnText { name: it.name, comment: it.description });
        worded(asset.into(), columns.collect(), terms.get(&asset.into()), details.get(&asset.id))
    };
    Ok(assets.iter().map(document).collect())
}

fn worded(
    asset: AssetText,
    columns: Vec<ColumnText>,
    terms: Option<&Vec<Term>>,
    detail: Option<&AssetDetail>,
) -> Document {
    let glossary = terms.into_iter().flatten();
    let synonyms = glossary.flat_map(|term| term.synonyms.iter().chain([&term.name]));
    let handles = detail.into_iter().flat_map(|it| it.code.iter().chain(&it.url));
    Document {
        parent: asset.column_of().map(i64::from),
        qualified_name: asset.qualified_name,
        description: asset.description,
        columns,
        synonyms: synonyms.chain(handles).cloned().collect(),
        status: Some(asset.status),
        ..Document::new(asset.id.0, asset.kind.into(), &asset.name)
    }
}

/// Those of the assets that are also known by a code or a URL.
async fn details(
    record: Scope<'_>,
    assets: Vec<(AssetId, AssetKind)>,
) -> Result<FxHashMap<AssetId, AssetDetail>> {
    let is_service = |kind| matches!(kind, AssetKind::Api | AssetKind::Application);
    let ids = assets.into_iter().filter_map(|(id, kind)| is_service(kind).then_some(id));
    let details = record.get_many::<asset_detail::Entity>(ids.collect_vec()).await?;
    Ok(keyed(details, |detail| detail.asset_id))
}

/// The name of the database that each asset is or lies in, where a column stands for its dataset.
async fn databases(record: Scope<'_>, assets: &[AssetText]) -> Result<FxHashMap<AssetId, String>> {
    let (columns, others): (Vec<_>, Vec<_>) =
        assets.iter().partition(|asset| asset.kind == AssetKind::Column);
    let known: FxHashSet<_> = others.iter().map(|asset| asset.id).collect();
    let missing =
        columns.iter().filter_map(|column| column.parent).filter(|id| !known.contains(id));
    let datasets = AssetText::by(record, Column::Id, missing.collect()).await?;
    let place = |asset: &AssetText| match asset.kind {
        AssetKind::Database => Some((asset.id, asset.id)),
        _ => Some((asset.id, asset.parent?)),
    };
    let places = others.into_iter().chain(&datasets).filter_map(place).collect_vec();
    let found = AssetText::by(record, Column::Id, places.iter().map(|place| place.1).collect());
    let found = keyed(found.await?, |database| database.id);
    let named = |(asset, database)| Some((asset, found.get(&database)?.qualified_name.clone()));
    Ok(places.into_iter().filter_map(named).collect())
}

/// The labels of at least these assets. A batch's ids lie close together and few columns have a
/// label, so one look at their range saves a lookup for each.
async fn labels<L: Label>(
    record: Scope<'_>,
    ids: &[AssetId],
) -> Result<FxHashMap<AssetId, Vec<L>>> {
    if ids.len() > MANY
        && let Some((&first, &last)) = ids.iter().minmax().into_option()
    {
        let links = L::Links::find().select_only().column(L::ASSET);
        let links = links.filter(L::ASSET.between(first, last)).limit(ids.len() as u64);
        let rows = record.rows(links.into_query()).await?;
        if rows.len() < ids.len() {
            let carriers: Vec<_> = rows.iter().map(|row| row.try_get_by_index(0)).try_collect()?;
            return linked(record, &carriers).await;
        }
    }
    linked(record, ids).await
}

fn names<N: Named>(labels: Option<&Vec<N>>) -> Vec<String> {
    labels.into_iter().flatten().map(|label| label.name().into()).collect()
}
