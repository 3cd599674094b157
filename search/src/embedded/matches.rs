//! Runs a plan on Tantivy's postings.
//!
//! Points are kept in an array with a place for each document of a segment, beside a bit for each
//! that has any. A word then costs a pass over its postings, not as many steps of a tree of scorers.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use tantivy::{
    InvertedIndexReader, Result, SegmentReader, Term,
    postings::TermInfo,
    query::{DfaWrapper, FuzzyTermQuery},
    schema::IndexRecordOption,
};

use super::schema::LAYOUT;
use crate::{
    Query,
    plan::{Leeway, Plan, Probe},
};

/// The documents of one segment that match, and what each earns.
pub struct Matches {
    pub docs: FixedBitSet,
    /// It means nothing for any other document.
    pub points: Vec<u16>,
}

impl Matches {
    fn none(segment: &SegmentReader) -> Self {
        let size = segment.max_doc() as usize;
        Self { docs: FixedBitSet::with_capacity(size), points: vec![0; size] }
    }

    fn raise(&mut self, doc: usize, points: u16) {
        let earned = if self.docs.put(doc) { self.points[doc] } else { 0 };
        self.points[doc] = earned.max(points);
    }
}

/// Matches one query against each segment in turn.
pub struct Matcher<'q> {
    query: &'q Query,
    /// For each word that may be mistyped, what leads through a dictionary to the terms near it.
    automata: FxHashMap<&'q str, DfaWrapper>,
}

impl<'q> Matcher<'q> {
    pub fn new(query: &'q Query) -> Result<Self> {
        let mut automata = FxHashMap::default();
        for probe in query.plan.iter().flat_map(Plan::probes) {
            if let Some(edits) = probe.leeway.edits()
                && !automata.contains_key(&*probe.text)
            {
                let word = Term::from_field_text(LAYOUT.terms(probe.field), &probe.text);
                automata.insert(&*probe.text, FuzzyTermQuery::new(word, edits, true).automaton()?);
            }
        }
        Ok(Self { query, automata })
    }

    /// None if nothing matches. Deleted documents are among them.
    pub fn matches(&self, segment: &SegmentReader) -> Result<Option<Matches>> {
        let found = match &self.query.plan {
            Some(plan) => self.evaluate(segment, plan)?,
            None => {
                let mut all = Matches::none(segment);
                all.docs.insert_range(..);
                all.points.fill(1);
                Some(all)
            }
        };
        let Some(mut found) = found else { return Ok(None) };
        for condition in self.query.conditions() {
            let Some(allowed) = self.evaluate(segment, &condition)? else { return Ok(None) };
            found.docs.intersect_with(&allowed.docs);
        }
        if let Some(exclusion) = self.query.exclusion()
            && let Some(excluded) = self.evaluate(segment, &exclusion)?
        {
            found.docs.difference_with(&excluded.docs);
        }
        Ok(Some(found))
    }

    fn evaluate(&self, segment: &SegmentReader, plan: &Plan) -> Result<Option<Matches>> {
        let mut found = None;
        self.raise(segment, plan, &mut found)?;
        Ok(found)
    }

    /// Raises each document's points to what it earns by `plan`.
    fn raise(
        &self,
        segment: &SegmentReader,
        plan: &Plan,
        found: &mut Option<Matches>,
    ) -> Result<()> {
        match plan {
            Plan::Probe(probe) => {
                let index = segment.inverted_index(LAYOUT.terms(probe.field))?;
                for term in self.accepted_terms(&index, probe)? {
                    let found = found.get_or_insert_with(|| Matches::none(segment));
                    let mut blocks =
                        index.read_block_postings_from_terminfo(&term, IndexRecordOption::Basic)?;
                    while !blocks.docs().is_empty() {
                        for &doc in blocks.docs() {
                            found.raise(doc as usize, probe.points);
                        }
                        blocks.advance();
                    }
                }
            }
            Plan::Best(plans) => {
                plans.iter().try_for_each(|plan| self.raise(segment, plan, found))?;
            }
            Plan::All(plans) => {
                let Some(mut sum) = self.evaluate(segment, &plans[0])? else { return Ok(()) };
                for plan in &plans[1..] {
                    let Some(next) = self.evaluate(segment, plan)? else { return Ok(()) };
                    sum.docs.intersect_with(&next.docs);
                    sum.docs.ones().for_each(|doc| sum.points[doc] += next.points[doc]);
                }
                if let Some(earlier) = found {
                    earlier.docs.ones().for_each(|doc| sum.raise(doc, earlier.points[doc]));
                }
                *found = Some(sum);
            }
        }
        Ok(())
    }

    fn accepted_terms(&self, index: &InvertedIndexReader, probe: &Probe) -> Result<Vec<TermInfo>> {
        let (terms, mut accepted) = (index.terms(), Vec::new());
        let (start, end) = (probe.stem(), [probe.stem().as_bytes(), &[0xFF]].concat());
        match probe.leeway {
            Leeway::None => accepted.extend(terms.get(&probe.text)?),
            Leeway::Prefix => {
                let mut begun = terms.range().ge(start).lt(end).into_stream()?;
                while begun.advance() {
                    accepted.push(begun.value().clone());
                }
            }
            Leeway::MissingLetter | Leeway::Edits(_) => {
                let near = terms.search(&self.automata[&*probe.text]);
                let mut near = near.ge(start).lt(end).into_stream()?;
                while let Some((term, info)) = near.next() {
                    if str::from_utf8(term).is_ok_and(|term| probe.accepts(term)) {
                        accepted.push(info.clone());
                    }
                }
            }
        }
        Ok(accepted)
    }
}
