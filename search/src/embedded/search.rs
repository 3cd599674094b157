//! Ranks and counts a query's hits, and lists what an index holds.

use std::collections::BinaryHeap;

use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;
use tantivy::{DocId, DocSet, Result, Searcher, TERMINATED, Term, schema::IndexRecordOption};

use super::{
    columns::FacetColumn,
    folder::Published,
    matches::{Matcher, Matches},
    schema::LAYOUT,
};
use crate::{Cursor, Page, Query, SCAN_PAGE, document::Field, facet};

/// Documents are ranked and counted so many at a time.
const BLOCK: usize = 512;

pub fn search(index: &Published, query: &Query) -> Result<Page> {
    let mut best = Best { heap: BinaryHeap::new(), size: query.first() + 1, after: query.after() };
    let facets = if query.wants_facets() { &Field::FACETS[..] } else { &[] };
    let mut counts = vec![FxHashMap::default(); facets.len()];
    let (matcher, mut total) = (Matcher::new(query)?, 0);
    let (mut block, mut scratch) = (Vec::with_capacity(BLOCK), [0; BLOCK]);

    for (segment, columns) in index.segments() {
        let Some(Matches { docs, points }) = matcher.matches(segment)? else { continue };
        let mut tallies =
            columns.facets[..facets.len()].iter().map(FacetColumn::tally).collect_vec();
        let mut docs = docs.ones().map(|doc| doc as DocId).filter(|&doc| !segment.is_deleted(doc));
        loop {
            block.clear();
            block.extend(docs.by_ref().take(BLOCK));
            if block.is_empty() {
                break;
            }
            total += block.len() as u64;
            let scratch = &mut scratch[..block.len()];
            columns.ranks.get_vals(&block, scratch);
            for (&doc, &rank) in block.iter().zip(&*scratch) {
                best.offer(points[doc as usize], rank as u16, || columns.ids.get_val(doc));
            }
            tallies.iter_mut().for_each(|tally| tally.count(&block, scratch));
        }
        izip!(&tallies, &mut counts).for_each(|(tally, counts)| tally.add_to(counts));
    }

    let facets = izip!(facets, counts).map(|(field, counts)| {
        facet(field.name(), counts.into_iter().map(|(value, count)| (value.into(), count)))
    });
    Ok(Page::new(best.heap.into_sorted_vec(), query.first(), total, facets.collect()))
}

/// The best hits past the query's cursor, with the worst of them on top.
struct Best {
    heap: BinaryHeap<Cursor>,
    size: usize,
    after: Option<Cursor>,
}

impl Best {
    fn offer(&mut self, points: u16, rank: u16, id: impl FnOnce() -> i64) {
        let worst = self.heap.peek().filter(|_| self.heap.len() == self.size);
        // Most documents lose whatever their id, and reading it is the larger cost.
        if worst.is_some_and(|worst| *worst < Cursor { points, rank, id: i64::MIN }) {
            return;
        }
        let cursor = Cursor { points, rank, id: id() };
        if worst.is_none_or(|worst| cursor < *worst) && self.after.is_none_or(|at| at < cursor) {
            self.heap.push(cursor);
            if self.heap.len() > self.size {
                self.heap.pop();
            }
        }
    }
}

pub fn scan(searcher: &Searcher, after: Option<i64>) -> Result<Vec<(i64, u64)>> {
    let after = after.map(|id| Term::from_field_i64(LAYOUT.id, id));
    let after = after.as_ref().map_or(&[][..], Term::serialized_value_bytes);
    let mut found = Vec::new();
    for segment in searcher.segment_readers() {
        let ids = segment.fast_fields().i64(LAYOUT.name(LAYOUT.id))?.values;
        let digests = segment.fast_fields().u64(LAYOUT.name(LAYOUT.digest))?.values;
        let index = segment.inverted_index(LAYOUT.id)?;
        let mut terms = index.terms().range().gt(after).into_stream()?;
        let enough = found.len() + SCAN_PAGE;
        while found.len() < enough
            && let Some((_, term)) = terms.next()
        {
            let mut docs = index.read_postings_from_terminfo(term, IndexRecordOption::Basic)?;
            while let doc @ ..TERMINATED = docs.doc() {
                if !segment.is_deleted(doc) {
                    found.push((ids.get_val(doc), digests.get_val(doc)));
                }
                docs.advance();
            }
        }
    }
    found.sort();
    found.truncate(SCAN_PAGE);
    Ok(found)
}
