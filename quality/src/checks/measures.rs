//! Rules on one number that sums up many rows.

use bigdecimal::{BigDecimal, Zero};
use veinway_model::quality::{Bounds, Compare, Measure, VolumeChange};

use crate::{
    Invalid, Rule, Table,
    number::{Interval, ensure_not_negative, rows, show},
    plan::{Answers, Plan, Probe, Reading, Verdict},
    target::{Fields, Target},
};

/// What joins the two halves of a comparison's message.
pub(crate) const IN_OTHER_TABLE: &str = "; in ";

pub(super) fn bounded(
    target: &Target,
    measure: Measure,
    bounds: &Bounds,
    field: &str,
) -> Result<Plan, Invalid> {
    let interval = Interval::of_measure(bounds, field)?;
    let is_count =
        matches!(measure, Measure::RowCount | Measure::NullCount | Measure::DistinctCount);
    if let Some(max) = interval.max.as_ref().filter(|_| is_count) {
        ensure_not_negative(max.value(), field)?;
    }
    let passes_without_values = match measure {
        Measure::Sum => interval.contains(&BigDecimal::zero()),
        _ => bounds.equals.is_none(),
    };
    let (gauge, probes) = Gauge::new(target, measure)?;
    let plan = Plan::new(probes, move |answers| {
        let measured = gauge.read(answers)?;
        Ok(Verdict {
            passed: match &measured.reading {
                Reading::Number(number) => interval.contains(number),
                Reading::Nothing => passes_without_values,
                Reading::NotANumber => false,
            },
            actual: measured.shown(),
            expected: Some(interval.to_string()),
            message: format!("{}; expected {interval}", measured.sentence),
            row_count: Some(measured.row_count),
        })
    });
    let failing_rows_sql = match measure {
        Measure::NullCount => {
            Some(target.select("*", Some(&format!("{} IS NULL", target.value()?))))
        }
        _ => None,
    };
    Ok(Plan { failing_rows_sql, ..plan })
}

pub(super) fn change(
    target: &Target,
    previous: Option<i64>,
    check: &VolumeChange,
) -> Result<Plan, Invalid> {
    let interval = Interval::of_measure(&check.bounds, "check.volumeChange.bounds")?;
    let relative = check.relative;
    Ok(Plan::new(vec![target.count_rows()], move |answers| {
        let now = answers.count()?;
        let verdict = Verdict {
            expected: Some(interval.to_string()),
            row_count: Some(now),
            ..Verdict::default()
        };
        let Some(before) = previous else {
            let message = format!("{} now, and no earlier run to compare with", rows(now));
            return Ok(Verdict { passed: true, message, ..verdict });
        };
        let gained = BigDecimal::from(now) - before;
        let change = match before {
            _ if !relative || gained.is_zero() => Some(gained),
            // Growth from nothing is beyond any share.
            0 => None,
            _ => Some(gained / BigDecimal::from(before)),
        };
        let kind = if relative { "relative change" } else { "change" };
        Ok(Verdict {
            passed: change.as_ref().map_or(interval.max.is_none(), |by| interval.contains(by)),
            actual: change.as_ref().map(show),
            message: format!(
                "{} before, {} now; expected a {kind} of {interval}",
                rows(before),
                rows(now)
            ),
            ..verdict
        })
    }))
}

pub(super) fn compare(
    target: &Target,
    other: &Table,
    rule: &Rule,
    check: &Compare,
) -> Result<Plan, Invalid> {
    let difference = check.max_difference.clone().unwrap_or_default();
    let ratio = check.max_difference_ratio.clone().unwrap_or_default();
    ensure_not_negative(difference.value(), "check.compare.maxDifference")?;
    ensure_not_negative(ratio.value(), "check.compare.maxDifferenceRatio")?;

    let fields =
        Fields { column: "check.compare.otherColumn", filter: "check.compare.otherRowFilter" };
    let column = check.other_column.as_deref().or(rule.column.as_deref());
    let other = Target::new(other, column, check.other_row_filter.as_deref(), fields)?;
    let (here, probes) = Gauge::new(target, check.measure)?;
    let (there, other_probes) = Gauge::new(&other, check.other_measure.unwrap_or(check.measure))?;
    let other_name = other.table.path.to_string();

    Ok(Plan::new([probes, other_probes].concat(), move |answers| {
        let (here, there) = (here.read(answers)?, there.read(answers)?);
        let mut message =
            format!("{}{IN_OTHER_TABLE}{other_name}, {}", here.sentence, there.sentence);
        let passed = match (&here.reading, &there.reading) {
            (Reading::Number(own), Reading::Number(other)) => {
                let allowed = (ratio.value() * other.abs()).max(difference.value().clone());
                message += &format!("; they may differ by {}", show(&allowed));
                (own - other).abs() <= allowed
            }
            (Reading::Nothing, Reading::Nothing) => true,
            _ => false,
        };
        let (actual, expected) = (here.shown(), there.shown());
        Ok(Verdict { passed, actual, expected, message, row_count: Some(here.row_count) })
    }))
}

/// Reads a measure out of the answers to its probes.
struct Gauge {
    measure: Measure,
    label: String,
}

struct Measured {
    reading: Reading,
    row_count: i64,
    sentence: String,
}

impl Gauge {
    fn new(target: &Target, measure: Measure) -> Result<(Self, Vec<Probe>), Invalid> {
        let of_numbers = |function| Ok(format!("{function}({})", target.chosen(&target.number()?)));
        let sum = || of_numbers("sum").map(|sum| target.aggregate(target.dialect.exact_sum(sum)));
        let (label, probes) = match measure {
            Measure::RowCount => ("the number of rows", vec![target.count_rows()]),
            Measure::NullCount => {
                let is_null = format!("{} IS NULL", target.value()?);
                ("the number of NULLs in", vec![target.count_where(&is_null)])
            }
            Measure::DistinctCount => {
                let count = format!("count(DISTINCT {})", target.comparable_value()?);
                let sql = target.select(&count, None);
                ("the number of different values in", vec![target.query(sql)])
            }
            Measure::Min => ("the minimum of", vec![target.aggregate(of_numbers("min")?)]),
            Measure::Max => ("the maximum of", vec![target.aggregate(of_numbers("max")?)]),
            Measure::Sum => ("the sum of", vec![sum()?]),
            // The engines' own averages are rounded, each in its own way.
            Measure::Average => ("the average of", vec![sum()?, target.count(&target.value()?)]),
        };
        let label = match measure {
            Measure::RowCount => label.into(),
            _ => format!("{label} {}", target.column()?.name),
        };
        Ok((Self { measure, label }, [vec![target.count_rows()], probes].concat()))
    }

    fn read(&self, answers: &mut Answers) -> Result<Measured, String> {
        let (row_count, mut reading) = (answers.count()?, answers.number()?);
        if self.measure == Measure::Average
            && let values @ 1.. = answers.count()?
            && let Reading::Number(sum) = &reading
        {
            reading = Reading::Number(sum / BigDecimal::from(values));
        }
        let label = &self.label;
        let sentence = match &reading {
            _ if row_count == 0 => "there are no rows".into(),
            Reading::Number(number) => format!("{label} is {}", show(number)),
            Reading::Nothing => format!("{label} is unknown, as no rows have a value"),
            Reading::NotANumber => format!("{label} is not a finite number"),
        };
        Ok(Measured { reading, row_count, sentence })
    }
}

impl Measured {
    fn shown(&self) -> Option<String> {
        match &self.reading {
            Reading::Number(number) => Some(show(number)),
            Reading::Nothing | Reading::NotANumber => None,
        }
    }
}
