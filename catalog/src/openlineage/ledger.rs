//! Adding events to what is known of their jobs and datasets.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use veinway_entities::{report_facts, report_state};
use veinway_model::AssetId;
use veinway_openlineage::{Fact, FactKind, Flows, Report, Stamp};

use super::identify::Identified;
use crate::{
    Result,
    store::{Scope, WriteTx, keyed},
};

pub(super) type State = report_state::Model;

pub(super) struct Ledger {
    /// By the key of each name in the events.
    pub assets: FxHashMap<i64, AssetId>,
    stored: FxHashMap<AssetId, State>,
    pub states: FxHashMap<AssetId, State>,
    facts: Vec<(AssetId, Fact)>,
    spellings: Vec<(AssetId, String)>,
    changed: BTreeSet<AssetId>,
    pub rewired: Vec<AssetId>,
}

/// What some events changed.
pub(super) struct News {
    pub assets: FxHashMap<i64, AssetId>,
    /// The assets that have new names or facts.
    pub changed: Vec<AssetId>,
    /// The jobs and datasets whose edges must be drawn again, whatever the facts do to them.
    pub rewired: Vec<AssetId>,
}

impl Ledger {
    pub async fn read(
        scope: Scope<'_>,
        Identified { assets, touched }: Identified,
    ) -> Result<Self> {
        let ids = assets.values().chain(&touched).copied().collect_vec();
        let stored = scope.get_many::<report_state::Entity>(ids.clone()).await?;
        let stored = keyed(stored, |state| state.asset_id);
        let (mut states, mut changed) = (FxHashMap::default(), touched.clone());
        for asset_id in ids {
            let blank = || State { tenant_id: scope.tenant, asset_id, ..Default::default() };
            let state = stored.get(&asset_id).cloned().unwrap_or_else(blank);
            changed.extend(state.is_stale.then_some(asset_id));
            states.insert(asset_id, State { is_stale: false, ..state });
        }
        let rewired = Vec::from_iter(touched);
        Ok(Self {
            assets,
            stored,
            states,
            facts: Vec::new(),
            spellings: Vec::new(),
            changed,
            rewired,
        })
    }

    pub fn add_facts(&mut self, report: &Report) {
        for subject in &report.subjects {
            let id = self.assets[&subject.key];
            for (digest, fact) in &subject.facts {
                self.add_fact(id, Stamp(report.at, *digest), fact);
            }
        }
    }

    pub fn add_fact(&mut self, id: AssetId, stamp: Stamp, fact: &Fact) {
        let stamps = &mut self.states.entry(id).or_default().stamps.0;
        if stamps.admit(FactKind::from(fact), stamp) {
            self.changed.insert(id);
            self.facts.push((id, fact.clone()));
        }
    }

    pub fn add_spellings(&mut self, flows: &Flows) {
        for (dataset, column) in flows.named_columns() {
            self.add_spelling(self.assets[&dataset], column);
        }
    }

    pub fn add_spelling(&mut self, dataset: AssetId, column: &str) {
        if column != column.to_lowercase() {
            self.spellings.push((dataset, column.into()));
        }
    }

    pub async fn write(self, tx: &mut WriteTx<'_>) -> Result<News> {
        let Self { assets, stored, states, facts, spellings, changed, mut rewired } = self;
        let is_new = |state: &State| stored.get(&state.asset_id) != Some(state);
        tx.put::<report_state::Entity>(states.into_values().filter(is_new).collect()).await?;

        let ids = facts.iter().map(|(id, _)| *id).chain(spellings.iter().map(|(id, _)| *id));
        let ids = ids.unique().collect_vec();
        let stored = tx.read().get_many::<report_facts::Entity>(ids.clone()).await?;
        let stored = keyed(stored, |row| row.asset_id);
        let tenant_id = tx.tenant();
        let row = |asset_id| {
            let blank = || report_facts::Model { tenant_id, asset_id, ..Default::default() };
            (asset_id, stored.get(&asset_id).cloned().unwrap_or_else(blank))
        };
        let mut rows: BTreeMap<_, _> = ids.into_iter().map(row).collect();
        for (id, fact) in facts {
            rows.entry(id).or_default().facts.0.insert(FactKind::from(&fact), fact);
        }
        for (id, column) in spellings {
            let known = &mut rows.entry(id).or_default().spellings.0;
            let folded = column.to_lowercase();
            if known.get(&folded).is_none_or(|other| column < *other) {
                known.insert(folded, column);
                rewired.push(id);
            }
        }
        let rows = rows.into_values().filter(|row| stored.get(&row.asset_id) != Some(row));
        tx.put::<report_facts::Entity>(rows.collect()).await?;
        Ok(News { assets, changed: Vec::from_iter(changed), rewired })
    }
}
