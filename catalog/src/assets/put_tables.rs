//! Tables that people declare by hand.

use itertools::Itertools;
use veinway_entities::table_detail;
use veinway_model::{
    Action, AssetKind, CasePolicy, Origin, Path, SourceId, TableFacts, input::PutTableInput,
};

use super::{
    declare::Declaration,
    names::{self, Matches},
};
use crate::{Asset, Caller, Catalog, Error, Result, check, store::Scope};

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
        let paths: Vec<_> =
            inputs.iter().map(|input| check::path("name", &input.name)).try_collect()?;
        if let Some(twice) =
            inputs.iter().duplicates_by(|input| (check::key(&input.name), &input.source)).next()
        {
            return Err(Error::bad_input("name", format!("`{}` is there twice", twice.name)));
        }

        let mut editor = self.edit(caller, Action::PutAsset).await?;
        let scope = editor.tx.read();
        let matches = names::exactly(scope, &paths).await?;
        let mut sources = rustc_hash::FxHashMap::default();
        for name in inputs.iter().map(|input| input.source.clone()).unique().collect_vec() {
            sources.insert(
                name.clone(),
                scope.source_called(name.as_deref()).await?.map(|source| source.id),
            );
        }
        let mut known = Vec::new();
        for (input, path) in inputs.iter().zip(&paths) {
            known.push(existing(scope, &matches, sources[&input.source], path).await?);
        }
        editor.open(known.iter().flatten().cloned().collect()).await?;

        let mut ids = Vec::new();
        for ((input, path), known) in inputs.into_iter().zip(paths).zip(known) {
            let source = sources[&input.source];
            let id = match known {
                Some(table) => table.id,
                None => editor.create(
                    AssetKind::Table,
                    source,
                    &path,
                    Origin::Person,
                    CasePolicy::Insensitive,
                ),
            };
            if editor[id].origin != Origin::Crawl || !editor[id].is_live() {
                editor.claim(id, Origin::Person);
                editor.move_to(id, source.or(editor[id].source_id));
            } else if input.table_type.is_some() || input.storage.is_some() {
                return Err(Error::conflict(format!(
                    "`{path}` is crawled, so its source decides its type and storage"
                )));
            }
            editor[id].table_type = input.table_type.or(editor[id].table_type);
            if let Some(storage) = input.storage {
                check::text("storage", serde_json::to_string(&storage).ok().as_ref())?;
                let stored = editor.tx.read().get::<table_detail::Entity>(id).await?;
                editor.set_facts(
                    id,
                    TableFacts { storage, ..stored.map(|row| row.facts.0).unwrap_or_default() },
                );
            }
            let properties = check::properties(input.properties)?;
            let declaration =
                Declaration { description: input.description, properties, columns: input.columns };
            declaration.check()?;
            declaration.apply(&mut editor, id)?;
            ids.push(id);
        }
        self.finish_all(caller, editor, &ids).await
    }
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
