//! The tables that some rules read, and so the values that could show in what comes of them.

use itertools::{Itertools, chain};
use rustc_hash::FxHashMap;
use veinway_model::{AssetId, AssetKind, CasePolicy, Origin, Path, RuleId, SourceId, TableType};
use veinway_quality::{ColumnMasks, Masks, Measured, Reads};

use super::{quotes::Quoted, subject::Subjects};
use crate::{
    Asset, Result, Rule,
    assets::{columns_of, names},
    masks,
    store::Scope,
};

/// What one rule reads.
struct Read {
    own: AssetId,
    other: Option<AssetId>,
    /// Every table that a name in its SQL could mean.
    named: Vec<AssetId>,
    sources: Vec<SourceId>,
    measured: Measured,
    names_unknown_table: bool,
    is_open_ended: bool,
    /// A view's error can quote a column that the view does not return.
    has_view: bool,
}

pub(super) struct RuleReads {
    /// Of each rule that can run.
    rules: FxHashMap<RuleId, Read>,
    columns: FxHashMap<AssetId, Vec<Asset>>,
}

impl RuleReads {
    pub async fn of(scope: Scope<'_>, subjects: &Subjects, rules: &[Rule]) -> Result<Self> {
        let prepare = |stored: &Rule| -> Result<_> {
            let (table, rule) = (subjects.table("table", stored.table_id)?, subjects.rule(stored)?);
            let sources = chain!([table], &rule.other).map(|table| table.source).collect_vec();
            Ok((Reads::of(table.engine, &rule), Measured::by(table.engine, &rule), sources))
        };
        let prepared =
            rules.iter().filter_map(|rule| Some((rule, prepare(rule).ok()?))).collect_vec();
        let last_part = |name: &Path| Path::new([name.name()]);
        let names = prepared.iter().flat_map(|(_, (reads, ..))| &reads.tables);
        let tails = names.map(last_part).collect_vec();
        let matches = names::ending_in(scope, &tails).await?;

        let mut by_rule = FxHashMap::default();
        for (rule, (reads, measured, sources)) in prepared {
            let meant = |name: &Path| {
                let is_near =
                    |asset: &Asset| asset.source_id.is_some_and(|id| sources.contains(&id));
                let tail = last_part(name);
                let met = matches.of(&tail);
                met.filter(|met| met.asset.kind == AssetKind::Table && is_near(&met.asset))
                    .collect_vec()
            };
            let is_known = |name: &Path| {
                let is_cte = name.parts().len() == 1
                    && reads.ctes.iter().any(|cte| cte.eq_ignore_ascii_case(name.name()));
                is_cte
                    || meant(name).iter().any(|met| {
                        (met.asset.is_live() && met.asset.origin == Origin::Crawl)
                            && met.name.ends_with(name, CasePolicy::Insensitive)
                    })
            };
            let named = reads.tables.iter().flat_map(meant).map(|met| &met.asset).collect_vec();
            let (own, other) = (rule.table_id, rule.check.other_table());
            let direct = chain!([own], other).filter_map(|id| subjects.asset(id));
            let has_view = chain!(direct, named.iter().copied()).any(|table| {
                !matches!(table.table_type, Some(TableType::Managed | TableType::External))
            });
            let read = Read {
                own,
                other,
                named: named.iter().map(|table| table.id).unique().collect(),
                measured,
                names_unknown_table: !reads.tables.iter().all(is_known),
                is_open_ended: reads.is_open_ended,
                has_view,
                sources,
            };
            by_rule.insert(rule.id, read);
        }
        let tables = by_rule.values().flat_map(Read::tables).unique().collect_vec();
        Ok(Self { columns: columns_of(scope, &tables).await?, rules: by_rule })
    }

    pub fn can_run(&self, rule: RuleId) -> bool {
        self.rules.contains_key(&rule)
    }

    fn columns<'a>(&'a self, tables: &'a [AssetId]) -> impl Iterator<Item = &'a Asset> {
        tables.iter().filter_map(|table| self.columns.get(table)).flatten()
    }

    /// How to hide what a rule's sample of rows holds. The rule must be one that can run.
    pub async fn masks(&self, scope: Scope<'_>, rule: RuleId) -> Result<Masks> {
        let read = &self.rules[&rule];
        let columns = self.columns(&read.tables()).map(|column| column.id).collect();
        let held = masks::on(scope, columns).await?;
        let masks_in = |tables: &[AssetId]| {
            let mut masks = ColumnMasks::new();
            for column in self.columns(tables) {
                let styles = held.get(&column.id).into_iter().flatten().map(|(_, how)| Some(*how));
                masks.extend(styles.pad_using(1, |_| None).map(|how| (column.name.clone(), how)));
            }
            masks
        };
        Ok(Masks {
            own: masks_in(&[read.own]),
            other: masks_in(read.other.as_slice()),
            named: masks_in(&read.named),
            in_source: !masks::in_sources(scope, read.sources.clone()).await?.is_empty(),
            names_unknown_table: read.names_unknown_table,
        })
    }

    /// What the source could quote when it rejects a rule's query or, if it does not, the measure.
    pub fn quoted(&self, rule: RuleId, is_error: bool) -> Quoted {
        let mut quoted = Quoted { rule, is_error, ..Quoted::default() };
        let Some(read) = self.rules.get(&rule) else { return quoted };
        let is_unbounded = read.is_open_ended || read.names_unknown_table;
        let called = |tables: &[AssetId], name: &String| {
            let alike = |column: &&Asset| CasePolicy::Insensitive.same(&column.name, name);
            self.columns(tables).filter(alike).map(|column| column.id).collect_vec()
        };
        let reaches_source;
        (quoted.assets, reaches_source) = match &read.measured {
            _ if is_error => (read.tables(), is_unbounded || read.has_view),
            Measured::Nothing => (Vec::new(), false),
            Measured::Columns { own, other } => {
                let own = own.iter().flat_map(|name| called(&[read.own], name));
                let other = other.iter().flat_map(|name| called(read.other.as_slice(), name));
                (own.chain(other).collect(), false)
            }
            Measured::Named { names, required }
                if required.iter().all(|name| !called(&read.named, name).is_empty()) =>
            {
                (names.iter().flat_map(|name| called(&read.named, name)).collect(), is_unbounded)
            }
            Measured::Named { .. } | Measured::Rows => (read.named.clone(), is_unbounded),
        };
        quoted.sources = if reaches_source { read.sources.clone() } else { Vec::new() };
        quoted
    }
}

impl Read {
    fn tables(&self) -> Vec<AssetId> {
        chain!([self.own], self.other, self.named.iter().copied()).collect()
    }
}
