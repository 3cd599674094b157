//! Runs a plan on Tantivy's postings.
//!
//! Points are kept in an array with a place for each document of a segment. A word that matches a
//! million columns then costs a few passes over that array, not a million steps of a tree of scorers.

use std::{collections::BinaryHeap, io};

use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;
use tantivy::{
    DocId, DocSet, InvertedIndexReader, Result, Searcher, SegmentReader, TERMINATED, Term,
    columnar::BytesColumn, postings::TermInfo, schema::IndexRecordOption,
};

use super::schema::{LAYOUT, SEPARATOR};
use crate::{
    Cursor, Page, Query, SCAN_PAGE,
    document::Field,
    facet,
    plan::{Leeway, Plan, Probe},
};

/// Documents are ranked and counted so many at a time.
const BLOCK: usize = 512;

pub fn search(searcher: &Searcher, query: &Query) -> Result<Page> {
    let mut best = Best { heap: BinaryHeap::new(), size: query.first() + 1, after: query.after() };
    let facets = if query.wants_facets() { &Field::FACETS[..] } else { &[] };
    let mut counts = vec![FxHashMap::default(); facets.len()];
    let mut total = 0;

    for segment in searcher.segment_readers() {
        let Some(points) = points(segment, query)? else { continue };
        let columns = segment.fast_fields();
        let ranks = columns.u64(LAYOUT.name(LAYOUT.rank))?.values;
        let ids = columns.i64(LAYOUT.name(LAYOUT.id))?.values;
        let tallies = LAYOUT.facets[..facets.len()].iter().map(|&field| Tally::new(segment, field));
        let mut tallies: Vec<_> = tallies.try_collect()?;
        let (mut docs, mut scratch) = (Vec::with_capacity(BLOCK), [0; BLOCK]);

        for (start, block) in (0..).step_by(BLOCK).zip(points.chunks(BLOCK)) {
            if block.iter().fold(0, |any, points| any | points) == 0 {
                continue;
            }
            docs.clear();
            let matches = (start..).zip(block).filter(|&(_, &points)| points > 0);
            docs.extend(matches.map(|(doc, _)| doc).filter(|&doc| !segment.is_deleted(doc)));
            total += docs.len() as u64;

            let scratch = &mut scratch[..docs.len()];
            ranks.get_vals(&docs, scratch);
            for (&doc, &rank) in docs.iter().zip(&*scratch) {
                best.offer(points[doc as usize], rank as u16, || ids.get_val(doc));
            }
            tallies.iter_mut().for_each(|tally| tally.count(&docs, scratch));
        }
        for (tally, counts) in tallies.iter().zip(&mut counts) {
            tally.add_to(counts)?;
        }
    }

    let facets = izip!(facets, counts).map(|(field, counts)| {
        let named =
            |(value, count): (Vec<u8>, u32)| (String::from_utf8_lossy(&value).into(), count);
        facet(field.name(), counts.into_iter().map(named))
    });
    Ok(Page::new(best.heap.into_sorted_vec(), query.first(), total, facets.collect()))
}

/// What each document of the segment earns, where zero is no match. None if nothing matches.
fn points(segment: &SegmentReader, query: &Query) -> Result<Option<Vec<u16>>> {
    let mut points = match &query.plan {
        Some(plan) => evaluate(segment, plan)?,
        None => Some(vec![1; segment.max_doc() as usize]),
    };
    for condition in query.conditions() {
        points = both(points, || evaluate(segment, &condition), |points, _| points)?;
    }
    if let (Some(points), Some(exclusion)) = (&mut points, query.exclusion())
        && let Some(excluded) = evaluate(segment, &exclusion)?
    {
        izip!(points, excluded).for_each(|(points, out)| *points *= u16::from(out == 0));
    }
    Ok(points)
}

fn evaluate(segment: &SegmentReader, plan: &Plan) -> Result<Option<Vec<u16>>> {
    let mut points = None;
    raise(segment, plan, &mut points)?;
    Ok(points)
}

