//! A project's tables and columns, and the jobs that write them.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use veinway_dbt::{Listing, Table};
use veinway_entities::dbt_claim;
use veinway_lineage::{column_case, table_case};
use veinway_model::{AssetId, AssetKind, CasePolicy, DbtClaim, Origin, Patch, input::ColumnInput};

use super::{Import, Placed, claims, models::Model};
use crate::{
    Asset, Result,
    assets::{ColumnSpec, Editor, path_of},
};

impl<'a> Import<'a> {
    /// `claimed` has the assets of the batches before, and gains this one's.
    pub(super) async fn build(
        &mut self,
        tables: &'a [Table],
        claimed: &mut FxHashSet<AssetId>,
    ) -> Result<()> {
        let mut parsed = Vec::new();
        for table in tables {
            parsed.push(self.parse(table).await);
        }
        let mut editor = self.edit().await?;
        let identities = self.identify(editor.tx.read(), tables).await?;
        let known = identities.iter().flatten().map(|table| table.id).collect_vec();
        editor.open(identities.iter().flatten().cloned().collect()).await?;
        let rivals = claims::on(editor.tx.read(), &known).await?;
        let names =
            tables.iter().filter_map(|table| Some(&*table.job.as_ref()?.name)).collect_vec();
        let mut jobs = editor.declare_for_dbt(AssetKind::Job, &names).await?.into_iter();

        let (mut claims, mut models) = (Vec::new(), Vec::new());
        for ((table, assets), sql) in tables.iter().zip(&identities).zip(parsed) {
            let id = self.find_or_create(&mut editor, table, assets).await?;
            // Two of the project's names may mean one table, as a partition's and its parent's do.
            let is_first = claimed.insert(id);
            let decides = is_first && self.decides(&editor[id], table, rivals.get(&id));
            if decides {
                self.shape(&mut editor, id, table);
            }
            if !path_of(&editor[id]).ends_with(&table.path, CasePolicy::Insensitive) {
                editor.alias(id, table.path.clone());
            }
            if is_first {
                let (builds, notes) = (table.is_built, table.notes.clone());
                claims.push((id, DbtClaim { builds, notes, compiled_for: None }));
            }
            let mut placed = Placed { table: id, job: None, decides };
            if let Some(job) = &table.job
                && let Some((id, has_returned)) = jobs.next()
            {
                placed.job = Some(id);
                claimed.insert(id);
                models.push(Model { table, job, id, has_returned, placed, sql });
            }
            self.placed.push(placed);
        }
        editor.flush().await?;
        claims.extend(models.iter().map(|model| (model.id, self.claim_on(model))));
        let settled = self.record(&mut editor, models).await?;
        claims::put(&mut editor.tx, self.settings.digest(), claims).await?;
        editor.commit(settled).await
    }

    async fn find_or_create(
        &self,
        editor: &mut Editor<'_>,
        table: &Table,
        assets: &[Asset],
    ) -> Result<AssetId> {
        let Some((own, others)) = assets.split_first() else {
            let (name, case) = (self.name_of(table), table_case(self.project.dialect));
            return Ok(editor.create(AssetKind::Table, self.source_id(), &name, Origin::Dbt, case));
        };
        for other in others {
            editor.merge(other.id, own.id).await?;
        }
        Ok(own.id)
    }

    fn decides(
        &self,
        known: &Asset,
        table: &Table,
        claims: Option<&Vec<dbt_claim::Model>>,
    ) -> bool {
        let own = (!table.is_built, self.settings.digest());
        let outweighs = |rival: &dbt_claim::Model| {
            rival.project != own.1 && (!rival.claim.builds, rival.project) < own
        };
        match known.origin {
            Origin::Crawl => false,
            Origin::Api if known.is_live() => false,
            _ => !claims.into_iter().flatten().any(outweighs),
        }
    }

    fn shape(&self, editor: &mut Editor<'_>, id: AssetId, table: &Table) {
        let (name, known_as) = (self.name_of(table), path_of(&editor[id]));
        let was_shortened =
            editor[id].origin != Origin::Dbt && name.ends_with(&known_as, CasePolicy::Insensitive);
        if was_shortened || known_as == table.path {
            editor.rename(id, &name);
        }
        editor.hand_over(id, Origin::Dbt);
        editor.move_to(id, self.source_id().or(editor[id].source_id));
        editor[id].table_type = table.table_type.or(editor[id].table_type);
        let Some(listing) = &table.listing else { return };
        // It is the warehouse's comment, so it ranks as a crawl's does.
        editor.describe(id, Origin::Crawl, listing.comment.as_deref());
        if listing.outranks_sql || !editor[id].has_schema {
            editor.set_columns(
                id,
                Origin::Crawl,
                column_case(self.project.dialect),
                specs(listing),
            );
        }
    }
}

fn specs(listing: &Listing) -> Vec<ColumnSpec> {
    let specs = listing.columns.iter().map(|column| ColumnInput {
        name: column.name.clone(),
        data_type: Patch::Set(column.data_type.clone()),
        description: Patch::Set(column.comment.clone()),
        ..Default::default()
    });
    specs.map(ColumnSpec).collect()
}
