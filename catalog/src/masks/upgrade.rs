//! The masks of a store, or of a restored backup, that was written before masks were kept.

use sea_orm::{EntityTrait, sea_query::OnConflict};
use veinway_entities::{setting, tenant};

use super::{masking_tags, restart, settle};
use crate::{Catalog, Result, quality};

const IS_DONE: &str = "masks_are_kept";

impl Catalog {
    /// Doing it twice is harmless, so replicas that start together need not take turns.
    pub(crate) async fn derive_masks_once(&self) -> Result<()> {
        let db = self.store.bookkeeping();
        if setting::Entity::find_by_id(IS_DONE).one(db).await?.is_some() {
            return Ok(());
        }
        for tenant in tenant::Entity::find().all(db).await? {
            let mut tx = self.store.upkeep(tenant.id).await?;
            quality::note_stored_quotes(&mut tx).await?;
            quality::recover_baselines(&mut tx).await?;
            for tag in masking_tags(tx.read()).await? {
                restart(&mut tx, &tag).await?;
            }
            settle(&mut tx).await?;
            tx.relabelled.clear();
            tx.commit_quietly().await?;
        }
        let done = setting::Model { name: IS_DONE.into(), value: "true".into() };
        let mut existing = OnConflict::column(setting::Column::Name);
        existing.do_nothing_on([setting::Column::Name]);
        let insert = setting::Entity::insert(setting::ActiveModel::from(done));
        insert.on_conflict(existing).exec_without_returning(db).await?;
        Ok(())
    }
}
