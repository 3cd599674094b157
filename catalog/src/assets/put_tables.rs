//! Tables that are declared through the API.

use std::collections::hash_map::Entry;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use veinway_entities::{Json, table_detail};
use veinway_model::{
    Action, AssetId, AssetKind, CasePolicy, Origin, Path, SourceId, Storage, TableFacts, TableType,
    input::PutTableInput,
};

use super::{
    Editor,
    declare::Declaration,
    names::{self, Matches},
};
use crate::{
    Asset, Caller, Catalog, Error, Result, check,
    store::{Scope, keyed},
};

/// Keeps one call from holding the write lock for long.
const MAX_COLUMNS_AT_ONCE: usize = 50_000;

impl Catalog {
    /// Creates or updates all of these in one commit, or none.
    pub async fn put_tables(
        &self,
        caller: &Caller,
        inputs: Vec<PutTableInput>,
    ) -> Result<Vec<Asset>> {
        caller.authorize(Action::PutAsset)?;
        check::list("inputs", &inputs)?;
        let columns = inputs.iter().flat_map(|input| &input.columns).map(Vec::len).sum();
        check::at_most("inputs", columns, MAX_COLUMNS_AT_ONCE, "columns")?;
        let tables: Vec<Declared> = inputs.into_iter().map(Declared::check).try_collect()?;
        if let Some(twice) = tables.iter().duplicates_by(|table| table.key()).next() {
            return Err(Error::bad_input("name", format!("`{}` is there twice", twice.path)));
        }

        let mut editor = self.edit(caller, Action::PutAsset).await?;
        let places = locate(editor.tx.read(), &tables).await?;
        let known = places.iter().filter_map(|place| place.known.clone()).collect_vec();
        editor.open(known).await?;
        let (mut ids, mut storages) = (Vec::new(), Vec::new());
        for (mut table, place) in tables.into_iter().zip(places) {
            let id = table.claim(&mut editor, place)?;
            storages.extend(table.storage.take().map(|storage| (id, storage)));
            table.declaration.apply(&mut editor, id)?;
            ids.push(id);
        }
        set_storage(&mut editor, storages).await?;
        self.finish_all(caller, editor, &ids).await
    }
}

/// An input that has passed every check that needs no look at the record.
struct Declared {
    path: Path,
    source: Option<String>,
    table_type: Option<TableType>,
    storage: Option<Storage>,
    declaration: Declaration,
}

/// What the record has for a declared table.
struct Place {
    source: Option<SourceId>,
    known: Option<Asset>,
}

impl Declared {
    fn check(input: PutTableInput) -> Result<Self> {
        let PutTableInput { name, source, description, columns, table_type, storage, properties } =
            input;
        let path = check::path("name", &name)?;
        check::text("storage", serde_json::to_string(&Json(storage.clone())).ok().as_ref())?;
        let properties = check::properties(properties)?;
        let declaration = Declaration { description, properties, columns };
        declaration.check()?;
        Ok(Self { path, source, table_type, storage, declaration })
    }

    /// The same for every spelling of one table's name.
    fn key(&self) -> (String, Option<Vec<u8>>) {
        (self.path.to_string().to_lowercase(), self.source.as_deref().map(check::key))
    }

    /// Makes the table or, unless a crawl decides what it is, takes it over.
    fn claim(&self, editor: &mut Editor<'_>, Place { source, known }: Place) -> Result<AssetId> {
        let (path, case) = (&self.path, CasePolicy::Insensitive);
        let id = match known {
            Some(table) => table.id,
            None => editor.create(AssetKind::Table, source, path, Origin::Api, case),
        };
        if editor[id].origin != Origin::Crawl || !editor[id].is_live() {
            editor.claim(id, Origin::Api);
            editor.move_to(id, source.or(editor[id].source_id));
            editor[id].table_type = self.table_type.or(editor[id].table_type);
        } else if self.table_type.is_some() || self.storage.is_some() {
            let cause = format!("`{path}` is crawled, so its source decides its type and storage");
            return Err(Error::conflict(cause));
        }
        Ok(id)
    }
}

async fn locate(scope: Scope<'_>, tables: &[Declared]) -> Result<Vec<Place>> {
    let paths = tables.iter().map(|table| &table.path).collect_vec();
    let matches = names::exactly(scope, paths).await?;
    let (mut sources, mut places) = (FxHashMap::default(), Vec::new());
    for table in tables {
        let source = match sources.entry(&table.source) {
            Entry::Occupied(seen) => *seen.get(),
            Entry::Vacant(new) => {
                let source = scope.source_called(table.source.as_deref()).await?;
                *new.insert(source.map(|source| source.id))
            }
        };
        places.push(Place { source, known: existing(scope, &matches, source, &table.path).await? });
    }
    Ok(places)
}

/// Replaces these tables' storage, and keeps their other facts.
async fn set_storage(editor: &mut Editor<'_>, storages: Vec<(AssetId, Storage)>) -> Result<()> {
    let ids = storages.iter().map(|(id, _)| *id).collect_vec();
    let stored = editor.tx.read().get_many::<table_detail::Entity>(ids).await?;
    let mut stored = keyed(stored, |row| row.asset_id);
    for (id, storage) in storages {
        let facts = stored.remove(&id).map(|row| row.facts.0).unwrap_or_default();
        editor.set_facts(id, TableFacts { storage, ..facts });
    }
    Ok(())
}

/// The table that has this whole name. With no source given, it may be in any.
async fn existing(
    scope: Scope<'_>,
    matches: &Matches,
    source: Option<SourceId>,
    path: &Path,
) -> Result<Option<Asset>> {
    let fits = matches.of(path).filter(|met| {
        let is_unclaimed = met.asset.source_id.is_none() && met.asset.origin == Origin::Sql;
        met.asset.kind == AssetKind::Table
            && met.is_current
            && met.name.ends_with(path, met.asset.case())
            && (source.is_none() || met.asset.source_id == source || is_unclaimed)
    });
    let fits = fits.max_set_by_key(|met| {
        (met.asset.is_live(), source.is_some() && met.asset.source_id == source)
    });
    match names::best(path, fits.into_iter()).as_slice() {
        several @ [first, _, ..] if first.is_live() => {
            Err(names::ambiguous(scope, &path.to_string(), several).await?)
        }
        one_or_deleted => Ok(one_or_deleted.last().copied().cloned()),
    }
}
