//! Keeping what events have said right while others merge, reshape and delete assets.

use itertools::Itertools;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryTrait};
use veinway_entities::{report_facts, report_name, report_state};
use veinway_model::{AssetId, Origin};

use super::{identify::Identified, ledger::Ledger};
use crate::{Owner, Result, assets::Editor, labels::set_links, store::WriteTx};

/// So that the next event that names one of them brings it back.
pub(crate) async fn note_deleted(tx: &mut WriteTx<'_>, assets: &[AssetId]) -> Result<()> {
    let stale = [(report_state::Column::IsStale, true.into())];
    tx.set::<report_state::Entity>(assets.to_vec(), &stale).await
}

pub(super) async fn move_names(
    tx: &mut WriteTx<'_>,
    from: AssetId,
    into: AssetId,
    as_aliases: bool,
) -> Result<()> {
    use report_name::{Column, Entity};
    let mut update = Entity::update_many().filter(Column::AssetId.eq(from)).into_query();
    update.value(Column::AssetId, into);
    if as_aliases {
        update.value(Column::IsAlias, true);
    }
    tx.execute(update).await.map(drop)
}

impl Editor<'_> {
    /// Before a merge: makes all that events have said of `from`, or will, count for `into`.
    /// False if they never named it.
    pub(crate) async fn carry_reports(&mut self, from: AssetId, into: AssetId) -> Result<bool> {
        let was_named = self.carry_facts(from, into).await?;
        if was_named {
            self.show(&[into]).await?;
        }
        Ok(was_named)
    }

    /// The same, but `into` is yet to be shown.
    pub(super) async fn carry_facts(&mut self, from: AssetId, into: AssetId) -> Result<bool> {
        let Some(state) = self.tx.read().get::<report_state::Entity>(from).await? else {
            return Ok(false);
        };
        self.flush().await?;
        move_names(&mut self.tx, from, into, true).await?;
        let said = self.tx.read().get::<report_facts::Entity>(from).await?.unwrap_or_default();
        let identified = Identified { assets: Default::default(), touched: [into].into() };
        let mut ledger = Ledger::read(self.tx.read(), identified).await?;
        for (kind, stamp) in state.stamps.iter() {
            said.facts.get(&kind).into_iter().for_each(|fact| ledger.add_fact(into, stamp, fact));
        }
        said.spellings.values().for_each(|column| ledger.add_spelling(into, column));
        ledger.write(&mut self.tx).await?;
        self.tx.delete::<report_state::Entity>([from]).await?;
        self.tx.delete::<report_facts::Entity>([from]).await?;

        // The merge would hand these on as if a person had set them, and no event could end them.
        let former = self[from].clone();
        set_links::<Owner>(&mut self.tx, Origin::OpenLineage, vec![(&former, Vec::new())]).await?;
        for id in self.schema(from).into_iter().chain([from]) {
            self.describe(id, Origin::OpenLineage, None);
        }
        Ok(true)
    }

    /// After that merge.
    pub(crate) async fn redraw_merged(&mut self, from: AssetId, into: AssetId) -> Result<()> {
        self.draw_reported(vec![from, into]).await?;
        self.forget_columns(&[into], &[], &[]).await?;
        self.flush().await
    }

    /// Draws again the edges of reported jobs on these datasets, whose columns others have changed.
    pub(crate) async fn redraw_reported(&mut self, reshaped: &[AssetId]) -> Result<()> {
        let others = reshaped.iter().copied().filter(|id| !self.is_reported(*id)).collect_vec();
        Box::pin(self.draw_reported(others)).await
    }
}
