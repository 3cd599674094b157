//! Creating, changing and finding rules.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};
use veinway_entities::{
    Json, asset,
    rule::{Column, Entity},
};
use veinway_model::{
    Action, AssetId, Patch, RuleId, SourceId, Work,
    input::{CreateQualityRuleInput, UpdateQualityRuleInput},
    quality::Check,
};

use super::{alerts, subject::Subjects};
use crate::{
    Caller, Catalog, Error, Page, Paging, Result, Rule, check,
    labels::rename,
    store::{Order, Scope, WriteTx, grouped},
    work::schedules,
};

impl Scope<'_> {
    pub(super) async fn rule(self, field: &'static str, id: RuleId) -> Result<Rule> {
        self.get::<Entity>(id)
            .await?
            .ok_or_else(|| Error::not_found(field, format!("rule with the id {id}")))
    }

    /// The rules on these tables, by name.
    pub(crate) async fn rules_on(self, tables: &[AssetId]) -> Result<Vec<Rule>> {
        self.by(Entity::find().order_by_asc(Column::NameKey), Column::TableId, tables.to_vec())
            .await
    }

    async fn rule_named(self, table: AssetId, name: &str) -> Result<Option<Rule>> {
        self.one(
            Entity::find()
                .filter(Column::TableId.eq(table))
                .filter(Column::NameKey.eq(check::key(name))),
        )
        .await
    }
}

impl Catalog {
    pub async fn rules(&self, caller: &Caller, ids: &[RuleId]) -> Result<FxHashMap<RuleId, Rule>> {
        self.rows_of::<Entity, _>(caller, ids, |rule| rule.id).await
    }

    pub async fn rules_on(
        &self,
        caller: &Caller,
        tables: &[AssetId],
    ) -> Result<FxHashMap<AssetId, Vec<Rule>>> {
        let rules = self.store.read(caller.tenant).rules_on(tables).await?;
        Ok(grouped(rules.into_iter().map(|rule| (rule.table_id, rule))))
    }

    /// Every rule, newest first.
    pub async fn list_rules(&self, caller: &Caller, paging: &Paging) -> Result<Page<Rule>> {
        let scope = self.store.read(caller.tenant);
        scope
            .page(scope.own(Entity::find()), Order::NewestFirst(Column::Id, Column::Id), paging)
            .await
    }

    pub async fn create_rule(
        &self,
        caller: &Caller,
        input: CreateQualityRuleInput,
    ) -> Result<Rule> {
        let mut tx = self.store.write(caller, Action::CreateRule).await?;
        let blank = blank(&mut tx, &input);
        let rule = edit(&mut tx, blank, input.into()).await?;
        tx.commit_with(rule).await
    }

    pub async fn update_rule(
        &self,
        caller: &Caller,
        id: RuleId,
        input: UpdateQualityRuleInput,
    ) -> Result<Rule> {
        let mut tx = self.store.write(caller, Action::UpdateRule).await?;
        let rule = tx.read().rule("id", id).await?;
        let rule = edit(&mut tx, rule, input).await?;
        tx.commit_with(rule).await
    }

    /// Makes the table's present columns those that a SCHEMA_CHANGE rule compares with.
    pub async fn accept_baseline(&self, caller: &Caller, id: RuleId) -> Result<Rule> {
        let mut tx = self.store.write(caller, Action::UpdateRule).await?;
        let rule = tx.read().rule("ruleId", id).await?;
        if !matches!(*rule.check, Check::SchemaChange(_)) {
            return Err(Error::bad_input("ruleId", "is not a SCHEMA_CHANGE rule"));
        }
        let rule =
            edit(&mut tx, Rule { baseline: Json::default(), ..rule }, Default::default()).await?;
        tx.commit_with(rule).await
    }

    /// For a source that is being deleted: its rules could only raise alerts that nobody can mend.
    pub async fn switch_off_rules(&self, caller: &Caller, source: SourceId) -> Result<()> {
        let mut tx = self.store.write(caller, Action::DeleteSource).await?;
        let tables = asset::Entity::find().select_only().column(asset::Column::Id);
        let tables = tables.filter(asset::Column::SourceId.eq(source)).into_query();
        let rules = Entity::find().filter(Column::TableId.in_subquery(tables));
        for rule in tx.read().all(rules.filter(Column::IsEnabled.eq(true))).await? {
            switch_off(&mut tx, rule).await?;
        }
        tx.commit().await
    }

