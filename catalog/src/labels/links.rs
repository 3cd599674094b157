//! Attaching labels to assets, written once for tags, terms and owners.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use sea_orm::{
    ColumnTrait, EntityTrait, ModelTrait, QueryFilter, QuerySelect, QueryTrait, Select,
    sea_query::{Expr, ExprTrait, Query, SelectStatement},
};
use serde::{Serialize, de::DeserializeOwned};
use veinway_entities::{Tenanted, asset, asset_owner, asset_tag, asset_term, owner, tag, term};
use veinway_model::{Action, AssetId, Origin, TenantId};

use super::{ColumnOf, Named, propagation::INHERITED, tags};
use crate::{
    Asset, Caller, Catalog, Error, Page, Paging, Result,
    assets::{is_live, logged_as, rows_of_assets},
    check,
    store::{Order, Scope, Shelf, WriteTx, grouped},
};

type LinkOf<L> = <<L as Label>::Links as EntityTrait>::Model;

/// What can be attached to an asset.
pub trait Label: Named + Serialize + DeserializeOwned {
    type Links: Tenanted;

    const FIELD: &'static str;
    const SHELF: Shelf;
    const ASSET: ColumnOf<Self::Links>;
    const LABEL: ColumnOf<Self::Links>;
    const ORIGIN: ColumnOf<Self::Links>;

    fn link(
        tenant_id: TenantId,
        asset_id: AssetId,
        label: Self::Id,
        origin: Origin,
    ) -> LinkOf<Self>;

    /// Whether samples of rows hide the columns that carry it.
    fn masks(&self) -> bool;

    /// An editor sees masked samples, so an editor can't be the one who lifts a mask.
    fn authorize_removal(&self, caller: &Caller) -> Result<()> {
        if self.masks() { caller.authorize(Action::Unmask) } else { Ok(()) }
    }

    /// A query for the ids of the assets that carry any of these labels.
    fn carriers(labels: &[Self::Id]) -> SelectStatement {
        Self::Links::find()
            .select_only()
            .column(Self::ASSET)
            .filter(Self::LABEL.is_in(labels.to_vec()))
            .into_query()
    }
}

macro_rules! labels {
    ($($module:ident by $links:ident as $field:literal on $shelf:ident, masks if $masks:expr;)+) => {$(
        impl Label for $module::Model {
            type Links = $links::Entity;

            const FIELD: &'static str = $field;
            const SHELF: Shelf = Shelf::$shelf;
            const ASSET: $links::Column = $links::Column::AssetId;
            const LABEL: $links::Column = $links::Column::LabelId;
            const ORIGIN: $links::Column = $links::Column::Origin;

            fn masks(&self) -> bool {
                $masks(self)
            }

            fn link(tenant_id: TenantId, asset_id: AssetId, label: Self::Id, origin: Origin) -> $links::Model {
                $links::Model { tenant_id, asset_id, label_id: label.0, origin }
            }
        }
    )+};
}

labels! {
    owner by asset_owner as "ownerIds" on Owners, masks if |_| false;
    tag by asset_tag as "tagIds" on Tags, masks if |tag: &tag::Model| tag.mask.is_some();
    term by asset_term as "termIds" on Terms, masks if |_| false;
}

/// An asset whose labels are wanted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Carrier {
    id: AssetId,
    logged_as: AssetId,
}

impl From<&Asset> for Carrier {
    fn from(asset: &Asset) -> Self {
        Self { id: asset.id, logged_as: logged_as(asset) }
    }
}

impl From<Carrier> for i64 {
    fn from(carrier: Carrier) -> Self {
        carrier.id.0
    }
}

/// Each asset's labels, by name.
pub(crate) async fn linked<L: Label>(
    scope: Scope<'_>,
    assets: &[AssetId],
) -> Result<FxHashMap<AssetId, Vec<L>>> {
    by_carrier(scope, L::Table::find(), assets).await
}

/// The same, from the cache where it can be.
pub(crate) async fn carried<L: Label>(
    scope: Scope<'_>,
    assets: &[Carrier],
) -> Result<FxHashMap<Carrier, Vec<L>>> {
    let memo = scope.memo().await?;
    let (mut found, missing) = memo.recall(L::SHELF, assets);
    if missing.is_empty() {
        return Ok(found);
    }
    let mut read = linked(scope, &missing.iter().map(|asset| asset.id).collect_vec()).await?;
    for asset in missing.into_iter().unique() {
        let labels: Vec<L> = read.remove(&asset.id).unwrap_or_default();
        memo.keep(L::SHELF, asset, Some(asset.logged_as), &labels);
        found.insert(asset, labels);
    }
    Ok(found)
}

/// Like `linked`, without those that were inherited along lineage.
pub(crate) async fn given<L: Label>(
    scope: Scope<'_>,
    assets: &[AssetId],
) -> Result<FxHashMap<AssetId, Vec<L>>> {
    by_carrier(scope, L::Table::find().filter(L::ORIGIN.ne(INHERITED)), assets).await
}

pub(super) async fn by_carrier<L: Label>(
    scope: Scope<'_>,
    labels: Select<L::Table>,
    assets: &[AssetId],
) -> Result<FxHashMap<AssetId, Vec<L>>> {
    let mut select = labels.column_as(L::ASSET, "carrier");
    let on = Expr::col(L::LABEL.as_column_ref()).equals(L::ID.as_column_ref());
    QueryTrait::query(&mut select).inner_join(L::Links::default(), on);
    let carrier = |row: &sea_orm::QueryResult| Ok(row.try_get("", "carrier")?);
    let mut labels = grouped(scope.joined(select, L::ASSET, assets.to_vec(), carrier).await?);
    for labels in labels.values_mut() {
        labels.sort_by_cached_key(|label| check::key(label.name()));
        labels.dedup_by_key(|label| label.id());
    }
    Ok(labels)
}

