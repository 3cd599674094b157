//! Column lineage from a run's SQL, if it reports none itself. The SQL adds no dataset: a name in it
//! counts only if it is one of those that the run reported.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use veinway_lineage::{ColumnEdge, Dataset, Schemas, Sink};
use veinway_model::{AssetId, CasePolicy::Insensitive, Path};
use veinway_openlineage::{ColumnFlow, Flows, Sql};

use crate::{
    Result,
    assets::{Editor, path_of},
    lineage::{analyze, parse},
};

impl Editor<'_> {
    pub(super) async fn trace_missing_columns(&mut self, run: &mut Flows) -> Result<()> {
        let lacks = run.columns.is_empty() && !run.inputs.is_empty() && !run.outputs.is_empty();
        let Some(Sql { text, dialect }) = run.sql.take().filter(|_| lacks) else { return Ok(()) };
        let Ok(script) = parse(&text, dialect, None).await else { return Ok(()) };
        let (mut tables, mut schemas) = (FxHashMap::default(), Schemas::default());
        for name in script.tables() {
            if let Some(id) = self.dataset_named(run, name) {
                tables.insert(name.clone(), id.0);
                schemas.insert(name.clone(), self.declared_columns(id));
            }
        }
        let analysis = analyze(script, schemas, Some(Sink::default())).await?;
        // dbt reports a model's query, which names no target.
        let sink = run.outputs.iter().exactly_one().ok().filter(|_| analysis.targets.is_empty());
        let flow = |edge: &ColumnEdge| {
            let to = match &edge.to {
                Dataset::Table(name) => tables.get(name),
                Dataset::Sink => sink,
            };
            Some(ColumnFlow {
                from: *tables.get(&edge.from_table).filter(|from| run.inputs.contains(from))?,
                from_column: edge.from_column.clone(),
                to: *to.filter(|to| run.outputs.contains(to))?,
                to_column: edge.to_column.clone(),
                usage: edge.usage,
                expression: edge.expression.clone(),
            })
        };
        let columns: BTreeSet<_> = analysis.column_edges.iter().filter_map(flow).collect();
        run.columns = columns;
        Ok(())
    }

    /// Either name may be the shorter. BigQuery quotes a whole name as one word.
    fn dataset_named(&self, run: &Flows, name: &Path) -> Option<AssetId> {
        let name = Path::new(name.parts().iter().flat_map(|part| part.split('.')));
        let fits = |id: &AssetId| {
            let own = path_of(&self[*id]);
            own.ends_with(&name, Insensitive) || name.ends_with(&own, Insensitive)
        };
        run.datasets().map(AssetId).filter(fits).exactly_one().ok()
    }
}
