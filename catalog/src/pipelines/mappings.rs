//! A pipeline's tables, checked against the catalog.

use itertools::Itertools;
use veinway_connectors::replication::{self, Login};
use veinway_model::{
    AssetKind, Path, PipelineMode, PipelineSpec, PipelineTable, SourceId, TableType, Timestamp,
    input::PipelineTableInput,
};

use super::survey;
use crate::{
    Asset, Error, Result,
    assets::{
        columns_of,
        names::{self, Matches},
        path_of,
    },
    check,
    store::Scope,
};

pub(super) async fn accept_tables(
    scope: Scope<'_>,
    spec: &PipelineSpec,
    [source, target]: &[Login; 2],
    inputs: Vec<PipelineTableInput>,
) -> Result<Vec<PipelineTable>> {
    check::list("tables", &inputs)?;
    if inputs.is_empty() {
        return Err(Error::bad_input("tables", "may not be empty"));
    }
    let given: Vec<_> =
        inputs.iter().map(|input| check::path("tables.from", &input.from)).try_collect()?;
    let matches = names::ending_in(scope, &given).await?;
    let mut tables = Vec::new();
    for (input, name) in inputs.into_iter().zip(&given) {
        check_input(&input)?;
        let table = known_table(scope, &matches, spec.source.source, "tables.from", name).await?;
        let from = path_of(table);
        let to = spec.target_schema.child(input.to.as_deref().unwrap_or(from.name()));
        let schema = from.parent().and_then(|parent| source.schema(Some(parent.name())));
        let fault = match table.table_type {
            Some(TableType::View | TableType::MaterializedView) => {
                Some("is a view, which has no changes to read")
            }
            _ if schema.zip(from.parent()).is_some_and(|(own, its)| is_elsewhere(&own, &its)) => {
                Some("is not in the database that the source's URL names")
            }
            _ if from == to && source.is_beside(target) => Some("would be copied onto itself"),
            _ => None,
        };
        if let Some(fault) = fault {
            return Err(Error::bad_input("tables", format!("`{from}` {fault}")));
        }
        let PipelineTableInput { columns, row_filter, .. } = input;
        tables.push(PipelineTable {
            from,
            to,
            columns,
            row_filter,
            schema: Vec::new(),
            snapshot_at: None,
        });
    }

    let draft = PipelineSpec { tables, ..spec.clone() };
    let sites = survey::sites(scope, &survey::routes(&draft)).await?;
    let mut tables = draft.tables;
    for (table, [from, to]) in tables.iter_mut().zip(sites) {
        table.schema = from.schema().unwrap_or_default();
        let fitted = replication::fit_table(spec, table, to.schema().as_deref());
        fitted.map_err(|cause| Error::bad_input("tables", format!("`{}`: {cause}", table.from)))?;
    }
    Ok(tables)
}

/// The one table of this name in the source, whose columns are known.
async fn known_table<'a>(
    scope: Scope<'_>,
    matches: &'a Matches,
    source: Option<SourceId>,
    field: &'static str,
    name: &Path,
) -> Result<&'a Asset> {
    let own = matches.of(name).filter(|met| {
        (met.asset.kind, met.asset.source_id) == (AssetKind::Table, source)
            && met.asset.is_live()
            && met.asset.has_schema
    });
    let best = names::best(name, own);
    match best[..] {
        [table] => Ok(table),
        [] => Err(Error::not_found(
            field,
            format!("table `{name}` in that source; crawl it, or declare it with its columns"),
        )),
        _ => Err(names::ambiguous(scope, &name.to_string(), &best).await?.at(field)),
    }
}

/// Debezium only logs a request that it can't write, and sends this table's rows to a topic as
/// they are. So a wrong name would lose snapshots, or leak a table.
pub(super) async fn accept_signal_table(
    scope: Scope<'_>,
    source: Option<SourceId>,
    name: Option<String>,
) -> Result<Option<Path>> {
    let Some(name) = name else { return Ok(None) };
    let name = check::path("signalTable", &name)?;
    let matches = names::ending_in(scope, [&name]).await?;
    let table = known_table(scope, &matches, source, "signalTable", &name).await?;
    let columns = columns_of(scope, &[table.id]).await?.remove(&table.id).unwrap_or_default();
    if columns.iter().map(|column| column.name.to_lowercase()).ne(["id", "type", "data"]) {
        return Err(Error::bad_input(
            "signalTable",
            "must have just the columns id, type and data",
        ));
    }
    Ok(Some(path_of(table)))
}

/// Whether two names of a schema both give its database, and differ in it.
fn is_elsewhere(own: &Path, other: &Path) -> bool {
    own.parts().len() == other.parts().len() && own != other
}

fn check_input(input: &PipelineTableInput) -> Result<()> {
    check::line("tables.to", input.to.as_ref())?;
    check::list("tables.columns", &input.columns)?;
    check::at_most("tables.rowFilter", input.row_filter.len(), 20, "conditions")?;
    for column in &input.columns {
        check::line("tables.columns.rename", column.rename.as_ref())?;
    }
    let mut values = input.row_filter.iter().flat_map(|condition| &condition.values);
    values.try_for_each(|value| check::line("tables.rowFilter.values", Some(value)))
}

/// A table that is new, or mapped anew, is copied again: its earlier rows would not follow.
pub(super) fn plan_copies(before: &PipelineSpec, after: &mut PipelineSpec) -> Result<()> {
    for table in &mut after.tables {
        let old = before.tables.iter().find(|old| (&old.from, &old.to) == (&table.from, &table.to));
        table.snapshot_at = old.and_then(|old| old.snapshot_at);
        let is_same = |old: &PipelineTable| {
            (&old.columns, &old.row_filter) == (&table.columns, &table.row_filter)
        };
        let fault = match after.mode {
            _ if old.is_some_and(is_same) => continue,
            PipelineMode::ChangesOnly => continue,
            PipelineMode::FullCopy => "a FULL_COPY runs once; create another pipeline",
            PipelineMode::FullCopyAndChanges if after.signal_table.is_none() => {
                "its rows must be copied again, which needs a `signalTable`"
            }
            PipelineMode::FullCopyAndChanges => {
                table.snapshot_at = Some(Timestamp::now());
                continue;
            }
        };
        let cause = format!("`{}` is new or mapped anew, and {fault}", table.from);
        return Err(Error::bad_input("tables", cause));
    }
    Ok(())
}
