//! Which values of the data a result may quote, and the result without them.

use veinway_model::{
    SourceKind,
    quality::{Check, CustomSqlMode, Measure},
};

use crate::{Rule, execute::REJECTED, masks::HIDDEN, mentions::Mentions};

/// The message of a result whose measure is hidden.
pub const HIDDEN_MEASURE: &str = "the measure is not shown, as it is of a sensitive column";

/// Words of the engines' errors, and what may be said in their place. Only the second of each pair
/// is ever shown, so a value that holds such words gives nothing away.
const CAUSES: [(&[&str], &str); 7] = [
    (&["row-level security", "row security"], "row security hides rows from the source's user"),
    (&["permission denied", "command denied", "access denied"], "a privilege is missing"),
    (&["operator does not exist", "equality operator"], "the types can't be compared"),
    (
        &["does not exist", "doesn't exist", "no such ", "unknown column"],
        "a table, column or function does not exist",
    ),
    (&["regular expression", "regex"], "the regular expression is not valid"),
    (
        &["invalid input", "out of range", "cannot be cast", "overflow", "malformed"],
        "a value does not fit its type",
    ),
    (&["syntax"], "the SQL is not valid"),
];

/// The values that a rule's measure is made of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Measured {
    /// It only counts.
    Nothing,
    /// A column of the rule's table, and one of the other table.
    Columns { own: Option<String>, other: Option<String> },
    /// The columns of a query's tables that have one of these `names`. If those tables lack one of
    /// the `required` names, it could stand for any of their values.
    Named { names: Vec<String>, required: Vec<String> },
    /// Any value of a query's tables.
    Rows,
}

impl Measured {
    pub fn by(engine: SourceKind, rule: &Rule) -> Self {
        let shown = |measure, column: Option<&String>| {
            use Measure::{Average, Max, Min, Sum};
            column.filter(|_| matches!(measure, Min | Max | Sum | Average)).cloned()
        };
        let column = rule.column.as_ref();
        let (own, other) = match &rule.check {
            Check::SingleValue(check) => (shown(check.measure, column), None),
            Check::Freshness(_) => (column.cloned(), None),
            Check::Compare(check) => (
                shown(check.measure, column),
                shown(
                    check.other_measure.unwrap_or(check.measure),
                    check.other_column.as_ref().or(column),
                ),
            ),
            Check::CustomSql(check) if check.mode == CustomSqlMode::Verdict => {
                return Self::by_query(Mentions::of(engine, rule));
            }
            _ => (None, None),
        };
        if own.is_none() && other.is_none() { Self::Nothing } else { Self::Columns { own, other } }
    }

    fn by_query(mut mentions: Mentions) -> Self {
        if mentions.result_is_a_count() {
            return Self::Nothing;
        }
        mentions.columns.push("result".into());
        if mentions.names_by_position || mentions.takes_whole_rows() {
            return Self::Rows;
        }
        let Mentions { columns: names, aliases, .. } = mentions;
        let is_alias =
            |name: &&String| aliases.iter().any(|alias| alias.eq_ignore_ascii_case(name));
        Self::Named {
            required: names.iter().filter(|name| !is_alias(name)).cloned().collect(),
            names,
        }
    }
}

/// Takes the measure out of a result that passed or failed.
pub fn hide_measure(
    actual: &mut Option<String>,
    expected: &mut Option<String>,
    message: &mut String,
) {
    // Only a comparison expects a measure; the others' bounds are the rule's own.
    let compared = expected.as_mut().filter(|_| message.contains(crate::checks::IN_OTHER_TABLE));
    for value in actual.iter_mut().chain(compared) {
        *value = HIDDEN.into();
        *message = HIDDEN_MEASURE.into();
    }
}

/// An error without the source's own words, which quote a value that it could not convert. `None`
/// if the error has no such words.
pub fn without_reason(message: &str) -> Option<String> {
    let reason = message.strip_prefix(REJECTED)?.strip_prefix(": ")?.to_lowercase();
    let cause = CAUSES.iter().find(|(signs, _)| signs.iter().any(|sign| reason.contains(sign)));
    let cause = cause.map(|(_, cause)| format!(", as {cause}")).unwrap_or_default();
    Some(format!("{REJECTED}{cause}; its own words could quote a sensitive value"))
}
