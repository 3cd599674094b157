//! Tags that follow values along DIRECT column edges.
//!
//! An inherited tag is a real link, so filters and search see it with no further work. It
//! is kept right within the write that changes an edge or a tag: first withdrawn from every column
//! that may have had it by way of the change, then let flow back in. That also works around cycles.

use std::mem::take;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use veinway_entities::{asset, asset_tag, edge, tag, tag_flow};
use veinway_model::{Action, AssetId, AssetKind, ColumnUse, Origin, TagId};

use super::Label;
use crate::{
    Asset, Caller, Catalog, Error, Result, Tag, TagFlow,
    assets::logged_as,
    lineage::edges,
    store::{Scope, WriteTx, grouped},
};

/// The origin of a link that came along lineage.
pub(super) const INHERITED: Origin = Origin::Inherited;

/// What one tag is to a column.
#[derive(Clone, Copy, PartialEq)]
enum Holding {
    Given,
    From(AssetId),
    Stopped,
}

/// Brings inherited tags in line with what this transaction has written.
pub(crate) async fn settle(tx: &mut WriteTx<'_>) -> Result<()> {
    let mut seeds = take(&mut tx.relabelled);
    if seeds.is_empty() && tx.changes.edges.is_empty() {
        return Ok(());
    }
    let tags = tx
        .read()
        .all(tx.read().find::<tag::Entity>().filter(tag::Column::Propagates.eq(true)))
        .await?;
    if tags.is_empty() {
        return Ok(());
    }
    let changed = tx.read().get_many::<edge::Entity>(tx.changes.edges.clone()).await?;
    seeds.extend(
        changed
            .iter()
            .filter(|edge| edge.column_use == Some(ColumnUse::Direct))
            .map(|edge| edge.to_id),
    );
    for tag in tags {
        reflow(tx, tag.id, &seeds).await?;
    }
    Ok(())
}

/// For a tag that has begun or ceased to propagate.
pub(super) async fn restart(tx: &mut WriteTx<'_>, tag: &Tag) -> Result<()> {
    let links =
        tx.read().by(asset_tag::Entity::find(), asset_tag::Column::LabelId, [tag.id]).await?;
    let (inherited, given): (Vec<_>, Vec<_>) =
        links.into_iter().partition(|link| link.origin == INHERITED);
    tx.relabelled.extend(given.iter().map(|link| link.asset_id));
    write(tx, tag.id, inherited.iter().map(|link| link.asset_id).collect(), Vec::new()).await
}

async fn reflow(tx: &mut WriteTx<'_>, tag: TagId, seeds: &[AssetId]) -> Result<()> {
    let scope = tx.read();
    let mut held = Holdings { scope, tag, known: FxHashMap::default() };

    let mut doubted: FxHashSet<_> = seeds.iter().copied().collect();
    let mut frontier = doubted.iter().copied().collect_vec();
    held.load(&frontier).await?;
    while !frontier.is_empty() {
        let next = flows(scope, edge::Column::FromId, &frontier)
            .await?
            .into_iter()
            .map(|(_, to)| to)
            .collect_vec();
        held.load(&next).await?;
        frontier = next
            .into_iter()
            .filter(|id| matches!(held.get(*id), Some(Holding::From(_))) && doubted.insert(*id))
            .collect();
    }
    let doubted = doubted.into_iter().collect_vec();
    let withdrawn: FxHashMap<_, _> =
        doubted.iter().filter_map(|id| Some((*id, held.withdraw(*id)?))).collect();

    let mut inherited = FxHashMap::default();
    let mut steps = flows(scope, edge::Column::ToId, &doubted).await?;
    steps.extend(flows(scope, edge::Column::FromId, seeds).await?);
    while !steps.is_empty() {
        held.load(&steps.iter().flat_map(|(from, to)| [*from, *to]).collect_vec()).await?;
        let mut reached = Vec::new();
        for (from, to) in steps {
            let source = match held.get(from) {
                Some(Holding::Given) => from,
                Some(Holding::From(source)) => source,
                Some(Holding::Stopped) | None => continue,
            };
            if held.get(to).is_none() {
                held.known.insert(to, Some(Holding::From(source)));
                inherited.insert(to, source);
                reached.push(to);
            }
        }
        steps = flows(scope, edge::Column::FromId, &reached).await?;
    }
    let lost = withdrawn.keys().copied().filter(|id| !inherited.contains_key(id));
    let superseded = doubted.iter().copied().filter(|id| held.get(*id) == Some(Holding::Given));
    let lost = lost.chain(superseded).collect();
    write(tx, tag, lost, inherited.into_iter().collect()).await
}

/// The DIRECT edges that have one of `columns` at this end, in a fixed order.
async fn flows(
    scope: Scope<'_>,
    end: edge::Column,
    columns: &[AssetId],
) -> Result<Vec<(AssetId, AssetId)>> {
    let direct = edges::current().filter(edge::Column::ColumnUse.eq(ColumnUse::Direct));
    Ok(scope
        .by(direct, end, columns.to_vec())
        .await?
        .iter()
        .map(|edge| (edge.from_id, edge.to_id))
        .sorted()
        .collect())
}

