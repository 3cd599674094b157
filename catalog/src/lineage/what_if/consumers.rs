//! Loading the SQL that uses an altered table: jobs, views, dashboards and rules.

use std::{collections::BTreeSet, mem::take, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use sea_orm::EntityTrait;
use veinway_entities::{asset, script};
use veinway_lineage::{Script, table_case};
use veinway_model::{AssetId, AssetKind, Origin, RuleId, SqlDialect, Verdict};

use super::{
    ChangeFinding, MAX_CONSUMERS, Trial,
    mentions::Mentions,
    rules::Rules,
    tables::{Names, TableKey},
};
use crate::{
    Asset, Result, Rule,
    lineage::{analyze::parse_stored, binding::Vicinity, edges},
    store::{Scope, keyed},
};

const SCRIPTS_PER_READ: u64 = 200;

/// Something with SQL that a change could affect.
pub(super) struct Consumer {
    pub subject: String,
    pub asset: Option<AssetId>,
    pub role: Role,
    pub script: Arc<Script>,
    pub dialect: SqlDialect,
    pub names: Arc<Names>,
    /// See [`ChangeFinding::line_in`].
    pub line_in: Option<String>,
    /// Its SQL is part of the change.
    pub is_proposed: bool,
    /// The altered tables for which it is heard.
    pub suspects: BTreeSet<TableKey>,
}

pub(super) enum Role {
    /// A job or dashboard, with the tables that it would cease to write.
    Job {
        abandoned: Vec<TableKey>,
    },
    /// `is_crawled` if its SQL is what the engine holds, and not a statement that is run again.
    View {
        key: TableKey,
        is_crawled: bool,
    },
    Rule(Box<Rule>),
}

/// A stored thing that gives consumers: a job gives one more for each view that it defines.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Holder {
    Script(AssetId),
    Rule(RuleId),
}

#[derive(Default)]
pub(super) struct Consumers {
    pub all: Vec<Consumer>,
    pub rules: Rules,
    by_holder: FxHashMap<Holder, Vec<usize>>,
    mentions: Mentions,
    /// The proposed ones, by each table that they name.
    proposed: FxHashMap<TableKey, Vec<usize>>,
    unheard: BTreeSet<usize>,
}

impl Consumers {
    pub async fn index(scope: Scope<'_>) -> Result<Self> {
        let (mut mentions, mut last) = (Mentions::default(), 0);
        loop {
            let scripts = scope.after(script::Entity::find(), last, SCRIPTS_PER_READ).await?;
            let Some(end) = scripts.last() else { break };
            last = end.asset_id.0;
            for script in scripts {
                mentions.learn_script(&script).await;
            }
        }
        mentions.finish();
        let rules = Rules::load(scope).await?;
        rules.own_sql().for_each(|(id, sql)| mentions.learn_words(Holder::Rule(id), &sql));
        Ok(Self { rules, mentions, ..Self::default() })
    }

    pub fn add(&mut self, holder: Option<Holder>, consumer: Consumer) {
        let index = self.all.len();
        if consumer.is_proposed {
            self.unheard.insert(index);
            for key in consumer.names.keys.values() {
                self.proposed.entry(*key).or_default().push(index);
            }
        }
        if let Some(holder) = holder {
            self.by_holder.entry(holder).or_default().push(index);
        }
        self.all.push(consumer);
    }
}

