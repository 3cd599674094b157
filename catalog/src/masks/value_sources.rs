//! Recording that an asset may hold another's values, where no lineage edge says so.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use veinway_entities::{asset, edge, value_source};
use veinway_model::{AssetId, AssetKind, ObservedTable, quality::MaskReason};

use super::{last_gain, masked, renames};
use crate::{
    Asset, Caller, Catalog, Result, StoredEdge,
    assets::{columns_of, path_of},
    store::{Scope, WriteTx, grouped, keyed},
};

/// Where values come from, and where they go.
type Pair = (AssetId, AssetId);

/// A pair that is linked already stays as it is, and so does a mask that was lifted since.
pub(crate) async fn link(tx: &mut WriteTx<'_>, reason: MaskReason, pairs: Vec<Pair>) -> Result<()> {
    let ends = pairs.iter().map(|(_, to)| *to).collect_vec();
    let stored = tx.read().get_many::<value_source::Entity>(ends).await?;
    let mut known: FxHashSet<_> = stored.iter().map(|link| (link.from_id, link.asset_id)).collect();
    let (tenant_id, created_at) = (tx.tenant(), tx.now());
    let new = pairs.into_iter().filter(|pair| pair.0 != pair.1 && known.insert(*pair));
    let row = |(from_id, asset_id)| value_source::Model {
        tenant_id,
        asset_id,
        from_id,
        reason,
        created_at,
    };
    let rows = new.map(row).collect_vec();
    tx.relabelled.extend(rows.iter().map(|link| link.asset_id));
    tx.insert::<value_source::Entity>(rows).await
}

pub(crate) async fn link_both_ways(
    tx: &mut WriteTx<'_>,
    reason: MaskReason,
    pairs: Vec<Pair>,
) -> Result<()> {
    link(tx, reason, pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).collect()).await
}

/// Links each dataset that a job begins to use to the last masked one that it used under a name
/// that differs only in its numbers.
pub(super) async fn link_replacements(tx: &mut WriteTx<'_>, changed: &[StoredEdge]) -> Result<()> {
    let is_new = |edge: &&StoredEdge| edge.column_use.is_none() && edge.closed_at.is_none();
    let new = changed.iter().filter(is_new).collect_vec();
    let jobs = new.iter().filter_map(|edge| edge.job_id).collect_vec();
    let earlier = edge::Entity::find()
        .filter(edge::Column::ColumnUse.is_null())
        .filter(edge::Column::OpenedRevision.lt(tx.revision()));
    let earlier = tx.read().by(earlier, edge::Column::JobId, jobs).await?;
    // A job's inputs are replaced by inputs, and its outputs by outputs.
    let roles = |edge: &StoredEdge| {
        [((edge.job_id, true), edge.from_id), ((edge.job_id, false), edge.to_id)]
    };
    let used = earlier.iter().sorted_by_key(|edge| edge.id).flat_map(roles).collect_vec();
    let ends = used.iter().map(|(_, id)| *id).collect_vec();
    let masked = masked(tx.read(), &ends).await?;
    if masked.is_empty() {
        return Ok(());
    }
    let known: FxHashSet<_> = used.iter().collect();
    let new = new.into_iter().flat_map(roles).filter(|end| !known.contains(end)).collect_vec();
    let old = used.iter().filter(|(_, id)| masked.contains(id)).collect_vec();
    let ids = old.iter().copied().chain(&new).map(|(_, id)| *id).collect_vec();
    let assets = keyed(tx.read().get_many::<asset::Entity>(ids).await?, |asset| asset.id);
    let place = |(role, id): &(_, AssetId)| (*role, renames::stem(&assets[id]));
    let last: FxHashMap<_, _> = old.into_iter().map(|end| (place(end), end.1)).collect();
    let pairs = new.iter().filter_map(|end| Some((*last.get(&place(end))?, end.1))).collect();
    link(tx, MaskReason::Replaced, pairs).await
}

