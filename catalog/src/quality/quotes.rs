//! Keeps masked values out of results, and so out of the alerts and notifications made of them.
//!
//! A result that could quote a masked value is stored without it. One that could quote a value that
//! has no mask leaves a note of whose it is, so that a later mask finds it and takes the value out.

use itertools::{Itertools, chain};
use rustc_hash::FxHashSet;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use veinway_entities::{alert, asset, audit_subject, quote, result, rule};
use veinway_model::{AlertKind, AssetId, RuleId, SourceId, quality::CheckOutcome};
use veinway_quality::{HIDDEN_MEASURE, hide_measure, without_reason};

use super::{alerts, reads::RuleReads, subject::Subjects};
use crate::{
    Alert, CheckResult, Result, Rule, masks, notify,
    store::{WriteTx, keyed},
};

const HIDDEN_REPORT: &str = "could not run; the tool's own words could quote a sensitive value";

/// Whose values a rule's measure, or its error, could hold.
#[derive(Default)]
pub(super) struct Quoted {
    pub rule: RuleId,
    pub is_error: bool,
    pub is_reported: bool,
    /// Columns, and tables for any of their columns.
    pub assets: Vec<AssetId>,
    /// For any column of theirs.
    pub sources: Vec<SourceId>,
}

impl Quoted {
    /// For a rule that another tool runs, on this table.
    pub fn by_report(rule: &Rule, source: Option<SourceId>, is_error: bool) -> Self {
        let column = rule.column_id.filter(|_| !is_error);
        Self {
            rule: rule.id,
            is_error,
            is_reported: true,
            assets: vec![column.unwrap_or(rule.table_id)],
            sources: Vec::from_iter(source.filter(|_| is_error)),
        }
    }

    fn rows(&self, tx: &WriteTx<'_>) -> Vec<quote::Model> {
        let Self { rule: rule_id, is_error, is_reported, .. } = *self;
        let tenant_id = tx.tenant();
        let subjects =
            chain!(self.assets.iter().map(|id| id.0), self.sources.iter().map(|id| id.0));
        let row =
            |subject_id| quote::Model { tenant_id, subject_id, rule_id, is_error, is_reported };
        subjects.map(row).collect()
    }
}

/// Whether a result holds any words or figures of the source's.
pub(super) fn may_quote(result: &CheckResult) -> bool {
    result.outcome != CheckOutcome::Error || without_reason(&result.message).is_some()
}

fn hide_error(message: &mut String, is_reported: bool) {
    let hidden = if is_reported { Some(HIDDEN_REPORT.into()) } else { without_reason(message) };
    *message = hidden.unwrap_or_else(|| message.clone());
}

fn hide(result: &mut CheckResult, is_reported: bool) {
    match result.outcome {
        CheckOutcome::Error => hide_error(&mut result.message, is_reported),
        _ => hide_measure(&mut result.actual, &mut result.expected, &mut result.message),
    }
}

/// Readies results for storing. It goes by the masks as they are under the write lock, since one
/// may have come while the rule ran.
pub(super) async fn screen(
    tx: &mut WriteTx<'_>,
    results: Vec<(&mut CheckResult, Quoted)>,
) -> Result<()> {
    let assets = results.iter().flat_map(|(_, quoted)| quoted.assets.clone()).collect_vec();
    let sources = results.iter().flat_map(|(_, quoted)| quoted.sources.clone()).collect();
    let masked = masks::masked(tx.read(), &assets).await?;
    let masked_sources = masks::in_sources(tx.read(), sources).await?;
    let mut notes = Vec::new();
    for (result, quoted) in results {
        if quoted.assets.iter().any(|id| masked.contains(id))
            || quoted.sources.iter().any(|id| masked_sources.contains_key(id))
        {
            hide(result, quoted.is_reported);
        } else {
            notes.push(quoted);
        }
    }
    note(tx, notes).await
}

async fn note(tx: &mut WriteTx<'_>, notes: Vec<Quoted>) -> Result<()> {
    let rows = notes.iter().flat_map(|quoted| quoted.rows(tx));
    let rows = rows.unique_by(|row| (row.subject_id, row.rule_id, row.is_error)).collect();
    tx.put::<quote::Entity>(rows).await
}

