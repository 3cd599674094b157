//! Edits assets in memory, then writes only what changed, in bulk.
//!
//! Crawls, recorded SQL and people all change assets through an [`Editor`], so that origins, names,
//! schema versions and the log are kept right in one place.

mod columns;
mod databases;
mod flush;
mod side_tables;

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use sea_orm::EntityTrait;
use veinway_entities::{asset, outranked_description};
use veinway_model::{
    Action, AssetId, AssetKind, AssetStatus, CasePolicy, Origin, Path, Properties, SourceId,
    TableFacts, column_name,
};

pub(crate) use columns::{ColumnFinder, ColumnSpec};

use super::{has_parts, path_of};
use crate::{Asset, Caller, Catalog, Result, check, store::WriteTx};

/// Within every engine's limit on the length of an index key.
const SORT_KEY_BYTES: usize = 1000;

struct Draft {
    /// As it is in the record; `None` if it is new.
    stored: Option<Asset>,
    asset: Asset,
}

pub(crate) struct Editor<'a> {
    pub tx: WriteTx<'a>,
    drafts: FxHashMap<AssetId, Draft>,
    /// Each opened dataset's columns, deleted ones included.
    columns: FxHashMap<AssetId, Vec<AssetId>>,
    outranked: FxHashMap<AssetId, BTreeMap<Origin, String>>,
    redescribed: FxHashSet<AssetId>,
    /// What the descriptions that have a history were before this editor set them.
    replaced: BTreeMap<(AssetId, Origin), Option<String>>,
    aliases: Vec<(AssetId, Path)>,
    properties: FxHashMap<(AssetId, Origin), Properties>,
    facts: FxHashMap<AssetId, TableFacts>,
    /// Datasets whose names or columns changed, so that SQL on them must be analysed again.
    reshaped: FxHashSet<AssetId>,
}

impl Catalog {
    pub(crate) async fn edit(&self, caller: &Caller, action: Action) -> Result<Editor<'_>> {
        Ok(Editor::new(self.store.write(caller, action).await?))
    }
}

impl<'a> Editor<'a> {
    pub fn new(tx: WriteTx<'a>) -> Self {
        Self {
            tx,
            drafts: Default::default(),
            columns: Default::default(),
            outranked: Default::default(),
            redescribed: Default::default(),
            replaced: Default::default(),
            aliases: Default::default(),
            properties: Default::default(),
            facts: Default::default(),
            reshaped: Default::default(),
        }
    }
}

impl std::ops::Index<AssetId> for Editor<'_> {
    type Output = Asset;

    fn index(&self, id: AssetId) -> &Asset {
        &self.drafts[&id].asset
    }
}

impl std::ops::IndexMut<AssetId> for Editor<'_> {
    fn index_mut(&mut self, id: AssetId) -> &mut Asset {
        &mut self.drafts.get_mut(&id).expect("an asset is opened before it is edited").asset
    }
}

