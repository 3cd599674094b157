//! Edges that were drawn by hand or reported. No SQL is behind them, so they are taken at their word.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_entities::asset;
use veinway_model::{AssetId, AssetKind, Origin, Verdict};

use super::{
    ChangeFinding, Trial,
    failures::verb_of,
    tables::{Author, Effect, Outlook, Rows, TableKey},
};
use crate::{
    Asset, Result, StoredEdge,
    assets::{columns_of, logged_as},
    lineage::edges,
    store::keyed,
};

/// An edge, seen from its end at an altered table.
struct Link<'a> {
    edge: &'a StoredEdge,
    near: &'a Asset,
    far: &'a Asset,
    is_outgoing: bool,
    /// Other edges say which columns pass between the two datasets.
    is_detailed: bool,
}

impl Trial<'_> {
    pub(super) async fn judge_drawn_edges(&mut self, altered: &[TableKey]) -> Result<()> {
        let tables = altered.iter().filter_map(|key| self.tables[*key].id()).collect_vec();
        let columns = columns_of(self.scope, &tables).await?;
        let ends = columns.values().flatten().map(|column| column.id).chain(tables).collect_vec();
        let drawn = edges::stated(self.scope, &ends).await?;
        let assets = self.open_ends(&drawn).await?;

        let pair = |edge: &StoredEdge| {
            (logged_as(&assets[&edge.from_id]), edge.to_dataset_id, edge.job_id)
        };
        let detailed: FxHashSet<_> =
            drawn.iter().filter(|edge| edge.column_use.is_some()).map(pair).collect();
        for edge in drawn.iter().sorted_by_key(|edge| edge.id) {
            let (from, to) = (&assets[&edge.from_id], &assets[&edge.to_id]);
            for (near, far, is_outgoing) in [(from, to, true), (to, from, false)] {
                let key = self
                    .tables
                    .key_of(logged_as(near))
                    .filter(|key| altered.binary_search(key).is_ok());
                if let Some(key) = key.filter(|_| near.is_live() && far.is_live()) {
                    let link = Link {
                        edge,
                        near,
                        far,
                        is_outgoing,
                        is_detailed: detailed.contains(&pair(edge)),
                    };
                    self.judge_link(key, &link, &assets[&edge.job_id.unwrap_or(logged_as(far))]);
                }
            }
        }
        Ok(())
    }

    /// The assets that these edges join, with their jobs and datasets.
    async fn open_ends(&mut self, drawn: &[StoredEdge]) -> Result<FxHashMap<AssetId, Asset>> {
        let ids =
            drawn.iter().flat_map(|edge| [edge.from_id, edge.to_id].into_iter().chain(edge.job_id));
        let mut assets = self.scope.get_many::<asset::Entity>(ids.collect_vec()).await?;
        let datasets = assets.iter().filter(|asset| asset.kind != AssetKind::Job).map(logged_as);
        let datasets = self.scope.get_many::<asset::Entity>(datasets.collect_vec()).await?;
        self.tables.open(datasets.clone()).await?;
        assets.extend(datasets);
        Ok(keyed(assets, |asset| asset.id))
    }

    /// `subject` is the edge's job or, if it has none, the dataset at its far end.
    fn judge_link(&mut self, key: TableKey, link: &Link, subject: &Asset) {
        let author = Author::Drawn(link.edge.id, key);
        let table = self.tables.outlook(key, author);
        let (mut findings, mut effects) = (Vec::new(), BTreeMap::new());
        if let Some((verdict, reason, effect)) = link.judge(&table) {
            let how = match link.edge.origin {
                Origin::Dbt => "that a dbt project declares",
                Origin::Person => "drawn by hand",
                Origin::Pipeline => "that a pipeline copies along",
                _ => "that its job reports",
            };
            let reason = format!("{reason} (by an edge {how})");
            let finding = ChangeFinding::new(verdict, &subject.qualified_name, reason);
            findings.push(finding.about(Some(subject.id), &table.path));
            let target = self.tables.key_of(link.edge.to_dataset_id).filter(|_| link.is_outgoing);
            effects.extend(target.map(|target| (target, effect)));
        }
        let path = findings.first().map(|found| found.path.clone()).unwrap_or_default();
        self.tables.affect(author, effects, &path);
        self.findings.insert(author, findings);
    }
}

impl Link<'_> {
    fn judge(&self, table: &Outlook) -> Option<(Verdict, String, Effect)> {
        let verb =
            if self.is_outgoing { self.edge.column_use.map_or("reads", verb_of) } else { "writes" };
        let name = table.name;
        if self.near.kind == AssetKind::Column {
            let (column, quoted) = (&self.near.name, table.quoted(&self.near.name));
            if let Some(loss) = table.loss_of(column) {
                return Some((
                    Verdict::Breaks,
                    format!("{verb} {quoted}, which {loss}"),
                    Effect::on_rows(Rows::Stale),
                ));
            }
            let change = table.change_of(column).filter(|_| self.is_outgoing)?;
            let effect = match self.far.kind {
                AssetKind::Column => {
                    Effect { values: [self.far.name.to_lowercase()].into(), ..Effect::default() }
                }
                _ => Effect::on_rows(Rows::Differ),
            };
            return Some((Verdict::Changes, format!("{verb} {quoted}, {change}"), effect));
        }
        if self.edge.column_use.is_some() {
            return None;
        }
        if let Some(loss) = table.loss() {
            return Some((
                Verdict::Breaks,
                format!("{verb} `{name}`, which {loss}"),
                Effect::on_rows(Rows::Stale),
            ));
        }
        if !self.is_detailed && !table.then.differences(table.now).is_empty() {
            let reason =
                format!("{verb} unknown columns of `{name}`, which would {}", table.reshaping());
            return Some((Verdict::Unknown, reason, Effect::default()));
        }
        let any_column = (!self.is_detailed && !table.values.is_empty()).then_some(Rows::Differ);
        let change = table.rows.or(any_column).filter(|_| self.is_outgoing)?;
        Some((
            Verdict::Changes,
            format!("reads `{name}`, {}", change.clause()),
            Effect::on_rows(change),
        ))
    }
}
