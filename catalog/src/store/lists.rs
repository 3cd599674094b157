//! Pages of rows, for many lists in one statement.

use sea_orm::{
    ColumnTrait, Condition, DbBackend, EntityTrait, ModelTrait, QueryFilter, QueryOrder,
    QueryResult, QuerySelect, QueryTrait, Select, Value,
    sea_query::{self, Asterisk, BinOper, Expr, Query, SelectStatement, UnionType},
};
use veinway_entities::Tenanted;

use super::{Scope, grouped};
use crate::{Cursor, Page, Paging, Result};

/// SQLite allows 500 terms in a compound statement.
const LISTS_PER_STATEMENT: usize = 500;

/// How a list is sorted. The second column is unique within the list.
pub(crate) enum Order<E: EntityTrait> {
    /// Ascending by a column of bytes.
    ByKey(E::Column, E::Column),
    /// Descending by a time or other number.
    NewestFirst(E::Column, E::Column),
}

impl<E: EntityTrait> Order<E> {
    fn apply(&self, engine: DbBackend, select: Select<E>, after: Option<&Cursor>) -> Select<E> {
        use BinOper::{GreaterThan, GreaterThanOrEqual, SmallerThan, SmallerThanOrEqual};
        use sea_query::Order::{Asc, Desc};
        let (first, id, direction, beyond, from) = match *self {
            Self::ByKey(key, id) => (key, id, Asc, GreaterThan, GreaterThanOrEqual),
            Self::NewestFirst(rank, id) => (rank, id, Desc, SmallerThan, SmallerThanOrEqual),
        };
        let after = after.map(|after| {
            let (key, number) = self.values(after);
            let [first, id] = [first, id].map(|column| Expr::col(column.as_column_ref()));
            let is = |column: Expr, operator, value| {
                sea_query::ExprTrait::binary(column, operator, value)
            };
            let (key, number) = (Expr::val(key), Expr::val(number));
            // Postgres would answer the OR below by sorting all the rest of the list.
            if engine == DbBackend::Postgres {
                let cursor = Expr::tuple([key, number]);
                return Condition::all().add(is(Expr::tuple([first, id]), beyond, cursor));
            }
            let past = Condition::any().add(is(first.clone(), beyond, key.clone()));
            // The first condition alone lets an engine start at the cursor in its index.
            Condition::all().add(is(first, from, key)).add(past.add(is(id, beyond, number)))
        });
        select
            .filter(Condition::all().add_option(after))
            .order_by(first, direction.clone())
            .order_by(id, direction)
    }

    /// Numbers are inverted for a descending list, so that cursors always ascend.
    fn cursor(&self, row: &E::Model) -> Cursor {
        let number = |column| row.get(column).unwrap::<i64>();
        match *self {
            Self::ByKey(key, id) => Cursor { key: row.get(key).unwrap(), rank: 0, id: number(id) },
            Self::NewestFirst(rank, id) => Cursor::ranked(!number(rank), !number(id)),
        }
    }

    /// What the two columns hold at a cursor.
    fn values(&self, cursor: &Cursor) -> (Value, i64) {
        match self {
            Self::ByKey(..) => (cursor.key.clone().into(), cursor.id),
            Self::NewestFirst(..) => ((!cursor.rank).into(), !cursor.id),
        }
    }
}

impl Scope<'_> {
    pub async fn page<E: Tenanted>(
        self,
        list: Select<E>,
        order: Order<E>,
        paging: &Paging,
    ) -> Result<Page<E::Model>> {
        Ok(self.pages(vec![list], order, paging).await?.remove(0))
    }

    /// A page of the ids of a list by `key`, which an index alone can give.
    pub async fn page_of_ids<E: Tenanted>(
        self,
        list: Select<E>,
        [key, id]: [E::Column; 2],
        paging: &Paging,
    ) -> Result<Page<i64>> {
        let total =
            if paging.with_total { self.counts(vec![list.clone()]).await?.pop() } else { None };
        let rows = Order::ByKey(key, id).apply(self.backend(), list, paging.after.as_ref());
        let rows = rows.select_only().columns([key, id]).limit(paging.first as u64 + 1);
        let mut ids = Vec::new();
        for row in self.rows(rows.into_query()).await? {
            let (key, id) = row.try_get_many_by_index()?;
            ids.push((Cursor { key, rank: 0, id }, id));
        }
        Ok(paging.page(ids, total))
    }

    /// The same page of each list.
    pub async fn pages<E: Tenanted>(
        self,
        lists: Vec<Select<E>>,
        order: Order<E>,
        paging: &Paging,
    ) -> Result<Vec<Page<E::Model>>> {
        let totals = if paging.with_total { self.counts(lists.clone()).await? } else { Vec::new() };
        let limited = |list| {
            order.apply(self.backend(), list, paging.after.as_ref()).limit(paging.first as u64 + 1)
        };
        let selects: Vec<_> = lists.into_iter().map(|list| limited(list).into_query()).collect();
        let count = selects.len();
        let rows = self.each(selects).await?;
        let rows = self.decode::<E, _>(&rows, list_number)?;
        let mut lists = grouped(rows.map(|(list, row)| (list, (order.cursor(&row), row))));
        let page = |list| {
            let mut rows = lists.remove(&list).unwrap_or_default();
            rows.sort_by(|(a, _), (b, _)| a.cmp(b));
            paging.page(rows, totals.get(list).copied())
        };
        Ok((0..count).map(page).collect())
    }

    pub async fn counts<E: Tenanted>(self, lists: Vec<Select<E>>) -> Result<Vec<u64>> {
        let mut counts = vec![0; lists.len()];
        let counted = |list: Select<E>| list.select_only().expr_as(Expr::cust("COUNT(*)"), "total");
        for row in
            self.each(lists.into_iter().map(|list| counted(list).into_query()).collect()).await?
        {
            counts[list_number(&row)?] = row.try_get::<i64>("", "total")?.unsigned_abs();
        }
        Ok(counts)
    }

    /// The rows of all of `selects`, each marked with the number of the one that it came from.
    async fn each(self, mut selects: Vec<SelectStatement>) -> Result<Vec<QueryResult>> {
        for (number, select) in selects.iter_mut().enumerate() {
            select.expr_as(Expr::Constant(Value::Int(Some(number as i32))), "list_number");
        }
        let mut rows = Vec::new();
        for selects in selects.chunks(LISTS_PER_STATEMENT) {
            let wrapped =
                |select| Query::select().column(Asterisk).from_subquery(select, "list").take();
            let union = match selects {
                [only] => Some(only.clone()),
                _ => selects.iter().cloned().map(wrapped).reduce(|mut union, next| {
                    union.union(UnionType::All, next);
                    union
                }),
            };
            rows.extend(self.rows(union.unwrap_or_default()).await?);
        }
        Ok(rows)
    }
}

fn list_number(row: &QueryResult) -> Result<usize> {
    Ok(row.try_get::<i32>("", "list_number")? as usize)
}
