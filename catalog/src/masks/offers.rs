//! The masks that are one step away from some datasets and their columns.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use veinway_entities::value_source;
use veinway_model::{AssetId, ColumnUse, Timestamp, quality::MaskReason};

use super::{AssetMask, inputs::Inputs, renames, untraced::Gap};
use crate::{Asset, StoredEdge, assets::logged_as, store::grouped};

/// A mask that an asset should have. Its `since` is when the cause arose.
pub(super) struct Offer {
    pub mask: AssetMask,
    /// When values stopped coming that way.
    ended_at: Option<Timestamp>,
}

impl Offer {
    /// Whether it takes the place of the same tag's mask that the asset has, or had until a lift.
    pub fn replaces(&self, held: &AssetMask) -> bool {
        match held.lifted_at {
            _ if self.mask.reason == MaskReason::Tagged => held.reason != MaskReason::Tagged,
            Some(lift) => self.mask.since > lift && self.ended_at.is_none_or(|end| end > lift),
            None => false,
        }
    }
}

/// One way in which values get from one asset to another.
#[derive(Clone, Copy)]
struct Step<'a> {
    reason: MaskReason,
    since: Timestamp,
    edge: Option<&'a StoredEdge>,
}

struct Offers<'a> {
    inputs: &'a Inputs,
    all: Vec<Offer>,
}

/// The most direct cause comes first.
pub(super) fn of(inputs: &Inputs, gaps: &[Gap<'_>]) -> Vec<Offer> {
    let mut offers = Offers { inputs, all: Vec::new() };
    for &dataset in &inputs.datasets {
        offers.given(dataset);
        offers.along_edges(dataset);
        offers.across_renames(dataset);
    }
    inputs.value_sources.iter().for_each(|link| offers.along_link(link));
    gaps.iter().for_each(|gap| offers.across_gap(gap));
    let is_stopped = |mask: &AssetMask| inputs.stops.contains(&(mask.asset_id, mask.tag_id));
    offers.all.retain(|Offer { mask, .. }| mask.reason == MaskReason::Tagged || !is_stopped(mask));
    offers.all
}

impl Offers<'_> {
    fn offer(&mut self, from: &AssetMask, to: AssetId, step: Step<'_>) {
        let mask = AssetMask {
            asset_id: to,
            dataset_id: logged_as(&self.inputs.assets[&to]),
            is_traced: from.is_traced && step.reason != MaskReason::Untraced,
            via_id: Some(from.asset_id),
            edge_id: step.edge.map(|edge| edge.id),
            reason: step.reason,
            since: step.since.max(from.since),
            ..from.clone()
        };
        self.all.push(Offer { mask, ended_at: step.edge.and_then(|edge| edge.closed_at) });
    }

    fn carry(&mut self, from: AssetId, to: AssetId, step: Step<'_>) {
        let inputs = self.inputs;
        inputs.masks_on(from).for_each(|mask| self.offer(mask, to, step));
    }

    /// The tags on a dataset and its columns, and the dataset's masks on each of its columns.
    fn given(&mut self, dataset_id: AssetId) {
        let inputs = self.inputs;
        for asset_id in inputs.parts(dataset_id) {
            let asset = &inputs.assets[&asset_id];
            for &tag_id in inputs.tags.get(&asset_id).into_iter().flatten() {
                let mask = AssetMask {
                    tenant_id: asset.tenant_id,
                    asset_id,
                    tag_id,
                    is_traced: true,
                    dataset_id,
                    origin_id: asset_id,
                    via_id: None,
                    edge_id: None,
                    reason: MaskReason::Tagged,
                    since: asset.created_at,
                    lifted_at: None,
                };
                self.all.push(Offer { mask, ended_at: None });
            }
            for mask in inputs.masks_on(dataset_id).filter(|_| asset_id != dataset_id) {
                let step = Step { reason: mask.reason, since: mask.since, edge: None };
                self.offer(mask, asset_id, step);
            }
        }
    }

    fn along_edges(&mut self, dataset: AssetId) {
        let edges = self.inputs.edges_into(dataset).iter();
        for edge in edges.filter(|edge| edge.column_use == Some(ColumnUse::Direct)) {
            let step =
                Step { reason: MaskReason::Lineage, since: edge.opened_at, edge: Some(edge) };
            self.carry(edge.from_id, edge.to_id, step);
        }
    }

    fn across_renames(&mut self, dataset: AssetId) {
        let inputs = self.inputs;
        for (old, new) in inputs.versions.get(&dataset).into_iter().flatten().tuple_windows() {
            let step = Step { reason: MaskReason::Renamed, since: new.created_at, edge: None };
            for (former, present) in renames::of_columns(&old.columns, &new.columns) {
                self.carry_to_each(&former, &present, step);
            }
        }
    }

    /// For when any of `to` may be any of `from`.
    fn carry_to_each(&mut self, from: &[AssetId], to: &[AssetId], step: Step<'_>) {
        let inputs = self.inputs;
        let masks = from.iter().flat_map(|id| inputs.masks_on(*id));
        for mask in masks.unique_by(|mask| (mask.tag_id, mask.is_traced)) {
            to.iter().for_each(|to| self.offer(mask, *to, step));
        }
    }

    fn along_link(&mut self, link: &value_source::Model) {
        let (inputs, from, to) = (self.inputs, link.from_id, link.asset_id);
        let step = Step { reason: link.reason, since: link.created_at, edge: None };
        match link.reason {
            MaskReason::Lineage | MaskReason::Tagged => self.carry(from, to, step),
            MaskReason::Untraced => {
                inputs.masks_in(from).iter().for_each(|mask| self.offer(mask, to, step));
            }
            // A child's own columns are not its parent's.
            MaskReason::Inheritance => _ = self.by_name(from, to, step),
            MaskReason::Merged | MaskReason::Replaced => {
                self.carry(from, to, step);
                self.by_name(from, to, step);
            }
            MaskReason::Renamed => {
                self.carry(from, to, step);
                let [former, present] = self.by_name(from, to, step);
                self.carry_to_each(&former, &present, step);
            }
        }
    }

    /// Carries masks between namesakes. Returns the columns of each dataset that have none.
    fn by_name(&mut self, from: AssetId, to: AssetId, step: Step<'_>) -> [Vec<AssetId>; 2] {
        let inputs = self.inputs;
        let name = |column: &Asset| column.name.to_lowercase();
        let namesakes = grouped(inputs.columns(from).map(|column| (name(column), column.id)));
        let (mut matched, mut new) = (FxHashSet::default(), Vec::new());
        for column in inputs.columns(to) {
            match namesakes.get(&name(column)) {
                Some(former) => {
                    matched.extend(former.iter().copied());
                    self.carry_to_each(former, &[column.id], step);
                }
                // One that was added later is no former column of the other.
                None => new.extend((column.created_at <= step.since).then_some(column.id)),
            }
        }
        let left = inputs.columns(from).map(|column| column.id).filter(|id| !matched.contains(id));
        [left.collect(), new]
    }

    fn across_gap(&mut self, gap: &Gap<'_>) {
        let step = Step { reason: MaskReason::Untraced, since: gap.since, edge: gap.edge };
        for (mask, to) in gap.masks.iter().cartesian_product(gap.untraced.iter().sorted()) {
            self.offer(mask, *to, step);
        }
    }
}
