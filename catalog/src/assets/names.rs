//! The name table: which assets have a name, whole or shortened, and which of them fits it best.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use sea_orm::{
    ColumnTrait, EntityTrait, QueryFilter, QueryResult, QuerySelect, QueryTrait,
    sea_query::{Expr, ExprTrait},
};
use veinway_entities::{asset, asset_name};
use veinway_model::{AssetId, AssetKind, CasePolicy, Path, SourceId, TenantId};

use super::rows_of_assets;
use crate::{
    Asset, Candidate, Code, Error, Result,
    store::{Scope, Shelf, grouped},
};

const MAX_CANDIDATES: usize = 20;

/// An asset, and the name of it that a look-up met.
#[derive(Clone, Debug)]
pub(crate) struct Match {
    pub asset: Asset,
    pub name: Path,
    pub is_current: bool,
}

/// What some look-ups met, by what was looked up.
pub(crate) struct Matches {
    tenant: TenantId,
    by_digest: FxHashMap<i64, Vec<Match>>,
}

impl Matches {
    /// The names that end in `tail`, whatever their letter case.
    pub fn of<'a>(&'a self, tail: &Path) -> impl Iterator<Item = &'a Match> {
        let met = self.by_digest.get(&digest(self.tenant, tail)).into_iter().flatten();
        met.filter(|met| met.name.ends_with(tail, CasePolicy::Insensitive))
    }
}

/// Differs between tenants, so that one's look-up never reads through another's names.
fn digest(tenant: TenantId, path: &Path) -> i64 {
    path.digest() ^ tenant.0
}

/// The rows that make an asset findable by `name` and by each of its tails.
pub(crate) fn rows(
    tenant_id: TenantId,
    asset_id: AssetId,
    name: &Path,
    is_current: bool,
) -> Vec<asset_name::Model> {
    // Two spellings of one name are two names to a source that tells letter case apart.
    let text = name.to_string();
    let name_digest = xxhash_rust::xxh3::xxh3_64(text.as_bytes()).cast_signed();
    let whole = name.parts().len();
    let row = |tail: Path| asset_name::Model {
        tenant_id,
        tail_digest: digest(tenant_id, &tail),
        asset_id,
        name_digest,
        name: text.clone(),
        is_whole: tail.parts().len() == whole,
        is_current,
    };
    name.tails().map(row).collect()
}

/// The assets, of any status, that have a name that ends in one of `tails`.
pub(crate) async fn ending_in<'p>(
    scope: Scope<'_>,
    tails: impl IntoIterator<Item = &'p Path>,
) -> Result<Matches> {
    let digests = tails.into_iter().map(|tail| digest(scope.tenant, tail)).collect_vec();
    let memo = scope.memo().await?;
    let (kept, missing) = memo.recall::<_, Vec<(AssetId, Path, bool)>>(Shelf::Names, &digests);
    let mut matches = look_up(scope, missing.clone(), None).await?;
    for digest in missing {
        let met = matches.by_digest.get(&digest).map_or(&[][..], Vec::as_slice);
        let names = met.iter().map(|met| (met.asset.id, &met.name, met.is_current));
        memo.keep(Shelf::Names, digest, None, &names.collect_vec());
        for Match { asset, .. } in met {
            memo.keep(Shelf::Rows, asset.id, Some(asset.id), asset);
        }
    }
    let assets =
        rows_of_assets(scope, &kept.values().flatten().map(|met| met.0).collect_vec()).await?;
    for (digest, names) in kept {
        let met = names.into_iter().filter_map(|(id, name, is_current)| {
            Some(Match { asset: assets.get(&id)?.clone(), name, is_current })
        });
        matches.by_digest.insert(digest, met.collect());
    }
    Ok(matches)
}

/// The assets, of any status, that have one of these whole names.
pub(crate) async fn exactly<'p>(
    scope: Scope<'_>,
    names: impl IntoIterator<Item = &'p Path>,
) -> Result<Matches> {
    let digests = names.into_iter().map(|name| digest(scope.tenant, name)).collect();
    look_up(scope, digests, Some(asset_name::Column::IsWhole.eq(true))).await
}

