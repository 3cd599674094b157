//! The edges of a job that copies tables.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_model::{AssetId, AssetKind, CasePolicy, ColumnUse, Origin, PipelineTable};

use super::{
    Pipeline,
    survey::{self, Site},
};
use crate::{
    Asset, Result,
    assets::{ColumnFinder, Editor},
    lineage::{edges::NewEdge, restate},
};

/// One table's way into another.
pub(super) struct Flow {
    pub sites: [Site; 2],
    pub columns: Vec<ColumnFlow>,
    /// Dropped columns whose edges stay, to show what their loss reaches.
    pub missed: Vec<AssetId>,
}

pub(super) struct ColumnFlow {
    pub from: AssetId,
    /// `None` if it decides which rows are copied.
    pub to: Option<String>,
    pub expression: Option<String>,
}

impl Flow {
    fn of(table: &PipelineTable, sites: [Site; 2]) -> Self {
        let mut columns = Vec::new();
        for Asset { id: from, name, .. } in sites[0].columns() {
            let expression = table.mapping(name).and_then(|mapping| match mapping.cast {
                _ if mapping.mask => Some(format!("mask({name})")),
                cast => cast.map(|to| format!("CAST({name} AS {to})")),
            });
            if let Some(to) = table.target_of(name) {
                columns.push(ColumnFlow { from: *from, to: Some(to.into()), expression });
            }
            if table.row_filter.iter().any(|condition| condition.column == *name) {
                columns.push(ColumnFlow { from: *from, to: None, expression: None });
            }
        }
        let is_missed = |column: &&Asset| {
            !column.is_live() && table.schema.iter().any(|known| known.name == column.name)
        };
        let missed =
            sites[0].all_columns.iter().filter(is_missed).map(|column| column.id).collect();
        Self { sites, columns, missed }
    }
}

type Placeholders = FxHashMap<(Option<veinway_model::SourceId>, String), AssetId>;

impl Editor<'_> {
    /// Returns its job.
    pub(super) async fn draw_pipeline(&mut self, pipeline: &Pipeline) -> Result<AssetId> {
        let sites = survey::sites(self.tx.read(), &survey::routes(&pipeline.spec)).await?;
        let flows =
            pipeline.spec.tables.iter().zip(sites).map(|(table, sites)| Flow::of(table, sites));
        let flows = flows.collect_vec();
        let job = self.draw_copies(&format!("pipeline:{:.240}", pipeline.name), flows).await?;
        self.describe(job, Origin::Pipeline, pipeline.description.as_deref());
        Ok(job)
    }

    /// Makes these all that the job copies, with a placeholder for whatever the catalog lacks.
    pub(super) async fn draw_copies(&mut self, job: &str, flows: Vec<Flow>) -> Result<AssetId> {
        let job = self.declare(AssetKind::Job, job, Origin::Pipeline).await?;
        let known = flows.iter().flat_map(|flow| &flow.sites).filter_map(|site| site.table.clone());
        self.open(known.collect()).await?;
        let (mut wanted, mut made) = (Vec::new(), Placeholders::default());
        for flow in &flows {
            let [from, to] = flow.sites.each_ref().map(|site| self.table_at(site, &mut made));
            let (to_kind, job) = (AssetKind::Table, Some(job));
            let whole =
                NewEdge { from, to, to_dataset: to, to_kind, job, usage: None, expression: None };
            let mut columns = self.column_finder(to);
            for ColumnFlow { from, to: name, expression } in &flow.columns {
                let (end, usage) = match name {
                    Some(name) => (self.column_in(to, &mut columns, name), ColumnUse::Direct),
                    None => (Some(to), ColumnUse::Filter),
                };
                let (from, usage, expression) = (*from, Some(usage), expression.clone());
                wanted.extend(end.map(|to| NewEdge {
                    from,
                    to,
                    usage,
                    expression,
                    ..whole.clone()
                }));
            }
            wanted.push(whole);
        }
        wanted.retain(|edge| edge.from != edge.to);
        self.flush().await?;

        let missed: FxHashSet<_> =
            flows.iter().flat_map(|flow| flow.missed.iter().copied()).collect();
        restate(&mut self.tx, Origin::Pipeline, &[job], wanted, |edge| {
            missed.contains(&edge.from_id)
        })
        .await?;
        Ok(job)
    }

    fn table_at(&mut self, site: &Site, made: &mut Placeholders) -> AssetId {
        let Site { source, path, table, .. } = site;
        let (origin, case) = (Origin::Sql, CasePolicy::Insensitive);
        match table {
            Some(table) => table.id,
            None => *made
                .entry((*source, path.to_string()))
                .or_insert_with(|| self.create(AssetKind::Table, *source, path, origin, case)),
        }
    }

    /// A crawled table's columns are left to its crawler.
    fn column_in(
        &mut self,
        table: AssetId,
        known: &mut ColumnFinder,
        name: &str,
    ) -> Option<AssetId> {
        let is_open = self[table].is_live() && self[table].origin != Origin::Crawl;
        if is_open && known.find(name).is_none() {
            known.add(name, self.infer_column(table, name, CasePolicy::Insensitive));
        }
        known.find(name)
    }
}
