//! Splits text into words and terms, for documents and queries alike.

use std::{borrow::Cow, ops::Range};

use itertools::Itertools;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// Terms are cut here, far below what the backends refuse.
const MAX_TERM_BYTES: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Script {
    Letters,
    Digits,
    /// Chinese, Japanese and Korean, where no space marks the end of a word.
    Unspaced,
}

fn script(c: char) -> Option<Script> {
    match c {
        _ if c.is_ascii_alphabetic() => Some(Script::Letters),
        _ if !c.is_alphanumeric() => None,
        '\u{3005}'..='\u{9FFF}'
        | '\u{AC00}'..='\u{D7AF}'
        | '\u{F900}'..='\u{FAFF}'
        | '\u{FF66}'..='\u{FF9F}'
        | '\u{20000}'..='\u{3FFFF}' => Some(Script::Unspaced),
        _ if c.is_numeric() => Some(Script::Digits),
        _ => Some(Script::Letters),
    }
}

/// The unbroken stretches of one script in `text`.
pub fn runs(text: &str) -> impl Iterator<Item = (Script, Range<usize>)> {
    let mut chars = text.char_indices().peekable();
    std::iter::from_fn(move || {
        let (start, kind) = chars.find_map(|(at, c)| Some((at, script(c)?)))?;
        let goes_on = |&(_, c): &(usize, char)| script(c) == Some(kind) || is_combining_mark(c);
        while chars.next_if(goes_on).is_some() {}
        Some((kind, start..chars.peek().map_or(text.len(), |&(at, _)| at)))
    })
}

/// The words of a run of letters: `parseHTTPRequest` has three, and `userIDs` two.
pub fn humps(text: &str, run: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let letters = &text[run.clone()];
    let starts =
        letters.char_indices().tuple_windows().filter_map(move |((_, before), (at, c))| {
            let rest = &letters[at + c.len_utf8()..];
            let ends_acronym = || rest != "s" && rest.starts_with(char::is_lowercase);
            (c.is_uppercase() && (!before.is_uppercase() || ends_acronym()))
                .then_some(run.start + at)
        });
    [run.start].into_iter().chain(starts).chain([run.end]).tuple_windows().map(|(a, b)| a..b)
}

fn boundaries(text: &str, run: Range<usize>) -> impl Iterator<Item = usize> {
    text[run.clone()].char_indices().map(move |(at, _)| run.start + at).chain([run.end])
}

/// Every two neighbouring characters of a run.
pub fn pairs(text: &str, run: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    boundaries(text, run).tuple_windows().map(|(start, _, end)| start..end)
}

/// Visits every stretch of `text` that a query can match. They may overlap.
pub fn for_each_token(text: &str, mut visit: impl FnMut(Range<usize>)) {
    for (script, run) in runs(text) {
        match script {
            Script::Digits => visit(run),
            Script::Letters => {
                if !text[run.clone()].bytes().all(|byte| byte.is_ascii_lowercase()) {
                    humps(text, run.clone()).filter(|hump| *hump != run).for_each(&mut visit);
                }
                visit(run);
            }
            Script::Unspaced => {
                boundaries(text, run.clone()).tuple_windows().for_each(|(a, b)| visit(a..b));
                pairs(text, run).for_each(&mut visit);
            }
        }
    }
}

pub fn cut(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_TERM_BYTES)]
}

/// Removes the differences of case, accent and width.
pub fn fold(text: &str) -> Cow<'_, str> {
    let text = cut(text);
    if text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        return text.into();
    }
    if text.is_ascii() {
        return text.to_ascii_lowercase().into();
    }
    let plain = text.nfkd().filter(|c| !('\u{300}'..='\u{36F}').contains(c)).nfc();
    let lower = plain.flat_map(char::to_lowercase).map(|c| if c == 'ς' { 'σ' } else { c });
    lower.collect::<String>().into()
}

/// A name without its separators, which `user_orders`, `userOrders` and `User Orders` share.
pub fn joined(name: &str) -> String {
    runs(cut(name)).map(|(_, run)| fold(&name[run])).collect()
}

/// The folded parts of a dotted name.
pub fn parts(name: &str) -> impl Iterator<Item = Cow<'_, str>> {
    name.split('.').map(|part| fold(part.trim_matches(['"', '`', ' '])))
}
