//! Shows why a document matched, by the rules that matched it.

use std::ops::Range;

use itertools::Itertools;
use veinway_model::search::{Highlight, HighlightPart};

use crate::{
    Document, Query,
    document::Field,
    plan::{Plan, Probe},
    text,
};

/// The most highlights with one label: a table may have a thousand matching columns.
const PER_LABEL: usize = 5;
/// A longer text is cut to about this many characters, starting shortly before its first match.
const WINDOW: usize = 200;
const LEAD_IN: usize = 40;

/// The texts of `document` in which `query` matches something, the name first.
pub fn highlight(query: &Query, document: &Document) -> Vec<Highlight> {
    let probes = query.plan.as_ref().map(Plan::probes).unwrap_or_default();
    let mut highlights = Vec::new();
    for ((field, label), texts) in &document.texts().chunk_by(|&(field, label, _)| (field, label)) {
        let of_field = probes.iter().filter(|probe| probe.field == field).collect_vec();
        let marked = texts.filter_map(|(_, _, text)| {
            let mut marks = Vec::new();
            text::for_each_token(text, |token| {
                let term = text::fold(&text[token.clone()]);
                if of_field.iter().any(|probe| probe.accepts(&term)) {
                    marks.push(token);
                }
            });
            if document.names().any(|name| std::ptr::eq(name, text)) {
                marks.extend(probes.iter().flat_map(|probe| whole_name_marks(probe, text)));
            }
            let marks = merged(marks);
            (!marks.is_empty())
                .then(|| Highlight { field: label.into(), parts: parts(text, &marks) })
        });
        highlights.extend(marked.take(PER_LABEL));
    }
    highlights
}

/// What a probe of whole names covers in `name`.
fn whole_name_marks(probe: &Probe, name: &str) -> Vec<Range<usize>> {
    match probe.field {
        Field::Literal if probe.accepts(&text::fold(name)) => {
            std::iter::once(0..name.len()).collect()
        }
        Field::Joined if probe.accepts(&text::joined(name)) => {
            let mut covered = 0;
            let words = text::runs(name).flat_map(|(_, run)| text::humps(name, run));
            let within = words.take_while_inclusive(|word| {
                covered += text::fold(&name[word.clone()]).len();
                covered < probe.text.len()
            });
            within.collect()
        }
        _ => Vec::new(),
    }
}

/// The marks in order, with those that overlap or touch made one.
fn merged(marks: Vec<Range<usize>>) -> Vec<Range<usize>> {
    let in_order = marks.into_iter().sorted_unstable_by_key(|mark| mark.start);
    in_order
        .coalesce(|a, b| if b.start <= a.end { Ok(a.start..a.end.max(b.end)) } else { Err((a, b)) })
        .collect()
}

fn parts(text: &str, marks: &[Range<usize>]) -> Vec<HighlightPart> {
    let end_from = |start: usize| {
        text[start..].char_indices().nth(WINDOW).map_or(text.len(), |(at, _)| start + at)
    };
    let lead_in = text[..marks[0].start].char_indices().nth_back(LEAD_IN);
    let start = lead_in.filter(|_| end_from(0) < text.len()).map_or(0, |(at, _)| at);
    let end = end_from(start);

    let mut parts = Vec::new();
    let mut push = |text: &str, matched: bool| match parts.last_mut() {
        _ if text.is_empty() => {}
        Some(HighlightPart { text: last, matched: false }) if !matched => last.push_str(text),
        _ => parts.push(HighlightPart { text: text.to_owned(), matched }),
    };
    push(if start > 0 { "…" } else { "" }, false);
    let mut done = start;
    for mark in marks.iter().take_while(|mark| mark.start < end) {
        push(&text[done..mark.start], false);
        done = mark.end.min(end);
        push(&text[mark.start..done], true);
    }
    push(&text[done..end], false);
    push(if end < text.len() { "…" } else { "" }, false);
    parts
}
