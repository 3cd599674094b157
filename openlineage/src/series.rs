//! Names that change from run to run, and the one name that stands for them all.
//!
//! `s3://lake/orders/dt=2026-03-01` is a member of the series `s3://lake/orders`, and the table
//! `tmp_orders_20260301` of `tmp_orders_*`.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::{Class, Fact, Identifier, Subject};

const YEAR: &str = "(?:19|20)[0-9]{2}";
const MONTH: &str = "(?:0[1-9]|1[0-2])";
const DAY: &str = "(?:0[1-9]|[12][0-9]|3[01])";
/// The numbers that may follow a day: `T05:00:00+00:00`, `_001`, `050000123`.
const TIME: &str = "(?:[0-2][0-9]+)?(?:(?:[T _:+-]|%3A|%2B)[0-9]+|[.][0-9]{3,})*Z?";
const UUID: &str = "[0-9a-f]{8}(?:[-_]?[0-9a-f]{4}){3}[-_]?[0-9a-f]{12}";

/// Each pattern in which `{name}` is one of the constants above.
macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident = $pattern:literal;)+) => {$(
        $(#[$doc])*
        static $name: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(&format!($pattern)).expect("the pattern is a constant")
        });
    )+};
}

patterns! {
    /// A day with any time of it, a month with a hyphen, or Unix time from 2014 to 2033.
    DATE = "{YEAR}(?:[-_.]{MONTH}[-_.]{DAY}|{MONTH}{DAY}){TIME}|{YEAR}-{MONTH}\
        |{DAY}[-.]{MONTH}[-.]{YEAR}|1[4-9][0-9]{{8}}(?:[0-9]{{3}})?";
    /// `/2026/03`, with any day and hour.
    DATED_FOLDERS = "/{YEAR}(?:/{MONTH}(?:/{DAY}(?:/[0-2][0-9])?)?|{MONTH})(?-u:\\b)";
    HASH = "(?i){UUID}[0-9a-f]*";
    ID = "(?i)[0-9a-f]{{8,}}|[0-9]{{5,}}";
    PARTITION = "^([A-Za-z_][A-Za-z0-9_]*)=([^=]*)$";
    /// One of the files that an engine splits its output into.
    PART_FILE = "^(?:part-(?:[mr]-)?[0-9].*|[0-9]{{6}}_[0-9]+.*|_SUCCESS)$";
    SCRATCH = "(?i)(?:^|[^a-z])(?:tmp|temp|temporary|scratch)(?:$|[^a-z])";
}

impl Identifier {
    /// The series that it is a member of.
    pub fn series(&self) -> Option<Self> {
        let name = match self.class {
            Class::Job | Class::Topic => return None,
            Class::File => folder_series(&self.name)?,
            Class::Served | Class::Foreign | Class::Unplaced => table_series(&self.name)?,
        };
        Some(Self { name, ..self.clone() })
    }

    /// Whether it is named like a table or folder that one run makes for itself, as `tmp_17` is.
    pub(crate) fn is_numbered_scratch(&self) -> bool {
        let own = self.name.rsplit(if self.class == Class::File { '/' } else { '.' }).next();
        let is_scratch = match self.class {
            Class::Job | Class::Topic => false,
            // Whole warehouses lie under `/tmp`.
            Class::File => own.is_some_and(|own| SCRATCH.is_match(own)),
            _ => SCRATCH.is_match(&self.name),
        };
        is_scratch && own.is_some_and(|own| own.contains(|c: char| c.is_ascii_digit()))
    }
}

impl Subject {
    pub(crate) fn join_series(&mut self) {
        let own = self.name.series();
        // A table that is named for its day has that day's folder to itself.
        if own.is_none() && (self.links.is_empty() || DATE.is_match(&self.name.name)) {
            return;
        }
        let links = self.links.iter().map(|(_, link)| link.series().unwrap_or(link.clone()));
        let mut facts = std::mem::take(&mut self.facts);
        // The end of one member is not that of the series, and nor is its size.
        facts.retain(|(_, fact)| {
            own.is_none() || !matches!(fact, Fact::IsDropped(true) | Fact::Size { .. })
        });
        let names = links.chain([own.unwrap_or(self.name.clone())]).collect();
        *self = Self { facts, ..Self::new(names, Vec::new()) };
    }
}

