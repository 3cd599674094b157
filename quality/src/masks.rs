//! Keeps sensitive values out of samples.
//!
//! It guards against accidents. Whoever may write a rule's SQL can learn any value by asking yes or
//! no often enough.

use veinway_model::{
    CasePolicy, SourceKind,
    quality::{Check, Mask},
};

use crate::{Rows, Rule, mentions::Mentions};

pub(crate) const HIDDEN: &str = "***";

/// Every column of some tables: once with each of its masks, or once with none.
pub type ColumnMasks = Vec<(String, Option<Mask>)>;

/// What is sensitive among the tables that one rule reads.
#[derive(Clone, Debug, Default)]
pub struct Masks {
    pub own: ColumnMasks,
    /// Those of [`Rule::other`].
    pub other: ColumnMasks,
    /// Those of the tables that it [`Reads`](crate::Reads).
    pub named: ColumnMasks,
    /// Whether any column of the source is sensitive.
    pub in_source: bool,
    /// Whether its SQL names a table that no crawl has seen.
    pub names_unknown_table: bool,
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
        let is_custom = matches!(rule.check, Check::CustomSql(_));
        let (read, mentions) = match is_custom {
            true => (&self.named, Mentions::of(engine, rule)),
            false => (&self.own, Mentions::default()),
        };
        let is_blind = is_custom && (self.names_unknown_table || mentions.has_unnamed_input);
        let may_read_anything = !is_custom || is_blind || mentions.calls_unknown_function;
        let is_wary =
            (self.in_source && may_read_anything) || read.iter().any(|(_, how)| how.is_some());
        for (index, name) in sample.columns.iter().enumerate() {
            let is_known = read.iter().any(|(column, _)| same(column, name))
                && !is_blind
                && !mentions.names_by_position
                && !mentions.aliases.iter().chain(&mentions.computed).any(|own| same(own, name));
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
