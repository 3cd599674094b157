//! What the catalog has at each end of a copy.

use itertools::Itertools;
use sea_orm::EntityTrait;
use veinway_entities::asset;
use veinway_model::{AssetKind, Origin, Path, PipelineSpec, ReplicatedColumn, SourceId};

use crate::{
    Asset, Result,
    assets::names::{self, Matches},
    store::{Scope, grouped},
};

/// The source and the name of a table that is read, and of the one that is written.
pub(super) type Route = [(Option<SourceId>, Path); 2];

#[derive(Debug)]
pub(super) struct Site {
    pub source: Option<SourceId>,
    pub path: Path,
    pub table: Option<Asset>,
    /// In order, dropped ones included.
    pub all_columns: Vec<Asset>,
}

impl Site {
    pub fn columns(&self) -> impl Iterator<Item = &Asset> {
        self.all_columns.iter().filter(|column| column.is_live())
    }

    /// Its columns, if it is known to exist and not just mentioned.
    pub fn schema(&self) -> Option<Vec<ReplicatedColumn>> {
        let table = self.table.as_ref()?;
        let column = |column: &Asset| ReplicatedColumn {
            name: column.name.clone(),
            data_type: column.data_type.clone(),
            is_key: column.is_primary_key,
            has_default: column.default_value.is_some(),
        };
        (table.is_live() && table.has_schema && table.origin != Origin::Sql)
            .then(|| self.columns().map(column).collect())
    }
}

pub(super) fn routes(spec: &PipelineSpec) -> Vec<Route> {
    let (source, target) = (spec.source.source, spec.target.source);
    spec.tables
        .iter()
        .map(|each| [(source, each.from.clone()), (target, each.to.clone())])
        .collect()
}

pub(super) async fn locate(scope: Scope<'_>, routes: &[Route]) -> Result<Vec<[Option<Asset>; 2]>> {
    let paths = routes.iter().flatten().map(|(_, path)| path).collect_vec();
    let matches = names::ending_in(scope, paths).await?;
    let ends = |[from, to]: &Route| {
        let from = find(&matches, from, None);
        [from.cloned(), find(&matches, to, from).cloned()]
    };
    Ok(routes.iter().map(ends).collect())
}

/// The table in that source. With no source, one that has none, or else the only one anywhere.
fn find<'a>(
    matches: &'a Matches,
    (source, path): &(Option<SourceId>, Path),
    except: Option<&Asset>,
) -> Option<&'a Asset> {
    let fits = matches.of(path).filter(|met| {
        met.asset.kind == AssetKind::Table
            && met.name.ends_with(path, met.asset.case())
            && except.is_none_or(|other| other.id != met.asset.id)
            && (source.is_none() || met.asset.source_id == *source)
    });
    let nearest = fits.max_set_by_key(|met| (met.asset.is_live(), met.asset.source_id == *source));
    names::best(path, nearest.into_iter()).into_iter().exactly_one().ok()
}

pub(super) async fn sites(scope: Scope<'_>, routes: &[Route]) -> Result<Vec<[Site; 2]>> {
    let tables = locate(scope, routes).await?;
    let ids = tables.iter().flatten().flatten().map(|table| table.id).collect_vec();
    let mut columns = scope.by(asset::Entity::find(), asset::Column::ParentId, ids).await?;
    columns.sort_by_key(|column| (column.position, column.id));
    let columns = grouped(columns.into_iter().map(|column| (column.parent_id, column)));
    let site = |(source, path): &(Option<SourceId>, Path), table: Option<Asset>| {
        let all_columns = table.as_ref().and_then(|table| columns.get(&Some(table.id)));
        let all_columns = all_columns.cloned().unwrap_or_default();
        Site { source: *source, path: path.clone(), table, all_columns }
    };
    let both = routes.iter().zip(tables);
    Ok(both.map(|(route, [from, to])| [site(&route[0], from), site(&route[1], to)]).collect())
}
