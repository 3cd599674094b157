//! Taking in OpenLineage events, and the job runs that they tell of.
//!
//! Events are first added to a ledger, whose sum does not depend on their order. Assets and edges
//! are then made to agree with the part of it that changed, which for most events is none.

mod columns;
mod draw;
mod follow;
mod identify;
mod intake;
mod ledger;
mod locate;
mod past_runs;
mod quality;
mod read;
mod runs;
mod series;
mod settle;
mod show;
mod sql;

pub(crate) use follow::note_deleted;
pub(crate) use intake::Queues;
pub(crate) use quality::REPORTER;
pub(crate) use read::{Failure, failures};
pub use veinway_entities::job_run::Model as JobRun;
use veinway_model::{AssetId, Origin};

use crate::assets::Editor;

impl Editor<'_> {
    /// Whether events decide its name and columns, where no crawl, project or person does.
    fn is_reported(&self, id: AssetId) -> bool {
        self[id].origin == Origin::OpenLineage
    }

    async fn open_ids(&mut self, ids: Vec<AssetId>) -> crate::Result<()> {
        let assets = self.tx.read().get_many::<veinway_entities::asset::Entity>(ids).await?;
        self.open(assets).await
    }
}