/// Keeps the documents that match on both sides. The second is only worked out if it matters.
fn both(
    first: Option<Vec<u16>>,
    second: impl FnOnce() -> Result<Option<Vec<u16>>>,
    combine: impl Fn(u16, u16) -> u16,
) -> Result<Option<Vec<u16>>> {
    let Some(mut first) = first else { return Ok(None) };
    let Some(second) = second()? else { return Ok(None) };
    for (a, b) in izip!(&mut first, second) {
        *a = if *a > 0 && b > 0 { combine(*a, b) } else { 0 };
    }
    Ok(Some(first))
}

/// Raises each document's points to what it earns by `plan`.
fn raise(segment: &SegmentReader, plan: &Plan, points: &mut Option<Vec<u16>>) -> Result<()> {
    match plan {
        Plan::Probe(probe) => {
            let index = segment.inverted_index(LAYOUT.terms(probe.field))?;
            for term in accepted_terms(&index, probe)? {
                let points = points.get_or_insert_with(|| vec![0; segment.max_doc() as usize]);
                let mut blocks =
                    index.read_block_postings_from_terminfo(&term, IndexRecordOption::Basic)?;
                while !blocks.docs().is_empty() {
                    for &doc in blocks.docs() {
                        points[doc as usize] = points[doc as usize].max(probe.points);
                    }
                    blocks.advance();
                }
            }
        }
        Plan::Best(plans) => plans.iter().try_for_each(|plan| raise(segment, plan, points))?,
        Plan::All(plans) => {
            let mut sum = evaluate(segment, &plans[0])?;
            for plan in &plans[1..] {
                sum = both(sum, || evaluate(segment, plan), |a, b| a + b)?;
            }
            match (points, sum) {
                (Some(points), Some(sum)) => izip!(points, sum).for_each(|(a, b)| *a = b.max(*a)),
                (points @ None, sum) => *points = sum,
                (Some(_), None) => {}
            }
        }
    }
    Ok(())
}

fn accepted_terms(index: &InvertedIndexReader, probe: &Probe) -> io::Result<Vec<TermInfo>> {
    if probe.leeway == Leeway::None {
        return Ok(index.terms().get(&probe.text)?.into_iter().collect());
    }
    let stem = probe.stem().as_bytes();
    let mut terms = index.terms().range().ge(stem).lt([stem, &[0xFF]].concat()).into_stream()?;
    let mut accepted = Vec::new();
    while let Some((term, info)) = terms.next() {
        if str::from_utf8(term).is_ok_and(|term| probe.accepts(term)) {
            accepted.push(info.clone());
        }
    }
    Ok(accepted)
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

/// How many hits of a segment have each list of values of one facet.
struct Tally {
    lists: BytesColumn,
    counts: Vec<u32>,
}

impl Tally {
    fn new(segment: &SegmentReader, field: tantivy::schema::Field) -> Result<Self> {
        let lists = segment.fast_fields().bytes(LAYOUT.name(field))?;
        let lists = lists.ok_or_else(|| io::Error::other("a facet's column is missing"))?;
        Ok(Self { counts: vec![0; lists.num_terms()], lists })
    }

    fn count(&mut self, docs: &[DocId], scratch: &mut [u64]) {
        if let [only] = &mut self.counts[..] {
            *only += docs.len() as u32;
            return;
        }
        self.lists.ords().values.get_vals(docs, scratch);
        scratch.iter().for_each(|&list| self.counts[list as usize] += 1);
    }

    fn add_to(&self, totals: &mut FxHashMap<Vec<u8>, u32>) -> io::Result<bool> {
        let seen = (0u64..).zip(&self.counts).filter(|&(_, &count)| count > 0);
        let (lists, counts): (Vec<u64>, Vec<u32>) = seen.unzip();
        let mut counts = counts.into_iter();
        self.lists.dictionary().sorted_ords_to_term_cb(&lists, |list| {
            let count = counts.next().unwrap_or_default();
            for value in list.split(|&byte| byte == SEPARATOR).filter(|value| !value.is_empty()) {
                match totals.get_mut(value) {
                    Some(total) => *total += count,
                    None => drop(totals.insert(value.to_vec(), count)),
                }
            }
        })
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
