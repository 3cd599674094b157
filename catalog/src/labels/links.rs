//! The links between labels and assets, written once for tags, terms and owners.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use sea_orm::{
    ColumnTrait, EntityTrait, ModelTrait, QueryFilter, QuerySelect, QueryTrait, Select,
    sea_query::{Expr, ExprTrait, Query, SelectStatement},
};
use serde::{Serialize, de::DeserializeOwned};
use veinway_entities::{Tenanted, asset, asset_owner, asset_tag, asset_term, owner, tag, term};
use veinway_model::{Action, AssetId, EditKind, Origin, TenantId};

use super::{ColumnOf, Named, propagation::INHERITED};
use crate::{
    Asset, Caller, Catalog, Page, Paging, Result, Versioned,
    assets::{is_live, logged_as, rows_of_assets},
    check,
    store::{Order, Scope, Shelf, WriteTx, grouped},
};

type LinkOf<L> = <<L as Label>::Links as EntityTrait>::Model;

/// What can be attached to an asset.
pub trait Label: Named + Versioned + Serialize + DeserializeOwned {
    type Links: Tenanted;

    const FIELD: &'static str;
    const SHELF: Shelf;
    /// What the history calls a change to its links.
    const LINK_EDIT: EditKind;
    const ASSET: ColumnOf<Self::Links>;
    const LABEL: ColumnOf<Self::Links>;
    const ORIGIN: ColumnOf<Self::Links>;

    fn link(
        tenant_id: TenantId,
        asset_id: AssetId,
        label: Self::Id,
        origin: Origin,
    ) -> LinkOf<Self>;

    /// A link's asset, label and origin.
    fn parts(link: &LinkOf<Self>) -> (AssetId, i64, Origin);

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
    ($($module:ident by $links:ident as $field:literal on $shelf:ident, edited as $edit:ident, masks if $masks:expr;)+) => {$(
        impl Label for $module::Model {
            type Links = $links::Entity;

            const FIELD: &'static str = $field;
            const SHELF: Shelf = Shelf::$shelf;
            const LINK_EDIT: EditKind = EditKind::$edit;
            const ASSET: $links::Column = $links::Column::AssetId;
            const LABEL: $links::Column = $links::Column::LabelId;
            const ORIGIN: $links::Column = $links::Column::Origin;

            fn parts(link: &$links::Model) -> (AssetId, i64, Origin) {
                (link.asset_id, link.label_id, link.origin)
            }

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
    owner by asset_owner as "ownerIds" on Owners, edited as OwnerLink, masks if |_| false;
    tag by asset_tag as "tagIds" on Tags, edited as TagLink, masks if |tag: &tag::Model| tag.mask.is_some();
    term by asset_term as "termIds" on Terms, edited as TermLink, masks if |_| false;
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
}