impl Trial<'_> {
    /// The consumers to judge now that these tables are altered, unless they are too many.
    pub(super) async fn consumers_due(
        &mut self,
        altered: &[TableKey],
    ) -> Result<Option<BTreeSet<usize>>> {
        let users = self.users_of(altered).await?;
        let is_new = |holder: &Holder| !self.consumers.by_holder.contains_key(holder);
        let new = users.iter().map(|(holder, _)| *holder).filter(is_new).dedup().collect_vec();
        if self.consumers.by_holder.len() + new.len() > MAX_CONSUMERS {
            return Ok(None);
        }
        self.consumers.by_holder.extend(new.iter().map(|holder| (*holder, Vec::new())));
        let (scripts, rules): (Vec<_>, Vec<_>) = new.iter().partition_map(|holder| match *holder {
            Holder::Script(id) => itertools::Either::Left(id),
            Holder::Rule(id) => itertools::Either::Right(id),
        });
        self.load_scripts(scripts).await?;
        self.load_rules(rules).await?;

        let Consumers { all, by_holder, proposed, unheard, .. } = &mut self.consumers;
        let mut due = take(unheard);
        due.extend(altered.iter().filter_map(|key| proposed.get(key)).flatten());
        for (holder, table) in users {
            for &index in &by_holder[&holder] {
                all[index].suspects.insert(table);
                due.insert(index);
            }
        }
        Ok(Some(due))
    }

    async fn users_of(&self, tables: &[TableKey]) -> Result<BTreeSet<(Holder, TableKey)>> {
        let mut users = BTreeSet::new();
        for &key in tables {
            let table = &self.tables[key];
            let rules = table.id().into_iter().flat_map(|id| self.consumers.rules.reading(id));
            let holders = rules.map(Holder::Rule).chain(self.consumers.mentions.of(&table.name));
            users.extend(holders.map(|holder| (holder, key)));
        }
        // These also find SQL that knows a table by a former name.
        let ids = tables.iter().filter_map(|key| self.tables[*key].id()).collect_vec();
        for edge in edges::touching(self.scope, &ids, Origin::Sql).await? {
            let ends =
                [edge.from_id, edge.to_id].into_iter().filter_map(|id| self.tables.key_of(id));
            let ends = ends.filter(|key| tables.binary_search(key).is_ok());
            users.extend(ends.filter_map(|key| Some((Holder::Script(edge.job_id?), key))));
        }
        Ok(users)
    }

    async fn load_scripts(&mut self, ids: Vec<AssetId>) -> Result<()> {
        let assets = self.scope.get_many::<asset::Entity>(ids.clone()).await?;
        let mut assets = keyed(assets, |asset| asset.id);
        let mut loaded = Vec::new();
        for row in self.scope.get_many::<script::Entity>(ids).await? {
            let Some(asset) = assets.remove(&row.asset_id).filter(Asset::is_live) else { continue };
            match parse_stored(&row).await {
                Ok(script) => loaded.push((asset, row, script)),
                Err(error) => {
                    let reason = format!("may be affected, but its SQL cannot be read: {error}");
                    let finding =
                        ChangeFinding::new(Verdict::Unknown, &asset.qualified_name, reason);
                    self.note(finding.about(Some(asset.id), &[]));
                }
            }
        }
        loaded.sort_by_key(|(asset, ..)| asset.id);

        let is_view = |asset: &Asset| asset.kind == AssetKind::Table;
        self.tables
            .open(loaded.iter().map(|(asset, ..)| asset.clone()).filter(is_view).collect())
            .await?;
        let wanted = loaded.iter().map(|(asset, row, script)| {
            let case = table_case(row.dialect);
            (script.tables(), Vicinity { source: row.source_id, is_confined: is_view(asset), case })
        });
        let all_names = self.tables.bind(&wanted.collect_vec()).await?;
        for ((asset, row, script), names) in loaded.into_iter().zip(all_names) {
            let holder = Some(Holder::Script(asset.id));
            let mut consumer =
                Consumer::job(&asset.qualified_name, Some(asset.id), script, row.dialect, names);
            match self.tables.key_of(asset.id).filter(|_| is_view(&asset)) {
                Some(key) if self.tables[key].is_redefined => {}
                Some(key) => {
                    consumer.role = Role::View { key, is_crawled: true };
                    self.consumers.add(holder, consumer);
                }
                None => self.add_job(holder, consumer),
            }
        }
        Ok(())
    }

    /// Adds a job and the views that it defines, except those that the proposed DDL replaces.
    pub(super) fn add_job(&mut self, holder: Option<Holder>, mut job: Consumer) {
        let is_void = |view: &_| !job.is_proposed && self.tables[job.names.keys[view]].is_redefined;
        job.script = job.script.without_views(is_void).into();
        for view in self.views_of(&job) {
            self.consumers.add(holder, view);
        }
        self.consumers.add(holder, job);
    }

    pub(super) fn views_of(&self, job: &Consumer) -> Vec<Consumer> {
        let view = |(name, script): (_, Script)| {
            let key = job.names.keys[name];
            Consumer {
                subject: self.tables[key].name.to_string(),
                asset: self.tables[key].id(),
                role: Role::View { key, is_crawled: false },
                script: script.into(),
                names: job.names.clone(),
                line_in: job.line_in.clone(),
                suspects: BTreeSet::new(),
                ..*job
            }
        };
        job.script.views().into_iter().map(view).collect()
    }
}

impl Consumer {
    pub fn job(
        name: &str,
        asset: Option<AssetId>,
        script: Arc<Script>,
        dialect: SqlDialect,
        names: Names,
    ) -> Self {
        Self {
            subject: name.into(),
            asset,
            role: Role::Job { abandoned: Vec::new() },
            script,
            dialect,
            names: names.into(),
            line_in: Some(name.into()),
            is_proposed: false,
            suspects: BTreeSet::new(),
        }
    }
}
