//! Keeps a pipeline's lineage in step with its tables, and notices what they lose.

use itertools::Itertools;
use veinway_entities::pipeline;
use veinway_model::{
    Origin, PipelineStatus, PipelineTable, ReplicatedColumn, Timestamp, Trouble, Work,
};

use super::{
    Pipeline,
    survey::{self, Site},
};
use crate::{Asset, Caller, Catalog, ImpactRequest, Paging, Result, assets::Editor};

const ASSETS_NAMED: i32 = 10;
const COLUMNS_NAMED: usize = 10;

impl Catalog {
    /// Writes only when the tables have changed, so that most rounds take no lock.
    pub(super) async fn follow_tables(
        &self,
        pipeline: &Pipeline,
        status: &mut PipelineStatus,
    ) -> Result<()> {
        let scope = self.store.read(pipeline.tenant_id);
        let sites = survey::sites(scope, &survey::routes(&pipeline.spec)).await?;
        let job = scope.asset("job", pipeline.job_id).await?;
        let assets =
            sites.iter().flatten().flat_map(|site| site.table.iter().chain(&site.all_columns));
        let versions = assets.chain([&job]).map(|asset| [asset.id.0, asset.updated_at.0]);
        let known = pipeline.spec.tables.iter().map(|table| table.schema.len() as i64).sum::<i64>();
        let versions =
            versions.flatten().chain([pipeline.changed_at.0, known]).flat_map(i64::to_le_bytes);
        let survey = xxhash_rust::xxh3::xxh3_64(&versions.collect_vec());
        if survey != status.survey && self.redraw(pipeline, &sites).await? {
            // Those about the pipeline itself come from `follow_keys`.
            let mut drift = status.drift.clone();
            drift.retain(|trouble| trouble.asset == pipeline.job_id);
            for (table, [from, _]) in pipeline.spec.tables.iter().zip(&sites) {
                drift.extend(self.drift(pipeline, table, from).await?);
            }
            (status.survey, status.drift, status.crawls) = (survey, drift, 0);
        }
        self.crawl_target_if_behind(pipeline, &sites, status).await
    }

    /// False if the pipeline has changed since it was read.
    async fn redraw(&self, pipeline: &Pipeline, sites: &[[Site; 2]]) -> Result<bool> {
        let mut editor = Editor::new(self.store.upkeep(pipeline.tenant_id).await?);
        if editor.tx.read().get::<pipeline::Entity>(pipeline.id).await?.as_ref() != Some(pipeline) {
            return Ok(false);
        }
        // A new column is copied, so from now on its loss is news too.
        let mut grown = pipeline.clone();
        for (table, [from, _]) in grown.spec.0.tables.iter_mut().zip(sites) {
            let mut added = from.schema().unwrap_or_default();
            added.retain(|column| table.schema.iter().all(|known| known.name != column.name));
            // One that has joined the key is news already.
            table
                .schema
                .extend(added.into_iter().map(|new| ReplicatedColumn { is_key: false, ..new }));
        }
        editor.draw_pipeline(&grown).await?;
        editor.tx.save(&grown).await?;
        editor.commit(None).await.map(|()| true)
    }

    async fn drift(
        &self,
        pipeline: &Pipeline,
        table: &PipelineTable,
        site: &Site,
    ) -> Result<Option<Trouble>> {
        let Some(asset) = &site.table else { return Ok(None) };
        let mut losses = Vec::new();
        if !asset.is_live() {
            losses.push((asset, "The table is gone".to_owned()));
        }
        for known in table.schema.iter().filter(|_| asset.is_live()) {
            let alike = site.all_columns.iter().filter(|column| column.name == known.name);
            let (name, was) = (&known.name, known.data_type.as_deref().unwrap_or("unknown"));
            match alike.max_by_key(|column| column.is_live()) {
                Some(column) if column.is_live() && column.is_primary_key != known.is_key => {
                    let verb = if known.is_key { "left" } else { "joined" };
                    losses.push((column, format!("`{name}` has {verb} the primary key")));
                }
                Some(column) if column.is_live() && column.data_type == known.data_type => {}
                Some(column) if column.is_live() => {
                    let is = column.data_type.as_deref().unwrap_or("unknown");
                    losses.push((column, format!("`{name}` was retyped from {was} to {is}")));
                }
                gone => {
                    losses.push((gone.unwrap_or(asset), format!("`{name}` was dropped or renamed")))
                }
            }
        }
        if losses.is_empty() {
            return Ok(None);
        }
        let mut lines = Vec::new();
        for (asset, loss) in losses.iter().take(COLUMNS_NAMED) {
            lines.push(format!("{loss}; {}.", self.reach_of(asset).await?));
        }
        if losses.len() > COLUMNS_NAMED {
            lines.push(format!("{} more columns changed.", losses.len() - COLUMNS_NAMED));
        }
        lines.push("Give the pipeline its tables again to accept this.".into());
        Ok(Some(Trouble {
            title: format!("`{}` changed under the pipeline `{}`", table.from, pipeline.name),
            message: lines.join(" "),
            asset: asset.id,
        }))
    }

    async fn reach_of(&self, asset: &Asset) -> Result<String> {
        let caller = &Caller::system(asset.tenant_id);
        let paging = Paging::new(ASSETS_NAMED, None, true)?;
        let request = ImpactRequest { kinds: None, as_of: None, paging };
        let impact = self.graph(caller).await?.impact(asset.id, asset.kind, &request).await?.page;
        let ids = impact.items.iter().map(|reached| reached.id).collect_vec();
        let assets = self.assets(caller, &ids).await?;
        let names = ids.iter().filter_map(|id| assets.get(id));
        let names = names.map(|asset| format!("`{}`", asset.qualified_name)).join(", ");
        Ok(match impact.total.unwrap_or_default().saturating_sub(ids.len() as u64) {
            _ if ids.is_empty() => "nothing is known downstream".into(),
            0 => format!("downstream are {names}"),
            more => format!("downstream are {names} and {more} more"),
        })
    }

    /// The sink makes tables and columns as records come. While the catalog lacks some, each new
    /// write earns a crawl, and each crawl that finds nothing doubles the wait for the next.
    async fn crawl_target_if_behind(
        &self,
        pipeline: &Pipeline,
        sites: &[[Site; 2]],
        status: &mut PipelineStatus,
    ) -> Result<()> {
        let Some(source) = pipeline.spec.target.source else { return Ok(()) };
        let is_behind = |(table, [from, to]): (&PipelineTable, &[Site; 2])| {
            let is_crawled = |column: &&Asset| column.origin == Origin::Crawl;
            let lacks = |name| {
                to.columns().filter(is_crawled).all(|other| !other.case().same(&other.name, name))
            };
            from.columns().filter_map(|column| table.target_of(&column.name)).any(lacks)
        };
        let (now, written) = (Timestamp::now(), status.written.values().sum());
        let wait = self.replication()?.interval * (1 << status.crawls.min(10));
        let is_news = written > 0 && (status.crawls == 0 || written != status.crawled.1);
        if is_news
            && status.crawled.0 + wait <= now
            && pipeline.spec.tables.iter().zip(sites).any(is_behind)
        {
            let crawl = Work::Crawl { source, allow_mass_delete: false };
            self.enqueue(&Caller::system(pipeline.tenant_id), crawl).await?;
            (status.crawled, status.crawls) = ((now, written), status.crawls + 1);
        }
        Ok(())
    }
}
