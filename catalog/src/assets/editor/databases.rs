//! Keeping each table in the database that its name begins with.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use veinway_entities::asset;
use veinway_model::{AssetId, AssetKind, Origin};

use super::{Draft, Editor};
use crate::{
    Asset, Result,
    assets::{is_live, names, path_of},
};

impl Draft {
    fn is_moved_table(&self) -> bool {
        self.asset.kind == AssetKind::Table
            && (self.is_renamed() || self.differs_in(|table| (table.source_id, table.status)))
    }
}

impl Editor<'_> {
    /// Puts each new, moved or returning table in its database, which is made if need be. Returns
    /// the databases that tables may have left.
    pub(super) async fn place_tables(&mut self) -> Result<Vec<AssetId>> {
        let (mut vacated, mut arrivals) = (Vec::new(), Vec::new());
        for draft in self.drafts.values().filter(|draft| draft.is_moved_table()) {
            vacated.extend(draft.stored.as_ref().and_then(|table| table.parent_id));
            if draft.asset.is_live() {
                arrivals.push((draft.asset.id, path_of(&draft.asset).parent()));
            }
        }
        arrivals.sort();

        let wanted = arrivals.iter().filter_map(|(_, database)| database.as_ref()).collect_vec();
        let matches = names::exactly(self.tx.read(), wanted).await?;
        let mut made = FxHashMap::default();
        for (table, path) in arrivals {
            let Some(path) = path else {
                self[table].parent_id = None;
                continue;
            };
            let Asset { source_id, origin, .. } = self[table];
            let case = self[table].case();
            let database = match names::holder(&matches, AssetKind::Database, source_id, &path) {
                Some(known) => self.reuse_database(known, origin).await?,
                None => {
                    let key = (source_id, case.fold(&path.to_string()).into_owned());
                    let make = || self.create(AssetKind::Database, source_id, &path, origin, case);
                    *made.entry(key).or_insert_with(make)
                }
            };
            self[table].parent_id = Some(database);
        }
        Ok(vacated)
    }

    /// One that was deleted, or only inferred, takes the origin of the table that arrives.
    async fn reuse_database(&mut self, database: &Asset, origin: Origin) -> Result<AssetId> {
        let id = database.id;
        self.open(vec![database.clone()]).await?;
        if !self[id].is_live() || self[id].origin == Origin::Sql {
            self.claim(id, origin);
        }
        Ok(id)
    }

    /// A database that no crawl lists exists only to hold its tables.
    pub(super) async fn delete_empty(&mut self, databases: Vec<AssetId>) -> Result<()> {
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
}
