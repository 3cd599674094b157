//! The columns of which lineage can't say where their values come from.

use rustc_hash::{FxHashMap, FxHashSet};
use veinway_model::{
    AssetId, ColumnUse, DiagnosticKind, Origin, SourceKind, SqlDialect, Timestamp,
    quality::MaskReason,
};
use veinway_quality::{Author, Calls};

use super::{
    AssetMask,
    inputs::{Inputs, is_crawled_view},
};
use crate::{Asset, Script, StoredEdge, assets::logged_as, store::grouped};

/// What one view's definition, or one edge between datasets, leaves unexplained.
pub(super) struct Gap<'a> {
    pub dataset: AssetId,
    /// `None` for a view.
    pub edge: Option<&'a StoredEdge>,
    /// Columns, and the dataset itself if it may have others. Empty if all is traced.
    pub untraced: FxHashSet<AssetId>,
    /// Those of all that the values could come from.
    pub masks: Vec<AssetMask>,
    pub since: Timestamp,
}

impl Gap<'_> {
    /// Whether this gap gave a mask that better lineage has since shown to be needless. The rows
    /// that a job wrote with other SQL are still there; a view keeps none.
    pub fn refutes(&self, mask: &AssetMask) -> bool {
        let is_same_work = match self.edge {
            Some(edge) => {
                mask.edge_id == Some(edge.id)
                    && edge.closed_at.is_none()
                    && self.since <= mask.since
            }
            None => mask.via_id != Some(self.dataset),
        };
        mask.reason == MaskReason::Untraced
            && is_same_work
            && !self.untraced.contains(&mask.asset_id)
    }
}

/// How far a script's analysis can be trusted.
#[derive(Clone, Copy)]
struct Trust {
    calls_unknown_function: bool,
    /// Whether a column that is computed, or has no edge, may have inputs that it does not list.
    doubts_computed: bool,
    /// The same of a column that is a plain copy.
    doubts_copies: bool,
}

impl Trust {
    fn in_script(script: &Script, author: Author) -> Self {
        let engine = match script.dialect {
            SqlDialect::Postgres | SqlDialect::Redshift => SourceKind::Postgres,
            SqlDialect::Mysql => SourceKind::Mysql,
            SqlDialect::Spark | SqlDialect::Databricks => SourceKind::Spark,
            _ => SourceKind::Sqlite,
        };
        let calls = Calls::of(engine, &script.text, author);
        let has_faults = !script.diagnostics.is_empty() || script.text.is_empty();
        let is_unparsed = script.diagnostics.iter().any(|it| it.kind == DiagnosticKind::Syntax);
        let doubts_computed = has_faults || calls.has_unknown_function;
        Self {
            calls_unknown_function: calls.has_unknown_function,
            doubts_computed,
            doubts_copies: doubts_computed && (calls.has_union || is_unparsed),
        }
    }

    fn doubts(self, edges: &[&StoredEdge]) -> bool {
        let is_copy = !edges.is_empty() && edges.iter().all(|edge| edge.expression.is_none());
        if is_copy { self.doubts_copies } else { self.doubts_computed }
    }
}

/// SQL that is waiting to be analysed again has no gap until it has been.
pub(super) fn gaps(inputs: &Inputs) -> Vec<Gap<'_>> {
    let (mut gaps, mut trusts) = (Vec::new(), FxHashMap::default());
    for dataset in inputs.datasets.iter().map(|id| &inputs.assets[id]) {
        let edges = inputs.edges_into(dataset.id).iter();
        let direct = edges.clone().filter(|edge| edge.column_use == Some(ColumnUse::Direct));
        let by_job = grouped(direct.map(|edge| (edge.job_id, edge)));
        let target = Target { inputs, dataset, by_job };
        if is_crawled_view(dataset) {
            gaps.extend(target.of_view());
            continue;
        }
        for edge in edges.filter(|edge| edge.column_use.is_none()) {
            if edge.origin != Origin::Sql {
                // An input's column edges end with it, which does not make its past untraced.
                let is_cut = edge.closed_at.is_none() && !inputs.assets[&edge.from_id].is_live();
                gaps.extend((!is_cut).then(|| target.of_stated(edge)));
                continue;
            }
            let script = edge.job_id.and_then(|job| inputs.scripts.get(&job));
            let script = script.filter(|it| it.stale_since.is_none() && edge.closed_at.is_none());
            gaps.extend(script.map(|script| {
                let trust = trusts.entry(script.asset_id);
                let trust = *trust.or_insert_with(|| Trust::in_script(script, Author::Person));
                target.of_job(edge, script, trust)
            }));
        }
    }
    gaps
}

