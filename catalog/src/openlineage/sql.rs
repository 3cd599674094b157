//! A run's column lineage as it is drawn: corrected by its SQL, and with no temporary table in it.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use veinway_lineage::{Analysis, Schemas, Sink};
use veinway_model::{AssetId, Path};
use veinway_openlineage::{Flows, Sql, is_same_table};

use crate::{
    Result,
    assets::{Editor, path_of},
    lineage::{analyze, parse},
};

impl Editor<'_> {
    /// The run's datasets must be open.
    pub(super) async fn trace_columns(&self, run: &mut Flows) -> Result<()> {
        if let Some(sql) = run.take_useful_sql()
            && let Some((analysis, datasets)) = self.analyze_run(run, &sql).await?
        {
            run.correct(&analysis, &datasets);
        }
        run.bypass_temporary();
        Ok(())
    }

    /// With the dataset that each name in the SQL means, where it is one of the run's.
    async fn analyze_run(
        &self,
        run: &Flows,
        sql: &Sql,
    ) -> Result<Option<(Analysis, FxHashMap<Path, i64>)>> {
        let Ok(script) = parse(&sql.text, sql.dialect, None).await else { return Ok(None) };
        let paths = run.datasets().map(|id| (id, path_of(&self[AssetId(id)]))).collect_vec();
        let dataset = |name: &Path| {
            let fitting = paths.iter().filter(|(_, path)| is_same_table(path, name));
            // Of `orders` and `raw.orders`, the SQL's `raw.orders` is the second.
            let best = fitting.max_set_by_key(|(_, path)| path.digest() == name.digest());
            Some((name.clone(), best.into_iter().exactly_one().ok()?.0))
        };
        let datasets: FxHashMap<_, _> = script.tables().iter().filter_map(dataset).collect();
        let schemas = |with_partial: bool| {
            let mut schemas = Schemas::default();
            for (name, &id) in &datasets {
                if with_partial || !self.may_lack_columns(AssetId(id)) {
                    schemas.insert(name.clone(), self.declared_columns(AssetId(id)));
                }
            }
            schemas
        };
        let mut analysis = analyze(script.clone(), schemas(true), Some(Sink::default())).await?;
        if !analysis.problems.is_empty()
            && datasets.values().any(|id| self.may_lack_columns(AssetId(*id)))
        {
            analysis = analyze(script, schemas(false), Some(Sink::default())).await?;
        }
        Ok(Some((analysis, datasets)))
    }
}
