//! Reads that see one tenant.

use std::hash::Hash;

use futures::future::BoxFuture;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseConnection, DatabaseTransaction, DbBackend, EntityTrait,
    FromQueryResult, Iterable, PrimaryKeyToColumn, QueryFilter, QueryOrder, QueryResult,
    QuerySelect, QueryTrait, Select, Statement, Value,
    sea_query::{Expr, ExprTrait, SelectStatement, extension::postgres::PgFunc},
};
use veinway_entities::Tenanted;
use veinway_model::TenantId;

use super::{Store, write::SERIAL_BITS};
use crate::Result;

/// Well under every engine's limit on bound parameters.
const KEYS_PER_STATEMENT: usize = 20_000;

/// Boxed, so that the driver's large future is not part of every caller's.
type Rows<'a, T> = BoxFuture<'a, Result<Vec<T>>>;

#[derive(Clone, Copy)]
pub(super) enum Db<'a> {
    Pool(&'a Store),
    Tx(&'a DatabaseTransaction),
}

/// The record as one tenant sees it, either now or within a write.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub(super) db: Db<'a>,
    pub tenant: TenantId,
}

impl Store {
    pub fn read(&self, tenant: TenantId) -> Scope<'_> {
        Scope { db: Db::Pool(self), tenant }
    }

    /// For reads that span tenants, which only the server's own loops make.
    pub fn all_tenants(&self) -> &DatabaseConnection {
        &self.reader
    }

    /// For tasks, schedules and leases. They say how work is going, not what the catalog holds, so
    /// they move by compare-and-set, outside the change log and its lock.
    pub fn bookkeeping(&self) -> &DatabaseConnection {
        &self.writer
    }
}

impl<'a> Scope<'a> {
    pub fn backend(self) -> DbBackend {
        match self.db {
            Db::Pool(store) => store.reader.get_database_backend(),
            Db::Tx(db) => db.get_database_backend(),
        }
    }

