//! Answers about the lineage graph.

use async_graphql::{Context, Object, SimpleObject};
use veinway_catalog::{self as catalog, Error, ImpactPage, Impacted, Result};
use veinway_model::{AssetId, AssetKind, ColumnUse, EdgeId, GraphBackend, Origin, Timestamp};

use crate::{
    assets::AnyAsset,
    connection::Connection,
    many::{Many, pay_for},
    nodes::Nodes,
    session::{HasSession, Nullable, nullable},
};

pub(crate) struct Lineage(pub catalog::Lineage);

/// The assets around one, and the edges between them.
#[Object]
impl Lineage {
    /// Each asset once, the start included.
    async fn nodes(&self, ctx: &Context<'_>) -> Result<Nodes<LineageNode>> {
        let nodes = &self.0.nodes;
        pay_for(ctx, nodes.len())?;
        let mut assets = Vec::<AnyAsset>::new().into_iter();
        if ctx.look_ahead().field("asset").exists() {
            let ids: Vec<_> = nodes.iter().map(|node| node.id).collect();
            assets = ctx.session().assets(ids).await?.0.into_iter();
        }
        let items = nodes.iter().map(|node| LineageNode(*node, assets.next())).collect();
        Ok(Nodes { items, asset_of: |node| node.1.as_ref() })
    }

    /// Two jobs that join the same two assets give two edges.
    async fn edges(&self, ctx: &Context<'_>) -> Result<Nodes<LineageEdge>> {
        pay_for(ctx, self.0.edges.len())?;
        Ok(Nodes::new(self.0.edges.iter().copied().map(LineageEdge).collect()))
    }

    /// With `includeJobs`: the whole edges that pass through the drawn jobs. They tell which of a
    /// job's inputs feeds which of its outputs.
    async fn edges_through_jobs(&self) -> Many<LineageEdge> {
        self.0.through_jobs.iter().copied().map(LineageEdge).collect()
    }

    /// True when a size limit, not the depth, cut the walk short.
    async fn truncated(&self) -> bool {
        self.0.truncated
    }

    /// What answered.
    async fn backend(&self) -> GraphBackend {
        self.0.backend
    }
}

/// With its asset, if that is asked for.
pub(crate) struct LineageNode(catalog::LineageNode, Option<AnyAsset>);

/// An asset in a lineage graph.
#[Object]
impl LineageNode {
    /// The asset. It may be DELETED while SQL still names it.
    async fn asset(&self) -> Result<&AnyAsset> {
        self.1.as_ref().ok_or_else(|| Error::internal("a node's asset was not loaded"))
    }

    /// The asset's id, without loading it.
    async fn asset_id(&self) -> AssetId {
        self.0.id
    }

    /// Fewest hops from the start: negative upstream, positive downstream.
    async fn depth(&self) -> i32 {
        self.0.depth
    }

    /// Neighbours further out that this answer leaves out.
    async fn hidden_neighbors(&self) -> usize {
        self.0.hidden_neighbors
    }
}

impl LineageEdge {
    async fn stored<T>(
        &self,
        ctx: &Context<'_>,
        part: fn(catalog::StoredEdge) -> Option<T>,
    ) -> Nullable<T> {
        nullable(async { Ok(ctx.session().edge(self.0.id).await?.and_then(part)) }).await
    }
}

pub(crate) struct LineageEdge(pub catalog::LineageEdge);

/// One step that data takes.
#[Object]
impl LineageEdge {
    /// What `removeLineageEdge` takes. The two halves around a drawn job share it.
    async fn edge_id(&self) -> EdgeId {
        self.0.id
    }

    /// Where the data comes from.
    async fn from(&self) -> AssetId {
        self.0.from
    }

    /// Where it goes.
    async fn to(&self) -> AssetId {
        self.0.to
    }

    /// The job that moves it. A view or dashboard is the job of the edges into it.
    async fn job(&self, ctx: &Context<'_>) -> Nullable<AnyAsset> {
        ctx.session().asset_if(self.0.job).await.transpose()
    }

    /// Null between datasets.
    #[graphql(name = "use")]
    async fn usage(&self) -> Option<ColumnUse> {
        self.0.usage
    }

    /// How the value is computed. Null for a plain copy.
    async fn expression(&self, ctx: &Context<'_>) -> Nullable<String> {
        self.stored(ctx, |edge| edge.expression).await
    }

    /// Who recorded it: PERSON for an edge drawn by hand.
    async fn origin(&self, ctx: &Context<'_>) -> Nullable<Origin> {
        self.stored(ctx, |edge| Some(edge.origin)).await
    }

