//! Which asset each name in an event means.
//!
//! A dataset's symlinks make its names one asset. But two tables may lie in one folder, and two jobs
//! may give their topics one table name, so such a name goes to its best claimant and joins only
//! claimants that are named alike.

use std::{collections::BTreeSet, mem::take};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use sea_orm::EntityTrait;
use veinway_entities::{Json, report_name};
use veinway_model::{AssetId, AssetKind, CasePolicy, Origin};
use veinway_openlineage::{Identifier, Subject};

use super::{follow::move_names, locate::locate};
use crate::{Asset, Result, assets::Editor, store::keyed};

type Name = report_name::Model;

pub(super) struct Identified {
    /// By the key of each subject.
    pub assets: FxHashMap<i64, AssetId>,
    /// Those that have gained or lost a name.
    pub touched: BTreeSet<AssetId>,
}

/// The names at hand, by key.
#[derive(Default)]
struct Names {
    rows: FxHashMap<i64, Name>,
    unwritten: BTreeSet<i64>,
    touched: BTreeSet<AssetId>,
}

impl Names {
    fn asset(&self, key: i64) -> AssetId {
        self.rows[&key].asset_id
    }

    fn is_known(&self, subject: &Subject) -> bool {
        let is_claimed = |(key, _): &(i64, Identifier)| {
            self.rows.get(key).is_some_and(|link| link.claimants.contains(&subject.key))
        };
        self.rows.contains_key(&subject.key) && subject.links.iter().all(is_claimed)
    }

    fn add(&mut self, editor: &Editor<'_>, identifier: &Identifier, asset_id: AssetId) {
        self.put(Name {
            digest: identifier.key(),
            tenant_id: editor.tx.tenant(),
            asset_id,
            host_key: identifier.host_key(),
            identifier: Json(identifier.clone()),
            claimants: Json::default(),
            is_alias: false,
        });
    }

    fn put(&mut self, name: Name) {
        self.unwritten.insert(name.digest);
        self.touched.insert(name.asset_id);
        self.touched.extend(self.rows.insert(name.digest, name).map(|former| former.asset_id));
    }

    async fn write(&mut self, editor: &mut Editor<'_>) -> Result<()> {
        editor.flush().await?;
        let rows = take(&mut self.unwritten).into_iter().map(|key| self.rows[&key].clone());
        editor.tx.put::<report_name::Entity>(rows.collect()).await
    }
}

