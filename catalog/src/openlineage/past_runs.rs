//! Runs that a later one has overtaken. The rows that they copied are there all the same, so masks
//! must know of what no edge tells.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_entities::{report_name, run_flows};
use veinway_model::{AssetId, ColumnUse, quality::MaskReason};

use super::{columns::Columns, runs::Key};
use crate::{Result, assets::Editor, masks, store::keyed};

/// The flows of runs that have ended.
pub(super) struct PastRuns {
    /// Those that were overtaken before they were stored, and so get no edges.
    pub undrawn: Vec<Key>,
    /// Those that a job's edges were drawn from until now. If one had no column lineage, the next
    /// run's does not explain it.
    pub superseded: Vec<Key>,
}

impl Editor<'_> {
    pub(super) async fn link_past_runs(&mut self, mut past: PastRuns) -> Result<()> {
        if !past.superseded.is_empty() && masks::last_gain(self.tx.read()).await?.is_none() {
            past.superseded.clear();
        }
        let undrawn: FxHashSet<_> = past.undrawn.into_iter().collect();
        let all: FxHashSet<_> = undrawn.iter().copied().chain(past.superseded).collect();
        if all.is_empty() {
            return Ok(());
        }
        let digests = all.iter().map(|(digest, _)| *digest).collect_vec();
        let mut rows = self.tx.read().get_many::<run_flows::Entity>(digests).await?;
        rows.retain(|row| all.contains(&(row.digest, row.job_id)));
        let keys = rows.iter().flat_map(|row| row.flows.datasets()).collect_vec();
        let names = self.tx.read().get_many::<report_name::Entity>(keys).await?;
        let datasets = names.iter().map(|name| name.asset_id).unique().collect_vec();
        let names = keyed(names, |name| name.digest);
        self.open_ids(datasets.clone()).await?;
        let columns = datasets.iter().map(|id| (id.0, Columns::of(self, *id, Default::default())));
        let columns: FxHashMap<_, _> = columns.collect();

        let (mut copied, mut untraced) = (Vec::new(), Vec::new());
        for row in rows {
            let mut run = row.flows.map(|key| names[&key].asset_id.0);
            self.trace_columns(&mut run).await?;
            // A dataset stands for those of its columns that the catalog lacks.
            let column =
                |dataset, name| columns[&dataset].find(self, name).unwrap_or(AssetId(dataset));
            let needs_links = undrawn.contains(&(row.digest, row.job_id));
            for flow in run.columns.iter().filter(|it| needs_links && it.usage == ColumnUse::Direct)
            {
                let to = flow.to_column.as_deref().map(|name| column(flow.to, name));
                copied.extend(to.map(|to| (column(flow.from, &flow.from_column), to)));
            }
            let traced = run.columns.iter().map(|flow| flow.to).collect::<FxHashSet<_>>();
            let whole = run.pairs().into_iter().filter(|(_, to)| !traced.contains(to));
            untraced.extend(whole.map(|(from, to)| (AssetId(from), AssetId(to))));
        }
        masks::link(&mut self.tx, MaskReason::Lineage, copied).await?;
        masks::link(&mut self.tx, MaskReason::Untraced, untraced).await
    }
}
