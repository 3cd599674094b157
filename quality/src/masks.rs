//! Keeps sensitive values out of samples and results.
//!
//! It guards against accidents. Whoever may write a rule's SQL can learn any value by asking yes or
//! no often enough.

use veinway_model::{
    CasePolicy, SourceKind,
    quality::{Check, CheckOutcome, CustomSqlMode, Mask, Measure},
};

use crate::{Finding, Rows, Rule, execute::REJECTED, mentions::Mentions};

const HIDDEN: &str = "***";

/// Every column of some tables: once with each of its masks, or once with none.
pub type ColumnMasks = Vec<(String, Option<Mask>)>;

/// What is sensitive among the tables that one rule reads.
#[derive(Clone, Debug, Default)]
pub struct Masks {
    pub own: ColumnMasks,
    /// Those of [`Rule::other`].
    pub other: ColumnMasks,
    /// Those of the [`tables_named`].
    pub named: ColumnMasks,
}

/// The last part of the name of each table in the SQL that a rule's author wrote.
pub fn tables_named(engine: SourceKind, rule: &Rule) -> Vec<String> {
    Mentions::of(engine, rule).tables
}

fn same(a: &str, b: &str) -> bool {
    CasePolicy::Insensitive.same(a, b)
}

fn masks_of<'a>(columns: &'a ColumnMasks, name: &'a str) -> impl Iterator<Item = Mask> + 'a {
    columns.iter().filter(move |(column, _)| same(column, name)).filter_map(|(_, how)| *how)
}

impl Masks {
    /// Applies each column's mask, or hides the column whole if it has several. NULL stays NULL.
    ///
    /// Where anything is sensitive, so is a column of unknown origin: one that a custom query
    /// computes or renames, or that the source has gained since the last crawl.
    pub fn apply(&self, sample: &mut Rows, engine: SourceKind, rule: &Rule) {
        let (read, mentions) = match rule.check {
            Check::CustomSql(_) => (&self.named, Mentions::of(engine, rule)),
            _ => (&self.own, Mentions::default()),
        };
        let is_wary = read.iter().any(|(_, how)| how.is_some());
        for (index, name) in sample.columns.iter().enumerate() {
            let is_known = read.iter().any(|(column, _)| same(column, name))
                && !mentions.names_by_position
                && !mentions.aliases.iter().any(|alias| same(alias, name));
            let of_key =
                referenced(rule, name).into_iter().flat_map(|to| masks_of(&self.other, to));
            let how = (masks_of(read, name).chain(of_key))
                .chain((is_wary && !is_known).then_some(Mask::Whole))
                .reduce(|a, b| if a == b { a } else { Mask::Whole });
            let Some(how) = how else { continue };
            for value in sample.rows.iter_mut().filter_map(|row| row.get_mut(index)?.as_mut()) {
                *value = mask(how, value);
            }
        }
    }

    /// Takes out of a finding, which is stored and sent about, what could be a sensitive value.
    /// Counts stay.
    pub fn redact(&self, finding: &mut Finding, engine: SourceKind, rule: &Rule) {
        if finding.outcome == CheckOutcome::Error {
            finding.message = self.safe_error(&finding.message, engine, rule);
        } else if self.measures_a_secret(engine, rule) {
            let expected = finding.expected.as_mut().filter(|_| rule.other.is_some());
            for value in finding.actual.iter_mut().chain(expected) {
                *value = HIDDEN.into();
                finding.message = "the measure is not shown, as it is of a sensitive column".into();
            }
        }
    }

    /// An engine that can't convert a value quotes it.
    pub fn safe_error(&self, message: &str, engine: SourceKind, rule: &Rule) -> String {
        if message.starts_with(REJECTED) && self.names_a_secret(&Mentions::of(engine, rule)) {
            return format!("{}; its reason could quote a sensitive value", REJECTED);
        }
        message.into()
    }

    fn names_a_secret(&self, mentions: &Mentions) -> bool {
        let columns = [&self.own, &self.other, &self.named].into_iter().flatten();
        let mut secrets = columns.filter(|(_, how)| how.is_some());
        secrets.any(|(column, _)| mentions.words.iter().any(|word| same(word, column)))
    }

    fn measures_a_secret(&self, engine: SourceKind, rule: &Rule) -> bool {
        let column = rule.column.as_deref();
        let shows = |measure, columns, column: Option<&str>| {
            matches!(measure, Measure::Min | Measure::Max | Measure::Sum | Measure::Average)
                && column.is_some_and(|name| masks_of(columns, name).next().is_some())
        };
        match &rule.check {
            Check::SingleValue(check) => shows(check.measure, &self.own, column),
            Check::Freshness(_) => shows(Measure::Max, &self.own, column),
            Check::Compare(check) => {
                let measure = check.other_measure.unwrap_or(check.measure);
                shows(check.measure, &self.own, column)
                    || shows(measure, &self.other, check.other_column.as_deref().or(column))
            }
            Check::CustomSql(check) if check.mode == CustomSqlMode::Verdict => {
                let mentions = Mentions::of(engine, rule);
                !mentions.result_is_a_count() && self.names_a_secret(&mentions)
            }
            _ => false,
        }
    }
}

/// The column whose values a foreign key's column is meant to hold.
fn referenced<'a>(rule: &'a Rule, column: &str) -> Option<&'a String> {
    let Check::ForeignKey(key) = &rule.check else { return None };
    let own = key.columns.as_deref().unwrap_or(rule.column.as_slice());
    key.referenced_columns.get(own.iter().position(|name| same(name, column))?)
}

/// A value that lacks the expected shape, as failing ones often do, is hidden whole.
pub fn mask(how: Mask, value: &str) -> String {
    let masked = match how {
        Mask::Phone => mask_phone(value),
        Mask::Email => mask_email(value),
        Mask::Whole => None,
    };
    masked.unwrap_or_else(|| HIDDEN.into())
}

/// At least as many digits are hidden as shown.
fn mask_phone(value: &str) -> Option<String> {
    let is_phone = value.chars().all(|c| c.is_ascii_digit() || "+-(). ".contains(c));
    let digits = value.chars().filter(char::is_ascii_digit).count();
    let mut to_hide = digits.checked_sub(4).filter(|&count| is_phone && count >= 4)?;
    let hide = |c: char| {
        if !c.is_ascii_digit() || to_hide == 0 {
            return c;
        }
        to_hide -= 1;
        '*'
    };
    Some(value.chars().map(hide).collect())
}

fn mask_email(value: &str) -> Option<String> {
    let (name, domain) = value.split_once('@')?;
    let is_domain =
        domain.contains('.') && domain.chars().all(|c| c.is_alphanumeric() || ".-".contains(c));
    // The first letter of a very short name is too much of it.
    let first: String = name.chars().take(usize::from(name.chars().count() > 2)).collect();
    is_domain.then(|| format!("{first}{HIDDEN}@{domain}"))
}
