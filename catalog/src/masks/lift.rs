//! An admin's word that a column holds nothing sensitive.

use veinway_entities::asset_mask::{Column, Entity};
use veinway_model::{Action, AssetId, AssetKind, TagId, quality::MaskReason};

use super::{AssetMask, active};
use crate::{Asset, Caller, Catalog, Error, Result, Tag};

impl Catalog {
    /// Lifts the masks that have reached a column, or a dataset's columns, from elsewhere: all, or
    /// those of one tag. Columns that got them from there keep theirs, as they keep their rows.
    pub async fn lift_mask(
        &self,
        caller: &Caller,
        asset: AssetId,
        tag: Option<TagId>,
    ) -> Result<Asset> {
        let mut tx = self.store.write(caller, Action::Unmask).await?;
        let asset = tx.read().asset("assetId", asset).await?;
        if let Some(tag) = tag {
            tx.read().require::<Tag>("tagId", tag).await?;
        }
        let by = if asset.kind == AssetKind::Column { Column::AssetId } else { Column::DatasetId };
        let mut masks = tx.read().by(active(), by, [asset.id]).await?;
        masks.retain(|mask| tag.is_none_or(|tag| mask.tag_id == tag));
        let (given, reached): (Vec<_>, Vec<_>) =
            masks.into_iter().partition(|mask| mask.reason == MaskReason::Tagged);
        if let Some(mask) = given.first().filter(|_| reached.is_empty()) {
            let tag: Tag = tx.read().require("tagId", mask.tag_id).await?;
            let carrier = tx.read().asset("assetId", mask.origin_id).await?.qualified_name;
            let cause = format!("`{carrier}` has the tag `{}` itself; use `removeTags`", tag.name);
            return Err(Error::conflict(cause).at("assetId"));
        }

        tx.note_asset(&asset);
        let tags: Vec<_> = reached.iter().map(|mask| mask.tag_id).collect();
        for tag in tx.read().get_many::<veinway_entities::tag::Entity>(tags).await? {
            tx.note(tag.id, &tag.name);
        }
        let lifted_at = Some(tx.now());
        tx.put::<Entity>(reached.into_iter().map(|it| AssetMask { lifted_at, ..it }).collect())
            .await?;
        tx.mark_annotated(&asset);
        tx.commit_with(asset).await
    }
}
