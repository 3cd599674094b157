//! Judging one consumer: its SQL is analysed against the tables as they are, and as they would be.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_lineage::{Analysis, Dataset, DdlChange, Schemas, Sink};
use veinway_model::{AssetId, Path, SqlDialect, Verdict, column_name};

use super::{
    ChangeFinding, Trial,
    consumers::{Consumer, Role},
    shape::Shape,
    tables::{Author, Effect, Outlook, Rows, TableKey, Tables},
};
use crate::{Result, lineage::analyze::analyze};

/// For one consumer. A reviewer has enough to act on by then.
const MAX_REASONS: usize = 10;

pub(super) type Effects = BTreeMap<TableKey, Effect>;

pub(super) struct Hearing<'a> {
    pub consumer: &'a Consumer,
    /// Each table that its SQL names, is suspected of naming, or makes.
    pub tables: FxHashMap<TableKey, Outlook<'a>>,
    pub before: Analysis,
    pub after: Analysis,
    /// These three are those of `after`.
    pub created: FxHashSet<Path>,
    pub reads: FxHashSet<Path>,
    pub writes: FxHashSet<Path>,
}

/// Why a consumer is affected.
pub(super) struct Reason {
    pub text: String,
    pub line: Option<u32>,
    /// The table by way of which the change reaches it.
    pub cause: Option<TableKey>,
}

impl Reason {
    pub fn new(text: String, cause: Option<&Outlook>) -> Self {
        Self { text, line: None, cause: cause.map(|table| table.key) }
    }

    pub fn at(self, line: impl Into<Option<u32>>) -> Self {
        Self { line: line.into(), ..self }
    }
}

impl Trial<'_> {
    pub(super) async fn judge(&mut self, index: usize) -> Result<()> {
        let author = Author::Consumer(index);
        let hearing = Hearing::open(&self.consumers.all[index], &self.tables, author).await?;
        let (verdict, reasons, effects) = hearing.decide();
        let findings = reasons.into_iter().map(|reason| hearing.finding(verdict, reason));
        let findings =
            findings.unique_by(|found| found.reason.clone()).take(MAX_REASONS).collect_vec();
        let path = findings.first().map(|found| found.path.clone()).unwrap_or_default();
        self.findings.insert(author, findings);
        self.tables.affect(author, effects, &path);
        Ok(())
    }
}

impl Consumer {
    /// Postgres and SQLite keep a view working when what it reads is renamed.
    fn follows_renames(&self) -> bool {
        matches!(self.role, Role::View { is_crawled: true, .. })
            && matches!(self.dialect, SqlDialect::Postgres | SqlDialect::Sqlite)
    }

    fn outlook<'a>(&self, tables: &'a Tables, key: TableKey, viewer: Author) -> Outlook<'a> {
        let mut here = tables.outlook(key, viewer);
        // Only what the DDL renames is followed, and not what another view passes on.
        let is_named = tables[key].proposed != tables[key].now || tables[key].moved_to.is_some();
        if !self.follows_renames() || !is_named {
            if self.dialect == SqlDialect::Postgres && !self.is_proposed {
                here.then.quote_recased();
            }
            return here;
        }
        let mut outlook = match tables[key].moved_to {
            Some(moved) => Outlook { then: tables.outlook(moved, viewer).then, rows: None, ..here },
            None => here,
        };
        for column in outlook.then.columns.iter_mut() {
            if let Some(was) = column.was.clone().filter(|was| *was != column.name) {
                outlook.followed.insert(was.clone(), std::mem::replace(&mut column.name, was));
            }
        }
        outlook
    }
}

impl<'a> Hearing<'a> {
    async fn open(consumer: &'a Consumer, all: &'a Tables<'a>, viewer: Author) -> Result<Self> {
        let own = match &consumer.role {
            Role::View { key, .. } => std::slice::from_ref(key),
            Role::Job { abandoned } => abandoned,
            Role::Rule(_) => &[],
        };
        let keys = consumer.names.keys.values().chain(&consumer.suspects).chain(own).unique();
        let tables: FxHashMap<_, _> =
            keys.map(|key| (*key, consumer.outlook(all, *key, viewer))).collect();
        let (mut now, mut then) = (Schemas::default(), Schemas::default());
        for (name, key) in &consumer.names.keys {
            now.insert(name.clone(), tables[key].now.schema());
            then.insert(name.clone(), tables[key].then.schema());
        }
        let before = analyze(consumer.script.clone(), now, Some(Sink::default())).await?;
        let after = match tables.values().any(Outlook::is_reshaped) {
            true => analyze(consumer.script.clone(), then, Some(Sink::default())).await?,
            false => before.clone(),
        };
        let [reads, writes] =
            [&after.sources, &after.targets].map(|all| all.iter().cloned().collect());
        Ok(Self { consumer, tables, created: after.created(), reads, writes, before, after })
    }

