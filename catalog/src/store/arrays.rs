//! Inserting on Postgres from an array for each column.
//!
//! A list of rows makes another statement for each number of them, which Postgres takes longer to
//! parse and plan than to run. This is one prepared statement, whatever the number.

use itertools::Itertools;
use sea_orm::{
    ColumnTrait, EntityTrait, IdenStatic, Iterable, ModelTrait, Value,
    sea_query::{Alias, Expr, Func, InsertStatement, Query},
};

use crate::{Error, Result};

/// There must be at least one row.
pub(super) fn insertion<E: EntityTrait>(rows: &[E::Model]) -> Result<InsertStatement> {
    let (mut arrays, mut select) = (Query::select(), Query::select());
    let mut unnest = |name: &str, values: Vec<Value>| {
        let array = Value::Array(values[0].array_type(), Some(Box::new(values)));
        arrays.expr_as(Func::cust("unnest").arg(Expr::val(array)), Alias::new(name));
        Expr::col(Alias::new(name))
    };
    for column in E::Column::iter() {
        let values = rows.iter().map(|row| row.get(column)).collect_vec();
        if !column.def().is_null() {
            select.expr(unnest(column.as_str(), values));
            continue;
        }
        // The driver binds no array with a NULL in it, so a second one says where those are.
        let flags = values.iter().map(|value| Value::from(value.is_some())).collect();
        let is_given = unnest(&format!("has_{}", column.as_str()), flags);
        let filled = |value: Value| if value.is_some() { value } else { value.dummy_value() };
        let value = unnest(column.as_str(), values.into_iter().map(filled).collect());
        select.expr(Expr::case(is_given, value));
    }
    select.from_subquery(arrays, "given");
    let mut insert = Query::insert();
    insert.into_table(E::default()).columns(E::Column::iter());
    insert.select_from(select).map_err(Error::internal)?;
    Ok(insert)
}
