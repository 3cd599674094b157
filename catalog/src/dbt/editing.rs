//! Steps that an import takes for tables, jobs and dashboards alike.

use itertools::Itertools;
use veinway_entities::script;
use veinway_model::{AssetId, AssetKind, CasePolicy, Origin, Path};

use crate::{
    Result,
    assets::{Editor, names},
    lineage::{
        edges::{self, NewEdge},
        restate,
    },
};

impl Editor<'_> {
    /// Opens or makes the jobs or dashboards with these names, and says which were deleted.
    pub(super) async fn declare_for_dbt(
        &mut self,
        kind: AssetKind,
        names: &[&str],
    ) -> Result<Vec<(AssetId, bool)>> {
        let paths = names.iter().map(|name| Path::new([*name])).collect_vec();
        let matches = names::exactly(self.tx.read(), &paths).await?;
        let holder = |path: &Path| {
            let met = matches.of(path).find(|met| met.asset.kind == kind && met.name == *path);
            met.map(|met| met.asset.clone())
        };
        let known = paths.iter().map(holder).collect_vec();
        self.open(known.iter().flatten().cloned().collect()).await?;
        let mut declared = Vec::new();
        for (path, known) in paths.iter().zip(known) {
            let Some(asset) = known else {
                let id = self.create(kind, None, path, Origin::Dbt, CasePolicy::Sensitive);
                declared.push((id, false));
                continue;
            };
            if !asset.is_live() {
                self.claim(asset.id, Origin::Dbt);
            }
            declared.push((asset.id, !asset.is_live()));
        }
        Ok(declared)
    }

    /// Makes `origin` the one that decides a table, and the columns that it is known to have.
    pub(super) fn hand_over(&mut self, table: AssetId, origin: Origin) {
        self.claim(table, origin);
        for column in self.schema(table) {
            if self[table].has_schema {
                (self[column].origin, self[column].status) = (origin, self[table].status);
            }
        }
    }

    /// Takes these jobs' SQL away, and ends the edges that it gave.
    pub(super) async fn forget_sql(&mut self, jobs: Vec<AssetId>) -> Result<()> {
        let derived = edges::derived_by(self.tx.read(), jobs.clone()).await?;
        edges::close(&mut self.tx, derived.iter().map(|edge| edge.id).collect()).await?;
        self.tx.changes.details.extend(&jobs);
        self.tx.delete::<script::Entity>(jobs).await
    }

    /// Makes these all of the edges that dbt declares for some jobs or dashboards.
    pub(super) async fn declare_edges(
        &mut self,
        jobs: &[AssetId],
        new: Vec<NewEdge>,
    ) -> Result<()> {
        restate(&mut self.tx, Origin::Dbt, jobs, new, |_| false).await
    }
}
