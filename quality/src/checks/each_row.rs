//! Rules that each row passes or fails.

use bigdecimal::BigDecimal;
use itertools::Itertools;
use veinway_model::{
    SourceKind,
    quality::{Bounds, Decimal, Enum, ForeignKey, Regex, Tolerance, UniqueTogether},
};

use crate::{
    Column, Invalid, Table,
    input::ensure,
    number::{Interval, ensure_not_negative, rows, show},
    plan::{Plan, Probe, Verdict},
    target::{Target, key},
    types::Kind,
};

const MAX_VALUES: usize = 10_000;
const MAX_TEXT_BYTES: usize = 10_000;

pub(super) fn not_null(target: &Target, tolerance: &Tolerance) -> Result<Plan, Invalid> {
    let fault = format!("no value in {}", target.column()?.name);
    let failures = Failures::scanned(target, format!("{} IS NULL", target.value()?), fault);
    failures.plan(target, tolerance.clone(), "check.notNull")
}

pub(super) fn unique(target: &Target, tolerance: &Tolerance) -> Result<Plan, Invalid> {
    repeats(target, &[target.column()?], "column")?.plan(target, tolerance.clone(), "check.unique")
}

pub(super) fn unique_together(target: &Target, check: &UniqueTogether) -> Result<Plan, Invalid> {
    let field = "check.uniqueTogether.columns";
    let columns = key(target.table, &check.columns, field)?;
    repeats(target, &columns, field)?.plan(target, check.tolerance(), "check.uniqueTogether")
}

/// Counts the rows beyond the first of each value, and lists all that share one. It has a query of
/// its own, since `count(DISTINCT)` would keep Postgres from scanning in parallel.
fn repeats(target: &Target, columns: &[&Column], field: &str) -> Result<Failures, Invalid> {
    let values: Vec<_> =
        columns.iter().map(|column| target.comparable(column, field)).try_collect()?;
    let list = values.join(", ");
    let groups = |outputs| {
        let rows = target.select(outputs, Some(&all_present(target, columns)));
        format!("{rows} GROUP BY {list} HAVING count(*) > 1")
    };
    let count = if columns.len() == 1 {
        target.select(&format!("count({list}) - count(DISTINCT {list})"), None)
    } else {
        format!("SELECT coalesce(sum(n - 1), 0) FROM ({}) AS repeated", groups("count(*) AS n"))
    };
    Ok(Failures {
        count: target.query(count),
        condition: target.dialect.is_among(&target.table.path, &values, &groups(&list)),
        fault: format!("a repeated value in {}", names(columns)),
    })
}

pub(super) fn range(target: &Target, bounds: &Bounds) -> Result<Plan, Invalid> {
    let (value, interval) = (target.number()?, Interval::new(bounds, "check.range")?);
    let ways_out = [
        interval.min.as_ref().map(|min| format!("{value} < {min}")),
        interval.max.as_ref().map(|max| format!("{value} > {max}")),
        target.dialect.is_not_a_number(&value),
    ];
    let condition = format!("({})", ways_out.iter().flatten().join(" OR "));
    let fault = format!("a value in {} that is not {interval}", target.column()?.name);
    Failures::scanned(target, condition, fault).plan(target, bounds.tolerance(), "check.range")
}

pub(super) fn regex(target: &Target, check: &Regex) -> Result<Plan, Invalid> {
    let field = "check.regex.pattern";
    ensure(!check.pattern.is_empty(), field, "the pattern is empty")?;
    ensure_text(&check.pattern, field)?;
    // This is the library that runs it for SQLite. A server's own syntax only that server can judge.
    if target.table.engine == SourceKind::Sqlite {
        regex::Regex::new(&check.pattern)
            .map_err(|cause| Invalid::new(field, cause.to_string()))?;
    }
    let condition = target.dialect.does_not_match(target.text_column()?, &check.pattern);
    let fault = format!("a value in {} that does not match the pattern", target.column()?.name);
    Failures::scanned(target, condition, fault).plan(target, check.tolerance(), "check.regex")
}

pub(super) fn one_of(target: &Target, check: &Enum) -> Result<Plan, Invalid> {
    let (field, column, dialect) = ("check.enum.values", target.text_column()?, target.dialect);
    let limit = format!("give from 1 to {MAX_VALUES} values");
    ensure((1..=MAX_VALUES).contains(&check.values.len()), field, &limit)?;
    let is_number = dialect.kind(column) == Kind::Number;
    let literal = |text: &String| {
        ensure_text(text, field)?;
        if !is_number {
            return Ok(dialect.literal(text));
        }
        let wrong = |_| Invalid::new(field, format!("{} holds numbers, not `{text}`", column.name));
        text.parse::<Decimal>().map(String::from).map_err(wrong)
    };
    let literals: Vec<_> = check.values.iter().map(literal).try_collect()?;
    let value = if is_number { target.number()? } else { dialect.exact_text(column) };
    let condition = format!("{value} NOT IN ({})", literals.join(", "));
    let fault = format!("a value in {} that is not in the list", column.name);
    Failures::scanned(target, condition, fault).plan(target, check.tolerance(), "check.enum")
}