    fn decide(&self) -> (Verdict, Vec<Reason>, Effects) {
        let failures = self.failures();
        if !failures.is_empty() {
            return (Verdict::Breaks, failures, self.effects_of_failing());
        }
        let (changes, effects) = self.changes();
        match self.doubts() {
            doubts if doubts.is_empty() => (Verdict::Changes, changes, effects),
            doubts => (Verdict::Unknown, doubts, effects),
        }
    }

    fn effects_of_failing(&self) -> Effects {
        if let Role::View { key, .. } = self.consumer.role {
            return [(key, Effect::on_rows(Rows::Unreadable))].into();
        }
        let targets = self.after.targets.iter().map(|name| Dataset::Table(name.clone()));
        targets
            .filter_map(|target| Some((self.written(&target)?, Effect::on_rows(Rows::Stale))))
            .collect()
    }

    fn finding(&self, verdict: Verdict, reason: Reason) -> ChangeFinding {
        let Consumer { subject, asset, role, line_in, .. } = self.consumer;
        let path: &[AssetId] = reason.cause.map_or(&[], |key| &self.tables[&key].path);
        let finding = ChangeFinding::new(verdict, subject, reason.text).about(*asset, path);
        match (role, reason.line) {
            (Role::Rule(rule), _) => ChangeFinding { rule: Some(rule.id), ..finding },
            (_, None) => finding,
            (_, line) => ChangeFinding { line, line_in: line_in.clone(), ..finding },
        }
    }

    pub fn table(&self, name: &Path) -> &Outlook<'a> {
        &self.tables[&self.consumer.names.keys[name]]
    }

    /// The tables that it expects to find: all that it reads, writes or looks after, but does not make.
    pub fn used(&self) -> impl Iterator<Item = (&Path, &Outlook<'a>)> {
        let models = self.after.ddl.iter().filter_map(|step| match &step.change {
            DdlChange::Create(table) => table.like.as_ref(),
            _ => None,
        });
        let tended = self.consumer.script.omissions().iter().flat_map(|step| &step.table);
        let names = self.after.sources.iter().chain(&self.after.targets);
        let names = names.chain(models).chain(tended).unique();
        names
            .filter(|name| !self.created.contains(name) && !self.consumer.script.is_file(name))
            .map(|name| (name, self.table(name)))
    }

    /// Those of them that it writes.
    pub fn targets(&self) -> impl Iterator<Item = (&Path, &Outlook<'a>)> {
        self.used().filter(|(name, _)| self.writes.contains(name))
    }

    pub fn verb(&self, table: &Path) -> &'static str {
        if self.writes.contains(table) {
            "writes"
        } else if self.reads.contains(table) {
            "reads"
        } else {
            "needs"
        }
    }

    /// The first reshaped table that it uses, for a fault that names none.
    pub fn reshaped(&self) -> Option<&Outlook<'a>> {
        self.used().map(|(_, table)| table).find(|table| table.is_reshaped())
    }

    /// False for a view that a job defines, which has a hearing of its own.
    pub fn answers_for(&self, target: &Dataset) -> bool {
        *target == Dataset::Sink || self.written(target).is_some()
    }

    /// The table where what it writes to `target` ends up.
    pub fn written(&self, target: &Dataset) -> Option<TableKey> {
        let name = match (&self.consumer.role, target) {
            (Role::View { key, .. }, _) => return Some(*key),
            (_, Dataset::Sink) => return None,
            (_, Dataset::Table(name)) => name,
        };
        let (mut last_name, mut is_built) = (name, false);
        for step in &self.after.ddl {
            match &step.change {
                _ if step.table != *last_name => {}
                DdlChange::Create(table) if table.is_view() => return None,
                DdlChange::Create(_) => is_built = true,
                DdlChange::Rename { to } if is_built => last_name = to,
                _ => {}
            }
        }
        Some(self.consumer.names.keys[last_name])
    }
}

impl Outlook<'_> {
    pub fn quoted(&self, column: &str) -> String {
        format!("`{}`", column_name(&self.name.to_string(), column))
    }

    /// How its columns would differ, as the end of a sentence.
    pub fn reshaping(&self) -> String {
        describe(&self.then, self.now)
    }
}

pub(super) fn describe(then: &Shape, now: &Shape) -> String {
    match then.differences(now).as_slice() {
        _ if now.is_complete && !then.is_complete => "have columns that cannot be told".into(),
        [] => "have its columns in another order".into(),
        few @ ([_] | [_, _] | [_, _, _]) => few.iter().join(" and "),
        many => format!("{}, with {} more changes", many[..2].iter().join(", "), many.len() - 2),
    }
}
