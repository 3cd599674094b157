//! Whether writing to a pipeline's target tables could lose rows there.

use std::time::Duration;

use itertools::Itertools;
use veinway_connectors::replication::{Collations, Login, check_collations, keys_at_risk};
use veinway_entities::pipeline;
use veinway_model::{Path, PipelineStatus, SourceKind, TenantId, Timestamp, Trouble};

use super::{
    Pipeline,
    survey::{self, Site},
};
use crate::{Catalog, Result, Source};

const QUERY_TIMEOUT: Duration = Duration::from_secs(10);
/// No crawl shows a change of collation, so it is asked for anew after this many rounds.
const ROUNDS_BETWEEN_CHECKS: u32 = 60;

impl Catalog {
    /// Keeps a trouble for each target table that may merge rows. `last` is of the round before.
    pub(super) async fn follow_keys(
        &self,
        pipeline: &Pipeline,
        last: &PipelineStatus,
        status: &mut PipelineStatus,
    ) -> Result<()> {
        let length = (self.replication()?.interval * ROUNDS_BETWEEN_CHECKS).as_micros() as i64;
        let period = |status: &PipelineStatus| status.checked_at.map(|Timestamp(at)| at / length);
        if period(last) == period(status) && last.changed_at == status.changed_at {
            return Ok(());
        }
        // While a database can't be asked, what was last known of it stands.
        let asked = tokio::time::timeout(QUERY_TIMEOUT, self.merging_targets(pipeline)).await;
        let Ok(Ok(merging)) = asked else { return Ok(()) };
        status.drift.retain(|trouble| trouble.asset != pipeline.job_id);
        status.drift.extend(merging.into_iter().map(|(table, cause)| Trouble {
            title: format!("The pipeline `{}` may merge rows in `{table}`", pipeline.name),
            message: format!("{cause}. Then copy the table again."),
            asset: pipeline.job_id,
        }));
        Ok(())
    }

    /// The target tables that would take different keys for the same, each with the cause.
    pub(super) async fn merging_targets(&self, pipeline: &Pipeline) -> Result<Vec<(Path, String)>> {
        let (tenant, spec) = (pipeline.tenant_id, &*pipeline.spec);
        let both = spec.tables.iter().zip(survey::routes(spec));
        let (tables, routes): (Vec<_>, Vec<_>) =
            both.filter(|(table, _)| !keys_at_risk(spec, table).is_empty()).unzip();
        if tables.is_empty() {
            return Ok(Vec::new());
        }
        let sites = survey::sites(self.store.read(tenant), &routes).await?;
        let mut faults = Vec::new();
        for (table, [from, to]) in tables.into_iter().zip(&sites) {
            let ends = [self.collations(tenant, from).await?, self.collations(tenant, to).await?];
            let fault = check_collations(spec, table, &ends).err();
            faults.extend(fault.map(|cause| (table.to.clone(), cause.to_string())));
        }
        Ok(faults)
    }

    /// A crawl keeps no collations, so a source is asked.
    async fn collations(&self, tenant: TenantId, site: &Site) -> Result<Collations> {
        if let Some(id) = site.source {
            let source: Source = self.store.read(tenant).require("source", id).await?;
            if source.kind == SourceKind::Mysql {
                let (connector, sql) =
                    (self.connector(&source).await?, Collations::query(&site.path)?);
                let found = connector.query(&sql, QUERY_TIMEOUT, usize::MAX).await?;
                return Ok(Collations::answered(found));
            }
        }
        Ok(Collations::declared(&site.schema().unwrap_or_default()))
    }

    /// Its target tables that another pipeline writes too, whose rows a TRUNCATE would remove.
    pub(super) async fn shared_targets(&self, own: &Pipeline, target: &Login) -> Result<Vec<Path>> {
        let scope = self.store.read(own.tenant_id);
        let mut shared = Vec::new();
        for other in scope.all(scope.find::<pipeline::Entity>()).await? {
            let is_own = |to: &&Path| own.spec.tables.iter().any(|table| table.to == **to);
            let alike =
                other.spec.tables.iter().map(|table| &table.to).filter(is_own).collect_vec();
            if other.id == own.id || alike.is_empty() {
                continue;
            }
            let end = &other.spec.target;
            if end.source.is_some() && end.source == own.spec.target.source
                || self.address_of(own.tenant_id, end).await?.is_some_and(|it| it.is_beside(target))
            {
                shared.extend(alike.into_iter().cloned());
            }
        }
        Ok(shared)
    }
}
