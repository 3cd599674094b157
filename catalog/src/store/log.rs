//! Reading the change log.

use std::{fmt, str::FromStr, time::Duration};

use sea_orm::{
    ColumnTrait, EntityTrait, Iterable, QueryFilter, QueryOrder, QuerySelect, sea_query::Expr,
};
use tokio::sync::watch;
pub use veinway_entities::commit::Model as Commit;
use veinway_entities::{commit, tenant};
use veinway_model::{Revision, TenantId, Timestamp};

use super::Store;
use crate::{Caller, Catalog, Code, Error, Result};

/// How long a commit stays in the log.
const RETENTION: Duration = Duration::from_secs(7 * 24 * 3600);

/// A place in a tenant's log: just after this commit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub revision: Revision,
    /// After a restore the same revision is another commit, with another nonce.
    pub nonce: i64,
}

impl From<&Commit> for Position {
    fn from(commit: &Commit) -> Self {
        Self { revision: commit.revision, nonce: commit.nonce }
    }
}

impl From<&tenant::Model> for Position {
    fn from(head: &tenant::Model) -> Self {
        Self { revision: head.revision, nonce: head.nonce }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{:x}", self.revision.0, self.nonce)
    }
}

impl FromStr for Position {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let position = text.split_once('-').and_then(|(revision, nonce)| {
            let nonce = u64::from_str_radix(nonce, 16).ok()?.cast_signed();
            Some(Self { revision: Revision(revision.parse().ok()?), nonce })
        });
        position
            .ok_or_else(|| Error::bad_input("after", "is not a cursor that this server gave out"))
    }
}

/// The empty commit with which a tenant's log begins.
pub(super) fn opening(head: &tenant::Model) -> Commit {
    let &tenant::Model { id: tenant_id, revision, nonce, committed_at, .. } = head;
    Commit {
        tenant_id,
        revision,
        nonce,
        committed_at,
        actor: String::new(),
        changes: Default::default(),
    }
}

impl Store {
    pub async fn head(&self, tenant: TenantId) -> Result<tenant::Model> {
        let head = Box::pin(tenant::Entity::find_by_id(tenant).one(&self.reader)).await?;
        head.ok_or_else(|| Error::not_found("tenant", "such tenant"))
    }

    /// The commit that a position is just after.
    pub async fn commit_at(&self, tenant: TenantId, at: Position) -> Result<Commit> {
        let scope = self.read(tenant);
        let select = scope.find().filter(commit::Column::Revision.eq(at.revision));
        let found = scope.one::<commit::Entity>(select).await?;
        found.filter(|commit| Position::from(commit) == at).ok_or_else(expired)
    }

    /// Up to `limit` commits, read together with the one at `after` to check its nonce.
    pub async fn commits_after(
        &self,
        tenant: TenantId,
        after: Position,
        limit: u64,
    ) -> Result<Vec<Commit>> {
        use commit::Column;
        let scope = self.read(tenant);
        // What that one changed may fill megabytes, and followers ask again and again.
        let changes = Expr::case(Column::Revision.eq(after.revision), Expr::cust("'{}'"))
            .finally(Column::Changes.into_expr());
        let others = Column::iter().filter(|column| !matches!(column, Column::Changes));
        let select = scope.find().select_only().columns(others).expr_as(changes, "changes");
        let select = select.filter(Column::Revision.gte(after.revision));
        let select = select.order_by_asc(Column::Revision).limit(limit + 1);
        let mut commits = scope.all::<commit::Entity>(select).await?;
        if commits.first().map(Position::from) != Some(after) {
            return Err(expired());
        }
        Ok(commits.split_off(1))
    }
}

fn expired() -> Error {
    let cause = "the cursor is over 7 days old, or the catalog was restored from a backup";
    Error::new(Code::CursorExpired, cause).at("after")
}

impl Catalog {
    /// The position after the last commit.
    pub async fn log_head(&self, caller: &Caller) -> Result<Position> {
        Ok((&self.store.head(caller.tenant).await?).into())
    }

    /// Every tenant, with the position after its last commit.
    pub async fn log_heads(&self) -> Result<Vec<(TenantId, Position)>> {
        let tenants = tenant::Entity::find().order_by_asc(tenant::Column::Id);
        let tenants = tenants.all(&self.store.reader).await?;
        Ok(tenants.iter().map(|head| (head.id, head.into())).collect())
    }

    /// The next commits, in order, or `CursorExpired` if `after` is no longer in the log.
    pub async fn commits(
        &self,
        caller: &Caller,
        after: Position,
        limit: u64,
    ) -> Result<Vec<Commit>> {
        self.store.commits_after(caller.tenant, after, limit).await
    }

    /// Forgets old commits. The last old one stays, since a follower that is up to date on a quiet
    /// tenant stands on it.
    pub(crate) async fn trim_log(&self, tenant: TenantId) -> Result<()> {
        let scope = self.store.read(tenant);
        let old = commit::Column::CommittedAt.lt(Timestamp::now().minus(RETENTION));
        let last_old = scope.find().filter(old).order_by_desc(commit::Column::CommittedAt);
        if let Some(last_old) = scope.one::<commit::Entity>(last_old).await? {
            commit::Entity::delete_many()
                .filter(commit::Column::TenantId.eq(tenant))
                .filter(commit::Column::Revision.lt(last_old.revision))
                .exec(&self.store.writer)
                .await?;
        }
        Ok(())
    }

    /// Changes whenever there may be a new commit or task, from this replica or another.
    pub fn bell(&self) -> watch::Receiver<()> {
        self.store.bell.subscribe()
    }

    /// Tells this process's followers that another replica has written.
    pub fn ring_bell(&self) {
        self.store.bell.send_replace(());
    }

    /// Changes whenever this process has written, which other replicas want to hear.
    pub fn own_writes(&self) -> watch::Receiver<()> {
        self.store.wrote.subscribe()
    }
}