/// Only a temporary table has one. `events_20260301` is a table that a crawl would list.
pub(crate) fn table_series(name: &str) -> Option<String> {
    // BigQuery's way to name one partition.
    let partition = name.rsplit_once('$').filter(|(table, day)| {
        !table.is_empty() && day.len() >= 4 && day.bytes().all(|byte| byte.is_ascii_digit())
    });
    let table = partition.map_or(name, |(table, _)| table);
    let (schema, own) = table.split_at(table.rfind('.').map_or(0, |dot| dot + 1));
    let is_scratch = SCRATCH.is_match(own) || schema.rsplit('.').take(2).any(is_scratch_word);
    let own = if is_scratch { without_ids(own) } else { own.into() };
    Some(format!("{schema}{own}")).filter(|series| series != name)
}

fn is_scratch_word(word: &str) -> bool {
    SCRATCH.find(word).is_some_and(|found| found.len() == word.len())
}

fn folder_series(address: &str) -> Option<String> {
    let host = address.find("://")? + 3;
    let (root, path) = address.split_at(host + address[host..].find('/')?);
    if !path.contains(|c: char| c.is_ascii_digit() || matches!(c, '=' | '_' | '*')) {
        return None;
    }
    let path = DATED_FOLDERS.replace_all(path, "/*");
    let (mut steps, mut is_per_run) = (Vec::<String>::new(), false);
    for step in path.split('/').skip(1) {
        let general = match PARTITION.captures(step) {
            Some(pair) if pair[2].contains(|c: char| c.is_ascii_digit()) => {
                format!("{}=*", &pair[1])
            }
            _ if PART_FILE.is_match(step) => step.into(),
            // An hour, or a number of a batch.
            _ if steps.last().is_some_and(|last| last == "*") && step.parse::<u32>().is_ok() => {
                continue;
            }
            // Elsewhere an id tells lasting datasets apart, as in `/tables/<uuid>`.
            _ if is_per_run || SCRATCH.is_match(step) => without_ids(step),
            _ => without_dates(step).unwrap_or(step.into()),
        };
        is_per_run = general.contains('*') || is_scratch_word(step);
        steps.push(general);
    }
    let is_slice = |step: &String| {
        PARTITION.is_match(step) || PART_FILE.is_match(step) || step.bytes().all(|c| c == b'*')
    };
    while steps.pop_if(|step| is_slice(step)).is_some() {}
    Some(format!("{root}/{}", steps.join("/"))).filter(|series| series != address)
}

/// `None` if it has no date. A hash beside a date goes with it, and digits within one are no date.
fn without_dates(text: &str) -> Option<String> {
    let (text, mut is_dated) = (HASH.replace_all(text, "*"), false);
    let general = DATE.replace_all(&text, |found: &Captures<'_>| {
        let (date, is_digit) = (found.get_match(), |c: char| c.is_ascii_digit());
        if text[..date.start()].ends_with(is_digit) || text[date.end()..].starts_with(is_digit) {
            return date.as_str().to_owned();
        }
        is_dated = true;
        "*".into()
    });
    is_dated.then(|| general.into_owned())
}

fn without_ids(text: &str) -> String {
    let text = without_dates(text).unwrap_or_else(|| HASH.replace_all(text, "*").into_owned());
    let general = ID.replace_all(&text, |found: &Captures<'_>| {
        // Some words are spelled in hexadecimal, and some end in it.
        let (id, before) = (&found[0], &text[..found.get_match().start()]);
        let letters = id.len() - id.trim_start_matches(char::is_alphabetic).len();
        let word = if before.ends_with(char::is_alphabetic) { letters } else { 0 };
        if letters == id.len() { id.to_owned() } else { format!("{}*", &id[..word]) }
    });
    general.into_owned()
}