    pub fn rows(self, select: SelectStatement) -> Rows<'a, QueryResult> {
        let statement: Statement = self.backend().build(&select);
        Box::pin(async move {
            Ok(match self.db {
                Db::Pool(store) => store.reader.query_all_raw(statement).await?,
                Db::Tx(db) => db.query_all_raw(statement).await?,
            })
        })
    }

    /// The start of a search through this tenant's rows.
    pub fn find<E: Tenanted>(self) -> Select<E> {
        E::find().filter(E::TENANT.eq(self.tenant))
    }

    pub async fn all<E: Tenanted>(self, select: Select<E>) -> Result<Vec<E::Model>> {
        let rows = self.rows(select.into_query()).await?;
        Ok(self.decode::<E, _>(&rows, |_| Ok(()))?.map(|((), row)| row).collect())
    }

    pub async fn one<E: Tenanted>(self, select: Select<E>) -> Result<Option<E::Model>> {
        Ok(self.all(select.limit(1)).await?.pop())
    }

    /// Drops other tenants' rows here and not in SQL, where a condition on the tenant tempts
    /// SQLite's planner away from the index on the key.
    pub(super) fn decode<E: Tenanted, X>(
        self,
        rows: &[QueryResult],
        extra: impl Fn(&QueryResult) -> Result<X>,
    ) -> Result<std::vec::IntoIter<(X, E::Model)>> {
        let mut decoded = Vec::with_capacity(rows.len());
        for row in rows {
            let model = E::Model::from_query_result(row, "")?;
            if E::tenant(&model) == self.tenant {
                decoded.push((extra(row)?, model));
            }
        }
        Ok(decoded.into_iter())
    }

    /// `column IN (keys)`, in as few statements as the engine allows.
    pub fn among(self, column: impl ColumnTrait, keys: Vec<Value>) -> Vec<Expr> {
        let column = || Expr::col(column.as_column_ref());
        match keys.as_slice() {
            [] => Vec::new(),
            [key] => vec![column().eq(key.clone())],
            // One prepared statement serves every number of keys.
            [key, ..] if self.backend() == DbBackend::Postgres => {
                let keys = Value::Array(key.array_type(), Some(Box::new(keys)));
                vec![column().eq(PgFunc::any(keys))]
            }
            _ => {
                keys.chunks(KEYS_PER_STATEMENT).map(|keys| column().is_in(keys.to_vec())).collect()
            }
        }
    }

    async fn rows_among(
        self,
        select: SelectStatement,
        among: Vec<Expr>,
    ) -> Result<Vec<QueryResult>> {
        let mut rows = Vec::new();
        for condition in among {
            rows.extend(self.rows(select.clone().and_where(condition).take()).await?);
        }
        Ok(rows)
    }

    /// The rows of `select` whose `column` is one of `keys`.
    pub fn by<E: Tenanted>(
        self,
        select: Select<E>,
        column: impl ColumnTrait,
        keys: impl IntoIterator<Item: Into<Value>>,
    ) -> Rows<'a, E::Model> {
        let rows = self.rows_among(select.into_query(), self.among(column, values(keys)));
        Box::pin(async move {
            Ok(self.decode::<E, _>(&rows.await?, |_| Ok(()))?.map(|((), row)| row).collect())
        })
    }

    /// Like `by`, for a `select` that joins a second table: `extra` reads that one's columns.
    pub fn joined<E: Tenanted, X: 'a>(
        self,
        select: Select<E>,
        column: impl ColumnTrait,
        keys: impl IntoIterator<Item: Into<Value>>,
        extra: fn(&QueryResult) -> Result<X>,
    ) -> Rows<'a, (X, E::Model)> {
        let rows = self.rows_among(select.into_query(), self.among(column, values(keys)));
        Box::pin(async move { Ok(self.decode::<E, _>(&rows.await?, extra)?.collect()) })
    }

    /// The rows whose primary key starts with one of `ids`.
    pub fn get_many<E: Tenanted>(
        self,
        ids: impl IntoIterator<Item: Into<Value>>,
    ) -> Rows<'a, E::Model> {
        self.by(E::find(), key_column::<E>(), ids)
    }

    /// Narrows `select` to this tenant by its range of ids, which needs no index of its own.
    pub fn own<E: Tenanted>(self, select: Select<E>) -> Select<E> {
        let [first, end] = [self.tenant.0, self.tenant.0 + 1].map(|tenant| tenant << SERIAL_BITS);
        select.filter(ColumnTrait::between(&key_column::<E>(), first, end - 1))
    }

    /// The next rows of `select`, in order of their ids, to go through a whole table.
    pub async fn after<E: Tenanted>(
        self,
        select: Select<E>,
        id: i64,
        limit: u64,
    ) -> Result<Vec<E::Model>> {
        let [first, end] = [self.tenant.0, self.tenant.0 + 1].map(|tenant| tenant << SERIAL_BITS);
        let key = key_column::<E>();
        let rest = select.filter(ColumnTrait::between(&key, Ord::max(id + 1, first), end - 1));
        self.all(rest.order_by_asc(key).limit(limit)).await
    }

    /// The id of each of this tenant's rows.
    pub async fn ids<E: Tenanted>(self) -> Result<Vec<i64>> {
        let ids = self.find::<E>().select_only().column(key_column::<E>());
        self.rows(ids.into_query()).await?.iter().map(|row| Ok(row.try_get_by_index(0)?)).collect()
    }

    pub async fn get<E: Tenanted>(self, id: impl Into<Value>) -> Result<Option<E::Model>> {
        Ok(self.get_many::<E>([id]).await?.pop())
    }
}

pub(super) fn key_column<E: EntityTrait>() -> E::Column {
    E::PrimaryKey::iter().next().expect("every table has a primary key").into_column()
}

pub(super) fn values(keys: impl IntoIterator<Item: Into<Value>>) -> Vec<Value> {
    keys.into_iter().map(Into::into).unique().collect()
}

/// Rows by a key that each has alone.
pub(crate) fn keyed<K: Eq + Hash, V>(rows: Vec<V>, key: impl Fn(&V) -> K) -> FxHashMap<K, V> {
    rows.into_iter().map(|row| (key(&row), row)).collect()
}

/// Values by a key that several may share, each group in the order given.
pub(crate) fn grouped<K: Eq + Hash, V>(
    pairs: impl IntoIterator<Item = (K, V)>,
) -> FxHashMap<K, Vec<V>> {
    let mut groups = FxHashMap::<K, Vec<V>>::default();
    for (key, value) in pairs {
        groups.entry(key).or_default().push(value);
    }
    groups
}
