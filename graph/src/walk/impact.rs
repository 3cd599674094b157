//! Everything downstream of one asset.
//!
//! The walk crosses every edge. Dataset edges leave only datasets and column edges only columns, so
//! from a column it follows values from column to column, and goes on through a whole dataset only
//! where a column decides that dataset's rows. The dataset that holds a reached column, and the job
//! on a crossed edge, are listed at that edge's depth but lead nowhere.

use rustc_hash::FxHashSet;
use veinway_model::{AssetId, AssetKind, Edge};

use super::{Walk, levels::Levels};
use crate::{Direction, KindCounts, Layer, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImpactQuery<'a> {
    pub start: AssetId,
    /// The kinds to list. `None` lists all but the jobs on the edges.
    pub kinds: Option<&'a [AssetKind]>,
    pub first: usize,
    /// The depth and id of the last asset of the page before.
    pub after: Option<(u32, AssetId)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImpactPage {
    /// By depth and then by id. The start is never among them.
    pub assets: Vec<Impacted>,
    pub has_next: bool,
    /// Whether the cap on visited nodes ended the walk before the page was full.
    pub truncated: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Impacted {
    pub id: AssetId,
    pub kind: AssetKind,
    pub depth: u32,
    /// One shortest path from the start to `id`: `depth + 1` assets.
    pub path: Vec<AssetId>,
    /// The last edge of that path. `id` is its `to`, its `to_dataset` or its `job`.
    pub via: Edge,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImpactCount {
    /// Leaves out the kinds of which there are none.
    pub by_kind: KindCounts,
    /// Whether the cap on visited nodes ended the walk, so that these are lower bounds.
    pub truncated: bool,
}

impl ImpactCount {
    pub fn total(&self) -> usize {
        self.by_kind.values().sum()
    }
}

/// Turns crossed edges into affected assets of the wanted kinds, each once.
struct Listing<'a> {
    kinds: Option<&'a [AssetKind]>,
    with_jobs: bool,
    listed: FxHashSet<AssetId>,
}

impl<'a> Listing<'a> {
    fn new(start: AssetId, kinds: Option<&'a [AssetKind]>) -> Self {
        let with_jobs = kinds.is_some_and(|kinds| kinds.contains(&AssetKind::Job));
        Self { kinds, with_jobs, listed: FxHashSet::from_iter([start]) }
    }

    fn wants(&self, kind: AssetKind) -> bool {
        self.kinds.is_none_or(|kinds| kinds.contains(&kind))
    }

    fn add(&mut self, edge: &Edge, mut each: impl FnMut(AssetId, AssetKind)) {
        let column = (edge.to != edge.to_dataset).then_some((edge.to, AssetKind::Column));
        // A view or dashboard is the job of its own edges.
        let job = edge.job.filter(|&job| self.with_jobs && job != edge.to_dataset);
        let affected =
            [column, Some((edge.to_dataset, edge.to_kind)), job.zip(Some(AssetKind::Job))];
        for (id, kind) in affected.into_iter().flatten() {
            if self.wants(kind) && self.listed.insert(id) {
                each(id, kind);
            }
        }
    }
}

impl Walk<'_> {
    /// One page of what `query.start` affects. It walks no deeper than the page needs.
    pub async fn impact(self, query: &ImpactQuery<'_>) -> Result<ImpactPage> {
        let mut levels = Levels::new(self, query.start, Direction::Downstream, Layer::ALL);
        let mut listing = Listing::new(query.start, query.kinds);
        let (mut assets, mut level, mut has_next) = (Vec::new(), Vec::new(), false);
        while !has_next {
            let depth = levels.depth + 1;
            let collect = |edge: &Edge| {
                listing.add(edge, |id, kind| {
                    if Some((depth, id)) > query.after {
                        level.push((id, kind, *edge));
                    }
                });
            };
            if !levels.advance(collect).await? {
                break;
            }
            let room = query.first - assets.len();
            has_next = level.len() > room;
            level.sort_unstable_by_key(|&(id, ..)| id);
            assets.extend(level.drain(..).take(room).map(|(id, kind, via)| Impacted {
                id,
                kind,
                depth,
                path: levels.path_through(via.from, id),
                via,
            }));
        }
        Ok(ImpactPage { assets, has_next, truncated: levels.truncated })
    }

    /// How many assets all the pages of [`impact`](Self::impact) hold together.
    pub async fn impact_count(
        self,
        start: AssetId,
        kinds: Option<&[AssetKind]>,
    ) -> Result<ImpactCount> {
        let mut listing = Listing::new(start, kinds);
        // A column reaches nothing by dataset edges, so a count of 0 settles nothing.
        if !listing.with_jobs
            && let Some(mut by_kind) = self.graph.count_downstream(start).await?
            && (1..self.max_visited).contains(&by_kind.values().sum())
        {
            by_kind.retain(|&kind, _| listing.wants(kind));
            return Ok(ImpactCount { by_kind, truncated: false });
        }
        let mut levels = Levels::new(self, start, Direction::Downstream, Layer::ALL);
        let mut by_kind = KindCounts::new();
        let mut count = |_, kind| *by_kind.entry(kind).or_default() += 1;
        while levels.advance(|edge| listing.add(edge, &mut count)).await? {}
        Ok(ImpactCount { by_kind, truncated: levels.truncated })
    }
}
