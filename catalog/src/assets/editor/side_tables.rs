//! Writing what hangs on an asset's row. Each step writes only what differs from the record.

use std::mem::take;

use itertools::Itertools;
use sea_orm::{EntityTrait, QueryFilter, sea_query::Expr};
use veinway_entities::{
    Json, asset_name, asset_properties, outranked_description, schema_version, table_detail,
};
use veinway_model::{AssetId, SchemaChange, SchemaColumn};

use super::Editor;
use crate::{
    Asset, Result,
    assets::{logged_as, names},
    store::keyed,
};

const IS_LATEST_VERSION: &str = "version =
    (SELECT MAX(v.version) FROM schema_version v WHERE v.asset_id = schema_version.asset_id)";

impl Editor<'_> {
    pub(super) async fn write_schema_versions(&mut self, touched: &[AssetId]) -> Result<()> {
        use schema_version::{Column, Entity, Model};
        let datasets = touched.iter().copied().filter(|id| self.has_live_schema(*id)).collect_vec();
        let latest = Entity::find().filter(Expr::cust(IS_LATEST_VERSION));
        let latest = self.tx.read().by(latest, Column::AssetId, datasets.clone()).await?;
        let latest = keyed(latest, |version| version.asset_id);

        let mut rows = Vec::new();
        for asset_id in datasets {
            let columns = self.schema_columns(asset_id);
            let (version, changes) = match latest.get(&asset_id) {
                None => (1, Vec::new()),
                Some(last) if *last.columns == columns => continue,
                Some(last) => (last.version + 1, SchemaChange::between(&last.columns, &columns)),
            };
            let (tenant_id, created_at) = (self.tx.tenant(), self.tx.now());
            let (columns, changes) = (Json(columns), Json(changes));
            rows.push(Model { tenant_id, asset_id, version, created_at, columns, changes });
        }
        self.tx.insert::<Entity>(rows).await
    }

    fn schema_columns(&self, dataset: AssetId) -> Vec<SchemaColumn> {
        let column = |column_id| {
            let Asset { ref name, ref data_type, is_nullable, .. } = self[column_id];
            SchemaColumn {
                column_id,
                name: name.clone(),
                data_type: data_type.clone(),
                is_nullable,
            }
        };
        self.schema(dataset).into_iter().map(column).collect()
    }

    pub(super) async fn write_aliases(&mut self) -> Result<()> {
        let aliases = take(&mut self.aliases);
        let wanted = aliases.iter().map(|(_, name)| name).collect_vec();
        let known = names::exactly(self.tx.read(), wanted).await?;
        let mut rows = Vec::new();
        for (id, name) in aliases.iter().unique() {
            if !known.of(name).any(|met| met.asset.id == *id && met.name == *name) {
                self.tx.changes.details.insert(*id);
                rows.extend(names::rows(self.tx.tenant(), *id, name, false));
            }
        }
        self.tx.insert::<asset_name::Entity>(rows).await
    }

    pub(super) async fn write_descriptions(&mut self) -> Result<()> {
        use outranked_description::{Entity, Model};
        for ((id, origin), before) in take(&mut self.replaced) {
            let after = self.descriptions(id).remove(&origin);
            self.tx.record_description(&self.drafts[&id].asset, origin, before, after);
        }
        let (tenant_id, ids) = (self.tx.tenant(), take(&mut self.redescribed));
        let mut rows = Vec::new();
        for &asset_id in &ids {
            self.tx.changes.details.insert(logged_as(&self.drafts[&asset_id].asset));
            let outranked = self.outranked.get(&asset_id).cloned().unwrap_or_default();
            for (origin, description) in outranked {
                rows.push(Model { tenant_id, asset_id, origin, description });
            }
        }
        self.tx.delete::<Entity>(ids).await?;
        self.tx.insert::<Entity>(rows).await
    }

    pub(super) async fn write_properties(&mut self) -> Result<()> {
        use asset_properties::{Entity, Model};
        let (tenant_id, given) = (self.tx.tenant(), take(&mut self.properties));
        let ids = given.keys().map(|(id, _)| *id).collect_vec();
        let stored = self.tx.read().get_many::<Entity>(ids).await?;
        let mut stored = keyed(stored, |row| (row.asset_id, row.origin));
        let mut rows = Vec::new();
        for ((asset_id, origin), properties) in given {
            let before = stored.remove(&(asset_id, origin)).map(|row| row.properties.0);
            if before.unwrap_or_default() != properties {
                self.tx.changes.details.insert(asset_id);
                rows.push(Model { tenant_id, asset_id, origin, properties: Json(properties) });
            }
        }
        self.tx.put::<Entity>(rows).await
    }

    pub(super) async fn write_facts(&mut self) -> Result<()> {
        use table_detail::{Entity, Model};
        let (tenant_id, given) = (self.tx.tenant(), take(&mut self.facts));
        let stored = self.tx.read().get_many::<Entity>(given.keys().copied().collect_vec()).await?;
        let stored = keyed(stored, |row| row.asset_id);
        let mut rows = Vec::new();
        for (asset_id, facts) in given {
            if stored.get(&asset_id).is_none_or(|row| *row.facts != facts) {
                self.tx.changes.details.insert(asset_id);
                rows.push(Model { tenant_id, asset_id, facts: Json(facts) });
            }
        }
        self.tx.put::<Entity>(rows).await
    }
}
