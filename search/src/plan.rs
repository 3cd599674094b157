//! The rules of matching and ranking: a query's text as a tree of term lookups.

use std::ops::Range;

use itertools::{Itertools, chain};

use crate::{
    document::{Field, Terms},
    text::{self, Script},
};

/// What a word earns in each field: whole, as a prefix, and mistyped. Prose forgives no typos, as
/// too many of its words are one letter apart.
const POINTS: [(Field, u16, u16, Option<u16>); 7] = [
    (Field::Name, 100, 80, Some(12)),
    (Field::Synonyms, 70, 60, Some(11)),
    (Field::Description, 50, 40, None),
    (Field::ColumnName, 30, 25, Some(3)),
    (Field::Columns, 30, 25, Some(3)),
    (Field::Comments, 20, 15, None),
    (Field::Path, 10, 8, None),
];
// Each of these five is more than all the words of a query can earn.
const LITERAL_NAME: u16 = 10_000;
const DOTTED_NAME: u16 = 9_000;
const DOTTED_JOINED_NAME: u16 = 8_500;
const CONTENTS: u16 = 8_200;
const JOINED_NAME: u16 = 8_000;
const START_OF_JOINED_NAME: u16 = 7;

/// How a term may differ from the text sought.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leeway {
    None,
    Prefix,
    /// One more letter, inside. Any other edit of a short word gives another word: `dwd`, `dws`.
    MissingLetter,
    /// So many letters added, dropped, changed or swapped, after the first.
    Edits(u8),
}

impl Leeway {
    /// The most edits that it forgives, if it forgives typos.
    pub fn edits(self) -> Option<u8> {
        match self {
            Self::None | Self::Prefix => None,
            Self::MissingLetter => Some(1),
            Self::Edits(edits) => Some(edits),
        }
    }
}

/// A lookup of terms in one field.
#[derive(Clone, Debug)]
pub struct Probe {
    pub field: Field,
    pub text: String,
    pub leeway: Leeway,
    /// Above zero, which stands for no match.
    pub points: u16,
}

impl Probe {
    /// What every accepted term starts with.
    pub fn stem(&self) -> &str {
        match self.leeway {
            Leeway::None | Leeway::Prefix => &self.text,
            _ => &self.text[..self.text.ceil_char_boundary(1)],
        }
    }

    pub fn accepts(&self, term: &str) -> bool {
        let Some(found) = term.strip_prefix(self.stem()) else { return false };
        let sought = &self.text[self.stem().len()..];
        let lengths = || (found.chars().count(), sought.chars().count());
        match self.leeway {
            Leeway::None => found.is_empty(),
            Leeway::Prefix => true,
            Leeway::MissingLetter => {
                let (long, short) = lengths();
                long == short + 1
                    && found.char_indices().take(short).any(|(at, extra)| {
                        sought.strip_prefix(&found[..at]) == Some(&found[at + extra.len_utf8()..])
                    })
            }
            Leeway::Edits(edits) => {
                let ((a, b), edits) = (lengths(), usize::from(edits));
                a.abs_diff(b) <= edits && strsim::osa_distance(found, sought) <= edits
            }
        }
    }
}

#[derive(Clone, Debug)]
pub enum Plan {
    Probe(Probe),
    /// Matches if any branch does, and earns what the best one earns.
    Best(Vec<Plan>),
    /// Matches if every branch does, and earns their sum. Never empty.
    All(Vec<Plan>),
}

/// Where the words of a query may be found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Everything,
    Names,
}

impl Plan {
    pub fn probe(field: Field, text: &str, leeway: Leeway, points: u16) -> Self {
        Self::Probe(Probe { field, text: text.to_owned(), leeway, points })
    }

    /// The plan for text that is not empty.
    pub fn new(query: &str, reach: Reach) -> Self {
        let runs = text::runs(query).collect_vec();
        let words = runs.iter().enumerate().flat_map(|(at, (script, run))| {
            let planner = Planner { query, reach, is_last: at + 1 == runs.len() };
            match script {
                Script::Unspaced => planner.unspaced(run.clone()),
                Script::Letters | Script::Digits => vec![planner.spaced(run.clone())],
            }
        });
        let words = words.collect_vec();

        let mut ways =
            vec![Self::probe(Field::Literal, &text::fold(query), Leeway::None, LITERAL_NAME)];
        if !words.is_empty() {
            let joined = text::joined(query);
            ways.push(Self::probe(Field::Joined, &joined, Leeway::None, JOINED_NAME));
            // `userord` is on its way to `user_orders`.
            if matches!(runs[..], [(Script::Letters, _)]) && joined.chars().count() >= 5 {
                ways.push(Self::probe(
                    Field::Joined,
                    &joined,
                    Leeway::Prefix,
                    START_OF_JOINED_NAME,
                ));
            }
            ways.extend(Self::dotted_name(query));
            ways.extend(Self::contents(query).filter(|_| reach == Reach::Names));
            ways.push(Self::All(words));
        }
        Self::Best(ways)
    }

