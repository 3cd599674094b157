//! The masks that have reached a column.

use async_graphql::{Context, Object};
use veinway_catalog::{AssetMask, Result};
use veinway_model::{
    AssetId, Timestamp,
    quality::{Mask, MaskReason},
};

use crate::{
    assets::AnyAsset,
    labels::Tag,
    many::{Many, many},
    session::{HasSession, Nullable, Session},
};

impl Session {
    pub(crate) async fn masks(&self, column: AssetId) -> Result<Many<ColumnMask>> {
        let masks = self.load(column, |catalog, caller, ids| Box::pin(catalog.masks(caller, ids)));
        Ok(many(masks.await?, |(row, style)| ColumnMask { row, style }))
    }

    /// Whether a job's errors could quote masked values.
    pub(crate) async fn handles_masked_data(&self, job: AssetId) -> Result<bool> {
        self.load_with(job, (), |catalog, caller, ids, ()| {
            Box::pin(catalog.handles_masked_data(caller, ids))
        })
        .await
    }
}

pub(crate) struct ColumnMask {
    row: AssetMask,
    style: Mask,
}

/// A mask that has reached a column. It stays until an admin lifts it.
#[Object]
impl ColumnMask {
    /// How it hides a value: as its tag says, or WHOLE if any step on its way was untraced.
    async fn mask(&self) -> Mask {
        self.style
    }

    /// The tag that it is of.
    async fn tag(&self, ctx: &Context<'_>) -> Nullable<Tag> {
        ctx.session().named(self.row.tag_id).await.map(|tag| tag.map(Tag)).transpose()
    }

    /// The last step by which it came.
    async fn reason(&self) -> MaskReason {
        self.row.reason
    }

    /// The column or dataset that was given the tag. It may have been deleted since.
    async fn origin(&self, ctx: &Context<'_>) -> Result<AnyAsset> {
        ctx.session().asset(self.row.origin_id).await
    }

    /// The column or dataset one step back. Null if this column was given the tag.
    async fn via(&self, ctx: &Context<'_>) -> Nullable<AnyAsset> {
        ctx.session().asset_if(self.row.via_id).await.transpose()
    }

    /// When it came.
    async fn since(&self) -> Timestamp {
        self.row.since
    }
}
