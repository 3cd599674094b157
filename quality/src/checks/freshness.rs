//! How long ago the newest row was, by the source's clock alone.

use bigdecimal::ToPrimitive;
use chrono::{DateTime, Offset, TimeZone};
use chrono_tz::Tz;
use itertools::Itertools;
use veinway_model::quality::Freshness;

use crate::{
    Invalid,
    input::ensure,
    plan::{Answers, Plan, Reading, Verdict},
    target::Target,
    types::Kind,
};

pub(super) fn plan(target: &Target, check: &Freshness) -> Result<Plan, Invalid> {
    let (dialect, longest) = (target.dialect, i64::from(check.max_delay_seconds));
    ensure(longest > 0, "check.freshness.maxDelaySeconds", "the delay must be at least a second")?;
    let column = match target.column()? {
        column if dialect.may_hold_times(column) => column,
        _ => target.column_of(&[Kind::LocalTime, Kind::Instant], "times")?,
    };
    let field = "check.freshness.timeZone";
    let zone = check.time_zone.as_deref().map(str::parse::<Tz>).transpose();
    let zone =
        zone.map_err(|_| Invalid::new(field, "expected a zone like Asia/Shanghai or UTC"))?;
    let has_own_zone = dialect.kind(column) == Kind::Instant;
    ensure(zone.is_none() || !has_own_zone, field, "the column's times have a zone of their own")?;

    let times = target.chosen(&target.value()?);
    let latest =
        if zone.is_some() { dialect.latest_as_utc(&times) } else { dialect.latest(&times) };
    let age = target.aggregate(format!("{} - {latest}", dialect.now()));
    let name = column.name.clone();
    Ok(Plan::new(vec![target.count_rows(), age, target.aggregate(latest)], move |answers| {
        let row_count = answers.count()?;
        let delay = seconds(answers)?.zip(seconds(answers)?).and_then(|(age, latest)| {
            age.checked_add(zone.map_or(Some(0), |zone| offset(zone, latest))?)
        });
        let message = match delay {
            None if row_count == 0 => "there are no rows".into(),
            None => format!("no rows have a usable time in {name}"),
            Some(delay @ ..0) => format!("the latest {name} is {} in the future", span(delay)),
            Some(delay) => {
                format!("the latest {name} is {} old; {} is allowed", span(delay), span(longest))
            }
        };
        Ok(Verdict {
            passed: delay.is_some_and(|delay| delay <= longest),
            actual: delay.map(|delay| delay.to_string()),
            expected: Some(format!("at most {longest}")),
            message,
            row_count: Some(row_count),
        })
    }))
}

fn seconds(answers: &mut Answers) -> Result<Option<i64>, String> {
    Ok(match answers.number()? {
        Reading::Number(number) => number.to_i64(),
        Reading::Nothing | Reading::NotANumber => None,
    })
}

/// How far ahead of UTC the zone's clocks were when they showed this time. An hour that they
/// repeated counts as its second pass, so that putting the clocks back raises no alarm.
fn offset(zone: Tz, clock: i64) -> Option<i64> {
    let clock = DateTime::from_timestamp(clock, 0)?.naive_utc();
    let offset = zone.offset_from_local_datetime(&clock).latest();
    let offset = offset.unwrap_or_else(|| zone.offset_from_utc_datetime(&clock));
    Some(offset.fix().local_minus_utc().into())
}

/// `1d 2h 5s`.
fn span(seconds: i64) -> String {
    let all = seconds.unsigned_abs();
    let parts =
        [(all / 86_400, 'd'), (all / 3600 % 24, 'h'), (all / 60 % 60, 'm'), (all % 60, 's')];
    let shown = parts.iter().filter(|&&(count, unit)| count > 0 || (all == 0 && unit == 's'));
    shown.map(|(count, unit)| format!("{count}{unit}")).join(" ")
}
