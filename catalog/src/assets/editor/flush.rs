//! Writing an editor's drafts, and all that follows from them, to the record.

use std::mem::take;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, sea_query::Expr};
use veinway_entities::{
    Json, asset, asset_name, asset_properties, outranked_description, schema_version, table_detail,
};
use veinway_model::{AssetId, AssetKind, Origin, SchemaChange, SchemaColumn};

use super::{Draft, Editor};
use crate::{
    Asset, Result,
    assets::{is_live, logged_as, names, path_of},
    lineage::edges,
    store::keyed,
};

impl Draft {
    fn differs_in<T: PartialEq>(&self, part: impl Fn(&Asset) -> T) -> bool {
        self.stored.as_ref().is_none_or(|stored| part(stored) != part(&self.asset))
    }

    fn is_renamed(&self) -> bool {
        self.stored.as_ref().is_none_or(|stored| stored.qualified_name != self.asset.qualified_name)
    }
}

impl Editor<'_> {
    /// Flushes and commits, after marking the SQL that must be analysed again. That of `analyzed`
    /// has already seen these changes.
    pub async fn commit(mut self, analyzed: Option<AssetId>) -> Result<()> {
        self.flush().await?;
        let reshaped = self.reshaped.into_iter().collect_vec();
        edges::mark_users_stale(&mut self.tx, &reshaped, analyzed).await?;
        self.tx.commit().await
    }

    pub async fn flush(&mut self) -> Result<()> {
        Box::pin(async {
            let left = self.place_tables().await?;
            self.write_drafts().await?;
            self.delete_empty(left).await?;
            self.write_drafts().await?;
            self.write_descriptions().await?;
            self.write_properties().await?;
            self.write_facts().await
        })
        .await
    }

    /// Puts each new, moved or returning table in its database, which is made if need be. Returns
    /// the databases that tables have left.
    async fn place_tables(&mut self) -> Result<Vec<AssetId>> {
        let has_moved = |draft: &&Draft| {
            draft.asset.kind == AssetKind::Table
                && (draft.is_renamed() || draft.differs_in(|table| (table.source_id, table.status)))
        };
        let moved = self
            .drafts
            .values()
            .filter(has_moved)
            .sorted_by_key(|draft| draft.asset.id)
            .collect_vec();
        let left = moved.iter().filter_map(|draft| draft.stored.as_ref()?.parent_id).collect();
        let moved = moved.iter().filter(|draft| draft.asset.is_live());
        let moved =
            moved.map(|draft| (draft.asset.id, path_of(&draft.asset).parent())).collect_vec();

        let wanted = moved.iter().filter_map(|(_, database)| database.as_ref()).collect_vec();
        let matches = names::exactly(self.tx.read(), wanted).await?;
        let mut made = rustc_hash::FxHashMap::default();
        for (table, database) in moved {
            let (source, origin, case) =
                (self[table].source_id, self[table].origin, self[table].case());
            self[table].parent_id = match database {
                None => None,
                Some(path) => {
                    Some(match names::holder(&matches, AssetKind::Database, source, &path) {
                        Some(database) => {
                            self.open(vec![database.clone()]).await?;
                            if !self[database.id].is_live()
                                || self[database.id].origin == Origin::Sql
                            {
                                self.claim(database.id, origin);
                            }
                            database.id
                        }
                        None => *made
                            .entry((source, case.fold(&path.to_string()).into_owned()))
                            .or_insert_with(|| {
                                self.create(AssetKind::Database, source, &path, origin, case)
                            }),
                    })
                }
            };
        }
        Ok(left)
    }

    /// A database that no crawl lists exists only to hold its tables.
    async fn delete_empty(&mut self, databases: Vec<AssetId>) -> Result<()> {
        let mut databases = self.tx.read().get_many::<asset::Entity>(databases).await?;
        databases.retain(|database| database.origin != Origin::Crawl);
        let tables = |database: &Asset| {
            asset::Entity::find().filter(asset::Column::ParentId.eq(database.id)).filter(is_live())
        };
        let counts = self.tx.read().counts(databases.iter().map(tables).collect()).await?;
        for (database, count) in databases.into_iter().zip(counts) {
            if count == 0 {
                let id = database.id;
                self.open(vec![database]).await?;
                self.delete(id);
            }
        }
        Ok(())
    }

    async fn write_drafts(&mut self) -> Result<()> {
        let (tenant, now) = (self.tx.tenant(), self.tx.now());
        let (mut new, mut changed, mut ended) = (Vec::new(), Vec::new(), Vec::new());
        let (mut current_names, mut former_names) = (Vec::new(), Vec::new());
        let mut touched = FxHashSet::default();
        for draft in
            self.drafts.values_mut().filter(|draft| draft.stored.as_ref() != Some(&draft.asset))
        {
            draft.asset.updated_at = now;
            let (asset, dataset) = (&draft.asset, logged_as(&draft.asset));
            touched.insert(dataset);
            if asset.kind != AssetKind::Column && draft.is_renamed() {
                current_names.extend(names::rows(tenant, asset.id, &path_of(asset), true));
                let former = draft.stored.iter().map(path_of);
                former_names
                    .extend(former.flat_map(|name| names::rows(tenant, asset.id, &name, false)));
            }
            if asset.kind != AssetKind::Column
                && !asset.is_live()
                && draft.differs_in(Asset::is_live)
            {
                ended.push(asset.id);
            }
            if draft.is_renamed() || draft.differs_in(|a| (a.is_live(), a.position, a.has_schema)) {
                self.reshaped.insert(dataset);
            }
            let rows = if draft.stored.is_some() { &mut changed } else { &mut new };
            rows.push(asset.clone());
            draft.stored = Some(asset.clone());
        }
        let drafts = &self.drafts;
        self.reshaped.retain(|id| drafts[id].asset.has_schema && drafts[id].asset.is_live());
        // A row is written after the one that it belongs to.
        new.sort_by_key(|a| (a.kind != AssetKind::Database, a.kind == AssetKind::Column, a.id));
        let is_new: FxHashSet<_> = new.iter().map(|asset| asset.id).collect();
        self.tx.insert::<asset::Entity>(new).await?;
        self.tx.put::<asset::Entity>(changed).await?;
        self.tx.put::<asset_name::Entity>(former_names).await?;
        self.tx.put::<asset_name::Entity>(current_names).await?;
        self.write_aliases().await?;
        edges::close_work_of(&mut self.tx, &ended).await?;
        self.write_schema_versions(&touched, &is_new).await?;
        self.tx.changes.assets.extend(touched);
        Ok(())
    }

    async fn write_aliases(&mut self) -> Result<()> {
        let aliases = take(&mut self.aliases);
        let known =
            names::exactly(self.tx.read(), aliases.iter().map(|(_, name)| name).collect_vec())
                .await?;
        let is_known = |(id, name): &&(AssetId, _)| {
            known.of(name).any(|met| met.asset.id == *id && met.name == *name)
        };
        let new = aliases.iter().unique().filter(|alias| !is_known(alias)).collect_vec();
        self.tx.changes.details.extend(new.iter().map(|(id, _)| id));
        let rows =
            new.iter().flat_map(|(id, name)| names::rows(self.tx.tenant(), *id, name, false));
        self.tx.insert::<asset_name::Entity>(rows.collect()).await
    }

    async fn write_schema_versions(
        &mut self,
        touched: &FxHashSet<AssetId>,
        is_new: &FxHashSet<AssetId>,
    ) -> Result<()> {
        let datasets = touched
            .iter()
            .copied()
            .filter(|id| self[*id].has_schema && self[*id].is_live())
            .collect_vec();
        let is_latest = "version = (SELECT MAX(v.version) FROM schema_version v WHERE v.asset_id = schema_version.asset_id)";
        let latest = schema_version::Entity::find().filter(Expr::cust(is_latest));
        let old = datasets.iter().copied().filter(|id| !is_new.contains(id)).collect_vec();
        let latest = self.tx.read().by(latest, schema_version::Column::AssetId, old).await?;
        let latest = keyed(latest, |version| version.asset_id);

        let mut versions = Vec::new();
        for asset_id in datasets {
            let column = |column_id| {
                let Asset { name, data_type, is_nullable, .. } = &self[column_id];
                SchemaColumn {
                    column_id,
                    name: name.clone(),
                    data_type: data_type.clone(),
                    is_nullable: *is_nullable,
                }
            };
            let columns = self.schema(asset_id).into_iter().map(column).collect_vec();
            let last = latest.get(&asset_id);
            if last.is_none_or(|last| *last.columns != columns) {
                versions.push(schema_version::Model {
                    tenant_id: self.tx.tenant(),
                    asset_id,
                    version: last.map_or(1, |last| last.version + 1),
                    created_at: self.tx.now(),
                    changes: Json(
                        last.map(|last| SchemaChange::between(&last.columns, &columns))
                            .unwrap_or_default(),
                    ),
                    columns: Json(columns),
                });
            }
        }
        self.tx.insert::<schema_version::Entity>(versions).await
    }

    async fn write_descriptions(&mut self) -> Result<()> {
        let (tenant_id, ids) = (self.tx.tenant(), take(&mut self.redescribed));
        let mut rows = Vec::new();
        for &asset_id in &ids {
            self.tx.changes.details.insert(logged_as(&self.drafts[&asset_id].asset));
            for (origin, description) in self.outranked.get(&asset_id).cloned().unwrap_or_default()
            {
                rows.push(outranked_description::Model {
                    tenant_id,
                    asset_id,
                    origin,
                    description,
                });
            }
        }
        self.tx.delete::<outranked_description::Entity>(ids).await?;
        self.tx.insert::<outranked_description::Entity>(rows).await
    }

    async fn write_properties(&mut self) -> Result<()> {
        let (tenant_id, given) = (self.tx.tenant(), take(&mut self.properties));
        let ids = given.keys().map(|(id, _)| *id).collect_vec();
        let stored = self.tx.read().get_many::<asset_properties::Entity>(ids).await?;
        let stored = keyed(stored, |row| (row.asset_id, row.origin));
        let changed = given.into_iter().filter(|(key, properties)| {
            stored.get(key).map_or(!properties.is_empty(), |row| *row.properties != *properties)
        });
        let row = |((asset_id, origin), properties)| asset_properties::Model {
            tenant_id,
            asset_id,
            origin,
            properties: Json(properties),
        };
        let rows = changed.map(row).collect_vec();
        self.tx.changes.details.extend(rows.iter().map(|row| row.asset_id));
        self.tx.put::<asset_properties::Entity>(rows).await
    }

    async fn write_facts(&mut self) -> Result<()> {
        let (tenant_id, given) = (self.tx.tenant(), take(&mut self.facts));
        let stored = self
            .tx
            .read()
            .get_many::<table_detail::Entity>(given.keys().copied().collect_vec())
            .await?;
        let stored = keyed(stored, |row| row.asset_id);
        let rows = given.into_iter().map(|(asset_id, facts)| table_detail::Model {
            tenant_id,
            asset_id,
            facts: Json(facts),
        });
        let rows = rows.filter(|row| stored.get(&row.asset_id) != Some(row)).collect_vec();
        self.tx.changes.details.extend(rows.iter().map(|row| row.asset_id));
        self.tx.put::<table_detail::Entity>(rows).await
    }
}