/// Takes the values of these columns, tables and sources, which have gained a mask, out of all that
/// is stored.
pub(crate) async fn hide_quotes(tx: &mut WriteTx<'_>, subjects: Vec<i64>) -> Result<()> {
    let quotes = tx.read().get_many::<quote::Entity>(subjects.clone()).await?;
    if quotes.is_empty() {
        return Ok(());
    }
    tx.delete::<quote::Entity>(subjects).await?;
    let quotes = keyed(quotes, |quote| (quote.rule_id, quote.is_error));
    let rules: FxHashSet<_> = quotes.keys().map(|(rule, _)| *rule).collect();

    // A rule at a time, as each may have months of results.
    for &rule in &rules {
        let mut changed = Vec::new();
        for stored in tx.read().by(result::Entity::find(), result::Column::RuleId, [rule]).await? {
            let is_error = stored.outcome == CheckOutcome::Error;
            let Some(quote) = quotes.get(&(rule, is_error)) else { continue };
            let mut result = stored.clone();
            hide(&mut result, quote.is_reported);
            changed.extend((result != stored).then_some(result));
        }
        tx.changes.rules.extend(changed.first().map(|result| result.rule_id));
        tx.put::<result::Entity>(changed).await?;
    }

    let mut changed = Vec::new();
    for stored in tx.read().by(alert::Entity::find(), alert::Column::RuleId, rules.clone()).await? {
        let is_error = stored.kind == AlertKind::CheckError;
        let Some(quote) = stored.rule_id.and_then(|id| quotes.get(&(id, is_error))) else {
            continue;
        };
        let mut message = if is_error { stored.message.clone() } else { HIDDEN_MEASURE.into() };
        if is_error {
            hide_error(&mut message, quote.is_reported);
        }
        changed.extend((message != stored.message).then_some((Alert { message, ..stored }, None)));
    }
    alerts::write(tx, changed).await?;
    notify::hide_messages(tx, &rules).await
}

/// Notes what the results and alerts of a store from before such notes could quote.
pub(crate) async fn note_stored_quotes(tx: &mut WriteTx<'_>) -> Result<()> {
    let scope = tx.read();
    let rules = scope.all(scope.own(rule::Entity::find())).await?;
    let reads = RuleReads::of(scope, &Subjects::of(scope, &rules).await?, &rules).await?;
    let tables = rules.iter().map(|rule| rule.table_id).collect_vec();
    let tables = keyed(scope.get_many::<asset::Entity>(tables).await?, |table| table.id);
    let whole_table =
        |rule, table, is_error| Quoted { rule, is_error, assets: vec![table], ..Quoted::default() };
    let ids = rules.iter().map(|rule| rule.id).collect_vec();
    let audited = scope.get_many::<audit_subject::Entity>(ids).await?;
    let edited: FxHashSet<_> = audited.iter().map(|entry| entry.subject_id).duplicates().collect();
    let mut notes = Vec::new();
    for (rule, is_error) in rules.iter().cartesian_product([false, true]) {
        // Its earlier results may be of any column.
        notes.extend(
            edited.contains(&rule.id.0).then(|| whole_table(rule.id, rule.table_id, is_error)),
        );
        notes.extend(match rule.check.reported() {
            Some(check) if !is_error && super::reported::only_counts(check) => None,
            Some(_) => Some(Quoted::by_report(rule, tables[&rule.table_id].source_id, is_error)),
            None if reads.can_run(rule.id) => Some(reads.quoted(rule.id, is_error)),
            None => Some(whole_table(rule.id, rule.table_id, is_error)),
        });
    }
    // What a deleted rule measured is no longer known.
    let known: FxHashSet<_> = rules.iter().map(|rule| rule.id).collect();
    let alerts = scope.own(alert::Entity::find()).filter(alert::Column::RuleId.is_not_null());
    for alert in scope.all(alerts).await? {
        let (deleted, is_error) =
            (alert.rule_id.filter(|id| !known.contains(id)), alert.kind == AlertKind::CheckError);
        notes.extend(deleted.map(|rule| whole_table(rule, alert.asset_id, is_error)));
    }
    note(tx, notes).await
}
