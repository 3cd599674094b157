//! The one way in which a rule is made or changed, with all that is checked on the way.

use veinway_entities::{Json, rule::Entity};
use veinway_model::{
    Action, AssetId, Patch, Work,
    input::{CreateQualityRuleInput, UpdateQualityRuleInput},
    quality::Check,
};

use super::{alerts, subject::Subjects};
use crate::{Error, Result, Rule, check, labels::rename, store::WriteTx, work::schedules};

/// A rule that has no name yet, is off, and has never run.
pub(crate) fn blank(tx: &mut WriteTx<'_>, table_id: AssetId, check: Check) -> Rule {
    Rule {
        tenant_id: tx.tenant(),
        id: tx.new_id(),
        table_id,
        column_id: None,
        name: String::new(),
        name_key: Vec::new(),
        description: None,
        check: Json(check),
        row_filter: None,
        severity: Default::default(),
        is_enabled: false,
        schedule: None,
        muted_until: None,
        baseline: Json::default(),
        last_row_count: None,
        seen_row_count: None,
        last_result_id: None,
        last_run_at: None,
        sound_at: tx.now(),
    }
}

pub(super) fn carries_sql(rule: &Rule) -> bool {
    rule.row_filter.is_some() || rule.check.carries_sql()
}

/// Creates a rule or replaces the one with its name. Returns what was there, and what is.
pub(crate) async fn put_rule(
    tx: &mut WriteTx<'_>,
    subjects: &Subjects,
    input: CreateQualityRuleInput,
) -> Result<(Option<Rule>, Rule)> {
    let before = tx.read().rule_named(input.table_id, &input.name).await?;
    let rule = before.clone().unwrap_or_else(|| blank(tx, input.table_id, input.check.clone()));
    Ok((before, edit_with(tx, subjects, rule, input.into()).await?))
}

/// Whether two versions of a rule ask the source the same thing.
pub(super) fn ask_alike(a: &Rule, b: &Rule) -> bool {
    (&a.check, a.table_id, a.column_id, &a.row_filter)
        == (&b.check, b.table_id, b.column_id, &b.row_filter)
}

pub(crate) async fn edit(
    tx: &mut WriteTx<'_>,
    before: Rule,
    input: UpdateQualityRuleInput,
) -> Result<Rule> {
    let check = input.check.as_ref().unwrap_or(&before.check);
    let subjects = Subjects::of_checks(tx.read(), vec![(before.table_id, check)]).await?;
    edit_with(tx, &subjects, before, input).await
}

async fn edit_with(
    tx: &mut WriteTx<'_>,
    subjects: &Subjects,
    before: Rule,
    input: UpdateQualityRuleInput,
) -> Result<Rule> {
    check::text("description", input.description.value())?;
    check::text("rowFilter", input.row_filter.value())?;
    check::text(
        "check",
        input.check.as_ref().and_then(|check| serde_json::to_string(check).ok()).as_ref(),
    )?;
    // A rule whose column has gone can still be renamed or switched off.
    let must_run = input.check.is_some()
        || input.column != Patch::Keep
        || input.row_filter != Patch::Keep
        || (input.is_enabled == Some(true) && before.check.reported().is_none())
        || (input.schedule.value().is_some() && before.check.reported().is_some());
    let mut rule = before.clone();
    rename(input.name, &mut rule.name, &mut rule.name_key)?;
    input.description.apply(&mut rule.description);
    input.row_filter.apply(&mut rule.row_filter);
    input.schedule.apply(&mut rule.schedule);
    rule.check = input.check.map_or(rule.check, Json);
    rule.severity = input.severity.unwrap_or(rule.severity);
    rule.is_enabled = input.is_enabled.unwrap_or(rule.is_enabled);

    if carries_sql(&before) || carries_sql(&rule) {
        tx.caller.authorize(Action::WriteRuleSql)?;
    }
    tx.note(rule.id, &rule.name);

    let columns = subjects.columns(rule.table_id);
    if !matches!(*rule.check, Check::SchemaChange(_)) {
        rule.baseline = Json::default();
    } else if rule.baseline.is_empty() {
        rule.baseline = Json(
            columns.iter().map(|column| (column.name.clone(), column.data_type.clone())).collect(),
        );
    }
    if must_run {
        let table = subjects.table("tableId", rule.table_id)?;
        if let Patch::Set(name) = input.column {
            let find = |name: String| {
                let alike = columns.iter().filter(|column| column.case().same(&column.name, &name));
                let column = alike.max_by_key(|column| column.name == name).map(|column| column.id);
                column.ok_or_else(|| {
                    Error::bad_input("column", format!("`{}` has no column `{name}`", table.path))
                })
            };
            rule.column_id = name.map(find).transpose()?;
        }
        veinway_quality::validate(table, &subjects.rule(&rule)?)?;
    }
    if !ask_alike(&before, &rule) {
        rule.last_result_id = None;
    }
    // New bounds alone accept no new level of rows.
    let counts = |rule: &Rule| matches!(*rule.check, Check::VolumeChange(_));
    if before.row_filter != rule.row_filter || counts(&before) != counts(&rule) {
        (rule.last_row_count, rule.seen_row_count) = (None, None);
    }

    match tx.read().rule_named(rule.table_id, &rule.name).await? {
        Some(holder) if holder == rule => return Ok(rule),
        Some(holder) if holder.id != rule.id => {
            return Err(Error::conflict(format!(
                "the table already has a rule named `{}`",
                holder.name
            ))
            .at("name"));
        }
        _ => tx.changes.rules.insert(rule.id),
    };
    tx.put::<Entity>(vec![rule.clone()]).await?;
    tx.record_edit(&before, &rule).await?;
    let run = Work::Check { rules: vec![rule.id] };
    // Set first, so that the schedule of a rule that is off is checked too.
    schedules::set(tx, "schedule", run.clone(), rule.schedule.as_deref()).await?;
    if !rule.is_enabled {
        schedules::set(tx, "schedule", run, None).await?;
        alerts::resolve_all(tx, &[rule.id]).await?;
    }
    Ok(rule)
}
