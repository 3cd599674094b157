//! Renames that a crawl could not be sure of. Merging the two assets accepts one.

use sea_orm::{
    ColumnTrait, EntityTrait, QueryFilter, QuerySelect, QueryTrait,
    sea_query::{Expr, ExprTrait},
};
use veinway_entities::{
    asset,
    rename_suggestion::{Column, Entity},
};
use veinway_model::{Action, AssetId, RenameEvidence};

use crate::{
    Caller, Catalog, Error, Page, Paging, RenameSuggestion, Result,
    assets::is_live,
    store::{Order, WriteTx},
};

fn is_live_at(end: Column) -> Expr {
    let is_end = Expr::col(asset::Column::Id.as_column_ref()).equals(end.as_column_ref());
    let assets = asset::Entity::find().select_only().column(asset::Column::Id);
    Expr::exists(assets.filter(is_end).filter(is_live()).into_query())
}

impl WriteTx<'_> {
    pub(crate) async fn suggest_renames(
        &mut self,
        pairs: Vec<(AssetId, AssetId, RenameEvidence)>,
    ) -> Result<()> {
        let (tenant_id, created_at) = (self.tenant(), self.now());
        let row = |(from_id, into_id, evidence)| RenameSuggestion {
            tenant_id,
            from_id,
            into_id,
            evidence,
            created_at,
        };
        self.put::<Entity>(pairs.into_iter().map(row).collect()).await
    }
}

impl Catalog {
    /// Newest first. One lapses while its old asset is back, or its new one is deleted too.
    pub async fn rename_suggestions(
        &self,
        caller: &Caller,
        paging: &Paging,
    ) -> Result<Page<RenameSuggestion>> {
        let scope = self.store.read(caller.tenant);
        let open = scope.own(Entity::find()).filter(is_live_at(Column::FromId).not());
        let order = Order::NewestFirst(Column::CreatedAt, Column::FromId);
        scope.page(open.filter(is_live_at(Column::IntoId)), order, paging).await
    }

    pub async fn dismiss_rename(&self, caller: &Caller, from: AssetId) -> Result<RenameSuggestion> {
        let mut tx = self.store.write(caller, Action::DismissRename).await?;
        let suggestion = tx.read().get::<Entity>(from).await?;
        let suggestion =
            suggestion.ok_or_else(|| Error::not_found("from", format!("suggestion for {from}")))?;
        tx.note_asset(&tx.read().asset("from", from).await?);
        tx.delete::<Entity>([from]).await?;
        tx.commit_with(suggestion).await
    }
}
