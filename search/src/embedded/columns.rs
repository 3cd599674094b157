//! What ranks and counts a segment's hits. Opening it takes longer than a search, so it is kept for
//! as long as the segment.

use std::{io, sync::Arc};

use indexmap::IndexSet;
use itertools::{Itertools, izip};
use rustc_hash::{FxBuildHasher, FxHashMap};
use tantivy::{DocId, Result, SegmentReader, columnar::ColumnValues, schema::Field};

use super::schema::{LAYOUT, SEPARATOR};

pub struct Columns {
    pub ranks: Arc<dyn ColumnValues<u64>>,
    pub ids: Arc<dyn ColumnValues<i64>>,
    pub facets: Vec<FacetColumn>,
}

impl Columns {
    pub fn open(segment: &SegmentReader) -> Result<Self> {
        let facets = LAYOUT.facets.iter().map(|&field| FacetColumn::open(segment, field));
        Ok(Self {
            ranks: segment.fast_fields().u64(LAYOUT.name(LAYOUT.rank))?.values,
            ids: segment.fast_fields().i64(LAYOUT.name(LAYOUT.id))?.values,
            facets: facets.try_collect()?,
        })
    }
}

pub struct FacetColumn {
    /// Each document's place in `lists`.
    places: Arc<dyn ColumnValues<u64>>,
    /// Places in `values`.
    lists: Vec<Box<[usize]>>,
    values: Vec<String>,
}

impl FacetColumn {
    fn open(segment: &SegmentReader, field: Field) -> Result<Self> {
        let column = segment.fast_fields().bytes(LAYOUT.name(field))?;
        let column = column.ok_or_else(|| io::Error::other("a facet's column is missing"))?;
        let (mut lists, mut values) = (Vec::new(), IndexSet::<String, FxBuildHasher>::default());
        let mut stored = column.dictionary().stream()?;
        while stored.advance() {
            let list = stored.key().split(|&byte| byte == SEPARATOR).filter(|it| !it.is_empty());
            let list = list.map(|value| values.insert_full(String::from_utf8_lossy(value).into()));
            lists.push(list.map(|(place, _)| place).collect());
        }
        let places = column.ords().values.clone();
        Ok(Self { places, lists, values: values.into_iter().collect() })
    }

    pub fn tally(&self) -> Tally<'_> {
        Tally { column: self, by_list: vec![0; self.lists.len()] }
    }
}

/// How many hits of a segment have each list of values of one facet.
pub struct Tally<'c> {
    column: &'c FacetColumn,
    by_list: Vec<u32>,
}

impl<'c> Tally<'c> {
    pub fn count(&mut self, docs: &[DocId], scratch: &mut [u64]) {
        if let [only] = &mut self.by_list[..] {
            *only += docs.len() as u32;
            return;
        }
        self.column.places.get_vals(docs, scratch);
        scratch.iter().for_each(|&list| self.by_list[list as usize] += 1);
    }

    pub fn add_to(&self, totals: &mut FxHashMap<&'c str, u32>) {
        let FacetColumn { lists, values, .. } = self.column;
        let mut by_value = vec![0; values.len()];
        for (list, &count) in izip!(lists, &self.by_list).filter(|&(_, &count)| count > 0) {
            list.iter().for_each(|&value| by_value[value] += count);
        }
        for (value, count) in izip!(values, by_value).filter(|&(_, count)| count > 0) {
            *totals.entry(value).or_default() += count;
        }
    }
}
