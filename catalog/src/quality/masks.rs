//! Which of the columns that some rules read are sensitive.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use veinway_model::{AssetId, AssetKind, Path, RuleId, SourceId};
use veinway_quality::{ColumnMasks, Masks};

use super::subject::Subjects;
use crate::{
    Result, Rule, Tag,
    assets::{columns_of, names},
    labels::linked,
    store::{Scope, grouped},
};

/// For each rule that can run. A tag on a table is one on each of its columns, and a name in a
/// rule's SQL stands for every table of the source that it could mean.
pub(super) async fn of(
    scope: Scope<'_>,
    subjects: &Subjects,
    rules: &[Rule],
) -> Result<FxHashMap<RuleId, Arc<Masks>>> {
    let names_in = |rule: &Rule| -> Result<(SourceId, Vec<Path>)> {
        let table = subjects.table("table", rule.table_id)?;
        let names = veinway_quality::tables_named(table.engine, &subjects.rule(rule)?);
        Ok((table.source, names.iter().map(|name| Path::new([name])).collect()))
    };
    let reads = rules.iter().filter_map(|rule| Some((rule, names_in(rule).ok()?))).collect_vec();
    let tails = reads.iter().flat_map(|(_, (_, names))| names).collect_vec();
    let matches = names::ending_in(scope, tails).await?;
    let tables_of = |(rule, (source, names)): &(&Rule, (SourceId, Vec<Path>))| {
        let named = names.iter().flat_map(|name| matches.of(name)).map(|met| &met.asset);
        let named =
            named.filter(|met| met.kind == AssetKind::Table && met.source_id == Some(*source));
        let named = named.map(|table| table.id).unique().collect();
        (rule.id, [vec![rule.table_id], Vec::from_iter(rule.check.other_table()), named])
    };
    let reads = reads.iter().map(tables_of).collect_vec();

    let tables = reads.iter().flat_map(|(_, tables)| tables.concat()).unique().collect_vec();
    let columns = columns_of(scope, &tables).await?;
    let carriers = columns.values().flatten().map(|column| column.id).chain(tables).collect_vec();
    let tags = linked::<Tag>(scope, &carriers).await?;
    let masks_in = |tables: Vec<AssetId>| {
        let mut masks = ColumnMasks::new();
        for table in tables {
            for column in columns.get(&table).into_iter().flatten() {
                let on_it = [table, column.id].into_iter().filter_map(|id| tags.get(&id)).flatten();
                let hows = on_it.map(|tag| tag.mask).filter(Option::is_some).pad_using(1, |_| None);
                masks.extend(hows.map(|how| (column.name.clone(), how)));
            }
        }
        masks
    };
    // A wide table may have a rule for each column, and those read the same tables.
    let mut by_rule = FxHashMap::default();
    for (tables, rules) in grouped(reads.into_iter().map(|(rule, tables)| (tables, rule))) {
        let [own, other, named] = tables.map(masks_in);
        let masks = Arc::new(Masks { own, other, named });
        by_rule.extend(rules.into_iter().map(|rule| (rule, masks.clone())));
    }
    Ok(by_rule)
}
