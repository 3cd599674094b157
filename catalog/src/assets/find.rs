//! From a name as a caller writes it to the asset that it means.

use itertools::{Itertools, chain};
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_model::{AssetId, AssetKind, CasePolicy, Path};

use super::{
    SearchPaths, columns_of, has_parts,
    names::{self, Match, Matches},
};
use crate::{
    Asset, Caller, Catalog, Result, Source, check,
    renames::{FormerName, former_names},
    store::Scope,
};

/// A name as a caller gives it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NameQuery {
    pub name: String,
    pub kind: Option<AssetKind>,
    pub source: Option<String>,
}

impl NameQuery {
    /// If it could name a column: its dataset's name, which need not parse, and its own.
    fn as_column(&self) -> Option<(&str, String)> {
        if self.kind.is_some_and(|kind| kind != AssetKind::Column) {
            return None;
        }
        // The last dot may be one within the column's quotes.
        self.name.rmatch_indices('.').take(check::MAX_NAME_CHARS).find_map(|(dot, _)| {
            let column: Path = self.name[dot + 1..].parse().ok()?;
            column.parent().is_none().then(|| (&self.name[..dot], column.name().into()))
        })
    }
}

/// The text as a list of parts and, for the kinds whose names have none, as it stands.
fn readings(text: &str) -> impl Iterator<Item = Path> {
    chain(text.parse().ok(), [Path::new([text])]).dedup()
}

/// Columns are not in the name table, so a name is tried as a column's only if nothing else has it.
enum Meaning<'a> {
    Assets(Vec<&'a Asset>),
    /// `of` holds what fits its dataset's name best in each kind, so that a job or a database of
    /// that name does not hide a table's columns. If several have it, those in `best` win.
    Column {
        name: String,
        of: Vec<&'a Asset>,
        best: FxHashSet<AssetId>,
    },
}

impl<'a> Meaning<'a> {
    /// The datasets whose columns must be read to settle it.
    fn datasets(&self) -> &[&'a Asset] {
        match self {
            Self::Assets(_) => &[],
            Self::Column { of, .. } => of,
        }
    }

    /// The columns that used to have its name.
    fn formerly(
        &self,
        columns: &'a FxHashMap<AssetId, Vec<Asset>>,
        former: &FxHashMap<AssetId, Vec<FormerName>>,
    ) -> Vec<&'a Asset> {
        let Self::Column { name, of, .. } = self else { return Vec::new() };
        let names = of.iter().filter_map(|dataset| former.get(&dataset.id)).flatten();
        let names =
            names.filter(|row| !row.is_announced && CasePolicy::Insensitive.same(&row.name, name));
        let column = |row: &FormerName| {
            columns.get(&row.dataset_id)?.iter().find(|it| it.id == row.asset_id)
        };
        names.filter_map(column).unique_by(|column| column.id).collect()
    }

    fn settle(&self, columns: &'a FxHashMap<AssetId, Vec<Asset>>) -> Vec<&'a Asset> {
        match self {
            Self::Assets(assets) => assets.clone(),
            Self::Column { name, of, best } => of
                .iter()
                .filter_map(|dataset| columns.get(&dataset.id))
                .flatten()
                .filter(|column| CasePolicy::Insensitive.same(&column.name, name))
                .max_set_by_key(|column| {
                    let is_in_best = column.parent_id.is_some_and(|id| best.contains(&id));
                    (is_in_best, column.case().same(&column.name, name))
                }),
        }
    }
}

/// All that the name table and the list of sources have to say about some queries.
struct Directory {
    matches: Matches,
    sources: FxHashMap<Vec<u8>, Source>,
    search_paths: SearchPaths,
}

impl Directory {
    async fn read(scope: Scope<'_>, queries: &[NameQuery]) -> Result<Self> {
        let (mut paths, mut sources) = (Vec::new(), Vec::new());
        for query in queries {
            paths.extend(readings(&query.name));
            if let Some((dataset, _)) = query.as_column() {
                paths.extend(readings(dataset));
            }
            sources.extend(query.source.as_deref());
        }
        let matches = names::ending_in(scope, &paths).await?;
        let search_paths = SearchPaths::for_ties(scope, &matches, &paths).await?;
        Ok(Self { matches, sources: scope.all_named(sources).await?, search_paths })
    }

    fn meaning(&self, query: &NameQuery) -> Meaning<'_> {
        let source = query.source.as_deref();
        let assets = self.named(&query.name, query.kind, source);
        match query.as_column() {
            Some((dataset, name)) if assets.is_empty() => {
                let met = readings(dataset).flat_map(|path| {
                    self.matches.of(&path).map(|met| met.asset.kind).unique().collect_vec()
                });
                let of = met.unique().flat_map(|kind| self.named(dataset, Some(kind), source));
                let best = self.named(dataset, None, source).into_iter().map(|asset| asset.id);
                Meaning::Column { name, of: of.collect(), best: best.collect() }
            }
            _ => Meaning::Assets(assets),
        }
    }

    /// The live assets that fit `text` best.
    fn named(&self, text: &str, kind: Option<AssetKind>, source: Option<&str>) -> Vec<&Asset> {
        let mut found = Vec::new();
        for path in readings(text) {
            let is_parsed = text.parse().as_ref() == Ok(&path);
            let fits = |Match { asset, .. }: &&Match| {
                asset.is_live()
                    && (is_parsed || !has_parts(asset.kind))
                    && kind.is_none_or(|kind| asset.kind == kind)
                    && source.is_none_or(|source| self.is_in(asset, source))
            };
            let best = names::best(&path, self.matches.of(&path).filter(fits));
            found.extend(self.search_paths.settle(&path, best));
        }
        found.into_iter().unique_by(|asset| asset.id).collect()
    }

    fn is_in(&self, asset: &Asset, source: &str) -> bool {
        let source = self.sources.get(&check::key(source));
        source.is_some_and(|source| asset.source_id == Some(source.id))
    }
}

impl Catalog {
    /// For each query the live asset that it names, nothing, or `AmbiguousName`.
    pub async fn find(
        &self,
        caller: &Caller,
        queries: &[NameQuery],
    ) -> Result<Vec<Result<Option<Asset>>>> {
        let scope = self.store.read(caller.tenant);
        let directory = Directory::read(scope, queries).await?;
        let meanings = queries.iter().map(|query| directory.meaning(query)).collect_vec();
        let datasets = meanings.iter().flat_map(Meaning::datasets).map(|dataset| dataset.id);
        let columns = columns_of(scope, &datasets.collect_vec()).await?;

        let found = meanings.iter().map(|meaning| meaning.settle(&columns)).collect_vec();
        let missed = meanings.iter().zip(&found).filter(|(_, found)| found.is_empty());
        let missed = missed.flat_map(|(meaning, _)| meaning.datasets()).map(|dataset| dataset.id);
        let former = former_names(scope, missed.collect()).await?;

        let mut answers = Vec::new();
        for ((query, meaning), found) in queries.iter().zip(&meanings).zip(found) {
            let found = if found.is_empty() { meaning.formerly(&columns, &former) } else { found };
            answers.push(match found.as_slice() {
                [] => Ok(None),
                &[asset] => Ok(Some(asset.clone())),
                several => Err(names::ambiguous(scope, &query.name, several).await?),
            });
        }
        Ok(answers)
    }
}
