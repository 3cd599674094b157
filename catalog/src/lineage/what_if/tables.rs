//! The tables that a change touches, as they are and as they would be.
//!
//! An entry stands for a name, since names are what SQL reads: after a swap, another table is
//! behind it.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem::take,
    ops::{Index, IndexMut},
};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use veinway_lineage::{Ddl, DdlChange, TableDefinition};
use veinway_model::{AssetId, CasePolicy, EdgeId, Path};

use super::shape::{Presence, Shape};
use crate::{
    Asset, Result,
    assets::{columns_of, names, path_of},
    lineage::binding::{Vicinity, bind},
    store::Scope,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct TableKey(usize);

/// What has an effect on tables.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Author {
    Proposal,
    Consumer(usize),
    /// An edge drawn by hand, as one of its two ends sees it.
    Drawn(EdgeId, TableKey),
}

/// What would become of a table's rows, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rows {
    Differ,
    Stale,
    /// It is a view that would fail.
    Unreadable,
}

/// What one author would do to one table.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Effect {
    pub shape: Option<Shape>,
    /// The columns, in lower case, whose values would change.
    pub values: BTreeSet<String>,
    pub rows: Option<Rows>,
}

impl Effect {
    pub fn on_rows(rows: Rows) -> Self {
        Self { rows: Some(rows), ..Self::default() }
    }
}

pub(super) struct Table {
    pub name: Path,
    pub asset: Option<Asset>,
    pub now: Shape,
    /// After the proposed DDL.
    pub proposed: Shape,
    /// The proposed DDL drops it or defines it anew, so that a view's recorded SQL is void.
    pub is_redefined: bool,
    /// The proposed DDL puts a view in the place of a table.
    pub becomes_view: bool,
    /// Where the proposed DDL moves the table that is here now.
    pub moved_to: Option<TableKey>,
    /// Each with the path along which the change reaches its author.
    effects: BTreeMap<Author, (Effect, Vec<AssetId>)>,
}

/// A table as one consumer would find it.
pub(super) struct Outlook<'a> {
    pub key: TableKey,
    pub name: &'a Path,
    pub now: &'a Shape,
    pub then: Shape,
    pub values: BTreeSet<&'a str>,
    pub rows: Option<Rows>,
    pub becomes_view: bool,
    /// The new name of each renamed column that `then` shows under its old one.
    pub followed: BTreeMap<String, String>,
    /// From the changed table to this one.
    pub path: Vec<AssetId>,
}

impl Outlook<'_> {
    pub fn is_reshaped(&self) -> bool {
        self.then != *self.now
    }

    pub fn is_altered(&self) -> bool {
        self.is_reshaped() || self.rows.is_some() || !self.values.is_empty()
    }
}

/// What the names in one script mean.
#[derive(Default)]
pub(super) struct Names {
    pub keys: FxHashMap<Path, TableKey>,
    /// Those that fit several tables, each with a message that lists them.
    pub ambiguous: FxHashMap<Path, String>,
}

pub(super) struct Tables<'a> {
    scope: Scope<'a>,
    all: Vec<Table>,
    by_asset: FxHashMap<AssetId, TableKey>,
    /// The names that the catalog lacks, by their last part in lower case.
    unknown: FxHashMap<String, Vec<TableKey>>,
    /// Those whose consumers are yet to be judged.
    altered: BTreeSet<TableKey>,
    affected_by: FxHashMap<Author, Vec<TableKey>>,
}

impl Index<TableKey> for Tables<'_> {
    type Output = Table;

    fn index(&self, key: TableKey) -> &Table {
        &self.all[key.0]
    }
}

impl IndexMut<TableKey> for Tables<'_> {
    fn index_mut(&mut self, key: TableKey) -> &mut Table {
        self.altered.insert(key);
        &mut self.all[key.0]
    }
}

impl Table {
    pub fn id(&self) -> Option<AssetId> {
        self.asset.as_ref().filter(|asset| asset.is_live()).map(|asset| asset.id)
    }
}

impl<'a> Tables<'a> {
    pub fn new(scope: Scope<'a>) -> Self {
        let (all, by_asset, unknown, altered, affected_by) = Default::default();
        Self { scope, all, by_asset, unknown, altered, affected_by }
    }

    /// Finds the tables behind several scripts' names.
    pub async fn bind(&mut self, scripts: &[(&[Path], Vicinity)]) -> Result<Vec<Names>> {
        let mentioned = scripts.iter().flat_map(|(names, _)| *names).collect_vec();
        let matches = names::ending_in(self.scope, mentioned).await?;
        let mut bound = Vec::new();
        for (names, near) in scripts {
            bound.push(bind(self.scope, &matches, names, *near).await?);
        }
        self.open(bound.iter().flatten().filter_map(|found| found.table.clone()).collect()).await?;

        let mut all = Vec::new();
        for bindings in bound {
            let mut names = Names::default();
            for binding in bindings {
                let known = binding.table.map(|table| self.by_asset[&table.id]);
                let key = known.unwrap_or_else(|| self.unknown(&binding.name));
                names
                    .ambiguous
                    .extend(binding.diagnostic.map(|d| (binding.name.clone(), d.message)));
                names.keys.insert(binding.name, key);
            }
            all.push(names);
        }
        Ok(all)
    }

