//! People giving assets labels and taking them off, which goes into the history.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use sea_orm::{ColumnTrait, EntityTrait};
use veinway_entities::{asset, removed_label};
use veinway_model::{Action, AssetId, Origin};

use super::{Label, given, tags};
use crate::{
    Asset, Caller, Catalog, Error, Result, check,
    store::{Scope, WriteTx, grouped},
};

/// An asset's id and a label's.
type Pair = (AssetId, i64);

fn pair<L: Label>(asset: &Asset, label: &L) -> Pair {
    (asset.id, label.id().into())
}

/// What people have taken off these assets, and no tool may give them again.
pub(crate) async fn removed_by_hand(
    scope: Scope<'_>,
    assets: Vec<AssetId>,
) -> Result<FxHashSet<Pair>> {
    let rows = scope.get_many::<removed_label::Entity>(assets).await?;
    Ok(rows.into_iter().map(|row| (row.asset_id, row.label_id)).collect())
}

/// The origins that gave these assets each of their labels, the highest last.
async fn givers<L: Label>(
    scope: Scope<'_>,
    assets: Vec<AssetId>,
) -> Result<FxHashMap<Pair, Vec<Origin>>> {
    let links = scope.get_many::<L::Links>(assets).await?;
    let links = links.iter().map(L::parts).filter(|(.., origin)| *origin != Origin::Inherited);
    Ok(grouped(links.sorted().map(|(asset, label, origin)| ((asset, label), origin))))
}

/// Gives the second of each pair of assets the labels of the first, as a person's, and keeps off it
/// what people took off the first.
pub(crate) async fn copy_links<L: Label>(
    tx: &mut WriteTx<'_>,
    pairs: &[(AssetId, AssetId)],
) -> Result<()> {
    let (froms, tos): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
    let labels = given::<L>(tx.read(), &froms).await?;
    let targets = tx.read().get_many::<asset::Entity>(tos.clone()).await?;
    let sources = grouped(pairs.iter().map(|&(from, to)| (to, from)));
    let mut links = Vec::new();
    for to in &targets {
        let labels = sources[&to.id].iter().filter_map(|from| labels.get(from)).flatten();
        links.extend(labels.map(|label| (to, label)));
    }
    tx.attach(Origin::Person, links).await?;

    let removed = removed_by_hand(tx.read(), froms).await?;
    let ids = removed.iter().map(|(_, label)| *label).collect_vec();
    let of_kind = tx.read().get_many::<L::Table>(ids).await?;
    let carried = givers::<L>(tx.read(), tos).await?;
    let mut kept_off = Vec::new();
    for (&(from, to), label) in pairs.iter().cartesian_product(&of_kind) {
        let label = label.id().into();
        if removed.contains(&(from, label)) && !carried.contains_key(&(to, label)) {
            kept_off.push((to, label));
        }
    }
    tx.keep_off(kept_off).await
}

