//! Removing the placeholders that no SQL names any longer, and that nobody has curated.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use veinway_entities::{asset, asset_name, edge, mention};
use veinway_model::{AssetId, AssetKind, Origin};

use super::edges;
use crate::{
    Owner, Result, Tag, Term,
    assets::Editor,
    labels::given,
    masks,
    store::{Scope, WriteTx},
};

impl WriteTx<'_> {
    /// Makes these all the placeholders that these jobs name besides the ends of their edges.
    pub(crate) async fn set_mentions(
        &mut self,
        jobs: Vec<AssetId>,
        wanted: Vec<(AssetId, AssetId)>,
    ) -> Result<()> {
        let stored = self.read().get_many::<mention::Entity>(jobs.clone()).await?;
        let stored: FxHashSet<_> = stored.iter().map(|row| (row.job_id, row.table_id)).collect();
        let wanted = FxHashSet::from_iter(wanted);
        if stored == wanted {
            return Ok(());
        }
        self.unnamed.extend(stored.difference(&wanted).map(|(_, table)| *table));
        let tenant_id = self.tenant();
        let rows = wanted.into_iter().map(|(job_id, table_id)| mention::Model {
            tenant_id,
            job_id,
            table_id,
        });
        self.delete::<mention::Entity>(jobs).await?;
        self.insert::<mention::Entity>(rows.collect()).await
    }
}

impl Editor<'_> {
    /// Looks at the tables that this write has stopped naming.
    pub(crate) async fn remove_unused_placeholders(&mut self) -> Result<()> {
        let (closed, mut ids) =
            (std::mem::take(&mut self.tx.closed), std::mem::take(&mut self.tx.unnamed));
        let scope = self.tx.read();
        let between_datasets = edge::Entity::find().filter(edge::Column::ColumnUse.is_null());
        let closed = scope.by(between_datasets, edge::Column::Id, closed).await?;
        ids.extend(closed.iter().flat_map(|edge| [edge.from_id, edge.to_id]));
        let mut tables = scope.get_many::<asset::Entity>(ids).await?;
        tables.retain(|it| it.kind == AssetKind::Table && it.is_live() && it.origin == Origin::Sql);
        let in_use = in_use(scope, tables.iter().map(|table| table.id).collect()).await?;
        tables.retain(|table| !in_use.contains(&table.id));
        if tables.is_empty() {
            return Ok(());
        }

        let ids = tables.iter().map(|table| table.id).collect_vec();
        self.open(tables).await?;
        let parts = |table: &AssetId| self.schema(*table).into_iter().chain([*table]);
        let mut curated =
            labelled(self.tx.read(), &ids.iter().flat_map(parts).collect_vec()).await?;
        curated.extend(self.tx.read().rules_on(&ids).await?.iter().map(|rule| rule.table_id));
        // The rows may well be there, and a crawl that finds them must find their masks too.
        curated.extend(masks::masked(self.tx.read(), &ids).await?);
        let is_curated =
            |id| curated.contains(&id) || self[id].description_origin > Some(Origin::Sql);
        let unused =
            ids.iter().copied().filter(|table| !parts(table).any(is_curated)).collect_vec();
        unused.iter().for_each(|table| self.delete(*table));
        self.flush().await?;
        // Without its names it is not a dropped table, which SQL that names it again would find.
        self.tx.delete_by::<asset_name::Entity>(asset_name::Column::AssetId, unused, None).await
    }
}

/// A set that holds each of these tables that an edge or a script names.
async fn in_use(scope: Scope<'_>, tables: Vec<AssetId>) -> Result<FxHashSet<AssetId>> {
    let mut named = edges::ends_among(scope, &tables).await?;
    let mentions = scope.by(mention::Entity::find(), mention::Column::TableId, tables).await?;
    named.extend(mentions.iter().map(|row| row.table_id));
    Ok(named)
}

async fn labelled(scope: Scope<'_>, assets: &[AssetId]) -> Result<FxHashSet<AssetId>> {
    let mut found: FxHashSet<_> = given::<Tag>(scope, assets).await?.into_keys().collect();
    found.extend(given::<Term>(scope, assets).await?.into_keys());
    found.extend(given::<Owner>(scope, assets).await?.into_keys());
    Ok(found)
}
