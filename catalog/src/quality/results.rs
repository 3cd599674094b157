//! Reading results, and the reports made of them.

use std::time::Duration;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect, QueryTrait};
use veinway_entities::{
    result::{Column, Entity},
    rule,
};
use veinway_model::{AssetId, ResultId, RuleId, TaskId, TenantId, Timestamp};
use veinway_quality::Score;

use crate::{
    Caller, Catalog, CheckResult, Page, Paging, Result,
    store::{Order, grouped, keyed},
};

/// How long a result is kept, unless it is its rule's latest.
const RETENTION: Duration = Duration::from_secs(90 * 24 * 3600);

/// How a table stands by the rules that are on.
#[derive(Clone)]
pub struct Report {
    pub rule_count: usize,
    /// The latest of each rule that has run, by rule name.
    pub results: Vec<CheckResult>,
    pub score: Score,
}

/// For text that a source or another tool gave: Postgres can't store NUL.
pub(super) fn storable(text: String) -> String {
    text.replace('\0', "\\0")
}

impl Catalog {
    pub async fn results(
        &self,
        caller: &Caller,
        ids: &[ResultId],
    ) -> Result<FxHashMap<ResultId, CheckResult>> {
        self.rows_of::<Entity, _>(caller, ids, |result| result.id).await
    }

    /// For each rule, a page of its results, newest first.
    pub async fn history(
        &self,
        caller: &Caller,
        rules: &[RuleId],
        paging: &Paging,
    ) -> Result<Vec<Page<CheckResult>>> {
        self.result_pages(caller, Column::RuleId, rules.iter().map(|id| id.0).collect(), paging)
            .await
    }

    /// For each task, a page of the results that it gave, newest first.
    pub async fn results_of_tasks(
        &self,
        caller: &Caller,
        tasks: &[TaskId],
        paging: &Paging,
    ) -> Result<Vec<Page<CheckResult>>> {
        self.result_pages(caller, Column::TaskId, tasks.iter().map(|id| id.0).collect(), paging)
            .await
    }

    async fn result_pages(
        &self,
        caller: &Caller,
        by: Column,
        ids: Vec<i64>,
        paging: &Paging,
    ) -> Result<Vec<Page<CheckResult>>> {
        let lists = ids.into_iter().map(|id| Entity::find().filter(by.eq(id))).collect();
        self.store
            .read(caller.tenant)
            .pages(lists, Order::NewestFirst(Column::Id, Column::Id), paging)
            .await
    }

    /// A report for each table, in order.
    pub async fn reports(&self, caller: &Caller, tables: &[AssetId]) -> Result<Vec<Report>> {
        let scope = self.store.read(caller.tenant);
        let mut rules = scope.rules_on(tables).await?;
        rules.retain(|rule| rule.is_enabled);
        let latest = scope
            .get_many::<Entity>(rules.iter().filter_map(|rule| rule.last_result_id).collect_vec())
            .await?;
        let latest = keyed(latest, |result| result.rule_id);
        let rules = grouped(rules.iter().map(|rule| (rule.table_id, rule)));
        let report = |table| {
            let rules = rules.get(table).map_or(&[][..], Vec::as_slice);
            let ran = rules
                .iter()
                .filter_map(|rule| Some((rule.check.rule_type(), latest.get(&rule.id)?)));
            let score =
                veinway_quality::score(ran.clone().map(|(kind, result)| (kind, result.outcome)));
            Report {
                rule_count: rules.len(),
                results: ran.map(|(_, result)| result.clone()).collect(),
                score,
            }
        };
        Ok(tables.iter().map(report).collect())
    }

    pub(crate) async fn forget_old_results(&self, tenant: TenantId) -> Result<()> {
        let latest = rule::Entity::find().select_only().column(rule::Column::LastResultId);
        let latest = latest.filter(rule::Column::LastResultId.is_not_null());
        Entity::delete_many()
            .filter(Column::TenantId.eq(tenant))
            .filter(Column::CheckedAt.lt(Timestamp::now().minus(RETENTION)))
            .filter(Column::Id.not_in_subquery(latest.into_query()))
            .exec(self.store.bookkeeping())
            .await?;
        Ok(())
    }
}
