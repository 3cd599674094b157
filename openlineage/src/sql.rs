//! What a run's SQL says of its datasets and columns, beside what its producer does.

use std::collections::BTreeSet;

use itertools::{Itertools, chain};
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_lineage::{Analysis, ColumnEdge, Dataset, DdlChange, Schemas, Script, Sink};
use veinway_model::{CasePolicy::Insensitive, DiagnosticKind, Path};

use crate::{Basis, ColumnFlow, Flows, Sql, series::table_series};

/// dbt names the CTE of an ephemeral model by this and the model's name.
const EPHEMERAL: &str = "__dbt__cte__";

/// Whether SQL means this dataset by `name`. Either name may be the shorter.
pub fn is_same_table(dataset: &Path, name: &Path) -> bool {
    let fits =
        |name: Path| dataset.ends_with(&name, Insensitive) || name.ends_with(dataset, Insensitive);
    let series = || table_series(&name.parts().join(".")).map(|name| Path::new(name.split('.')));
    fits(unquoted(name)) || (dataset.name().contains('*') && series().is_some_and(fits))
}

/// BigQuery quotes a whole name as one word.
fn unquoted(name: &Path) -> Path {
    Path::new(name.parts().iter().flat_map(|part| part.split('.')))
}

fn has(analysis: &Analysis, kind: DiagnosticKind) -> bool {
    analysis.diagnostics.iter().any(|diagnostic| diagnostic.kind == kind)
}

/// What a script makes of a dataset's name.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Standing {
    Lasting,
    /// It ends the name of a lasting table. It could also be a CTE that is named after that.
    Shortened,
    /// A CTE, a temporary table, or a table that the script makes and drops.
    Transient,
    Unnamed,
}

/// The tables that a script names, as far as can be told with no schemas.
pub(crate) struct SqlTables {
    /// By the last part of the name in lower case, each with whether it lasts.
    by_name: FxHashMap<String, Vec<(Path, bool)>>,
    sources: Vec<Path>,
}

impl SqlTables {
    /// `None` unless every statement is understood.
    pub fn of(sql: &Sql) -> Option<Self> {
        let script = Script::parse(&sql.text, sql.dialect, None).ok()?;
        let analysis = script.analyze(&Schemas::default(), Some(&Sink::default()));
        if has(&analysis, DiagnosticKind::Syntax) || has(&analysis, DiagnosticKind::Unsupported) {
            return None;
        }
        let (mut made, mut gone) = (FxHashSet::<&Path>::default(), FxHashSet::<&Path>::default());
        for step in &analysis.ddl {
            if matches!(step.change, DdlChange::Drop { .. } | DdlChange::Rename { .. }) {
                gone.extend(made.take(&step.table));
            }
            let new = match &step.change {
                DdlChange::Create(_) => &step.table,
                DdlChange::Rename { to } => to,
                _ => continue,
            };
            gone.remove(new);
            made.insert(new);
        }
        let altered = analysis.ddl.iter().map(|step| &step.table);
        let omitted = script.omissions().iter().filter_map(|step| step.table.as_ref());
        let lasting: FxHashSet<_> =
            chain!(&analysis.sources, &analysis.targets, made, altered, omitted).collect();
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for table in script.tables() {
            let lasts = lasting.contains(table) && !gone.contains(table);
            let table = unquoted(table);
            let model = table.name().strip_prefix(EPHEMERAL).map(|model| Path::new([model]));
            for name in model.into_iter().chain([table]) {
                by_name.entry(name.name().to_lowercase()).or_default().push((name, lasts));
            }
        }
        let sources = analysis.sources.iter().filter(|table| !gone.contains(table));
        Some(Self { by_name, sources: sources.map(unquoted).collect() })
    }

    pub fn sources(&self) -> impl Iterator<Item = &Path> {
        self.sources.iter()
    }