impl Editor<'_> {
    /// Makes these assets, which were read within this transaction, editable with their columns.
    pub async fn open(&mut self, assets: Vec<Asset>) -> Result<()> {
        let unopened = assets.into_iter().filter(|asset| !self.drafts.contains_key(&asset.id));
        let mut assets = unopened.unique_by(|asset| asset.id).collect_vec();
        let datasets = assets.iter().filter(|asset| asset.kind != AssetKind::Database);
        let datasets = datasets.map(|asset| asset.id).collect_vec();
        let scope = self.tx.read();
        for column in scope.by(asset::Entity::find(), asset::Column::ParentId, datasets).await? {
            self.columns.entry(column.parent_id.unwrap_or_default()).or_default().push(column.id);
            assets.push(column);
        }
        self.open_to_describe(assets).await
    }

    /// Opens just these assets, of which no more than the descriptions may then be edited.
    pub async fn open_to_describe(&mut self, assets: Vec<Asset>) -> Result<()> {
        let scope = self.tx.read();
        let outranking = assets.iter().filter(|asset| asset.description_origin > Some(Origin::Sql));
        let outranking = outranking.map(|asset| asset.id).collect_vec();
        for row in scope.get_many::<outranked_description::Entity>(outranking).await? {
            self.outranked.entry(row.asset_id).or_default().insert(row.origin, row.description);
        }
        for asset in assets {
            self.drafts.insert(asset.id, Draft { stored: Some(asset.clone()), asset });
        }
        Ok(())
    }

    /// Opens a live asset or, for a column, its dataset.
    pub async fn open_live(&mut self, field: &'static str, id: AssetId) -> Result<()> {
        let asset = self.tx.read().live_asset(field, id).await?;
        let whole = match super::logged_as(&asset) {
            dataset if dataset != id => self.tx.read().asset(field, dataset).await?,
            _ => asset,
        };
        self.open(vec![whole]).await
    }

    pub fn create(
        &mut self,
        kind: AssetKind,
        source_id: Option<SourceId>,
        path: &Path,
        origin: Origin,
        case: CasePolicy,
    ) -> AssetId {
        let id = self.blank(kind, source_id, origin, case);
        self.rename(id, path);
        id
    }

    fn blank(
        &mut self,
        kind: AssetKind,
        source_id: Option<SourceId>,
        origin: Origin,
        case: CasePolicy,
    ) -> AssetId {
        let asset = Asset {
            tenant_id: self.tx.tenant(),
            id: self.tx.new_id(),
            kind,
            status: status_from(origin),
            origin,
            source_id,
            parent_id: None,
            name: String::new(),
            qualified_name: String::new(),
            sort_key: None,
            is_case_sensitive: case == CasePolicy::Sensitive,
            description: None,
            description_origin: None,
            table_type: None,
            has_schema: false,
            position: 0,
            data_type: None,
            is_nullable: None,
            default_value: None,
            is_primary_key: false,
            is_partition_key: false,
            created_at: self.tx.now(),
            updated_at: self.tx.now(),
        };
        let id = asset.id;
        self.drafts.insert(id, Draft { stored: None, asset });
        id
    }

    /// The former name still finds it.
    pub fn rename(&mut self, id: AssetId, path: &Path) {
        let asset = &mut self[id];
        let text = if has_parts(asset.kind) { path.to_string() } else { path.name().into() };
        if text == asset.qualified_name {
            return;
        }
        let mut sort_key = check::key(&text);
        sort_key.truncate(SORT_KEY_BYTES);
        (asset.name, asset.qualified_name, asset.sort_key) =
            (path.name().into(), text, Some(sort_key));
        for column in self.all_columns(id) {
            self.name_column(column, self[column].name.clone());
        }
    }

    pub fn name_column(&mut self, id: AssetId, name: String) {
        let dataset = &self[self[id].parent_id.unwrap_or_default()].qualified_name;
        self[id].qualified_name = column_name(dataset, &name);
        self[id].name = name;
    }

    /// Lets another name find it too.
    pub fn alias(&mut self, id: AssetId, name: Path) {
        if name != path_of(&self[id]) {
            self.aliases.push((id, name));
        }
    }

    /// Makes `origin` the one that decides what it is, and brings it back if it was deleted.
    pub fn claim(&mut self, id: AssetId, origin: Origin) {
        for id in self.schema(id).into_iter().filter(|_| !self[id].is_live()).collect_vec() {
            self[id].status = status_from(self[id].origin);
        }
        (self[id].origin, self[id].status) = (origin, status_from(origin));
    }

    pub fn move_to(&mut self, id: AssetId, source: Option<SourceId>) {
        for id in self.all_columns(id).into_iter().chain([id]) {
            self[id].source_id = source;
        }
    }

    /// Its columns go with it, and are told from ones dropped earlier by sharing its `updated_at`.
    pub fn delete(&mut self, id: AssetId) {
        if self[id].is_live() {
            for id in self.schema(id).into_iter().chain([id]) {
                (self[id].status, self[id].updated_at) = (AssetStatus::Deleted, self.tx.now());
            }
        }
    }

    /// Replaces what `origin` says of it. The highest origin's text is the one on the row.
    pub fn describe(&mut self, id: AssetId, origin: Origin, text: Option<&str>) {
        let text = text.filter(|text| !text.trim().is_empty());
        let asset = &self[id];
        if asset.description_origin.zip(asset.description.as_deref()) == Some(origin).zip(text)
            && !self.outranked.contains_key(&id)
        {
            return;
        }
        let outranked = self.outranked.remove(&id).unwrap_or_default();
        let mut all = outranked.clone();
        let asset = &mut self[id];
        all.extend(asset.description_origin.zip(asset.description.take()));
        let before = match text {
            // A source's comment may hold a NUL, which Postgres can't store.
            Some(text) => all.insert(origin, text.replace('\0', "")),
            None => all.remove(&origin),
        };
        (asset.description_origin, asset.description) = all.pop_last().unzip();
        // Other origins' texts live on in their sources, and so does a text that is first pushed.
        if origin == Origin::Person || (origin == Origin::Api && before.is_some()) {
            self.replaced.entry((id, origin)).or_insert(before);
        }
        if all != outranked {
            self.redescribed.insert(id);
        }
        if !all.is_empty() {
            self.outranked.insert(id, all);
        }
    }

    pub fn descriptions(&self, id: AssetId) -> BTreeMap<Origin, String> {
        let mut all = self.outranked.get(&id).cloned().unwrap_or_default();
        all.extend(self[id].description_origin.zip(self[id].description.clone()));
        all
    }

    /// Gives `to` each origin's description of `from`, where it has none from that origin.
    pub fn inherit_descriptions(&mut self, from: AssetId, to: AssetId) {
        let mut inherited = self.descriptions(from);
        inherited.extend(self.descriptions(to));
        for (origin, text) in inherited {
            self.describe(to, origin, Some(&text));
        }
    }

    pub fn set_properties(&mut self, id: AssetId, origin: Origin, properties: Properties) {
        self.properties.insert((id, origin), properties);
    }

    pub fn set_facts(&mut self, id: AssetId, facts: TableFacts) {
        self.facts.insert(id, facts);
    }
}

fn status_from(origin: Origin) -> AssetStatus {
    if origin == Origin::Sql { AssetStatus::Inferred } else { AssetStatus::Active }
}