/// It has a query of its own, so that the engine can make a join of it.
pub(super) fn foreign_key(
    target: &Target,
    other: &Table,
    check: &ForeignKey,
) -> Result<Plan, Invalid> {
    let elsewhere = format!("{} is in another source; a key stays within one", other.path);
    ensure(other.source == target.table.source, "check.foreignKey.referencedTableId", &elsewhere)?;
    let own = match &check.columns {
        Some(names) => key(target.table, names, "check.foreignKey.columns")?,
        None => vec![target.column()?],
    };
    let field = "check.foreignKey.referencedColumns";
    let referenced = key(other, &check.referenced_columns, field)?;
    ensure(own.len() == referenced.len(), field, "name as many columns on each side")?;

    let outer = target.dialect.qualifier(&target.table.path);
    let equal = |(own, referenced): (&&Column, &&Column)| {
        let [own, referenced] = match target.dialect.compares_directly(own, referenced) {
            true => [target.comparable(own, "column")?, target.comparable(referenced, field)?],
            false if other.engine == SourceKind::Postgres => {
                [own, referenced].map(|column| target.dialect.exact_text(column))
            }
            false => {
                let (own, referenced) = (&own.name, &referenced.name);
                let unlike = format!("the source can't compare {own} with {referenced}");
                return Err(Invalid::new(field, unlike));
            }
        };
        Ok(format!("referenced_row.{referenced} = {outer}.{own}"))
    };
    let pairs: Vec<_> = own.iter().zip(&referenced).map(equal).collect::<Result<_, Invalid>>()?;
    let condition = format!(
        "{} AND NOT EXISTS (SELECT 1 FROM {} AS referenced_row WHERE {})",
        all_present(target, &own),
        target.dialect.table(&other.path),
        pairs.join(" AND ")
    );
    let failures = Failures {
        count: target.query(target.select("count(*)", Some(&condition))),
        condition,
        fault: format!("a value in {} that is not in {}", names(&own), other.path),
    };
    failures.plan(target, check.tolerance(), "check.foreignKey")
}

fn all_present(target: &Target, columns: &[&Column]) -> String {
    let present = |column: &&Column| format!("{} IS NOT NULL", target.dialect.name(&column.name));
    columns.iter().map(present).join(" AND ")
}

fn names(columns: &[&Column]) -> String {
    columns.iter().map(|column| &column.name).join(", ")
}

fn ensure_text(text: &str, field: &str) -> Result<(), Invalid> {
    let limit = format!("a value may have at most {MAX_TEXT_BYTES} bytes");
    ensure(text.len() <= MAX_TEXT_BYTES, field, &limit)?;
    ensure(!text.contains('\0'), field, "a value may not hold a NUL character")
}

/// The rows that break a rule.
struct Failures {
    count: Probe,
    condition: String,
    /// Completes "2 of 9 rows have …".
    fault: String,
}

impl Failures {
    fn scanned(target: &Target, condition: String, fault: String) -> Self {
        Self { count: target.count_where(&condition), condition, fault }
    }

    fn plan(self, target: &Target, tolerance: Tolerance, field: &str) -> Result<Plan, Invalid> {
        let Self { count, condition, fault } = self;
        let Tolerance { max_failing_rows, max_failing_ratio } = tolerance;
        let most = BigDecimal::from(max_failing_rows);
        ensure_not_negative(&most, &format!("{field}.maxFailingRows"))?;
        let ratio = max_failing_ratio.unwrap_or_default();
        let is_share = (Decimal::from(0)..=Decimal::from(1)).contains(&ratio);
        ensure(is_share, &format!("{field}.maxFailingRatio"), "a ratio lies from 0 to 1")?;

        let plan = Plan::new(vec![target.count_rows(), count], move |answers| {
            let (total, failing) = (answers.count()?, answers.count()?);
            let allowed = (ratio.value() * total).with_scale(0).max(most.clone());
            let message = match (total, failing) {
                (0, 0) => "no rows to check".into(),
                (_, 0) => format!("{} checked, and none fails", rows(total)),
                (_, 1) => format!("1 of {} has {fault}", rows(total)),
                _ => format!("{failing} of {} have {fault}", rows(total)),
            };
            Ok(Verdict { row_count: Some(total), ..count_verdict(failing, &allowed, message) })
        });
        Ok(Plan { failing_rows_sql: Some(target.select("*", Some(&condition))), ..plan })
    }
}

pub(super) fn count_verdict(failing: i64, allowed: &BigDecimal, message: String) -> Verdict {
    let most = show(allowed);
    Verdict {
        passed: &BigDecimal::from(failing) <= allowed,
        actual: Some(failing.to_string()),
        expected: Some(if most == "0" { most } else { format!("at most {most}") }),
        message,
        row_count: None,
    }
}
