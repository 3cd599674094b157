//! What a search returns.

use std::{cmp::Ordering, fmt, str::FromStr};

use itertools::Itertools;
use veinway_model::search::{Facet, FacetValue, SearchKind};

use crate::{BadQuery, document};

/// The most values that a facet lists.
pub const FACET_VALUES: usize = 20;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Page {
    pub hits: Vec<Hit>,
    /// The exact number of hits on all pages.
    pub total: u64,
    pub has_next_page: bool,
    /// All seven if the query asked for them, else none.
    pub facets: Vec<Facet>,
}

impl Page {
    /// A page of `first` hits, from the best `first + 1` in order.
    pub fn new(best: Vec<Cursor>, first: usize, total: u64, facets: Vec<Facet>) -> Self {
        let has_next_page = best.len() > first;
        let hits = best.into_iter().take(first).map(Hit::from).collect();
        Self { hits, total, has_next_page, facets }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub id: i64,
    pub kind: SearchKind,
    pub score: f64,
    pub cursor: Cursor,
}

impl From<Cursor> for Hit {
    fn from(cursor: Cursor) -> Self {
        let kind = document::kind_of_rank(cursor.rank);
        Self { id: cursor.id, kind, score: cursor.points.into(), cursor }
    }
}

/// A hit's place in the ranking, the same on every backend. A lesser one comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub points: u16,
    /// Breaks ties in points, lowest first.
    pub rank: u16,
    pub id: i64,
}

impl Ord for Cursor {
    fn cmp(&self, other: &Self) -> Ordering {
        (other.points, self.rank, self.id).cmp(&(self.points, other.rank, other.id))
    }
}

impl PartialOrd for Cursor {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "hit_{:x}_{:x}_{:x}", self.points, self.rank, self.id)
    }
}

impl FromStr for Cursor {
    type Err = BadQuery;

    fn from_str(text: &str) -> Result<Self, BadQuery> {
        let parse = || {
            let (points, rank, id) = text.strip_prefix("hit_")?.split('_').collect_tuple()?;
            Some(Self {
                points: u16::from_str_radix(points, 16).ok()?,
                rank: u16::from_str_radix(rank, 16).ok()?,
                id: u64::from_str_radix(id, 16).ok()?.cast_signed(),
            })
        };
        parse().ok_or(BadQuery::BadCursor)
    }
}

/// The most frequent of `counts`; equal ones by value.
pub fn facet(field: &str, counts: impl IntoIterator<Item = (String, u32)>) -> Facet {
    let values = counts
        .into_iter()
        .map(|(value, count)| FacetValue { value, count })
        .k_smallest_by(FACET_VALUES, |a, b| (b.count, &a.value).cmp(&(a.count, &b.value)))
        .collect();
    Facet { field: field.to_owned(), values }
}
