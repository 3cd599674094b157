//! The walks as their definitions state them, with no care for speed.

use std::collections::{BTreeMap, BTreeSet};

use veinway_graph::{
    Direction::{self, Downstream, Upstream},
    Frontier, ImpactQuery, KindCounts, Layer, LineageQuery, Path, Result, Walk,
};
use veinway_model::{AssetId, AssetKind, Edge};

/// The plainest graph: it has no short cuts, and answers in an order of its own.
struct Plain<'a>(&'a [Edge]);

#[async_trait::async_trait]
impl Frontier for Plain<'_> {
    async fn expand(&self, nodes: &[AssetId], to: Direction, layer: Layer) -> Result<Vec<Edge>> {
        assert!(!nodes.is_empty());
        let leaves = |edge: &&Edge| layer.contains(edge.usage) && nodes.contains(&to.near(edge));
        Ok(self.0.iter().rev().filter(leaves).copied().collect())
    }
}

fn distances(edges: &[Edge], start: AssetId, direction: Direction) -> BTreeMap<AssetId, u32> {
    let mut distances = BTreeMap::from([(start, 0)]);
    for hops in 0..edges.len() as u32 {
        for edge in edges {
            if distances.get(&direction.near(edge)) == Some(&hops) {
                distances.entry(direction.far(edge)).or_insert(hops + 1);
            }
        }
    }
    distances
}

fn assert_follows(edges: &[Edge], path: &[AssetId]) {
    for step in path.windows(2) {
        assert!(edges.iter().any(|edge| [edge.from, edge.to] == step), "no edge {step:?}");
    }
}

/// Checks every walk from `query.start` over the graph of `edges`.
pub async fn check(walk: Walk<'_>, edges: &[Edge], query: LineageQuery) {
    let LineageQuery { start, layer, .. } = query;
    let in_layer: Vec<_> = edges.iter().copied().filter(|e| layer.contains(e.usage)).collect();
    check_lineage(walk, &in_layer, query).await;
    check_origins(walk, &in_layer, start, layer).await;
    for kinds in
        [None, Some(&[AssetKind::Job, AssetKind::Dashboard][..]), Some(&[AssetKind::Table])]
    {
        check_impact(
            walk,
            edges,
            ImpactQuery { start, kinds, first: query.max_nodes, after: None },
        )
        .await;
    }
}

async fn check_lineage(walk: Walk<'_>, edges: &[Edge], query: LineageQuery) {
    let lineage = walk.lineage(&query).await.unwrap();
    assert_eq!(lineage, Walk::new(&Plain(edges)).lineage(&query).await.unwrap());

    let mut uncounted = lineage.clone();
    uncounted.nodes.iter_mut().for_each(|node| node.hidden_neighbors = 0);
    let quick = LineageQuery { counts_hidden: false, ..query };
    assert_eq!(walk.lineage(&quick).await.unwrap(), uncounted);

    let (mut depths, mut crossed) = (BTreeMap::<AssetId, i32>::new(), BTreeSet::new());
    for (direction, sign, max) in
        [(Downstream, 1, query.downstream), (Upstream, -1, query.upstream)]
    {
        for (id, hops) in distances(edges, query.start, direction) {
            if hops <= max && depths.get(&id).is_none_or(|known| hops < known.unsigned_abs()) {
                depths.insert(id, sign * hops as i32);
            }
            let leaving = edges.iter().filter(|edge| hops < max && direction.near(edge) == id);
            crossed.extend(leaving.map(|edge| edge.id));
        }
    }
    assert_eq!(lineage.truncated, depths.len() > query.max_nodes);
    let shown: BTreeSet<_> = lineage.nodes.iter().map(|node| node.id).collect();
    assert_eq!(shown.len(), depths.len().min(query.max_nodes));
    assert_eq!(shown.len(), lineage.nodes.len());
    for node in &lineage.nodes {
        assert_eq!(node.depth, depths[&node.id]);
        assert!(depths.iter().all(|(id, d)| shown.contains(id) || d.abs() >= node.depth.abs()));
        let below = edges.iter().filter(|e| node.depth >= 0 && e.from == node.id).map(|e| e.to);
        let above = edges.iter().filter(|e| node.depth <= 0 && e.to == node.id).map(|e| e.from);
        let neighbors: BTreeSet<_> = below.chain(above).collect();
        assert_eq!(node.hidden_neighbors, neighbors.difference(&shown).count());
    }
    let edge_ids: BTreeSet<_> = lineage.edges.iter().map(|edge| edge.id).collect();
    assert!(if lineage.truncated { edge_ids.is_subset(&crossed) } else { edge_ids == crossed });
    assert!(lineage.edges.iter().all(|e| shown.contains(&e.from) && shown.contains(&e.to)));
}

