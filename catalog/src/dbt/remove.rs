//! Taking back what a project no longer says.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use veinway_entities::asset;
use veinway_model::{AssetId, AssetKind, Origin};

use super::{ASSETS_PER_COMMIT, Import, claims};
use crate::{Result, lineage::edges, quality::withdraw};

impl Import<'_> {
    /// Returns how many assets the project has let go.
    pub(super) async fn remove_all_but(&mut self, claimed: &FxHashSet<AssetId>) -> Result<usize> {
        let scope = self.catalog.store.read(self.caller.tenant);
        let all = claims::of_project(scope, self.settings.digest()).await?;
        let gone = all.into_keys().filter(|id| !claimed.contains(id)).collect_vec();
        let gone = scope.get_many::<asset::Entity>(gone).await?;
        let (tables, jobs): (Vec<_>, Vec<_>) =
            gone.iter().partition(|asset| asset.kind == AssetKind::Table);
        // Jobs and dashboards go first, so that their edges keep no table.
        for assets in [jobs, tables] {
            for ids in assets.iter().map(|asset| asset.id).collect_vec().chunks(ASSETS_PER_COMMIT) {
                self.remove(ids).await?;
            }
        }
        Ok(gone.len())
    }

    async fn remove(&mut self, ids: &[AssetId]) -> Result<()> {
        let (mut editor, by) = (self.edit().await?, self.reporter());
        editor.open(editor.tx.read().get_many::<asset::Entity>(ids.to_vec()).await?).await?;
        claims::release(&mut editor.tx, self.settings.digest(), ids).await?;
        self.apply_notes(&mut editor, ids).await?;
        withdraw(&mut editor.tx, ids, |_, check| check.by == by).await?;
        let jobs =
            ids.iter().copied().filter(|id| editor[*id].kind == AssetKind::Job).collect_vec();
        editor.forget_sql(jobs).await?;
        editor.declare_edges(ids, Vec::new()).await?;

        let claimed = claims::on(editor.tx.read(), ids).await?;
        let mentioned = edges::ends_among(editor.tx.read(), ids).await?;
        for &id in ids.iter().filter(|id| !claimed.contains_key(id)) {
            match &editor[id] {
                asset if asset.origin != Origin::Dbt || !asset.is_live() => {}
                // dbt drops no table, so one that others' lineage has may well be there still.
                asset if asset.kind == AssetKind::Table && mentioned.contains(&id) => {
                    editor.hand_over(id, Origin::Sql);
                }
                _ => editor.delete(id),
            }
        }
        editor.commit(None).await
    }
}