async fn look_up(scope: Scope<'_>, digests: Vec<i64>, only: Option<Expr>) -> Result<Matches> {
    use asset_name::Column;
    if digests.is_empty() {
        return Ok(Matches { tenant: scope.tenant, by_digest: FxHashMap::default() });
    }
    let mut select = asset::Entity::find()
        .column(Column::TailDigest)
        .column(Column::IsCurrent)
        .column_as(Column::Name, "matched_name")
        .apply_if(only, QueryFilter::filter);
    let on = Expr::col(Column::AssetId.as_column_ref()).equals(asset::Column::Id.as_column_ref());
    QueryTrait::query(&mut select).inner_join(asset_name::Entity, on);
    let name = |row: &QueryResult| -> Result<(i64, bool, Path)> {
        let name = row.try_get::<String>("", "matched_name")?.parse().map_err(Error::internal)?;
        Ok((row.try_get("", "tail_digest")?, row.try_get("", "is_current")?, name))
    };
    let rows = scope.joined(select, Column::TailDigest, digests, name).await?.into_iter();
    let rows =
        rows.map(|((digest, is_current, name), asset)| (digest, Match { asset, name, is_current }));
    Ok(Matches { tenant: scope.tenant, by_digest: grouped(rows) })
}

/// The assets that fit `name` best. One spelled as its source requires beats one in another letter
/// case, a current name beats a former one, and a whole name beats a shortened one.
pub(crate) fn best<'a>(name: &Path, matches: impl Iterator<Item = &'a Match>) -> Vec<&'a Asset> {
    let fit = |met: &&Match| {
        let is_whole = met.name.parts().len() == name.parts().len();
        (met.asset.is_live(), met.name.ends_with(name, met.asset.case()), met.is_current, is_whole)
    };
    let best = matches.max_set_by_key(fit).into_iter().map(|met| &met.asset);
    best.sorted_by_key(|asset| asset.id).dedup_by(|a, b| a.id == b.id).collect()
}

/// The asset of this kind, in this source or in none, whose whole current name is `name`.
pub(crate) fn holder<'a>(
    matches: &'a Matches,
    kind: AssetKind,
    source: Option<SourceId>,
    name: &Path,
) -> Option<&'a Asset> {
    let holds = |met: &&Match| {
        met.is_current
            && (met.asset.kind, met.asset.source_id) == (kind, source)
            && met.name.parts().len() == name.parts().len()
            && met.name.ends_with(name, met.asset.case())
    };
    let holders = matches.of(name).filter(holds).map(|met| &met.asset);
    holders.max_by_key(|asset| (asset.is_live(), asset.updated_at))
}

pub(crate) async fn ambiguous(scope: Scope<'_>, name: &str, assets: &[&Asset]) -> Result<Error> {
    let shown = &assets[..assets.len().min(MAX_CANDIDATES)];
    let ids = shown.iter().filter_map(|asset| asset.source_id).collect_vec();
    let sources = scope.get_many::<veinway_entities::source::Entity>(ids).await?;
    let candidate = |asset: &&Asset| Candidate {
        id: asset.id.to_string(),
        qualified_name: asset.qualified_name.clone(),
        source: sources.iter().find(|s| Some(s.id) == asset.source_id).map(|s| s.name.clone()),
    };
    let candidates = shown.iter().map(candidate).collect_vec();
    let listed = candidates.iter().map(|candidate| match &candidate.source {
        Some(source) => format!("`{}` in {source}", candidate.qualified_name),
        None => format!("`{}`", candidate.qualified_name),
    });
    let message = format!("`{name}` could mean {} assets: {}", assets.len(), listed.format(", "));
    Ok(Error { candidates, ..Error::new(Code::AmbiguousName, message).at("name") })
}
