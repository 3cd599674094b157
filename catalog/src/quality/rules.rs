//! The calls that find, create, change and delete rules.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};
use veinway_entities::{
    Json, asset,
    rule::{Column, Entity},
    schedule,
};
use veinway_model::{
    Action, AssetId, AssetKind, RuleId, SourceId, Work,
    input::{CreateQualityRuleInput, UpdateQualityRuleInput},
    quality::Check,
};

use super::{
    alerts,
    edit::{blank, carries_sql, edit},
};
use crate::{
    Caller, Catalog, Error, Page, Paging, Result, Rule, check,
    labels::rename,
    store::{Order, Scope, WriteTx, grouped},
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

    pub(super) async fn rule_named(self, table: AssetId, name: &str) -> Result<Option<Rule>> {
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
        let blank = blank(&mut tx, input.table_id, input.check.clone());
        let rule = edit(&mut tx, blank, input.into()).await?;
        tx.commit_with(rule).await
    }

    pub async fn update_rule(
        &self,
        caller: &Caller,
        id: RuleId,
        input: UpdateQualityRuleInput,
        version: Option<String>,
    ) -> Result<Rule> {
        let mut tx = self.store.write(caller, Action::UpdateRule).await?;
        let rule = tx.read().rule("id", id).await?;
        tx.expect_version(&rule, version).await?;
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

    /// Makes the rows that a VOLUME_CHANGE rule last counted the level that it compares with.
    pub async fn accept_volume(&self, caller: &Caller, id: RuleId) -> Result<Rule> {
        let mut tx = self.store.write(caller, Action::UpdateRule).await?;
        let rule = tx.read().rule("ruleId", id).await?;
        if !matches!(*rule.check, Check::VolumeChange(_)) {
            return Err(Error::bad_input("ruleId", "is not a rule with a `volumeChange` check"));
        }
        let Some(level) = rule.seen_row_count.or(rule.last_row_count) else {
            return Err(Error::conflict("the rule has counted no rows yet; run it first"));
        };
        if rule.last_row_count != Some(level) {
            tx.note(id, &rule.name);
            tx.changes.rules.insert(id);
            tx.set::<Entity>([id], &[(Column::LastRowCount, level.into())]).await?;
        }
        tx.commit_with(Rule { last_row_count: Some(level), ..rule }).await
    }

    /// For a source that is being deleted: its rules could only raise alerts that nobody can mend.
    pub(crate) async fn switch_off_rules(&self, caller: &Caller, source: SourceId) -> Result<()> {
        let mut tx = self.store.write(caller, Action::DeleteSource).await?;
        let tables =
            tx.read().of_kinds(&[AssetKind::Table]).select_only().column(asset::Column::Id);
        let tables = tables.filter(asset::Column::SourceId.eq(source)).into_query();
        let rules = Entity::find().filter(Column::TableId.in_subquery(tables));
        let rules = tx.read().all(rules.filter(Column::IsEnabled.eq(true))).await?;
        switch_off(&mut tx, &rules).await?;
        let off = |rule: Rule| (Some(rule.clone()), Some(Rule { is_enabled: false, ..rule }));
        tx.record_edits(rules.into_iter().map(off).collect()).await?;
        tx.commit().await
    }

    /// Its results go with it, and its alerts resolve.
    pub async fn delete_rule(&self, caller: &Caller, id: RuleId) -> Result<Rule> {
        let mut tx = self.store.write(caller, Action::DeleteRule).await?;
        let rule = tx.read().rule("id", id).await?;
        if carries_sql(&rule) {
            caller.authorize(Action::WriteRuleSql)?;
        }
        switch_off(&mut tx, std::slice::from_ref(&rule)).await?;
        tx.record_deletion(&rule).await?;
        tx.delete::<Entity>([id]).await?;
        tx.commit_with(rule).await
    }
}

/// Their schedules end, and their alerts resolve.
async fn switch_off(tx: &mut WriteTx<'_>, rules: &[Rule]) -> Result<()> {
    rules.iter().for_each(|rule| tx.note(rule.id, &rule.name));
    let ids = rules.iter().map(|rule| rule.id).collect_vec();
    tx.changes.rules.extend(&ids);
    tx.set::<Entity>(ids.clone(), &[(Column::IsEnabled, false.into())]).await?;
    let runs = ids.iter().map(|id| Work::Check { rules: vec![*id] }.subject()).collect_vec();
    let is_own = schedule::Column::TenantId.eq(tx.tenant());
    tx.delete_by::<schedule::Entity>(schedule::Column::Subject, runs, Some(is_own)).await?;
    alerts::resolve_all(tx, &ids).await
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
    if from != into && moving.iter().any(carries_sql) {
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
