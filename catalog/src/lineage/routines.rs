//! Giving a script the procedures and functions that other scripts define.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, Select};
use veinway_entities::{
    routine_name::{Column, Entity, Model},
    script,
};
use veinway_lineage::{Options, RoutineDefinition, Script};
use veinway_model::{AssetId, SourceId, TenantId};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    analyze::{parse_stored, parse_with},
    trace::Parsed,
};
use crate::{
    Result,
    store::{Scope, WriteTx},
};

/// Words that are followed by a procedure's name, which then needs no parentheses.
const CALLS: [&str; 4] = ["call", "exec", "execute", "perform"];
/// Past this many scripts that define what one calls, the rest of its calls stay unknown.
const MAX_DEFINING: usize = 200;

/// What a script may call, itself or through the routines that it calls.
#[derive(Default)]
pub(crate) struct Calls {
    /// The digests of the names.
    names: FxHashSet<i64>,
    /// The definitions that those had when the script was parsed.
    definitions: FxHashSet<Model>,
}

fn definitions() -> Select<Entity> {
    Entity::find().filter(Column::IsDefinition.eq(true))
}

fn digest(tenant: TenantId, name: &str) -> i64 {
    xxh3_64(name.to_lowercase().as_bytes()).cast_signed() ^ tenant.0
}

/// Too many do no harm, since only those that some script defines count.
fn calls_in(tenant: TenantId, sql: &str) -> FxHashSet<i64> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let last_word = |text: &str| {
        let word = text.trim_end_matches(|c| !is_in_word(c)).rsplit(|c| !is_in_word(c)).next();
        word.map(|word| digest(tenant, word))
    };
    let before_parentheses = sql.split_inclusive('(').filter(|piece| piece.ends_with('('));
    let is_call =
        |(word, _): &(&str, &str)| CALLS.iter().any(|call| word.eq_ignore_ascii_case(call));
    let words = sql.split([' ', '\t', '\r', '\n', ';', '(']).filter(|word| !word.is_empty());
    let after_calls = words.tuple_windows().filter(is_call).map(|(_, name)| name);
    before_parentheses.chain(after_calls).filter_map(last_word).collect()
}

/// Parses SQL with the definitions that other scripts in its dialect have of what it calls. `job` is
/// its own asset, if it has one.
pub(super) async fn parse_with_routines(
    scope: Scope<'_>,
    sql: &str,
    options: Options,
    (job, source): (Option<AssetId>, Option<SourceId>),
) -> Result<(Arc<Script>, Calls)> {
    let (mut calls, mut wanted) = (Calls::default(), calls_in(scope.tenant, sql));
    let mut seen = FxHashSet::from_iter(job);
    let mut found = Vec::<(Option<SourceId>, RoutineDefinition)>::new();
    while !wanted.is_empty() && seen.len() <= MAX_DEFINING {
        calls.names.extend(&wanted);
        let rows = scope.by(definitions(), Column::Digest, std::mem::take(&mut wanted)).await?;
        calls.definitions.extend(rows.iter().cloned());
        let jobs = rows.iter().map(|row| row.job_id).sorted().filter(|job| seen.insert(*job));
        let jobs = jobs.take(MAX_DEFINING).collect_vec();
        for row in scope.get_many::<script::Entity>(jobs).await? {
            let is_in_reach = source.zip(row.source_id).is_none_or(|(own, its)| own == its);
            if !is_in_reach || row.dialect != options.dialect {
                continue;
            }
            let Ok(defining) = parse_stored(&row).await else { continue };
            wanted.extend(
                calls_in(scope.tenant, &row.text)
                    .into_iter()
                    .filter(|it| !calls.names.contains(it)),
            );
            found.extend(defining.definitions().iter().map(|it| (row.source_id, it.clone())));
        }
    }
    // A name that two sources define could mean either.
    let sources = found.iter().map(|(source, it)| (it.name.clone(), *source)).unique();
    let sources = sources.counts_by(|(name, _)| name);
    let certain = found.into_iter().map(|(_, it)| it).filter(|it| sources[&it.name] == 1);
    Ok((parse_with(sql, Options { routines: certain.collect(), ..options }).await?, calls))
}

impl WriteTx<'_> {
    /// The jobs of which a routine has been defined, changed or dropped since their scripts were parsed.
    pub(super) async fn with_outdated_calls(&self, scripts: &[Parsed]) -> Result<Vec<AssetId>> {
        let names = scripts.iter().flat_map(|parsed| &parsed.calls.names).copied().collect_vec();
        let now = self.read().by(definitions(), Column::Digest, names).await?;
        let is_outdated = |Parsed { calls, .. }: &&Parsed| {
            let called = now.iter().filter(|row| calls.names.contains(&row.digest));
            called.cloned().collect::<FxHashSet<_>>() != calls.definitions
        };
        Ok(scripts.iter().filter(is_outdated).map(|parsed| parsed.row.asset_id).collect())
    }

    /// What to keep of a job's script, for [`Self::set_routine_names`].
    pub(super) fn routine_names(
        &self,
        job_id: AssetId,
        script: &Script,
        calls: Calls,
    ) -> Vec<Model> {
        let tenant_id = self.tenant();
        let defined = script
            .definitions()
            .iter()
            .map(|it| (digest(tenant_id, it.name.name()), xxh3_64(it.sql.as_bytes())));
        let defined =
            defined.into_grouping_map().fold(0, |all: i64, _, sql| all.wrapping_add_unsigned(sql));
        let defined = defined.into_iter().map(|(digest, sql)| (digest, true, sql));
        let row = |(digest, is_definition, sql_digest)| Model {
            tenant_id,
            job_id,
            digest,
            is_definition,
            sql_digest,
        };
        defined.chain(calls.names.into_iter().map(|digest| (digest, false, 0))).map(row).collect()
    }

    /// Makes these all that the jobs define and call. Any other script that may call a definition
    /// which is new, changed or gone is then to be analysed again.
    pub(crate) async fn set_routine_names(
        &mut self,
        jobs: Vec<AssetId>,
        rows: Vec<Model>,
    ) -> Result<()> {
        let stored = FxHashSet::from_iter(self.read().get_many::<Entity>(jobs).await?);
        let wanted = FxHashSet::from_iter(rows);
        let changed = stored.symmetric_difference(&wanted).collect_vec();
        let changed_jobs: FxHashSet<_> = changed.iter().map(|row| row.job_id).collect();
        let rows =
            wanted.iter().filter(|row| changed_jobs.contains(&row.job_id)).cloned().collect();
        self.delete::<Entity>(changed_jobs).await?;
        self.insert::<Entity>(rows).await?;

        let redefined =
            changed.iter().filter(|row| row.is_definition).map(|row| (row.digest, row.job_id));
        let redefined = redefined.into_group_map();
        let calling = Entity::find().filter(Column::IsDefinition.eq(false));
        let mut calling = self
            .read()
            .by(calling, Column::Digest, redefined.keys().copied().collect_vec())
            .await?;
        calling.retain(|row| redefined[&row.digest].iter().any(|job| *job != row.job_id));
        let stale = [(script::Column::StaleSince, self.revision().into())];
        self.set::<script::Entity>(calling.iter().map(|row| row.job_id).collect_vec(), &stale).await
    }
}
