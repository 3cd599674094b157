//! The only way to change the catalog.

use std::any::TypeId;

use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, DbBackend, EntityTrait, IdenStatic,
    Iterable, ModelTrait, PrimaryKeyToColumn, QueryFilter, QuerySelect, QueryTrait,
    SqliteTransactionMode, Statement, StatementBuilder, TransactionOptions, TransactionTrait,
    Value,
    sea_query::{Expr, InsertStatement, OnConflict, Query},
};
use veinway_entities::{Json, Tenanted, asset_name, commit, edit, tenant};
use veinway_model::{
    Action, AssetId, AuditSubject, Changes, EdgeId, Revision, TenantId, Timestamp,
};

use super::{
    Scope, Store, arrays, outcome,
    scope::{Db, key_column, values},
};
use crate::{Caller, Error, Result, access::audit, labels::propagation, masks};

/// An id is its tenant's number, followed by this many bits that count up within the tenant.
pub(super) const SERIAL_BITS: u32 = 47;
/// The count keeps up with a clock that starts in 2026 and lasts 139 years, so that a restored
/// backup does not hand out ids again.
const SERIAL_EPOCH: i64 = 1_767_225_600_000_000;
const SERIALS_PER_MILLISECOND: i64 = 32;

/// Within every engine's limit on bound parameters. A fixed size lets full batches share one
/// prepared statement.
pub(super) const ROWS_PER_STATEMENT: usize = 250;

pub(super) fn insertion<E: EntityTrait>(rows: &[E::Model]) -> InsertStatement {
    let mut insert = Query::insert();
    insert.into_table(E::default()).columns(E::Column::iter());
    for row in rows {
        insert.values_panic(E::Column::iter().map(|column| Expr::val(row.get(column))));
    }
    insert
}

/// A transaction that holds its tenant's write lock.
///
/// Taking the lock first makes revision order the order of commits, which auto-increment ids are
/// not. It also makes every check within the transaction race-free. The price is that writers take
/// turns, so crawl, parse and call the network before beginning one. Dropping it rolls it back.
pub(crate) struct WriteTx<'a> {
    store: &'a Store,
    db: DatabaseTransaction,
    head: tenant::Model,
    pub caller: Caller,
    /// What the audit entry calls this write. The server's own upkeep has none.
    action: Option<Action>,
    /// What the audit entry names.
    pub subjects: Vec<(i64, AuditSubject)>,
    /// What the history of curated values gains.
    pub edits: Vec<edit::Model>,
    /// The edges that were closed, and the tables that scripts ceased to mention. Either may leave a
    /// placeholder unused.
    pub closed: Vec<EdgeId>,
    pub unnamed: Vec<AssetId>,
    has_written: bool,
    has_new_ids: bool,
    /// What followers of the log must look at again.
    pub changes: Changes,
    /// Assets that gained or lost a label, or a source of values, from which tags and masks may
    /// have to flow anew.
    pub relabelled: Vec<AssetId>,
}

impl Store {
    /// Begins a change that the caller must be allowed to make, and that is audited.
    pub async fn write(&self, caller: &Caller, action: Action) -> Result<WriteTx<'_>> {
        caller.authorize(action)?;
        self.begin(caller.clone(), Some(action)).await
    }

    /// Begins a write that only follows from others: a result, a notification, a new analysis.
    pub async fn upkeep(&self, tenant: TenantId) -> Result<WriteTx<'_>> {
        self.begin(Caller::system(tenant), None).await
    }

    async fn begin(&self, caller: Caller, action: Option<Action>) -> Result<WriteTx<'_>> {
        Box::pin(async {
            // SQLite locks no rows, but the whole file as the transaction begins.
            let sqlite_transaction_mode = Some(SqliteTransactionMode::Immediate);
            let options = TransactionOptions { sqlite_transaction_mode, ..Default::default() };
            let db = self.writer.begin_with_options(options).await?;
            let head = tenant::Entity::find_by_id(caller.tenant).lock_exclusive().one(&db).await?;
            let mut head = head.ok_or_else(|| Error::not_found("tenant", "such tenant"))?;
            head.revision = Revision(head.revision.0 + 1);
            // Replicas' clocks differ, but a later commit never has an earlier time.
            head.committed_at = Ord::max(Timestamp::now(), Timestamp(head.committed_at.0 + 1));
            let clock = (head.committed_at.0 - SERIAL_EPOCH) / 1000 * SERIALS_PER_MILLISECOND;
            head.last_id = Ord::max(head.last_id, (head.id.0 << SERIAL_BITS) + Ord::max(clock, 0));
            Ok(WriteTx {
                store: self,
                db,
                head,
                caller,
                action,
                subjects: Vec::new(),
                edits: Vec::new(),
                closed: Vec::new(),
                unnamed: Vec::new(),
                has_written: false,
                has_new_ids: false,
                changes: Changes::default(),
                relabelled: Vec::new(),
            })
        })
        .await
    }

    pub async fn add_first_tenant(&self) -> Result<()> {
        let db = self.writer.begin().await?;
        add_tenant(&db, TenantId::DEFAULT, "default").await?;
        Ok(db.commit().await?)
    }
}