async fn write(
    tx: &mut WriteTx<'_>,
    tag_id: TagId,
    lost: Vec<AssetId>,
    inherited: Vec<(AssetId, AssetId)>,
) -> Result<()> {
    let tenant_id = tx.tenant();
    let touched = lost.iter().copied().chain(inherited.iter().map(|(id, _)| *id)).collect_vec();
    let touched = tx.read().get_many::<asset::Entity>(touched).await?;
    tx.changes.assets.extend(touched.iter().map(logged_as));
    let both = |a, b| Some(sea_orm::sea_query::ExprTrait::and(a, b));
    let is_inherited =
        both(asset_tag::Column::LabelId.eq(tag_id), asset_tag::Column::Origin.eq(INHERITED));
    tx.delete_by::<asset_tag::Entity>(asset_tag::Column::AssetId, lost.clone(), is_inherited)
        .await?;
    let is_flow =
        both(tag_flow::Column::TagId.eq(tag_id), tag_flow::Column::SourceId.is_not_null());
    tx.delete_by::<tag_flow::Entity>(tag_flow::Column::AssetId, lost, is_flow).await?;
    tx.put::<asset_tag::Entity>(
        inherited.iter().map(|(id, _)| Tag::link(tenant_id, *id, tag_id, INHERITED)).collect(),
    )
    .await?;
    let flow =
        |(asset_id, source)| TagFlow { tenant_id, asset_id, tag_id, source_id: Some(source) };
    tx.put::<tag_flow::Entity>(inherited.into_iter().map(flow).collect()).await
}

/// What the columns seen so far hold of one tag.
struct Holdings<'a> {
    scope: Scope<'a>,
    tag: TagId,
    known: FxHashMap<AssetId, Option<Holding>>,
}

impl Holdings<'_> {
    fn get(&self, column: AssetId) -> Option<Holding> {
        self.known.get(&column).copied().flatten()
    }

    fn withdraw(&mut self, column: AssetId) -> Option<Holding> {
        self.known.get_mut(&column)?.take_if(|holding| matches!(holding, Holding::From(_)))
    }

    async fn load(&mut self, columns: &[AssetId]) -> Result<()> {
        let unknown =
            columns.iter().copied().filter(|id| !self.known.contains_key(id)).collect_vec();
        let flows = self.scope.get_many::<tag_flow::Entity>(unknown.clone()).await?;
        let links = self.scope.get_many::<asset_tag::Entity>(unknown.clone()).await?;
        self.known.extend(unknown.into_iter().map(|id| (id, None)));
        for flow in flows.iter().filter(|flow| flow.tag_id == self.tag) {
            self.known.insert(
                flow.asset_id,
                Some(flow.source_id.map_or(Holding::Stopped, Holding::From)),
            );
        }
        for link in
            links.iter().filter(|link| link.label_id == self.tag.0 && link.origin != INHERITED)
        {
            self.known.insert(link.asset_id, Some(Holding::Given));
        }
        Ok(())
    }
}

impl Catalog {
    pub async fn tag_flows(
        &self,
        caller: &Caller,
        columns: &[AssetId],
    ) -> Result<FxHashMap<AssetId, Vec<TagFlow>>> {
        let flows =
            self.store.read(caller.tenant).get_many::<tag_flow::Entity>(columns.to_vec()).await?;
        Ok(grouped(
            flows.into_iter().sorted_by_key(|flow| flow.tag_id).map(|flow| (flow.asset_id, flow)),
        ))
    }

    /// Keeps a column, and so all that is computed only from it, from inheriting a tag; or lets it
    /// again.
    pub async fn stop_tag(
        &self,
        caller: &Caller,
        column: AssetId,
        tag_id: TagId,
        is_stopped: bool,
    ) -> Result<Asset> {
        let mut tx = self.store.write(caller, Action::StopTag).await?;
        let column = tx.read().live_asset("columnId", column).await?;
        let tag: Tag = tx.read().require("tagId", tag_id).await?;
        if is_stopped {
            tag.authorize_removal(caller)?;
        }
        tx.note(tag_id, &tag.name);
        tx.note_asset(&column);
        if column.kind != AssetKind::Column {
            return Err(Error::bad_input("columnId", "is not a column"));
        }
        write(&mut tx, tag_id, vec![column.id], Vec::new()).await?;
        tx.delete_by::<tag_flow::Entity>(
            tag_flow::Column::AssetId,
            [column.id],
            Some(tag_flow::Column::TagId.eq(tag_id)),
        )
        .await?;
        let stop = is_stopped.then_some(TagFlow {
            tenant_id: caller.tenant,
            asset_id: column.id,
            tag_id,
            source_id: None,
        });
        tx.insert::<tag_flow::Entity>(Vec::from_iter(stop)).await?;
        tx.relabelled.push(column.id);
        tx.commit_with(column).await
    }
}
