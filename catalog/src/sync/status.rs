//! How the projections are doing, and whether they agree with the record.

use itertools::Itertools;
use sea_orm::{ColumnTrait, QueryFilter};
use veinway_entities::commit;
use veinway_model::{Action, ProjectionKind, Revision, TaskState, Timestamp, Work};

use super::{Projection, serving::Need};
use crate::{Caller, Catalog, Error, Outcome, Progress, Result, Task};

/// A difference counts only if it is still there after this many looks, each after a catch-up.
const LOOKS: usize = 3;

pub struct ProjectionStatus {
    pub kind: ProjectionKind,
    pub backend: &'static str,
    pub is_serving: bool,
    pub commits_behind: Option<i64>,
    /// When the oldest commit that it lacks was made.
    pub behind_since: Option<Timestamp>,
    pub full_sync_at: Option<Timestamp>,
    pub incremental_sync_at: Option<Timestamp>,
    pub lease_holder: Option<String>,
    pub last_error: Option<String>,
}

impl Catalog {
    pub async fn projection_statuses(&self, caller: &Caller) -> Result<Vec<ProjectionStatus>> {
        let scope = self.store.read(caller.tenant);
        let mut statuses = Vec::new();
        for copy in self.projections.all() {
            let state = self.state(copy, caller.tenant).await?;
            let head = self.log_head(caller).await?;
            let next = scope
                .find::<commit::Entity>()
                .filter(commit::Column::Revision.eq(Revision(state.revision.0 + 1)));
            let is_held = !copy.backend.is_shared() || state.lease_until > Timestamp::now();
            statuses.push(ProjectionStatus {
                kind: copy.kind,
                backend: copy.backend.name(),
                is_serving: state.generation.is_some() && copy.is_up(),
                commits_behind: state
                    .generation
                    .map(|_| (head.revision.0 - state.revision.0).max(0)),
                behind_since: scope.one(next).await?.map(|commit| commit.committed_at),
                full_sync_at: state.full_sync_at,
                incremental_sync_at: state.incremental_sync_at,
                lease_holder: state.holder.filter(|_| is_held),
                last_error: state.last_error,
            });
        }
        Ok(statuses)
    }

    pub async fn request_verify(&self, caller: &Caller) -> Result<Task> {
        caller.authorize(Action::Sync)?;
        self.enqueue(caller, Work::Verify).await
    }

    /// Compares every document and every edge with the record.
    pub async fn verify(&self, caller: &Caller, progress: &Progress) -> Result<Outcome> {
        let (mut state, mut findings) = (TaskState::Succeeded, Vec::new());
        for copy in self.projections.all() {
            let finding = match self.lasting_differences(caller, copy, progress).await {
                Ok(ids) if ids.is_empty() => Ok("agrees with the record".into()),
                Ok(ids) => {
                    let some = ids.iter().take(5).map(|id| format!("{id:x}")).join(", ");
                    Err(format!(
                        "differs from the record in {} entries, such as {some}; a full sync repairs it",
                        ids.len()
                    ))
                }
                Err(error) => Err(format!("could not be compared: {error}")),
            };
            state = if finding.is_ok() { state } else { TaskState::Failed };
            let (Ok(text) | Err(text)) = finding;
            findings.push(format!("{} ({}) {text}", copy.kind, copy.backend.name()));
        }
        Ok(Outcome { state, message: findings.join("\n") })
    }

    /// Writes during a comparison make differences that pass, so only the ones that last count.
    async fn lasting_differences(
        &self,
        caller: &Caller,
        copy: &Projection,
        progress: &Progress,
    ) -> Result<Vec<i64>> {
        let mut lasting: Option<Vec<i64>> = None;
        for _ in 0..LOOKS {
            let head = self.log_head(caller).await?;
            let target = self.serving(copy, caller.tenant, Need::Fresh(head.revision)).await?;
            let target =
                target.ok_or_else(|| Error::unavailable("it is down, behind or being built"))?;
            let mut ids = copy.backend.differences(target, progress).await?;
            ids.sort_unstable();
            ids.retain(|id| lasting.as_ref().is_none_or(|before| before.binary_search(id).is_ok()));
            let is_settled = ids.is_empty() || self.log_head(caller).await? == head;
            lasting = Some(ids);
            if is_settled {
                break;
            }
        }
        Ok(lasting.unwrap_or_default())
    }
}
