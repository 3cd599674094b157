//! A rule and its tables as the record has them now, in the terms that the quality crate takes.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use veinway_entities::{asset, source, table_detail};
use veinway_model::{AssetId, AssetKind, CasePolicy, SourceId, TableFacts, quality::Check};
use veinway_quality::{Column, Invalid, Table};

use crate::{
    Asset, Error, Result, Rule, Source,
    assets::{columns_of, path_of},
    store::{Scope, keyed},
};

impl From<Invalid> for Error {
    fn from(invalid: Invalid) -> Self {
        Self::bad_input(&invalid.field, invalid.message)
    }
}

/// All that some rules read.
pub(crate) struct Subjects {
    tables: FxHashMap<AssetId, Asset>,
    /// Those that are in a source.
    checkable: FxHashMap<AssetId, Table>,
    columns: FxHashMap<AssetId, Vec<Asset>>,
    pub sources: FxHashMap<SourceId, Source>,
}

impl Subjects {
    pub async fn of(scope: Scope<'_>, rules: &[Rule]) -> Result<Self> {
        Self::of_checks(scope, rules.iter().map(|rule| (rule.table_id, &*rule.check)).collect())
            .await
    }

    /// For checks that are yet to be saved, each with its table.
    pub async fn of_checks(scope: Scope<'_>, checks: Vec<(AssetId, &Check)>) -> Result<Self> {
        let read = checks.iter().flat_map(|(table, check)| [Some(*table), check.other_table()]);
        let ids = read.flatten().collect_vec();
        let tables = scope.get_many::<asset::Entity>(ids.clone()).await?;
        let sources = scope
            .get_many::<source::Entity>(
                tables.iter().filter_map(|table| table.source_id).collect_vec(),
            )
            .await?;
        let columns = columns_of(scope, &ids).await?;
        let details = scope.get_many::<table_detail::Entity>(ids).await?;
        let details = keyed(details, |detail| detail.asset_id);
        let sources = keyed(sources, |source| source.id);
        let in_source = |table: &Asset| {
            let columns = columns.get(&table.id).map_or(&[][..], Vec::as_slice);
            let facts = details.get(&table.id).map(|detail| &*detail.facts);
            Some((table.id, checkable(table, columns, facts, sources.get(&table.source_id?)?)))
        };
        let checkable = tables.iter().filter_map(in_source).collect();
        Ok(Self { tables: keyed(tables, |table| table.id), checkable, columns, sources })
    }

    pub fn asset(&self, table: AssetId) -> Option<&Asset> {
        self.tables.get(&table)
    }

    pub fn columns(&self, table: AssetId) -> &[Asset] {
        self.columns.get(&table).map_or(&[], Vec::as_slice)
    }

    pub fn table(&self, field: &'static str, id: AssetId) -> Result<&Table> {
        let table = self.tables.get(&id).filter(|table| table.kind == AssetKind::Table);
        let table =
            table.ok_or_else(|| Error::not_found(field, format!("table with the id {id}")))?;
        let unfit = |fault| Error::bad_input(field, format!("`{}` {fault}", table.qualified_name));
        if !table.is_live() {
            return Err(unfit("is deleted"));
        }
        self.checkable
            .get(&id)
            .ok_or_else(|| unfit("is in no source, so there is nowhere to run a rule"))
    }

    pub fn rule(&self, rule: &Rule) -> Result<veinway_quality::Rule> {
        let column = rule.column_id.map(|id| {
            let column = self.columns(rule.table_id).iter().find(|column| column.id == id);
            column
                .map(|column| column.name.clone())
                .ok_or_else(|| Error::bad_input("column", "has been dropped from the table"))
        });
        let baseline = rule.baseline.iter().cloned().map(|(name, data_type)| Column {
            name,
            data_type,
            base_type: None,
        });
        Ok(veinway_quality::Rule {
            id: rule.id,
            check: rule.check.0.clone(),
            column: column.transpose()?,
            row_filter: rule.row_filter.clone(),
            other: rule.check.other_table().map(|id| self.table("check", id)).transpose()?.cloned(),
            previous_row_count: rule.last_row_count,
            schema_baseline: Some(baseline.collect()),
        })
    }
}

fn checkable(
    table: &Asset,
    columns: &[Asset],
    facts: Option<&TableFacts>,
    source: &Source,
) -> Table {
    let column = |column: &Asset| Column {
        name: column.name.clone(),
        data_type: column.data_type.clone(),
        base_type: facts.and_then(|facts| facts.base_types.get(&column.name)).cloned(),
    };
    Table {
        source: source.id,
        engine: source.kind,
        path: path_of(table),
        columns: columns.iter().map(column).collect(),
        column_case: columns.first().map_or(CasePolicy::Sensitive, Asset::case),
    }
}
