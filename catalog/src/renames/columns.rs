//! Following the columns that a source has renamed.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use veinway_entities::{Json, engine_id};
use veinway_model::{
    AssetId, Listing, ObservedColumn, ObservedTable, Origin, RenameEvidence, SourceId,
    quality::MaskReason,
    renames::{Listed, renamed_columns},
};

use super::{EngineIds, as_observed, former_names};
use crate::{Result, assets::Editor, masks};

/// What is left to do once the tables have their new columns, each of which is given by its table
/// and its place there.
#[derive(Default)]
pub(crate) struct Successors {
    possible: Vec<(AssetId, (AssetId, usize), RenameEvidence)>,
    /// A renamed column, and the one that now has its former name or, under another name, its values.
    namesakes: Vec<(AssetId, (AssetId, usize))>,
}

impl Editor<'_> {
    /// Renames the columns of open, crawled tables as the listing shows. Call it before they are given
    /// the listed ones.
    pub(crate) async fn follow_columns(
        &mut self,
        listing: &Listing,
        stored: &EngineIds,
        mut tables: Vec<(AssetId, &ObservedTable)>,
    ) -> Result<Successors> {
        let ids_of = |id: AssetId, table: &ObservedTable| {
            let (was, is) = (stored.get(&id)?, listing.engine_ids.get(&table.path)?);
            (was.table_id == is.table).then_some((&was.columns.0, &is.columns))
        };
        tables.retain(|&(id, table)| {
            let names = self.schema(id).into_iter().map(|column| &self[column].name);
            let has_same_ids =
                ids_of(id, table).is_none_or(|(was, is)| was.iter().map(|it| &it.1).eq(is));
            let is_same = has_same_ids && names.eq(table.columns.iter().map(|column| &column.name));
            self[id].origin == Origin::Crawl && !is_same
        });
        let former = former_names(self.tx.read(), tables.iter().map(|it| it.0).collect()).await?;

        let fold = |name: &str| listing.column_case.fold(name).into_owned();
        let mut successors = Successors::default();
        for (id, table) in tables {
            let (columns, ids) = (self.schema(id), ids_of(id, table));
            let old_ids: FxHashMap<_, _> = ids.into_iter().flat_map(|ids| ids.0).copied().collect();
            let shapes = columns.iter().map(|&column| ObservedColumn {
                comment: self.descriptions(column).remove(&Origin::Crawl),
                ..as_observed(&self[column])
            });
            let shapes = shapes.collect_vec();
            let old = columns.iter().zip(&shapes).map(|(column, shape)| Listed {
                name: fold(&shape.name),
                engine_id: old_ids.get(column).map(|&id| id.into()),
                shape,
            });
            let new = table.columns.iter().enumerate().map(|(at, shape)| Listed {
                name: fold(&shape.name),
                engine_id: ids.map(|ids| ids.1[at].into()),
                shape,
            });
            let (old, new) = (old.collect_vec(), new.collect_vec());
            let place = |name: &str| new.iter().position(|column| column.name == name);
            let announced = former.get(&id).into_iter().flatten().filter(|row| row.is_announced);
            let announced = announced.filter_map(|row| {
                Some((columns.iter().position(|it| *it == row.asset_id)?, place(&fold(&row.name))?))
            });

            let found = renamed_columns(&old, &new, announced.collect());
            for (was, is) in found.certain {
                self.name_column(columns[was], table.columns[is].name.clone());
                successors
                    .namesakes
                    .extend(place(&old[was].name).map(|at| (columns[was], (id, at))));
            }
            for (was, column) in old.iter().enumerate().filter(|(_, it)| it.engine_id.is_some()) {
                let is = new
                    .iter()
                    .position(|it| it.engine_id == column.engine_id && it.name != column.name);
                successors.namesakes.extend(is.map(|at| (columns[was], (id, at))));
            }
            let possible = found.possible.into_iter();
            successors
                .possible
                .extend(possible.map(|(was, is, why)| (columns[was], (id, is), why)));
        }
        Ok(successors)
    }

    /// For tables that have their listed columns, and have been flushed.
    pub(crate) async fn note_successors(&mut self, successors: Successors) -> Result<()> {
        let column = |(table, at): (AssetId, usize)| self.schema(table)[at];
        let namesakes = successors.namesakes.into_iter().map(|(was, is)| (was, column(is)));
        let possible = successors.possible.into_iter().map(|(was, is, why)| (was, column(is), why));
        let (namesakes, possible) = (namesakes.collect_vec(), possible.collect_vec());
        // What is written under a sensitive column's former name is most likely sensitive too.
        masks::link(&mut self.tx, MaskReason::Renamed, namesakes).await?;
        self.tx.suggest_renames(possible).await
    }

    /// Stores the engine's ids of these tables, where they differ from `stored`.
    pub(crate) async fn note_engine_ids(
        &mut self,
        source_id: SourceId,
        listing: &Listing,
        stored: &EngineIds,
        tables: Vec<(AssetId, &ObservedTable)>,
    ) -> Result<()> {
        let mut rows = Vec::new();
        for (asset_id, table) in tables {
            let Some(ids) = listing.engine_ids.get(&table.path) else { continue };
            let columns =
                Json(self.schema(asset_id).into_iter().zip(ids.columns.clone()).collect());
            let (tenant_id, table_id) = (self.tx.tenant(), ids.table);
            let row = engine_id::Model { tenant_id, asset_id, source_id, table_id, columns };
            rows.extend(Some(row).filter(|row| stored.get(&asset_id) != Some(row)));
        }
        self.tx.put::<engine_id::Entity>(rows).await
    }
}
