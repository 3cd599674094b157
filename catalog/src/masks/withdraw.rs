//! Taking back a mask that should not have spread, with all that came of it.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use sea_orm::{ColumnTrait, EntityTrait, ExprTrait};
use veinway_entities::asset_mask::{Column, Entity};
use veinway_model::quality::MaskReason;

use super::{AssetMask, inputs::Inputs, key, untraced::Gap};
use crate::{
    Result,
    store::{WriteTx, grouped},
};

/// The masks whose tag an admin has taken off or stopped, and those that were given for want of
/// lineage that is now there.
pub(super) fn needless(inputs: &Inputs, gaps: &[Gap<'_>]) -> Vec<AssetMask> {
    let gaps = grouped(gaps.iter().map(|gap| (gap.dataset, gap)));
    let is_needless = |mask: &&AssetMask| {
        let (asset, tag) = (mask.asset_id, mask.tag_id);
        if mask.reason == MaskReason::Tagged {
            let is_given = inputs.tags.get(&asset).is_some_and(|tags| tags.contains(&tag));
            return mask.via_id.is_none() && !is_given;
        }
        let is_refuted =
            || gaps.get(&mask.dataset_id).into_iter().flatten().any(|it| it.refutes(mask));
        // A dropped column has no lineage to judge by, and may live on under another name.
        let is_in_use = mask.lifted_at.is_none() && inputs.assets[&asset].is_live();
        inputs.stops.contains(&(asset, tag)) || (is_in_use && is_refuted())
    };
    let assets = inputs.datasets.iter().flat_map(|dataset| inputs.parts(*dataset));
    assets.flat_map(|asset| inputs.stored_masks(asset)).filter(is_needless).cloned().collect()
}

/// Deletes these masks and those that came by way of them, and returns them all.
pub(super) async fn with_descendants(
    tx: &mut WriteTx<'_>,
    roots: Vec<AssetMask>,
) -> Result<Vec<AssetMask>> {
    let mut seen: FxHashSet<_> = roots.iter().map(key).collect();
    let (mut all, mut parents) = (roots.clone(), roots);
    while !parents.is_empty() {
        let holders = parents.iter().map(|mask| mask.asset_id).collect_vec();
        let mut children = tx.read().by(Entity::find(), Column::ViaId, holders).await?;
        children.retain(|child| {
            let came_from = |is_traced| {
                child.via_id.is_some_and(|via| seen.contains(&(via, child.tag_id, is_traced)))
            };
            (came_from(true) || (!child.is_traced && came_from(false))) && seen.insert(key(child))
        });
        // A lift further down is remembered, in case the mask comes back by another way.
        all.extend(children.iter().filter(|child| child.lifted_at.is_none()).cloned());
        parents = children;
    }
    let kinds = grouped(all.iter().map(|mask| ((mask.tag_id, mask.is_traced), mask.asset_id)));
    for ((tag, is_traced), assets) in kinds {
        let only = Column::TagId.eq(tag).and(Column::IsTraced.eq(is_traced));
        tx.delete_by::<Entity>(Column::AssetId, assets, Some(only)).await?;
    }
    Ok(all)
}
