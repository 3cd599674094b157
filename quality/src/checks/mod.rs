//! From a rule to its plan.

mod custom;
mod each_row;
mod freshness;
mod measures;
mod schema;

pub(crate) use measures::IN_OTHER_TABLE;
use veinway_model::quality::{Check, Measure};

use crate::{
    Invalid, Rule, Table,
    input::ensure,
    plan::Plan,
    target::{Fields, Target},
};

/// Finds all that can be known to be wrong with a rule without asking its source.
pub fn validate(table: &Table, rule: &Rule) -> Result<(), Invalid> {
    compile(table, rule).map(drop)
}

pub(crate) fn compile(table: &Table, rule: &Rule) -> Result<Plan, Invalid> {
    let fields = Fields { column: "column", filter: "rowFilter" };
    let target = &Target::new(table, rule.column.as_deref(), rule.row_filter.as_deref(), fields)?;
    if rule.column.is_some() {
        target.column()?;
    }
    if matches!(rule.check, Check::CustomSql(_) | Check::SchemaChange(_)) {
        ensure(rule.row_filter.is_none(), fields.filter, "this check takes no row filter")?;
    }
    let other = |field| {
        let missing = || Invalid::new(field, "the other table is unknown, or is in no source");
        rule.other.as_ref().ok_or_else(missing)
    };
    let bounded = |measure, bounds, field| measures::bounded(target, measure, bounds, field);
    match &rule.check {
        Check::NotNull(tolerance) => each_row::not_null(target, tolerance),
        Check::Unique(tolerance) => each_row::unique(target, tolerance),
        Check::UniqueTogether(check) => each_row::unique_together(target, check),
        Check::Range(bounds) => each_row::range(target, bounds),
        Check::Regex(check) => each_row::regex(target, check),
        Check::Enum(check) => each_row::one_of(target, check),
        Check::ForeignKey(check) => {
            each_row::foreign_key(target, other("check.foreignKey.referencedTableId")?, check)
        }
        Check::CustomSql(check) => custom::plan(target, check),
        Check::Freshness(check) => freshness::plan(target, check),
        Check::Volume(bounds) => bounded(Measure::RowCount, bounds, "check.volume"),
        Check::VolumeChange(check) => measures::change(target, rule.previous_row_count, check),
        Check::SchemaChange(check) => {
            Ok(schema::plan(table, rule.schema_baseline.as_deref(), check))
        }
        Check::DistinctCount(bounds) => {
            bounded(Measure::DistinctCount, bounds, "check.distinctCount")
        }
        Check::NullCount(bounds) => bounded(Measure::NullCount, bounds, "check.nullCount"),
        Check::SingleValue(check) => {
            bounded(check.measure, &check.bounds, "check.singleValue.bounds")
        }
        Check::Compare(check) => {
            measures::compare(target, other("check.compare.otherTableId")?, rule, check)
        }
        Check::Reported(_) => {
            Err(Invalid::new("check", "a reported check is run only by the tool that reports it"))
        }
    }
}