impl Editor<'_> {
    pub(super) async fn identify(&mut self, subjects: &[&Subject]) -> Result<Identified> {
        let keys = subjects.iter().flat_map(|subject| subject.keys()).collect_vec();
        let rows = self.tx.read().get_many::<report_name::Entity>(keys).await?;
        let mut names = Names { rows: keyed(rows, |name| name.digest), ..Default::default() };
        let new = subjects.iter().copied().filter(|subject| !names.is_known(subject)).collect_vec();
        if !new.is_empty() {
            Box::pin(self.learn(&new, &mut names)).await?;
        }
        let assets =
            subjects.iter().map(|subject| (subject.key, names.asset(subject.key))).collect();
        Ok(Identified { assets, touched: names.touched })
    }

    async fn learn(&mut self, subjects: &[&Subject], names: &mut Names) -> Result<()> {
        let keys = subjects.iter().flat_map(|subject| subject.keys()).collect_vec();
        let known = keys.iter().filter_map(|key| names.rows.get(key));
        let claimants = known.flat_map(|name| name.claimants.iter().copied()).collect_vec();
        let claimants = self.tx.read().get_many::<report_name::Entity>(claimants).await?;
        let known = keys.iter().filter_map(|key| names.rows.get(key)).chain(&claimants);
        self.open_ids(known.map(|name| name.asset_id).collect()).await?;
        names.rows.extend(claimants.into_iter().map(|name| (name.digest, name)));

        let mut unknown = FxHashMap::default();
        for subject in subjects {
            let links = subject.links.iter().map(|(key, link)| (*key, link));
            unknown.extend(links.chain([(subject.key, &subject.name)]));
        }
        unknown.retain(|key, _| !names.rows.contains_key(key));
        let found = locate(self.tx.read(), unknown).await?;
        self.open(found.values().cloned().collect()).await?;
        let sourceless = found.values().filter(|asset| asset.source_id.is_none());
        let sourceless = sourceless.map(|asset| asset.id).collect_vec();
        let (all, by) = (report_name::Entity::find(), report_name::Column::AssetId);
        let taken = self.tx.read().by(all, by, sourceless).await?;
        names.rows.extend(taken.into_iter().map(|name| (name.digest, name)));

        for subject in subjects {
            if !names.rows.contains_key(&subject.key) {
                let id = self.asset_for(subject, found.get(&subject.key), names);
                names.add(self, &subject.name, id);
            }
            for (key, link) in &subject.links {
                if !names.rows.contains_key(key) {
                    let id =
                        self.adopt(link, found.get(key), names).unwrap_or(names.asset(subject.key));
                    names.add(self, link, id);
                }
                self.claim_link(subject, *key, names).await?;
            }
        }
        names.write(self).await
    }

    fn asset_for(&mut self, subject: &Subject, found: Option<&Asset>, names: &Names) -> AssetId {
        // A folder that turns out to be a table keeps its id.
        let links = subject.links.iter().filter_map(|(key, _)| names.rows.get(key));
        let mut unclaimed =
            links.filter(|link| link.claimants.is_empty()).map(|link| link.asset_id);
        let earlier = unclaimed.find(|id| self.is_reported(*id));
        let (kind, path) = (subject.name.kind(), subject.name.path());
        let case =
            if kind == AssetKind::Table { CasePolicy::Insensitive } else { CasePolicy::Sensitive };
        let known = self.adopt(&subject.name, found, names).or(earlier);
        known.unwrap_or_else(|| self.create(kind, None, &path, Origin::OpenLineage, case))
    }

    /// An asset in no source could be on any server, so it goes to the first namespace that names it.
    fn adopt(
        &mut self,
        name: &Identifier,
        found: Option<&Asset>,
        names: &Names,
    ) -> Option<AssetId> {
        let (found, id) = (found?, found?.id);
        let is_rival = |other: &Name| {
            other.asset_id == id
                && !other.is_alias
                && other.identifier.class == name.class
                && other.identifier.namespace != name.namespace
        };
        let was_taken = found.source_id.is_none()
            && (found.origin != self[id].origin || names.rows.values().any(is_rival));
        if was_taken || (found.is_live() && !self[id].is_live()) {
            return None;
        }
        if self[id].origin == Origin::Sql {
            // Columns that its DDL gave it stand until an event gives others.
            let declared = if self[id].has_schema { self.schema(id) } else { Vec::new() };
            [id].into_iter().chain(declared).for_each(|id| self.claim(id, Origin::OpenLineage));
        }
        Some(id)
    }

    async fn claim_link(&mut self, subject: &Subject, key: i64, names: &mut Names) -> Result<()> {
        let link = &names.rows[&key];
        if link.claimants.contains(&subject.key) {
            return Ok(());
        }
        let is_alike = |other: &i64| {
            CasePolicy::Insensitive.same(&names.rows[other].identifier.name, &subject.name.name)
        };
        let same = if link.claimants.is_empty() || link.identifier.kind() == subject.name.kind() {
            vec![key]
        } else {
            link.claimants.iter().copied().filter(is_alike).collect()
        };
        for other in same {
            self.join(names.asset(other), names.asset(subject.key), names).await?;
        }

        let mut link = names.rows[&key].clone();
        link.claimants.0.insert(subject.key);
        let best = link.claimants.iter().min_by_key(|other| &names.rows[*other].identifier.0);
        link.asset_id = names.asset(best.copied().unwrap_or(subject.key));
        for alias in [link.identifier.path(), link.identifier.full_name()] {
            self.alias(names.asset(subject.key), alias);
        }
        names.put(link);
        Ok(())
    }

    /// Merges two assets, unless that would delete one that a crawl or a person has made.
    async fn join(&mut self, a: AssetId, b: AssetId, names: &mut Names) -> Result<()> {
        let staying = |id: &AssetId| (!self.is_reported(*id), std::cmp::Reverse(*id));
        let (from, into) = if staying(&a) < staying(&b) { (a, b) } else { (b, a) };
        let is_file = |id: AssetId| self[id].kind == AssetKind::File;
        let would_stay_a_file = !self.is_reported(into) && is_file(into) && !is_file(from);
        if a == b || !self.is_reported(from) || would_stay_a_file {
            return Ok(());
        }
        names.write(self).await?;
        move_names(&mut self.tx, from, into, false).await?;
        for name in names.rows.values_mut().filter(|name| name.asset_id == from) {
            name.asset_id = into;
        }
        names.touched.remove(&from);
        names.touched.insert(into);
        Box::pin(self.merge(from, into)).await
    }
}
