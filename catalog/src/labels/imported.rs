//! Labels that another tool names, and the links that it alone decides.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, sea_query::ExprTrait};
use veinway_entities::{owner, tag};
use veinway_model::{AssetId, Origin, OwnerName};

use super::{Label, Named, links::by_carrier, propagation::INHERITED, removed_by_hand};
use crate::{
    Asset, Owner, Result, Tag, check,
    store::{Scope, WriteTx},
};

/// Each asset's labels from one origin.
pub(crate) async fn linked_by<L: Label>(
    scope: Scope<'_>,
    origin: Origin,
    assets: &[AssetId],
) -> Result<FxHashMap<AssetId, Vec<L>>> {
    by_carrier(scope, L::Table::find().filter(L::ORIGIN.eq(origin)), assets).await
}

/// Each asset's labels that any other origin gave it.
pub(crate) async fn linked_by_others<L: Label>(
    scope: Scope<'_>,
    origin: Origin,
    assets: &[AssetId],
) -> Result<FxHashMap<AssetId, Vec<L>>> {
    let others = L::Table::find().filter(L::ORIGIN.is_not_in([origin, INHERITED]));
    by_carrier(scope, others, assets).await
}

/// Makes these all of the labels that `origin` gives each asset, by writing the difference. One that
/// a person took off stays off.
pub(crate) async fn set_links<L: Label>(
    tx: &mut WriteTx<'_>,
    origin: Origin,
    wanted: Vec<(&Asset, Vec<L::Id>)>,
) -> Result<()> {
    let assets = wanted.iter().map(|(asset, _)| asset.id).collect_vec();
    let mut stored = linked_by::<L>(tx.read(), origin, &assets).await?;
    let labelled = wanted.iter().filter(|(_, labels)| !labels.is_empty());
    let removed = removed_by_hand(tx.read(), labelled.map(|(asset, _)| asset.id).collect()).await?;
    let (mut changed, mut links) = (Vec::new(), Vec::new());
    for (asset, labels) in wanted.into_iter().unique_by(|(asset, _)| asset.id) {
        let is_welcome = |label: &L::Id| !removed.contains(&(asset.id, (*label).into()));
        let labels: FxHashSet<_> = labels.into_iter().filter(is_welcome).collect();
        let stored = stored.remove(&asset.id).unwrap_or_default();
        if stored.iter().map(L::id).collect::<FxHashSet<_>>() != labels {
            changed.push(asset.id);
            tx.mark_annotated(asset);
            links.extend(labels.into_iter().map(|id| L::link(tx.tenant(), asset.id, id, origin)));
        }
    }
    tx.relabelled.extend(&changed);
    let of_origin = L::ORIGIN.into_expr().eq(origin);
    tx.delete_by::<L::Links>(L::ASSET, changed, Some(of_origin)).await?;
    tx.insert::<L::Links>(links).await
}

/// The tags with these names, by [`check::key`]. Those that are missing are made.
pub(crate) async fn declare_tags(
    tx: &mut WriteTx<'_>,
    names: &[&str],
) -> Result<FxHashMap<Vec<u8>, Tag>> {
    let mut tags = tx.read().all_named::<Tag>(names.to_vec()).await?;
    let mut made = Vec::new();
    for name in names {
        let name_key = check::key(name);
        if !tags.contains_key(&name_key) {
            let (tenant_id, id, name) = (tx.tenant(), tx.new_id(), check::label("tag", name)?);
            let tag = Tag { tenant_id, id, name, name_key, ..Default::default() };
            tag.mark(&mut tx.changes);
            tags.insert(tag.name_key.clone(), tag.clone());
            made.push(tag);
        }
    }
    tx.insert::<tag::Entity>(made).await?;
    Ok(tags)
}

/// The owners that these mean, by the [`check::key`] of each name: the one with that name, or else
/// with that address, or else a new one.
pub(crate) async fn declare_owners(
    tx: &mut WriteTx<'_>,
    names: &[OwnerName],
) -> Result<FxHashMap<Vec<u8>, Owner>> {
    let wanted = names.iter().map(|owner| owner.name.as_str()).collect_vec();
    let mut owners = tx.read().all_named::<Owner>(wanted).await?;
    let unknown = names.iter().filter(|owner| !owners.contains_key(&check::key(&owner.name)));
    let unknown = unknown.unique_by(|owner| check::key(&owner.name)).collect_vec();
    if unknown.is_empty() {
        return Ok(owners);
    }
    let with_address = tx.read().find().filter(owner::Column::Email.is_not_null());
    let mut by_address = FxHashMap::default();
    for owner in tx.read().all::<owner::Entity>(with_address).await? {
        by_address.extend(owner.email.as_deref().map(check::key).zip(Some(owner)));
    }
    let mut made = Vec::new();
    for OwnerName { name, email, kind } in unknown {
        let email = email.clone().filter(|email| check::email("email", email).is_ok());
        let (name_key, address) = (check::key(name), email.as_deref().map(check::key));
        if let Some(known) = address.as_ref().and_then(|address| by_address.get(address)) {
            owners.insert(name_key, known.clone());
            continue;
        }
        let (tenant_id, id, name) = (tx.tenant(), tx.new_id(), check::label("owner", name)?);
        let owner = Owner { tenant_id, id, name, name_key, kind: *kind, display_name: None, email };
        owner.mark(&mut tx.changes);
        owners.insert(owner.name_key.clone(), owner.clone());
        made.push(owner);
    }
    tx.insert::<owner::Entity>(made).await?;
    Ok(owners)
}
