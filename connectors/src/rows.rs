//! Results as text, which holds every engine's numbers exactly.

use std::{str::FromStr, sync::Arc};

use futures::{TryStreamExt, stream::BoxStream};
use itertools::Itertools;
use sqlx::{Column, Row};
use veinway_model::{ForeignKey, Path, Properties};

/// What a query returned.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rows {
    pub columns: Vec<String>,
    /// Each value as the engine prints it (a Postgres boolean is `t` or `f`). Bytes that are not
    /// text are `\x` and their hexadecimal digits.
    pub rows: Vec<Vec<Option<String>>>,
    /// Whether there were more rows than were asked for.
    pub truncated: bool,
}

impl Rows {
    pub(crate) async fn collect<R: Row>(
        mut stream: BoxStream<'_, sqlx::Result<R>>,
        text: fn(&R, usize) -> sqlx::Result<Option<String>>,
        max_rows: usize,
    ) -> sqlx::Result<Self> {
        let mut result = Self::default();
        while let Some(row) = stream.try_next().await? {
            if result.columns.is_empty() {
                result.columns = names(row.columns());
            }
            if result.rows.len() == max_rows {
                result.truncated = true;
                break;
            }
            let mut values = Vec::with_capacity(row.len());
            for index in 0..row.len() {
                values.push(text(&row, index)?);
            }
            result.rows.push(values);
        }
        Ok(result)
    }

    pub(crate) fn into_records(self) -> Vec<Record> {
        let columns: Arc<[String]> = self.columns.into();
        self.rows.into_iter().map(|values| Record { columns: columns.clone(), values }).collect()
    }
}

pub(crate) fn names(columns: &[impl Column]) -> Vec<String> {
    columns.iter().map(|column| column.name().to_owned()).collect()
}

pub(crate) fn text_or_hex(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| format!("\\x{:02x}", error.as_bytes().iter().format("")))
}

/// A row of one of our own catalog queries, read by column name.
#[derive(Default)]
pub(crate) struct Record {
    columns: Arc<[String]>,
    values: Vec<Option<String>>,
}

impl Record {
    pub fn get(&self, column: &str) -> Option<&str> {
        self.values[self.columns.iter().position(|name| name == column)?].as_deref()
    }

    /// Empty for NULL.
    pub fn text(&self, column: &str) -> &str {
        self.get(column).unwrap_or_default()
    }

    /// Catalogs say "nothing" with NULL and with empty text alike.
    pub fn optional(&self, column: &str) -> Option<String> {
        self.get(column).filter(|text| !text.is_empty()).map(str::to_owned)
    }

    pub fn number<T: FromStr>(&self, column: &str) -> Option<T> {
        self.get(column)?.parse().ok()
    }

    pub fn flag(&self, column: &str) -> bool {
        matches!(self.get(column), Some("t" | "1"))
    }

    /// Those of these columns that have a value, under their own names.
    pub fn properties(&self, columns: &[&str]) -> Properties {
        columns.iter().filter_map(|&name| Some((name.to_owned(), self.optional(name)?))).collect()
    }
}

/// A key from its rows, one for each pair of columns.
pub(crate) fn foreign_key(rows: &[Record], referenced_table: Path) -> ForeignKey {
    let all = |field| rows.iter().map(|row| row.text(field).to_owned()).collect();
    ForeignKey {
        name: rows[0].optional("name"),
        columns: all("own_column"),
        referenced_table,
        referenced_columns: all("other_column"),
    }
}

/// A column's name and expression, if the engine computes it.
pub(crate) fn generated(column: &Record) -> Option<(String, Option<String>)> {
    Some((column.text("name").into(), Some(column.optional("generation")?)))
}