    fn dotted_name(query: &str) -> Option<Self> {
        let (containers, name) = query.rsplit_once('.')?;
        let joined = Some(text::joined(name)).filter(|joined| !joined.is_empty())?;
        let name = Self::Best(vec![
            Self::probe(Field::Literal, &text::parts(name).next()?, Leeway::None, DOTTED_NAME),
            Self::probe(Field::Joined, &joined, Leeway::None, DOTTED_JOINED_NAME),
        ]);
        Some(Self::All(chain!([name], Self::containers(containers)?).collect()))
    }

    /// `dwd.` is on its way to anything in there.
    fn contents(query: &str) -> Option<Self> {
        let containers = query.strip_suffix('.')?;
        let innermost = text::parts(containers).last()?;
        let innermost = Self::probe(Field::Containers, &innermost, Leeway::None, CONTENTS);
        Some(Self::All(chain!([innermost], Self::containers(containers)?).collect()))
    }

    /// A probe for each part of a dotted name, unless one has no word.
    fn containers(name: &str) -> Option<Vec<Self>> {
        let probe = |part: &str| {
            text::runs(part).next().map(|_| Self::probe(Field::Containers, part, Leeway::None, 1))
        };
        text::parts(name).map(|part| probe(&part)).collect()
    }

    /// What one document earns. Each backend works out the same for all of them at once.
    pub fn points(&self, terms: &Terms) -> Option<u16> {
        match self {
            Self::Probe(probe) => {
                terms.of(probe.field).iter().any(|term| probe.accepts(term)).then_some(probe.points)
            }
            Self::Best(plans) => plans.iter().filter_map(|plan| plan.points(terms)).max(),
            Self::All(plans) => plans.iter().map(|plan| plan.points(terms)).sum(),
        }
    }

    pub fn probes(&self) -> Vec<&Probe> {
        match self {
            Self::Probe(probe) => vec![probe],
            Self::Best(plans) | Self::All(plans) => plans.iter().flat_map(Self::probes).collect(),
        }
    }
}

/// Plans one run of the query.
struct Planner<'a> {
    query: &'a str,
    reach: Reach,
    is_last: bool,
}

impl Planner<'_> {
    fn fields(&self) -> impl Iterator<Item = (Field, u16, u16, Option<u16>)> {
        POINTS.into_iter().filter(|(field, ..)| match field {
            _ if self.reach == Reach::Everything => true,
            Field::Name | Field::ColumnName | Field::Synonyms => true,
            Field::Path => !self.is_last,
            _ => false,
        })
    }

    /// The word as it stands in any field, with `points` deciding what it earns there.
    fn whole(&self, range: Range<usize>, points: impl Fn(u16) -> u16) -> Vec<Plan> {
        let word = text::fold(&self.query[range]);
        self.fields()
            .map(|(field, whole, ..)| Plan::probe(field, &word, Leeway::None, points(whole)))
            .collect()
    }

    /// The word, whole, begun or mistyped.
    fn word(&self, range: Range<usize>, is_last: bool) -> Plan {
        let word = text::fold(&self.query[range.clone()]);
        let length = word.chars().count();
        let typo = match length {
            _ if !word.chars().all(char::is_alphabetic) => None,
            0..=2 => None,
            3 => Some(Leeway::MissingLetter),
            4..=7 => Some(Leeway::Edits(1)),
            _ => Some(Leeway::Edits(2)),
        };
        let mut ways = self.whole(range, |points| points);
        for (field, _, begun, mistyped) in self.fields() {
            if length > 1 || (length == 1 && is_last) {
                ways.push(Plan::probe(field, &word, Leeway::Prefix, begun));
            }
            if let (Some(leeway), Some(points)) = (typo, mistyped) {
                ways.push(Plan::probe(field, &word, leeway, points));
            }
        }
        Plan::Best(ways)
    }

    /// `MySQL` is `my` and `sql`, or else `mysql`.
    fn spaced(&self, run: Range<usize>) -> Plan {
        let humps = text::humps(self.query, run.clone()).collect_vec();
        let count = humps.len() as u16;
        if count == 1 {
            return self.word(run, self.is_last);
        }
        let words = humps.into_iter().map(|hump| {
            let is_last = self.is_last && hump.end == run.end;
            self.word(hump, is_last)
        });
        let apart = Plan::All(words.collect());
        Plan::Best(chain!([apart], self.whole(run, |points| points * count)).collect())
    }

    /// Each pair of neighbours is a word. A pair in the middle may straddle two real words, so it
    /// is excused, though it earns next to nothing, when the pair after it is found.
    fn unspaced(&self, run: Range<usize>) -> Vec<Plan> {
        let pairs = text::pairs(self.query, run.clone()).collect_vec();
        if pairs.is_empty() {
            return vec![Plan::Best(self.whole(run, |points| points))];
        }
        let plan = |(at, pair): (usize, &Range<usize>)| {
            let mut ways = self.whole(pair.clone(), |points| points);
            if let Some(next) = pairs.get(at + 1).filter(|_| at > 0) {
                ways.extend(self.whole(next.clone(), |_| 1));
            }
            Plan::Best(ways)
        };
        pairs.iter().enumerate().map(plan).collect()
    }
}