/// Adds a tenant, unless it exists. Its log opens with an empty commit, so that every position in
/// it, the first included, has a nonce.
async fn add_tenant(db: &DatabaseTransaction, id: TenantId, name: &str) -> Result<tenant::Model> {
    let (revision, nonce, committed_at) = (Revision(1), rand::random(), Timestamp::now());
    let tenant = tenant::Model {
        id,
        name: name.into(),
        revision,
        nonce,
        committed_at,
        lineage_revision: Revision(0),
        last_id: 0,
    };
    let insert = tenant::Entity::insert(tenant::ActiveModel::from(tenant.clone()));
    insert.on_conflict_do_nothing_on([tenant::Column::Id]).exec_without_returning(db).await?;
    if tenant::Entity::find_by_id(id).one(db).await?.as_ref() == Some(&tenant) {
        db.execute(&insertion::<commit::Entity>(&[super::log::opening(&tenant)])).await?;
    }
    Ok(tenant)
}

impl WriteTx<'_> {
    pub fn read(&self) -> Scope<'_> {
        Scope { db: Db::Tx(&self.db), tenant: self.head.id }
    }

    pub fn tenant(&self) -> TenantId {
        self.head.id
    }

    pub async fn every_tenant(&self) -> Result<Vec<tenant::Model>> {
        Ok(tenant::Entity::find().all(&self.db).await?)
    }

    pub async fn add_tenant(&mut self, id: TenantId, name: &str) -> Result<tenant::Model> {
        self.has_written = true;
        add_tenant(&self.db, id, name).await
    }

    pub fn revision(&self) -> Revision {
        self.head.revision
    }

    pub fn now(&self) -> Timestamp {
        self.head.committed_at
    }

    /// No two things, of any type or tenant, get the same number.
    pub fn new_id<I: From<i64>>(&mut self) -> I {
        self.has_new_ids = true;
        self.head.last_id += 1;
        self.head.last_id.into()
    }

    pub async fn insert<E: Tenanted>(&mut self, rows: Vec<E::Model>) -> Result<()> {
        self.insert_with::<E>(rows, None).await
    }

    /// Inserts rows, or replaces those that have their keys.
    pub async fn put<E: Tenanted>(&mut self, rows: Vec<E::Model>) -> Result<()> {
        let key: Vec<_> = E::PrimaryKey::iter().map(PrimaryKeyToColumn::into_column).collect();
        let others = E::Column::iter().filter(|c| key.iter().all(|k| k.as_str() != c.as_str()));
        let replace = OnConflict::columns(key.clone()).update_columns(others).to_owned();
        self.insert_with::<E>(rows, Some(replace)).await
    }

    async fn insert_with<E: Tenanted>(
        &mut self,
        rows: Vec<E::Model>,
        on_conflict: Option<OnConflict>,
    ) -> Result<()> {
        let engine = self.db.get_database_backend();
        let build = |rows: &[E::Model]| {
            let mut insert = match (engine, rows.len()) {
                (DbBackend::Postgres, 2..ROWS_PER_STATEMENT) => arrays::insertion::<E>(rows)?,
                _ => insertion::<E>(rows),
            };
            if let Some(on_conflict) = &on_conflict {
                insert.on_conflict(on_conflict.clone());
            }
            Result::<_>::Ok(engine.build(&insert))
        };
        // Building a statement takes about as long as running it, so full batches share its text.
        let mut shared = String::new();
        for rows in rows.chunks(ROWS_PER_STATEMENT) {
            let statement = if rows.len() == ROWS_PER_STATEMENT && !shared.is_empty() {
                let values = rows.iter().flat_map(|row| E::Column::iter().map(|it| row.get(it)));
                Statement::from_sql_and_values(engine, &shared, values)
            } else {
                build(rows).inspect(|built| shared.clone_from(&built.sql))?
            };
            self.run_on::<E>(statement).await?;
        }
        Ok(())
    }

    /// Deletes the rows whose primary key starts with one of `ids`.
    pub async fn delete<E: Tenanted>(
        &mut self,
        ids: impl IntoIterator<Item: Into<Value>>,
    ) -> Result<()> {
        self.delete_by::<E>(key_column::<E>(), ids, None).await
    }

    /// Deletes the rows whose `column` is one of `keys`, which the caller has found in this tenant.
    pub async fn delete_by<E: Tenanted>(
        &mut self,
        column: E::Column,
        keys: impl IntoIterator<Item: Into<Value>>,
        only: Option<Expr>,
    ) -> Result<()> {
        for among in self.read().among(column, values(keys)) {
            let mut delete = E::delete_many().filter(among).into_query();
            delete.and_where_option(only.clone());
            self.write_to::<E>(delete).await?;
        }
        Ok(())
    }

    /// Sets columns of the rows with these ids, which the caller has found in this tenant.
    pub async fn set<E: Tenanted>(
        &mut self,
        ids: impl IntoIterator<Item: Into<Value>>,
        columns: &[(E::Column, Value)],
    ) -> Result<()> {
        for among in self.read().among(key_column::<E>(), values(ids)) {
            let mut update = E::update_many().filter(among).into_query();
            update
                .values(columns.iter().map(|(column, value)| (*column, Expr::val(value.clone()))));
            self.write_to::<E>(update).await?;
        }
        Ok(())
    }

    async fn write_to<E: Tenanted>(&mut self, statement: impl StatementBuilder) -> Result<()> {
        self.run_on::<E>(self.db.get_database_backend().build(&statement)).await
    }

    async fn run_on<E: Tenanted>(&mut self, statement: Statement) -> Result<()> {
        self.changes.has_names |= TypeId::of::<E>() == TypeId::of::<asset_name::Entity>();
        self.run(statement).await.map(drop)
    }

    /// The number of rows affected.
    pub async fn execute(&mut self, statement: impl StatementBuilder) -> Result<u64> {
        self.run(self.db.get_database_backend().build(&statement)).await
    }

    async fn run(&mut self, statement: Statement) -> Result<u64> {
        let affected = self.db.execute_raw(statement).await?.rows_affected();
        self.has_written |= affected > 0;
        Ok(affected)
    }

    pub async fn commit_with<T>(self, answer: T) -> Result<T> {
        Box::pin(self.commit()).await.map(|()| answer)
    }

    /// For a read that must be in the audit trail.
    pub async fn commit_audit_entry(mut self) -> Result<()> {
        self.has_written = true;
        Box::pin(self.commit()).await
    }

    /// For what no follower of the log looks at, such as schedules and the history of job runs. If
    /// nothing else was written, the write gets no revision and no audit entry.
    pub async fn commit_quietly(self) -> Result<()> {
        if self.has_new_ids || self.changes != Changes::default() {
            return Box::pin(self.commit()).await;
        }
        outcome::commit(self.action.is_some(), self.db.commit()).await
    }

    /// Logs the changes and commits. A transaction that wrote nothing leaves no trace.
    pub async fn commit(mut self) -> Result<()> {
        let is_requested = self.action.is_some();
        if !self.has_written {
            self.db.rollback().await?;
            return outcome::commit(is_requested, async { Ok(()) }).await;
        }
        let edits = std::mem::take(&mut self.edits);
        Box::pin(self.insert::<edit::Entity>(edits)).await?;
        if let Some(action) = self.action {
            Box::pin(audit::record(&mut self, action)).await?;
        }
        Box::pin(masks::settle(&mut self)).await?;
        Box::pin(propagation::settle(&mut self)).await?;
        let (tenant_id, revision, committed_at) = (self.tenant(), self.revision(), self.now());
        let nonce = rand::random();
        if !self.changes.edges.is_empty() {
            self.head.lineage_revision = revision;
        }
        let mut head =
            tenant::Entity::update_many().filter(tenant::Column::Id.eq(tenant_id)).into_query();
        head.value(tenant::Column::Revision, revision)
            .value(tenant::Column::Nonce, nonce)
            .value(tenant::Column::CommittedAt, committed_at)
            .value(tenant::Column::LineageRevision, self.head.lineage_revision)
            .value(tenant::Column::LastId, self.head.last_id);
        self.execute(head).await?;
        let (actor, changes) =
            (self.caller.actor.to_string(), Json(std::mem::take(&mut self.changes)));
        let entry = commit::Model { tenant_id, revision, nonce, committed_at, actor, changes };
        self.insert::<commit::Entity>(vec![entry]).await?;
        let committed = outcome::commit(is_requested, self.db.commit()).await;
        self.store.note_write();
        committed?;
        self.store.ring();
        Ok(())
    }
}