/// Gives `to` the labels of `from`, as a person's.
pub(crate) async fn copy_links<L: Label>(
    tx: &mut WriteTx<'_>,
    pairs: &[(AssetId, AssetId)],
) -> Result<()> {
    let froms: Vec<_> = pairs.iter().map(|(from, _)| *from).collect();
    let labels = given::<L>(tx.read(), &froms).await?;
    let mut links = Vec::new();
    for (from, to) in pairs {
        for label in labels.get(from).into_iter().flatten() {
            links.push(L::link(tx.tenant(), *to, label.id(), Origin::Person));
        }
    }
    tx.relabelled.extend(pairs.iter().map(|(_, to)| to));
    tx.put::<L::Links>(links).await
}

impl WriteTx<'_> {
    /// Logs every asset that carries one of these labels, because search knows it by their names.
    pub(crate) async fn mark_carriers<L: Label>(&mut self, labels: &[L::Id]) -> Result<()> {
        if labels.is_empty() {
            return Ok(());
        }
        let carriers =
            asset::Entity::find().filter(asset::Column::Id.in_subquery(L::carriers(labels)));
        let carriers = self.read().all(carriers).await?;
        carriers.iter().for_each(|asset| self.mark_annotated(asset));
        Ok(())
    }

    /// Deletes a label, and with it its links.
    pub(super) async fn delete_label<L: Label>(&mut self, label: &L) -> Result<()> {
        label.authorize_removal(&self.caller)?;
        self.mark_carriers::<L>(&[label.id()]).await?;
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

/// One link for each live asset that carries a label. Its index has them in order, so an
/// engine can stop at the end of a page.
fn live_links<L: Label>(label: L::Id) -> Select<L::Links> {
    let own = |column: ColumnOf<L::Links>| Expr::col(column.as_column_ref());
    let other = |column: ColumnOf<L::Links>| Expr::col(("other", column));
    let asset = asset::Entity::find().select_only().column(asset::Column::Id);
    let asset = asset.filter(own(L::ASSET).equals(asset::Column::Id.as_column_ref()));
    let twin = Query::select()
        .column(("other", L::ASSET))
        .from_as(L::Links::default(), "other")
        .and_where(other(L::ASSET).eq(own(L::ASSET)))
        .and_where(other(L::LABEL).eq(own(L::LABEL)))
        .and_where(other(L::ORIGIN).lt(own(L::ORIGIN)))
        .take();
    L::Links::find()
        .filter(own(L::LABEL).eq(label))
        .filter(Expr::exists(asset.filter(is_live()).into_query()))
        .filter(Expr::not_exists(twin))
}

impl Catalog {
    pub async fn labels_of<L: Label>(
        &self,
        caller: &Caller,
        assets: &[Carrier],
    ) -> Result<FxHashMap<Carrier, Vec<L>>> {
        carried(self.store.read(caller.tenant), assets).await
    }

    /// For each label, a page of the assets that carry it, newest first.
    pub async fn carriers<L: Label>(
        &self,
        caller: &Caller,
        labels: &[L::Id],
        paging: &Paging,
    ) -> Result<Vec<Page<Asset>>> {
        let scope = self.store.read(caller.tenant);
        let lists = labels.iter().map(|label| live_links::<L>(*label)).collect();
        let uncounted = Paging { with_total: false, ..paging.clone() };
        let mut pages =
            scope.pages(lists, Order::NewestFirst(L::ASSET, L::ASSET), &uncounted).await?;
        if paging.with_total {
            // Taken all at once, the assets are quicker to count than their links.
            let carries = |label: &L::Id| asset::Column::Id.in_subquery(L::carriers(&[*label]));
            let live = |label| asset::Entity::find().filter(carries(label)).filter(is_live());
            let totals = scope.counts(labels.iter().map(live).collect()).await?;
            pages.iter_mut().zip(totals).for_each(|(page, total)| page.total = Some(total));
        }
        let asset_of = |link: LinkOf<L>| AssetId(link.get(L::ASSET).unwrap());
        let pages = pages.into_iter().map(|page| page.map(asset_of)).collect_vec();
        let ids = pages.iter().flat_map(|page| &page.items).copied().unique().collect_vec();
        let rows = rows_of_assets(scope, &ids).await?;
        Ok(pages.into_iter().map(|page| page.filter_map(|id| rows.get(&id).cloned())).collect())
    }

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
        let by_people = L::Table::find().filter(L::ORIGIN.eq(Origin::Person));
        let had = by_carrier::<L>(tx.read(), by_people, assets).await?;
        let mut links = Vec::new();
        for (asset, label) in found.iter().cartesian_product(&labels) {
            if !had.get(&asset.id).is_some_and(|had| had.contains(label)) {
                links.push(L::link(caller.tenant, asset.id, label.id(), Origin::Person));
            }
        }
        tx.insert::<L::Links>(links).await?;
        tags::check_exclusive(tx.read(), assets).await?;
        found.iter().for_each(|asset| tx.mark_annotated(asset));
        tx.relabelled.extend(assets);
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
        for label in tx.require_all::<L>(ids).await? {
            label.authorize_removal(caller)?;
        }
        tx.delete_by::<L::Links>(L::LABEL, ids.to_vec(), Some(L::ASSET.eq(asset.id))).await?;
        tx.mark_annotated(&asset);
        tx.relabelled.push(asset.id);
        tx.note_asset(&asset);
        tx.commit_with(asset).await
    }
}
