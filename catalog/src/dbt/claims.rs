//! Which projects have a part in which assets.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use sea_orm::{ColumnTrait, QueryFilter};
use veinway_entities::{
    Json,
    dbt_claim::{Column, Entity, Model},
};
use veinway_model::{AssetId, DbtClaim, Origin};

use crate::{
    Label, Owner, Result, Tag,
    assets::Editor,
    labels::{linked_by, set_links},
    store::{Scope, WriteTx, grouped, keyed},
};

pub(super) async fn of_project(
    scope: Scope<'_>,
    project: i64,
) -> Result<FxHashMap<AssetId, DbtClaim>> {
    let rows = scope.all(scope.find::<Entity>().filter(Column::Project.eq(project))).await?;
    Ok(rows.into_iter().map(|row| (row.asset_id, row.claim.0)).collect())
}

/// The claims on each asset, the weightiest first: that of a project that builds it.
pub(super) async fn on(
    scope: Scope<'_>,
    assets: &[AssetId],
) -> Result<FxHashMap<AssetId, Vec<Model>>> {
    let mut rows = scope.get_many::<Entity>(assets.to_vec()).await?;
    rows.sort_by_key(|row| (Reverse(row.claim.builds), row.project));
    Ok(grouped(rows.into_iter().map(|row| (row.asset_id, row))))
}

/// Writes those that differ from the record.
pub(super) async fn put(
    tx: &mut WriteTx<'_>,
    project: i64,
    claims: Vec<(AssetId, DbtClaim)>,
) -> Result<()> {
    let assets = claims.iter().map(|(asset, _)| *asset).collect_vec();
    let stored = tx.read().get_many::<Entity>(assets).await?;
    let (tenant_id, stored) = (tx.tenant(), keyed(stored, |row| (row.asset_id, row.project)));
    let mut rows = Vec::new();
    for (asset_id, claim) in claims {
        let row = Model { tenant_id, asset_id, project, claim: Json(claim) };
        rows.extend(Some(row).filter(|row| stored.get(&(asset_id, project)) != Some(row)));
    }
    tx.put::<Entity>(rows).await
}

pub(super) async fn release(tx: &mut WriteTx<'_>, project: i64, assets: &[AssetId]) -> Result<()> {
    tx.delete_by::<Entity>(Column::AssetId, assets.to_vec(), Some(Column::Project.eq(project)))
        .await
}

impl Editor<'_> {
    /// For a merge: what dbt says of the first of each pair, it now says of the second. The first
    /// pair is the datasets.
    pub(crate) async fn move_dbt_claims(&mut self, pairs: &[(AssetId, AssetId)]) -> Result<()> {
        let Some(&(from, into)) = pairs.first() else { return Ok(()) };
        let mut claims = on(self.tx.read(), &[from, into]).await?;
        let Some(moving) = claims.remove(&from) else { return Ok(()) };
        let staying = claims.remove(&into).unwrap_or_default();
        if staying.is_empty() {
            self.set_properties(into, Origin::Dbt, moving[0].claim.notes.properties.clone());
        }
        let all = staying.into_iter().chain(moving).unique_by(|row| row.project);
        let all = all.map(|row| Model { asset_id: into, ..row }).collect();
        self.tx.delete::<Entity>([from]).await?;
        self.tx.put::<Entity>(all).await?;
        self.move_dbt_links::<Tag>(pairs).await?;
        self.move_dbt_links::<Owner>(pairs).await
    }

    async fn move_dbt_links<L: Label>(&mut self, pairs: &[(AssetId, AssetId)]) -> Result<()> {
        let ids = pairs.iter().flat_map(|(from, into)| [*from, *into]).collect_vec();
        let links = linked_by::<L>(self.tx.read(), Origin::Dbt, &ids).await?;
        let mut wanted = Vec::new();
        for &(from, into) in pairs {
            let both = [from, into].into_iter().filter_map(|id| links.get(&id)).flatten();
            wanted.push((self[into].clone(), both.map(L::id).collect_vec()));
            wanted.push((self[from].clone(), Vec::new()));
        }
        let wanted = wanted.iter().map(|(asset, labels)| (asset, labels.clone())).collect_vec();
        set_links::<L>(&mut self.tx, Origin::Dbt, wanted).await
    }
}
