//! Settling a bare name that fits tables in several schemas, as their source would.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use veinway_entities::{Json, search_path};
use veinway_model::{AssetKind, Path, SourceId};

use super::{names::Matches, path_of};
use crate::{
    Asset, Result,
    store::{Scope, WriteTx},
};

/// Some sources' search paths.
pub(crate) struct SearchPaths(FxHashMap<SourceId, Vec<Path>>);

impl SearchPaths {
    /// Those of the sources in which a bare one of `names` fits several tables. Mostly there is none.
    pub async fn for_ties(scope: Scope<'_>, matches: &Matches, names: &[Path]) -> Result<Self> {
        let mut sources = Vec::new();
        for name in names.iter().filter(|name| name.parts().len() == 1) {
            let tables =
                matches.of(name).map(|met| &met.asset).filter(|it| it.kind == AssetKind::Table);
            sources.extend(tables.filter_map(|table| table.source_id).duplicates());
        }
        let rows = scope.get_many::<search_path::Entity>(sources).await?;
        Ok(Self(rows.into_iter().map(|row| (row.source_id, row.databases.0)).collect()))
    }

    /// Leaves only the first of them on the search path, if all are tables of one source.
    pub fn settle<'a>(&self, name: &Path, tied: Vec<&'a Asset>) -> Vec<&'a Asset> {
        self.first(name, &tied).map_or(tied, |table| vec![table])
    }

    fn first<'a>(&self, name: &Path, tied: &[&'a Asset]) -> Option<&'a Asset> {
        let (kind, source) =
            tied.iter().map(|it| (it.kind, it.source_id)).all_equal_value().ok()?;
        if tied.len() < 2 || kind != AssetKind::Table || name.parent().is_some() {
            return None;
        }
        let within = |database: &Path| {
            tied.iter()
                .filter(|table| path_of(table).parent().as_ref() == Some(database))
                .collect_vec()
        };
        let first = self.0.get(&source?)?.iter().map(within).find(|tables| !tables.is_empty())?;
        first.into_iter().exactly_one().ok().copied()
    }
}

impl WriteTx<'_> {
    pub(crate) async fn set_search_path(
        &mut self,
        source_id: SourceId,
        databases: &[Path],
    ) -> Result<()> {
        let stored = self.read().get::<search_path::Entity>(source_id).await?;
        if stored.map(|row| row.databases.0).unwrap_or_default() == databases {
            return Ok(());
        }
        let row = search_path::Model {
            tenant_id: self.tenant(),
            source_id,
            databases: Json(databases.into()),
        };
        self.put::<search_path::Entity>(vec![row]).await
    }
}