impl Catalog {
    /// Links what a crawl has found to share values: a table and its parents, a generated column and
    /// its inputs, and a new table and the one that it may have been. `known` is what the source held
    /// before, and `swapped` has the tables whose rows the engine now keeps under another's name.
    pub(crate) async fn link_crawled(
        &self,
        caller: &Caller,
        listed: Vec<(&ObservedTable, AssetId)>,
        known: &[Asset],
        swapped: Vec<Pair>,
    ) -> Result<()> {
        let scope = self.store.read(caller.tenant);
        let ids: FxHashMap<_, _> = listed.iter().map(|(table, id)| (&table.path, *id)).collect();
        let mut inheriting = Vec::new();
        for (table, id) in &listed {
            inheriting.extend(table.parents.iter().filter_map(|it| Some((*ids.get(it)?, *id))));
        }
        let (generated, mut renamed) =
            (generated(scope, &listed).await?, renamed(scope, &listed, known).await?);
        renamed.extend(swapped);
        if inheriting.is_empty() && generated.is_empty() && renamed.is_empty() {
            return Ok(());
        }
        let mut tx = self.store.upkeep(caller.tenant).await?;
        link_both_ways(&mut tx, MaskReason::Inheritance, inheriting).await?;
        link(&mut tx, MaskReason::Lineage, generated).await?;
        link(&mut tx, MaskReason::Renamed, renamed).await?;
        tx.commit().await
    }
}

async fn generated(scope: Scope<'_>, listed: &[(&ObservedTable, AssetId)]) -> Result<Vec<Pair>> {
    let listed = listed.iter().filter(|(table, _)| !table.generated.is_empty()).collect_vec();
    let columns = columns_of(scope, &listed.iter().map(|(_, id)| *id).collect_vec()).await?;
    let mut pairs = Vec::new();
    for (table, id) in listed {
        let columns = columns.get(id).map_or(&[][..], Vec::as_slice);
        for (name, expression) in &table.generated {
            let Some(to) = columns.iter().find(|column| column.name == *name) else { continue };
            let is_input =
                |column: &&Asset| expression.as_ref().is_none_or(|sql| mentions(sql, &column.name));
            pairs.extend(columns.iter().filter(is_input).map(|from| (from.id, to.id)));
        }
    }
    Ok(pairs)
}

fn mentions(sql: &str, name: &str) -> bool {
    let (sql, name) = (sql.to_lowercase(), name.to_lowercase());
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    sql.match_indices(&name).any(|(start, _)| {
        !sql[..start].ends_with(is_in_word) && !sql[start + name.len()..].starts_with(is_in_word)
    })
}

/// Each new table, with the masked ones of like columns that have gone, or whose name it extends as
/// `people_old` does. And each table that stays, with the masked ones that have gone and may have been
/// swapped into its place.
async fn renamed(
    scope: Scope<'_>,
    listed: &[(&ObservedTable, AssetId)],
    known: &[Asset],
) -> Result<Vec<Pair>> {
    let known = known.iter().filter(|asset| asset.kind == AssetKind::Table).collect_vec();
    let known_ids: FxHashSet<_> = known.iter().map(|table| table.id).collect();
    let new = listed.iter().filter(|(_, id)| !known_ids.contains(id));
    let new = new.filter(|(table, _)| table.view_sql.is_none()).collect_vec();
    let staying: FxHashSet<_> = listed.iter().map(|(_, id)| *id).collect();
    if (new.is_empty() && known_ids.is_subset(&staying)) || last_gain(scope).await?.is_none() {
        return Ok(Vec::new());
    }
    let masked = masked(scope, &known_ids.into_iter().collect_vec()).await?;
    let masked = known.into_iter().filter(|table| masked.contains(&table.id)).collect_vec();
    let columns = columns_of(scope, &masked.iter().map(|table| table.id).collect_vec()).await?;
    let names =
        columns.values().flatten().filter_map(|it| Some((it.parent_id?, it.name.to_lowercase())));
    let names = grouped(names).into_iter().map(|(id, names)| (id, FxHashSet::from_iter(names)));
    let names: FxHashMap<_, _> = names.collect();

    let mut pairs = Vec::new();
    for gone in masked.iter().filter(|table| !staying.contains(&table.id)) {
        let (Some(own), database) = (names.get(&gone.id), path_of(gone).parent()) else { continue };
        for (table, id) in listed.iter().filter(|(table, _)| table.view_sql.is_none()) {
            if table.columns.len() == own.len()
                && (gone.name == table.path.name() || table.path.parent() == database)
                && table.columns.iter().all(|column| own.contains(&column.name.to_lowercase()))
            {
                pairs.push((gone.id, *id));
            }
        }
    }
    for (table, id) in new {
        let name = table.path.name().to_lowercase();
        let own: FxHashSet<_> =
            table.columns.iter().map(|column| column.name.to_lowercase()).collect();
        let may_have_been = |old: &&&Asset| {
            names.get(&old.id).is_some_and(|names| match staying.contains(&old.id) {
                true => own.is_subset(names) && name.contains(&old.name.to_lowercase()),
                false => renames::have_like_columns(names, &own),
            })
        };
        pairs.extend(masked.iter().filter(may_have_been).map(|old| (old.id, *id)));
    }
    Ok(pairs)
}
