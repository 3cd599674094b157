//! Quality rules as consumers: each is judged by a query that reads what the rule reads.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use sea_orm::{ColumnTrait, QueryFilter};
use veinway_entities::{asset, rule, source};
use veinway_lineage::table_case;
use veinway_model::{
    AssetId, RuleId, SqlDialect,
    quality::{Check, Measure},
};

use super::{
    Trial,
    consumers::{Consumer, Holder, Role},
    hearing::{Hearing, Reason},
    shape::Difference,
};
use crate::{
    Asset, Result, Rule,
    assets::path_of,
    lineage::{analyze::parse, binding::Vicinity},
    sources::dialect_of,
    store::{Scope, grouped, keyed},
};

/// The rules that are switched on.
#[derive(Default)]
pub(super) struct Rules {
    by_id: FxHashMap<RuleId, Rule>,
    by_table: FxHashMap<AssetId, Vec<RuleId>>,
}

fn tables_of(rule: &Rule) -> impl Iterator<Item = AssetId> {
    rule.check.other_table().into_iter().chain([rule.table_id])
}

impl Rules {
    pub async fn load(scope: Scope<'_>) -> Result<Self> {
        let rules = scope
            .all(scope.find::<rule::Entity>().filter(rule::Column::IsEnabled.eq(true)))
            .await?;
        let by_table =
            grouped(rules.iter().flat_map(|rule| tables_of(rule).map(|table| (table, rule.id))));
        Ok(Self { by_id: keyed(rules, |rule| rule.id), by_table })
    }

    pub fn reading(&self, table: AssetId) -> impl Iterator<Item = RuleId> {
        self.by_table.get(&table).into_iter().flatten().copied()
    }

    /// The SQL that their authors wrote, which may name any table.
    pub fn own_sql(&self) -> impl Iterator<Item = (RuleId, String)> {
        self.by_id.values().map(|rule| {
            let more = match &*rule.check {
                Check::CustomSql(custom) => Some(&custom.sql),
                Check::Compare(compare) => compare.other_row_filter.as_ref(),
                _ => None,
            };
            (rule.id, rule.row_filter.iter().chain(more).join(" "))
        })
    }
}

impl Trial<'_> {
    pub(super) async fn load_rules(&mut self, ids: Vec<RuleId>) -> Result<()> {
        let rules = ids.iter().map(|id| self.consumers.rules.by_id[id].clone()).collect_vec();
        let wanted =
            rules.iter().flat_map(|rule| tables_of(rule).chain(rule.column_id)).collect_vec();
        let assets = keyed(self.scope.get_many::<asset::Entity>(wanted).await?, |asset| asset.id);
        let sources = assets.values().filter_map(|asset| asset.source_id).collect_vec();
        let sources =
            keyed(self.scope.get_many::<source::Entity>(sources).await?, |source| source.id);

        let mut probes = Vec::new();
        for rule in rules.into_iter().filter(|rule| assets[&rule.table_id].is_live()) {
            let source = assets[&rule.table_id].source_id;
            let dialect =
                source.and_then(|id| sources.get(&id)).map(dialect_of).unwrap_or_default();
            let script = parse(&probe(&rule, &assets, dialect), dialect, None).await?;
            let near = Vicinity { source, is_confined: false, case: table_case(dialect) };
            probes.push((rule, script, dialect, near));
        }
        let wanted =
            probes.iter().map(|(_, script, _, near)| (script.tables(), *near)).collect_vec();
        let all_names = self.tables.bind(&wanted).await?;
        let tables = probes.iter().flat_map(|(rule, ..)| tables_of(rule));
        self.tables.open(tables.map(|id| assets[&id].clone()).collect()).await?;
        for ((rule, script, dialect, _), mut names) in probes.into_iter().zip(all_names) {
            // A rule holds its tables by id, and another source may have one of the same name.
            for table in tables_of(&rule).map(|id| &assets[&id]) {
                if let Some(key) = names.keys.get_mut(&path_of(table)) {
                    *key = self.tables.key_of(table.id).unwrap_or(*key);
                }
            }
            let name = format!("{} on {}", rule.name, assets[&rule.table_id].qualified_name);
            let consumer = Consumer::job(&name, Some(rule.table_id), script, dialect, names);
            let holder = Some(Holder::Rule(rule.id));
            self.consumers.add(holder, Consumer { role: Role::Rule(rule.into()), ..consumer });
        }
        Ok(())
    }
}

/// SQL that names all that the rule does. It is analysed, and never run.
fn probe(rule: &Rule, assets: &FxHashMap<AssetId, Asset>, dialect: SqlDialect) -> String {
    let quote = |name: &String| veinway_lineage::quote(dialect, name);
    let select = |table: AssetId, columns: Vec<&String>, filter: Option<&String>| {
        let columns = columns.into_iter().map(quote).chain(["1".into()]).join(", ");
        let table = path_of(&assets[&table]).parts().iter().map(quote).join(".");
        let filter = filter.map(|filter| format!(" WHERE ({filter}\n)")).unwrap_or_default();
        format!("SELECT {columns} FROM {table}{filter}")
    };
    let column = rule.column_id.map(|id| &assets[&id].name);
    let mut columns = Vec::from_iter(column);
    let other = match &*rule.check {
        Check::UniqueTogether(key) => {
            columns.extend(&key.columns);
            None
        }
        Check::ForeignKey(key) => {
            columns.extend(key.columns.iter().flatten());
            Some(select(key.referenced_table_id, key.referenced_columns.iter().collect(), None))
        }
        Check::Compare(compare) => {
            let counts_rows = compare.other_measure.unwrap_or(compare.measure) == Measure::RowCount;
            let theirs = compare.other_column.as_ref().or(column).filter(|_| !counts_rows);
            Some(select(
                compare.other_table_id,
                Vec::from_iter(theirs),
                compare.other_row_filter.as_ref(),
            ))
        }
        Check::CustomSql(custom) => Some(custom.sql.clone()),
        _ => None,
    };
    [select(rule.table_id, columns, rule.row_filter.as_ref())].into_iter().chain(other).join(";\n")
}

impl Hearing<'_> {
    pub fn failed_schema_check(&self) -> Option<Reason> {
        let Role::Rule(rule) = &self.consumer.role else { return None };
        let Check::SchemaChange(check) = &*rule.check else { return None };
        let table = self.reshaped()?;
        let is_allowed = |difference: &Difference| match difference {
            Difference::Dropped(_) => check.allow_dropped,
            Difference::Added(_) => check.allow_added,
            Difference::Renamed(..) => check.allow_dropped && check.allow_added,
            Difference::Retyped(..) => check.allow_retyped,
        };
        let forbidden =
            table.then.differences(table.now).into_iter().find(|one| !is_allowed(one))?;
        let text = format!(
            "would fail until its baseline is accepted again, as `{}` would {forbidden}",
            table.name
        );
        Some(Reason::new(text, Some(table)))
    }
}
