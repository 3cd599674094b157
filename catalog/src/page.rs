//! Keyset paging: a page starts after the last row seen, so writes elsewhere never shift it.

use std::{fmt, str::FromStr};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};

use crate::{Error, Result, check};

pub const MAX_PAGE: usize = 500;

/// A row's place in a list, which is sorted by these fields in this order.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cursor {
    pub(crate) key: Vec<u8>,
    pub(crate) rank: i64,
    pub(crate) id: i64,
}

impl Cursor {
    pub(crate) fn ranked(rank: impl Into<i64>, id: impl Into<i64>) -> Self {
        Self { key: Vec::new(), rank: rank.into(), id: id.into() }
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes = [&self.rank.to_be_bytes()[..], &self.id.to_be_bytes(), &self.key].concat();
        f.write_str(&BASE64_URL_SAFE_NO_PAD.encode(bytes))
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let read = |bytes: Vec<u8>| {
            let (rank, rest) = bytes.split_first_chunk()?;
            let (id, key) = rest.split_first_chunk()?;
            Some(Self {
                key: key.into(),
                rank: i64::from_be_bytes(*rank),
                id: i64::from_be_bytes(*id),
            })
        };
        let cursor = BASE64_URL_SAFE_NO_PAD.decode(text).ok().and_then(read);
        cursor.ok_or_else(|| Error::bad_input("after", "is not a cursor that this server gave out"))
    }
}

/// Which page is wanted.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Paging {
    pub(crate) first: usize,
    pub(crate) after: Option<Cursor>,
    /// Counting can cost more than the page, so it is done only on request.
    pub(crate) with_total: bool,
}

impl Paging {
    pub fn new(first: i32, after: Option<&str>, with_total: bool) -> Result<Self> {
        let first = check::within("first", first, 0, MAX_PAGE as i32)? as usize;
        Ok(Self { first, after: after.map(str::parse).transpose()?, with_total })
    }

    /// The page of a whole list, already in order.
    pub fn slice<T>(
        &self,
        all: impl ExactSizeIterator<Item = T>,
        cursor: impl Fn(&T) -> Cursor,
    ) -> Page<T> {
        let total = all.len() as u64;
        let rows = all.map(|item| (cursor(&item), item));
        let seen = |cursor: &Cursor| self.after.as_ref().is_some_and(|after| cursor <= after);
        self.page(rows.skip_while(|(cursor, _)| seen(cursor)), Some(total))
    }

    /// The page that starts with the first of `rows`, which go on past it if the list does.
    pub(crate) fn page<T>(
        &self,
        rows: impl IntoIterator<Item = (Cursor, T)>,
        total: Option<u64>,
    ) -> Page<T> {
        let mut rows = rows.into_iter();
        let (cursors, items) = rows.by_ref().take(self.first).unzip();
        let (has_next, has_previous) = (rows.next().is_some(), self.after.is_some());
        Page { items, cursors, has_next, has_previous, total }
    }
}

#[derive(Clone, Debug)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// One for each item.
    pub cursors: Vec<Cursor>,
    pub has_next: bool,
    pub has_previous: bool,
    pub total: Option<u64>,
}

impl<T> Page<T> {
    pub(crate) fn filter_map<U>(self, mut convert: impl FnMut(T) -> Option<U>) -> Page<U> {
        let Self { items, cursors, has_next, has_previous, total } = self;
        let rows = items.into_iter().zip(cursors);
        let (items, cursors) = rows.filter_map(|(item, at)| Some((convert(item)?, at))).unzip();
        Page { items, cursors, has_next, has_previous, total }
    }

    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        let Self { items, cursors, has_next, has_previous, total } = self;
        Page {
            items: items.into_iter().map(convert).collect(),
            cursors,
            has_next,
            has_previous,
            total,
        }
    }
}