    /// Its results go with it, and its alerts resolve.
    pub async fn delete_rule(&self, caller: &Caller, id: RuleId) -> Result<Rule> {
        let mut tx = self.store.write(caller, Action::DeleteRule).await?;
        let rule = tx.read().rule("id", id).await?;
        switch_off(&mut tx, rule.clone()).await?;
        tx.changes.rules.insert(id);
        tx.delete::<Entity>([id]).await?;
        tx.commit_with(rule).await
    }
}

async fn switch_off(tx: &mut WriteTx<'_>, rule: Rule) -> Result<Rule> {
    edit(tx, rule, UpdateQualityRuleInput { is_enabled: Some(false), ..Default::default() }).await
}

fn blank(tx: &mut WriteTx<'_>, input: &CreateQualityRuleInput) -> Rule {
    Rule {
        tenant_id: tx.tenant(),
        id: tx.new_id(),
        table_id: input.table_id,
        column_id: None,
        name: String::new(),
        name_key: Vec::new(),
        description: None,
        check: Json(input.check.clone()),
        row_filter: None,
        severity: input.severity,
        is_enabled: false,
        schedule: None,
        muted_until: None,
        baseline: Json::default(),
        last_row_count: None,
        last_result_id: None,
        last_run_at: None,
        sound_at: tx.now(),
    }
}

/// Creates a rule or replaces the one with its name. Returns what was there, and what is.
pub(crate) async fn put_rule(
    tx: &mut WriteTx<'_>,
    subjects: &Subjects,
    input: CreateQualityRuleInput,
) -> Result<(Option<Rule>, Rule)> {
    let before = tx.read().rule_named(input.table_id, &input.name).await?;
    let rule = before.clone().unwrap_or_else(|| blank(tx, &input));
    Ok((before, edit_with(tx, subjects, rule, input.into()).await?))
}

/// Whether two versions of a rule ask the source the same thing.
pub(super) fn ask_alike(a: &Rule, b: &Rule) -> bool {
    (&a.check, a.table_id, a.column_id, &a.row_filter)
        == (&b.check, b.table_id, b.column_id, &b.row_filter)
}

async fn edit(tx: &mut WriteTx<'_>, before: Rule, input: UpdateQualityRuleInput) -> Result<Rule> {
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

    if [&before, &rule].iter().any(|rule| rule.row_filter.is_some() || rule.check.carries_sql()) {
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
        veinway_quality::validate(&table, &subjects.rule(&rule)?)?;
    }
    if !ask_alike(&before, &rule) {
        (rule.last_row_count, rule.last_result_id) = (None, None);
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
    let run = Work::Check { rules: vec![rule.id] };
    // Set first, so that the schedule of a rule that is off is checked too.
    schedules::set(tx, "schedule", run.clone(), rule.schedule.as_deref()).await?;
    if !rule.is_enabled {
        schedules::set(tx, "schedule", run, None).await?;
        alerts::resolve_all(tx, rule.id).await?;
    }
    Ok(rule)
}

/// Moves rules from the first of each pair of assets to the second. The first pair is the tables.
pub(crate) async fn move_rules(tx: &mut WriteTx<'_>, pairs: &[(AssetId, AssetId)]) -> Result<()> {
    let Some(&(from, into)) = pairs.first() else { return Ok(()) };
    let (mut moving, staying): (Vec<_>, Vec<_>) = tx
        .read()
        .rules_on(&[from, into])
        .await?
        .into_iter()
        .partition(|rule| rule.table_id == from);
    if moving.iter().any(|rule| rule.row_filter.is_some() || rule.check.carries_sql()) {
        tx.caller.authorize(Action::WriteRuleSql)?;
    }
    for rule in &mut moving {
        rule.table_id = into;
        rule.column_id = rule
            .column_id
            .map(|id| pairs.iter().find(|pair| pair.0 == id).map_or(id, |pair| pair.1));
        if staying.iter().map(|other| &other.name_key).contains(&rule.name_key) {
            let name = format!("{} ({})", rule.name.chars().take(200).collect::<String>(), rule.id);
            rename(Some(name), &mut rule.name, &mut rule.name_key)?;
        }
        tx.changes.rules.insert(rule.id);
    }
    tx.put::<Entity>(moving).await
}