    /// When it was first recorded.
    async fn since(&self, ctx: &Context<'_>) -> Nullable<Timestamp> {
        self.stored(ctx, |edge| Some(edge.opened_at)).await
    }

    /// When it ended; null while it holds.
    async fn until(&self, ctx: &Context<'_>) -> Nullable<Timestamp> {
        self.stored(ctx, |edge| edge.closed_at).await
    }

    /// The asset at `from`.
    #[graphql(name = "fromAsset")]
    async fn source_asset(&self, ctx: &Context<'_>) -> Result<AnyAsset> {
        ctx.session().asset(self.0.from).await
    }

    /// The asset at `to`.
    async fn to_asset(&self, ctx: &Context<'_>) -> Result<AnyAsset> {
        ctx.session().asset(self.0.to).await
    }
}

/// One page of what an asset affects.
#[derive(SimpleObject)]
pub(crate) struct ImpactConnection {
    #[graphql(flatten)]
    page: Connection<ImpactedAsset, true>,
    /// How `totalCount` divides.
    counts_by_kind: Vec<KindCount>,
    /// True if the walk stopped at 2,000,000 assets, so that the counts are lower bounds.
    truncated: bool,
}

impl From<ImpactPage> for ImpactConnection {
    fn from(impact: ImpactPage) -> Self {
        let counts_by_kind =
            impact.by_kind.into_iter().map(|(kind, count)| KindCount { kind, count }).collect();
        Self {
            page: Connection(impact.page.map(ImpactedAsset)),
            counts_by_kind,
            truncated: impact.truncated,
        }
    }
}

/// How many assets there are of one kind.
#[derive(SimpleObject)]
struct KindCount {
    /// The kind.
    kind: AssetKind,
    /// How many.
    count: usize,
}

pub(crate) struct ImpactedAsset(pub Impacted);

/// Something downstream.
#[Object]
impl ImpactedAsset {
    /// What is affected.
    async fn asset(&self, ctx: &Context<'_>) -> Result<AnyAsset> {
        ctx.session().asset(self.0.id).await
    }

    /// Fewest hops from the start.
    async fn depth(&self) -> u32 {
        self.0.depth
    }

    /// One shortest path, both ends included.
    async fn path(&self, ctx: &Context<'_>) -> Result<Many<AnyAsset>> {
        ctx.session().assets(self.0.path.clone()).await
    }
}

pub(crate) struct OriginalSource(pub catalog::OriginalSource);

/// Something upstream that nothing feeds.
#[Object]
impl OriginalSource {
    /// Where the data begins.
    async fn asset(&self, ctx: &Context<'_>) -> Result<AnyAsset> {
        ctx.session().asset(self.0.id).await
    }

    /// Fewest hops to the start.
    async fn depth(&self) -> u32 {
        self.0.depth
    }

    /// One shortest path as the data flows, both ends included.
    async fn path(&self, ctx: &Context<'_>) -> Result<Many<AnyAsset>> {
        ctx.session().assets(self.0.path.clone()).await
    }
}

pub(crate) struct LineagePath(pub catalog::LineagePath);

/// How one asset feeds another.
#[Object]
impl LineagePath {
    /// Whether the first feeds the second. Null if the walk stopped at its limit before it knew.
    async fn is_connected(&self) -> Option<bool> {
        match self.0 {
            catalog::LineagePath::Found { .. } => Some(true),
            catalog::LineagePath::Unconnected => Some(false),
            catalog::LineagePath::Truncated => None,
        }
    }

    /// One shortest path, both ends included.
    async fn assets(&self, ctx: &Context<'_>) -> Result<Many<AnyAsset>> {
        let catalog::LineagePath::Found { assets, .. } = &self.0 else {
            return Ok(Many(Vec::new()));
        };
        ctx.session().assets(assets.clone()).await
    }

    /// Every edge from one of those assets to the next.
    async fn edges(&self) -> Many<LineageEdge> {
        let catalog::LineagePath::Found { edges, .. } = &self.0 else { return Many(Vec::new()) };
        edges.iter().map(|edge| LineageEdge(edge.into())).collect()
    }
}

pub(crate) struct LineageDiff(pub catalog::LineageDiff);

/// How the lineage around an asset differs between two times.
#[Object]
impl LineageDiff {
    /// The edges that it has only at the second time.
    async fn added(&self) -> Many<LineageEdge> {
        self.0.added.iter().copied().map(LineageEdge).collect()
    }

    /// The edges that it has only at the first time.
    async fn removed(&self) -> Many<LineageEdge> {
        self.0.removed.iter().copied().map(LineageEdge).collect()
    }

    /// True when a size limit cut either walk short.
    async fn truncated(&self) -> bool {
        self.0.truncated
    }
}