    pub fn standing(&self, dataset: &Path) -> Standing {
        let alike = self.by_name.get(&dataset.name().to_lowercase()).into_iter().flatten();
        let standing = |(name, lasts): &(Path, bool)| match dataset.ends_with(name, Insensitive) {
            true if *lasts => Standing::Lasting,
            true => Standing::Transient,
            false if *lasts && name.ends_with(dataset, Insensitive) => Standing::Shortened,
            false => Standing::Unnamed,
        };
        let found = alike.map(standing).collect_vec();
        let best = [Standing::Lasting, Standing::Shortened, Standing::Transient];
        best.into_iter().find(|each| found.contains(each)).unwrap_or(Standing::Unnamed)
    }
}

impl Flows {
    /// Takes the SQL, if an analysis of it could add to the column lineage or correct it.
    pub fn take_useful_sql(&mut self) -> Option<Sql> {
        let is_exact = self.basis == Basis::Plan && !self.columns.is_empty();
        self.sql.take().filter(|_| !is_exact && !self.inputs.is_empty() && !self.outputs.is_empty())
    }

    /// Weighs the analysis of its SQL against the producer's column lineage. `datasets` has each
    /// name in the SQL that is one of its datasets, whose numbers must be positive.
    pub fn correct(&mut self, analysis: &Analysis, datasets: &FxHashMap<Path, i64>) {
        let (own, is_whole) = self.analysed(analysis, datasets);
        let given = std::mem::take(&mut self.columns);
        let outputs = |flows: &BTreeSet<ColumnFlow>| -> FxHashSet<_> {
            flows.iter().map(|flow| flow.to).collect()
        };
        let column =
            |flow: &ColumnFlow| (flow.to, flow.to_column.as_deref().map(str::to_lowercase));
        self.columns = if is_whole {
            let traced = outputs(&own);
            given.into_iter().filter(|flow| !traced.contains(&flow.to)).chain(own).collect()
        } else if self.basis != Basis::Parser {
            let traced = outputs(&given);
            own.into_iter().filter(|flow| !traced.contains(&flow.to)).chain(given).collect()
        } else if has(analysis, DiagnosticKind::Ambiguous) {
            // Where we can't tell which table has a column, that parser has guessed.
            own
        } else {
            let traced: FxHashSet<_> = own.iter().map(column).collect();
            given.into_iter().filter(|flow| !traced.contains(&column(flow))).chain(own).collect()
        };
    }

    /// The analysis's edges between its datasets, and whether they are all that the SQL does.
    fn analysed(
        &self,
        analysis: &Analysis,
        datasets: &FxHashMap<Path, i64>,
    ) -> (BTreeSet<ColumnFlow>, bool) {
        // Lineage passes through the tables that the script makes and the run does not report.
        let created = analysis.created();
        let unreported = created.iter().filter(|table| !datasets.contains_key(*table));
        let between: FxHashMap<_, _> = unreported.zip((1..).map(|number: i64| -number)).collect();
        let number = |table: &Path| datasets.get(table).or(between.get(table)).copied();
        // dbt reports a model's query, which names no target.
        let sink = self.outputs.iter().exactly_one().ok().filter(|_| analysis.targets.is_empty());
        let flow = |edge: &ColumnEdge| {
            let to = match &edge.to {
                Dataset::Table(table) => number(table)?,
                Dataset::Sink => *sink?,
            };
            let from = number(&edge.from_table)?;
            let is_read = from != to || self.inputs.contains(&from);
            (is_read && (to < 0 || self.outputs.contains(&to))).then(|| ColumnFlow {
                from,
                from_column: edge.from_column.clone(),
                to,
                to_column: edge.to_column.clone(),
                usage: edge.usage,
                expression: edge.expression.clone(),
            })
        };
        let columns = analysis.column_edges.iter().filter_map(flow).collect();
        let mut own = Self { columns, ..Self::default() };
        own.bypass(&between.values().copied().collect());
        let is_placed = analysis.sources.iter().all(|table| number(table).is_some());
        (own.columns, is_placed && analysis.diagnostics.is_empty())
    }
}