struct Target<'a> {
    inputs: &'a Inputs,
    dataset: &'a Asset,
    /// The DIRECT edges into its columns.
    by_job: FxHashMap<Option<AssetId>, Vec<&'a StoredEdge>>,
}

impl<'a> Target<'a> {
    /// A job's edges into the columns that were open at some time while `whole` was, or else are now.
    fn column_edges(
        &self,
        job: Option<AssetId>,
        whole: Option<&StoredEdge>,
    ) -> Vec<&'a StoredEdge> {
        let ended = whole.and_then(|whole| Some((whole.opened_at, whole.closed_at?)));
        let overlaps = |edge: &&StoredEdge| match ended {
            Some((start, end)) => {
                edge.opened_at < end && edge.closed_at.is_none_or(|at| at > start)
            }
            None => edge.closed_at.is_none(),
        };
        self.by_job.get(&job).into_iter().flatten().copied().filter(overlaps).collect()
    }

    /// The columns that `is_doubted` picks, by those of these edges that lead to each.
    fn doubted(
        &self,
        edges: Vec<&StoredEdge>,
        is_doubted: impl Fn(&[&StoredEdge]) -> bool,
    ) -> FxHashSet<AssetId> {
        let by_column = grouped(edges.into_iter().map(|edge| (edge.to_id, edge)));
        let columns = self.inputs.columns(self.dataset.id).filter(|column| column.is_live());
        let has_others = !self.dataset.has_schema && by_column.is_empty();
        let all = columns.map(|column| column.id).chain(has_others.then_some(self.dataset.id));
        all.filter(|id| is_doubted(by_column.get(id).map_or(&[], Vec::as_slice))).collect()
    }

    /// Which mask stands for a source is of no account, so it never brings back a lifted one.
    fn source_mask(&self, script: Option<&Script>) -> Option<AssetMask> {
        let source = script.and_then(|script| script.source_id).or(self.dataset.source_id)?;
        let mask = self.inputs.source_masks.get(&source)?.clone();
        Some(AssetMask { since: Timestamp::default(), ..mask })
    }

    fn of_view(&self) -> Option<Gap<'a>> {
        let script = self.inputs.scripts.get(&self.dataset.id);
        if !self.dataset.is_live() || script.is_some_and(|script| script.stale_since.is_some()) {
            return None;
        }
        let trust = script.map(|script| Trust::in_script(script, Author::Engine));
        // A table that no crawl lists could itself be a view of anything.
        let is_unseen =
            |edge: &&StoredEdge| self.inputs.assets[&edge.from_id].origin != Origin::Crawl;
        let is_doubted = |edges: &[&StoredEdge]| {
            trust.is_none_or(|trust| trust.doubts(edges)) || edges.iter().any(is_unseen)
        };
        Some(Gap {
            dataset: self.dataset.id,
            edge: None,
            untraced: self.doubted(self.column_edges(Some(self.dataset.id), None), is_doubted),
            masks: Vec::from_iter(self.source_mask(script)),
            since: script.map_or(self.dataset.created_at, |script| script.changed_at),
        })
    }

    fn of_job(&self, edge: &'a StoredEdge, script: &Script, trust: Trust) -> Gap<'a> {
        let mut masks = self.inputs.masks_in(edge.from_id).to_vec();
        masks.extend(self.source_mask(Some(script)).filter(|_| trust.calls_unknown_function));
        let edges = self.column_edges(edge.job_id, None);
        Gap {
            dataset: self.dataset.id,
            edge: Some(edge),
            untraced: self.doubted(edges, |edges| trust.doubts(edges)),
            masks,
            since: script.changed_at.max(edge.opened_at),
        }
    }

    /// An input whose column lineage is missing, or may be partial, could have filled any column that
    /// has none.
    fn of_stated(&self, edge: &'a StoredEdge) -> Gap<'a> {
        let edges = self.column_edges(edge.job_id, Some(edge));
        let is_from_input =
            |own: &&StoredEdge| logged_as(&self.inputs.assets[&own.from_id]) == edge.from_id;
        // A producer leaves out the columns that it could not trace, as it does the constant ones.
        let is_explained = edge.origin != Origin::OpenLineage && edges.iter().any(is_from_input);
        Gap {
            dataset: self.dataset.id,
            edge: Some(edge),
            untraced: self.doubted(edges, |edges| !is_explained && edges.is_empty()),
            masks: self.inputs.masks_in(edge.from_id).to_vec(),
            since: edge.opened_at,
        }
    }
}
