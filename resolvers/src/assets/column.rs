//! Columns.

use async_graphql::{Context, Object};
use veinway_catalog::{Result, TagFlow};
use veinway_model::{AssetId, AssetKind, ColumnStatistics};

use super::{AnyAsset, Common, Row, Table, table::ForeignKey};
use crate::{
    labels::Tag,
    many::{Many, many},
    quality::ColumnMask,
    session::{HasSession, Nullable, nullable},
};

pub(crate) struct Column(pub Common);

impl Column {
    fn dataset_id(&self) -> AssetId {
        self.0.0.parent_id.unwrap_or_default()
    }
}

/// A column of a table, or a field of another dataset.
#[Object]
impl Column {
    #[graphql(flatten)]
    fn common(&self) -> &Common {
        &self.0
    }

    /// The table, file, topic, dashboard or API that it belongs to.
    async fn dataset(&self, ctx: &Context<'_>) -> Result<AnyAsset> {
        ctx.session().asset(self.dataset_id()).await
    }

    /// `dataset`, if that is a table.
    async fn table(&self, ctx: &Context<'_>) -> Nullable<Table> {
        let dataset = ctx.session().asset::<Row>(self.dataset_id()).await;
        dataset
            .map(|dataset| (dataset.kind == AssetKind::Table).then(|| dataset.into()))
            .transpose()
    }

    /// Its place among the dataset's columns, from 1.
    async fn position(&self) -> i32 {
        self.0.0.position + 1
    }

    /// As the source spells it.
    async fn data_type(&self) -> Option<&str> {
        self.0.0.data_type.as_deref()
    }

    /// Whether it allows NULL.
    async fn is_nullable(&self) -> Option<bool> {
        self.0.0.is_nullable
    }

    /// The expression that fills it when no value is given.
    async fn default_value(&self) -> Option<&str> {
        self.0.0.default_value.as_deref()
    }

    /// Whether it is part of the primary key.
    async fn is_primary_key(&self) -> bool {
        self.0.0.is_primary_key
    }

    /// Whether the data is partitioned by it.
    async fn is_partition_key(&self) -> bool {
        self.0.0.is_partition_key
    }

    /// The table's foreign keys that it is part of.
    async fn foreign_keys(&self, ctx: &Context<'_>) -> Result<Many<ForeignKey>> {
        let facts = ctx.session().facts(self.dataset_id()).await?;
        Ok(ForeignKey::all(
            facts.foreign_keys.iter().filter(|key| key.columns.contains(&self.0.0.name)),
            self.0.0.source_id,
        ))
    }

    /// The engine's own estimates; null if it has none.
    async fn statistics(&self, ctx: &Context<'_>) -> Nullable<ColumnStatistics> {
        nullable(async {
            Ok(ctx
                .session()
                .facts(self.dataset_id())
                .await?
                .column_statistics
                .get(&self.0.0.name)
                .cloned())
        })
        .await
    }

    /// The propagating tags that it inherits, and those that are stopped at it.
    async fn tag_flows(&self, ctx: &Context<'_>) -> Result<Many<Flow>> {
        let flows = ctx
            .session()
            .load(self.0.0.id, |catalog, caller, ids| Box::pin(catalog.tag_flows(caller, ids)));
        Ok(many(flows.await?, Flow))
    }

    /// Why its values are hidden in failing rows, results and alerts. Empty if they are not.
    async fn masks(&self, ctx: &Context<'_>) -> Result<Many<ColumnMask>> {
        ctx.session().masks(self.0.0.id).await
    }
}

struct Flow(TagFlow);

/// How a propagating tag stands at a column.
#[Object(name = "TagFlow")]
impl Flow {
    /// The tag.
    async fn tag(&self, ctx: &Context<'_>) -> Nullable<Tag> {
        ctx.session().named(self.0.tag_id).await.map(|tag| tag.map(Tag)).transpose()
    }

    /// The column upstream that was given the tag. Null if the tag is stopped here.
    async fn inherited_from(&self, ctx: &Context<'_>) -> Nullable<Column> {
        ctx.session().asset_if(self.0.source_id).await.transpose()
    }

    /// Whether a person has kept the tag from this column, and so from what follows from it.
    async fn is_stopped(&self) -> bool {
        self.0.source_id.is_none()
    }
}