async fn check_origins(walk: Walk<'_>, edges: &[Edge], start: AssetId, layer: Layer) {
    let above = distances(edges, start, Upstream);
    let is_origin = |&(depth, id): &(u32, AssetId)| {
        let fed = distances(edges, id, Downstream);
        let mut feeders = distances(edges, id, Upstream).into_keys();
        depth > 0 && feeders.all(|n| fed.contains_key(&n) && (above[&n], n) <= (depth, id))
    };
    let expected: BTreeSet<_> = above.iter().map(|(&id, &d)| (d, id)).filter(is_origin).collect();

    let origins = walk.origins(start, layer, usize::MAX).await.unwrap();
    assert_eq!(origins, Walk::new(&Plain(edges)).origins(start, layer, 99).await.unwrap());
    assert!(origins.sources.iter().map(|source| (source.depth, source.id)).eq(expected));
    for source in origins.sources {
        assert_eq!((source.path[0], source.path[source.depth as usize]), (source.id, start));
        assert_follows(edges, &source.path);
    }
}

async fn check_impact(walk: Walk<'_>, edges: &[Edge], mut query: ImpactQuery<'_>) {
    let ImpactQuery { start, kinds, .. } = query;
    let below = distances(edges, start, Downstream);
    let mut affected = BTreeSet::new();
    for edge in edges.iter().filter(|edge| below.contains_key(&edge.from)) {
        let depth = below[&edge.from] + 1;
        affected.insert((depth, edge.to_dataset, edge.to_kind));
        if edge.to != edge.to_dataset {
            affected.insert((depth, edge.to, AssetKind::Column));
        }
        if let Some(job) = edge.job.filter(|job| job.0 >= 70 && kinds.is_some()) {
            affected.insert((depth, job, AssetKind::Job));
        }
    }
    let mut seen = BTreeSet::from([start]);
    affected.retain(|(_, id, kind)| seen.insert(*id) && kinds.is_none_or(|k| k.contains(kind)));

    let mut listed = Vec::new();
    loop {
        let page = walk.impact(&query).await.unwrap();
        assert_eq!(page, Walk::new(&Plain(edges)).impact(&query).await.unwrap());
        query.after = page.assets.last().map(|asset| (asset.depth, asset.id));
        listed.extend(page.assets);
        assert_eq!(page.has_next, listed.len() < affected.len());
        if !page.has_next {
            break;
        }
    }
    assert!(listed.iter().map(|asset| (asset.depth, asset.id, asset.kind)).eq(affected));

    let mut by_kind = KindCounts::new();
    for asset in &listed {
        *by_kind.entry(asset.kind).or_default() += 1;
        let (before, last) = asset.path.split_at(asset.depth as usize);
        assert_eq!(
            (before[0], before.last(), last),
            (start, Some(&asset.via.from), &[asset.id][..])
        );
        assert_follows(edges, before);
    }
    assert_eq!(walk.impact_count(start, kinds).await.unwrap().by_kind, by_kind);

    if let Some(farthest) = listed.last().filter(|_| kinds.is_none()) {
        let path = walk.path(start, farthest.id, Layer::ALL).await.unwrap();
        let Path::Found { assets, edges } = path else { panic!("{path:?}") };
        assert_eq!(assets, farthest.path);
        assert!(edges.contains(&farthest.via) && edges.len() >= assets.len() - 1);
    }
}