    pub async fn open(&mut self, mut datasets: Vec<Asset>) -> Result<()> {
        datasets.retain(|dataset| !self.by_asset.contains_key(&dataset.id));
        let ids = datasets.iter().map(|dataset| dataset.id).collect_vec();
        let mut columns = columns_of(self.scope, &ids).await?;
        for dataset in datasets.into_iter().unique_by(|dataset| dataset.id) {
            let shape = Shape::of(&dataset, &columns.remove(&dataset.id).unwrap_or_default());
            let (id, name) = (dataset.id, path_of(&dataset));
            let key = self.add(name, Some(dataset), shape);
            self.by_asset.insert(id, key);
        }
        Ok(())
    }

    pub fn key_of(&self, dataset: AssetId) -> Option<TableKey> {
        self.by_asset.get(&dataset).copied()
    }

    fn unknown(&mut self, name: &Path) -> TableKey {
        let (last, case) = (name.name().to_lowercase(), CasePolicy::Insensitive);
        let fits = |key: &&TableKey| {
            self[**key].name.ends_with(name, case) || name.ends_with(&self[**key].name, case)
        };
        if let Some(key) = self.unknown.get(&last).into_iter().flatten().find(fits) {
            return *key;
        }
        let key = self.add(name.clone(), None, Shape::default());
        self.unknown.entry(last).or_default().push(key);
        key
    }

    fn add(&mut self, name: Path, asset: Option<Asset>, now: Shape) -> TableKey {
        let (proposed, effects) = (now.clone(), BTreeMap::new());
        self.all.push(Table {
            name,
            asset,
            now,
            proposed,
            is_redefined: false,
            becomes_view: false,
            moved_to: None,
            effects,
        });
        TableKey(self.all.len() - 1)
    }

    pub fn take_altered(&mut self) -> Vec<TableKey> {
        take(&mut self.altered).into_iter().collect()
    }

    /// Replaces all that `author` does. The change reaches it along `path`.
    pub fn affect(
        &mut self,
        author: Author,
        mut effects: BTreeMap<TableKey, Effect>,
        path: &[AssetId],
    ) {
        effects.retain(|_, effect| *effect != Effect::default());
        let earlier = self.affected_by.insert(author, effects.keys().copied().collect());
        for key in earlier.into_iter().flatten().filter(|key| !effects.contains_key(key)) {
            self[key].effects.remove(&author);
        }
        for (key, effect) in effects {
            if self[key].effects.get(&author).is_none_or(|(known, _)| *known != effect) {
                self[key].effects.insert(author, (effect, path.to_vec()));
            }
        }
    }

    /// The table with every effect on it but those of `viewer`.
    pub fn outlook(&self, key: TableKey, viewer: Author) -> Outlook<'_> {
        let table = &self[key];
        let others = table.effects.iter().filter(|(author, _)| **author != viewer);
        let (effects, paths): (Vec<_>, Vec<_>) =
            others.map(|(_, (effect, path))| (effect, path)).unzip();
        let remade = effects.iter().find_map(|effect| effect.shape.as_ref());
        let upstream = paths.into_iter().filter(|_| table.proposed == table.now);
        let upstream = upstream.min_by_key(|path| path.len()).into_iter().flatten().copied();
        Outlook {
            key,
            name: &table.name,
            now: &table.now,
            then: remade.unwrap_or(&table.proposed).clone(),
            values: effects.iter().flat_map(|effect| &effect.values).map(String::as_str).collect(),
            rows: effects.iter().filter_map(|effect| effect.rows).max(),
            becomes_view: table.becomes_view,
            followed: BTreeMap::new(),
            path: upstream.chain(table.id()).dedup().collect(),
        }
    }
}

/// What some DDL leaves of the tables that it names.
pub(super) struct Replayed<'a> {
    pub shapes: BTreeMap<TableKey, Shape>,
    /// The steps that could not be taken, each with why.
    pub refused: Vec<(&'a Ddl, String)>,
}

impl Names {
    pub fn replay<'a>(&self, ddl: &'a [Ddl], start: impl Fn(TableKey) -> Shape) -> Replayed<'a> {
        let (mut shapes, mut refused) = (BTreeMap::new(), Vec::new());
        for step in ddl {
            let key = self.keys[&step.table];
            let mut shape = shapes.remove(&key).unwrap_or_else(|| start(key));
            let mut outcome = shape.apply(&step.change);
            if let DdlChange::Create(TableDefinition { like: Some(like), .. }) = &step.change {
                let like = self.keys[like];
                shape.partition_like(&shapes.get(&like).cloned().unwrap_or_else(|| start(like)));
            }
            if let (DdlChange::Rename { to }, Ok(())) = (&step.change, &outcome) {
                let new = self.keys[to];
                let holder = shapes.entry(new).or_insert_with(|| start(new));
                if holder.exists() {
                    outcome = Err(format!("cannot take the name `{to}`, which is in use"));
                } else {
                    *holder = shape.clone();
                    shape.presence = Presence::Renamed(to.clone());
                }
            }
            shapes.insert(key, shape);
            refused.extend(outcome.err().map(|reason| (step, reason)));
        }
        Replayed { shapes, refused }
    }
}
