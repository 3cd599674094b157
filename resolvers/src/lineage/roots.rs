use async_graphql::{Context, Object};
use veinway_catalog::{LineageRequest, Result};
use veinway_model::{
    AssetId, EdgeId, Timestamp,
    input::{AnalyzeSqlInput, ChangeImpactInput, LineageEdgeInput, RecordSqlInput},
};

use super::{
    analysis::SqlAnalysis,
    graph::{LineageDiff, LineageEdge, LineagePath},
    what_if::ChangeImpact,
};
use crate::session::{HasSession, Nullable, nullable, services};

#[derive(Default)]
pub struct LineageQuery;

#[Object]
impl LineageQuery {
    /// Lineage of a script. Stores nothing.
    async fn analyze_sql(&self, ctx: &Context<'_>, input: AnalyzeSqlInput) -> Result<SqlAnalysis> {
        let (catalog, caller) = services(ctx);
        catalog.analyze_sql(caller, input).await.map(SqlAnalysis)
    }

    /// What would break if this script were applied. Stores nothing.
    async fn change_impact(
        &self,
        ctx: &Context<'_>,
        input: ChangeImpactInput,
    ) -> Result<ChangeImpact> {
        let (catalog, caller) = services(ctx);
        Box::pin(catalog.change_impact(caller, input)).await.map(ChangeImpact)
    }

    /// One shortest path downstream from one asset to another. To reach a column is to reach its
    /// dataset.
    async fn lineage_path(
        &self,
        ctx: &Context<'_>,
        from: AssetId,
        to: AssetId,
        as_of: Option<Timestamp>,
    ) -> Nullable<LineagePath> {
        let (catalog, caller) = services(ctx);
        nullable(async {
            let (start, _) = futures::try_join!(
                ctx.session().given_asset("from", from),
                ctx.session().given_asset("to", to)
            )?;
            Ok(Some(LineagePath(
                catalog.graph(caller).await?.path(from, start.kind, to, as_of).await?,
            )))
        })
        .await
    }

    /// How an asset's lineage at `until`, or now, differs from that at `since`.
    async fn lineage_diff(
        &self,
        ctx: &Context<'_>,
        asset_id: AssetId,
        since: Timestamp,
        until: Option<Timestamp>,
        #[graphql(default = 1)] upstream: i32,
        #[graphql(default = 1)] downstream: i32,
    ) -> Nullable<LineageDiff> {
        let (catalog, caller) = services(ctx);
        nullable(async {
            let start = ctx.session().given_asset("assetId", asset_id).await?;
            let request = LineageRequest {
                upstream,
                downstream,
                max_nodes: 5_000,
                as_of: until,
                uses: None,
                include_jobs: false,
                counts_hidden: false,
            };
            Ok(Some(LineageDiff(
                catalog.graph(caller).await?.diff(asset_id, start.kind, since, request).await?,
            )))
        })
        .await
    }
}

#[derive(Default)]
pub struct LineageMutation;

#[Object]
impl LineageMutation {
    /// Stores a job's SQL and replaces that job's lineage. Tables not yet known are created as
    /// INFERRED, and its DDL changes those that no crawler owns.
    async fn record_sql(&self, ctx: &Context<'_>, input: RecordSqlInput) -> Result<SqlAnalysis> {
        let (catalog, caller) = services(ctx);
        catalog.record_sql(caller, input).await.map(SqlAnalysis)
    }

    /// Draws an edge by hand. One from a column also joins the two datasets.
    async fn add_lineage_edge(
        &self,
        ctx: &Context<'_>,
        input: LineageEdgeInput,
    ) -> Result<LineageEdge> {
        let (catalog, caller) = services(ctx);
        Ok(LineageEdge((&catalog.draw_edge(caller, input).await?).into()))
    }

    /// Ends an edge that was drawn by hand. `asOf` still shows it.
    async fn remove_lineage_edge(&self, ctx: &Context<'_>, id: EdgeId) -> Result<LineageEdge> {
        let (catalog, caller) = services(ctx);
        Ok(LineageEdge((&catalog.erase_edge(caller, id).await?).into()))
    }
}