impl WriteTx<'_> {
    /// Gives each asset its label, as a value of `origin`.
    pub(crate) async fn attach<L: Label>(
        &mut self,
        origin: Origin,
        links: Vec<(&Asset, &L)>,
    ) -> Result<()> {
        let assets = links.iter().map(|(asset, _)| asset.id).collect_vec();
        let givers = givers::<L>(self.read(), assets.clone()).await?;
        let removed = removed_by_hand(self.read(), assets).await?;
        let (mut rows, mut welcomed) = (Vec::new(), Vec::new());
        for (asset, label) in links.into_iter().unique_by(|(asset, label)| pair(asset, *label)) {
            match givers.get(&pair(asset, label)) {
                Some(origins) if origins.contains(&origin) => continue,
                Some(_) => {}
                None => self.record_link(asset, label, origin, true),
            }
            welcomed.extend(removed.get(&pair(asset, label)).map(|&(asset, label)| (label, asset)));
            rows.push(L::link(self.tenant(), asset.id, label.id(), origin));
            self.mark_annotated(asset);
            self.relabelled.push(asset.id);
        }
        for (label, assets) in grouped(welcomed) {
            use removed_label::{Column, Entity};
            self.delete_by::<Entity>(Column::AssetId, assets, Some(Column::LabelId.eq(label)))
                .await?;
        }
        self.insert::<L::Links>(rows).await
    }

    /// Takes each label off its asset, whoever gave it. One that is inherited stays.
    pub(crate) async fn detach<L: Label>(&mut self, links: Vec<(&Asset, &L)>) -> Result<()> {
        let assets = links.iter().map(|(asset, _)| asset.id).collect_vec();
        let mut givers = givers::<L>(self.read(), assets).await?;
        let (mut unlinked, mut kept_off) = (Vec::new(), Vec::new());
        for (asset, label) in links {
            let Some(origins) = givers.remove(&pair(asset, label)) else { continue };
            self.record_link(asset, label, origins[origins.len() - 1], false);
            kept_off.extend((origins != [Origin::Person]).then(|| pair(asset, label)));
            unlinked.push((label.id(), asset.id));
            self.mark_annotated(asset);
            self.relabelled.push(asset.id);
        }
        for (label, assets) in grouped(unlinked) {
            self.delete_by::<L::Links>(L::ASSET, assets, Some(L::LABEL.eq(label))).await?;
        }
        self.keep_off(kept_off).await
    }

    async fn keep_off(&mut self, pairs: Vec<Pair>) -> Result<()> {
        let known = removed_by_hand(self.read(), pairs.iter().map(|pair| pair.0).collect()).await?;
        let tenant_id = self.tenant();
        let new = pairs.into_iter().unique().filter(|pair| !known.contains(pair));
        let rows =
            new.map(|(asset_id, label_id)| removed_label::Model { tenant_id, asset_id, label_id });
        self.insert::<removed_label::Entity>(rows.collect()).await
    }

    /// Deletes a label, and with it its links.
    pub(super) async fn delete_label<L: Label>(&mut self, label: &L) -> Result<()> {
        label.authorize_removal(&self.caller)?;
        let links = self.read().by(L::Links::find(), L::LABEL, [label.id()]).await?;
        let origins = links.iter().map(L::parts).map(|(asset, _, origin)| (asset, origin));
        let origins = origins.into_grouping_map().max();
        let carriers = origins.keys().copied().collect_vec();
        for asset in self.read().get_many::<asset::Entity>(carriers).await? {
            self.mark_annotated(&asset);
            if origins[&asset.id] != Origin::Inherited {
                self.record_link(&asset, label, origins[&asset.id], false);
            }
        }
        self.record_deletion(label).await?;
        self.mark(label);
        self.delete::<L::Table>([label.id()]).await
    }

    /// The labels with these ids, which the audit entry then names.
    async fn require_all<L: Label>(&mut self, ids: &[L::Id]) -> Result<Vec<L>> {
        check::list(L::FIELD, ids)?;
        let labels = self.read().get_many::<L::Table>(ids.to_vec()).await?;
        labels.iter().for_each(|label| self.note(label.id(), label.name()));
        match ids.iter().find(|id| labels.iter().all(|label| label.id() != **id)) {
            Some(id) => Err(Error::not_found(L::FIELD, format!("{} with the id {id}", L::NOUN))),
            None => Ok(labels),
        }
    }
}

impl Catalog {
    pub async fn attach<L: Label>(
        &self,
        caller: &Caller,
        asset: AssetId,
        ids: &[L::Id],
    ) -> Result<Asset> {
        Ok(self.attach_all::<L>(caller, "assetId", &[asset], ids).await?.remove(0))
    }

    /// Gives each of the assets, which `field` names, every one of the labels.
    pub async fn attach_all<L: Label>(
        &self,
        caller: &Caller,
        field: &'static str,
        assets: &[AssetId],
        ids: &[L::Id],
    ) -> Result<Vec<Asset>> {
        check::list(field, assets)?;
        let mut tx = self.store.write(caller, Action::Attach).await?;
        let found = tx.read().live_assets(field, assets).await?;
        let labels = tx.require_all::<L>(ids).await?;
        tx.attach(Origin::Person, found.iter().cartesian_product(&labels).collect()).await?;
        tags::check_exclusive(tx.read(), assets).await?;
        found.iter().for_each(|asset| tx.note_asset(asset));
        tx.commit_with(found).await
    }

    pub async fn detach<L: Label>(
        &self,
        caller: &Caller,
        asset: AssetId,
        ids: &[L::Id],
    ) -> Result<Asset> {
        let mut tx = self.store.write(caller, Action::Detach).await?;
        let asset = tx.read().asset("assetId", asset).await?;
        let labels = tx.require_all::<L>(ids).await?;
        labels.iter().try_for_each(|label| label.authorize_removal(caller))?;
        tx.detach(labels.iter().map(|label| (&asset, label)).collect()).await?;
        tx.note_asset(&asset);
        tx.commit_with(asset).await
    }
}
