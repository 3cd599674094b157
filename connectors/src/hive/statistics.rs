//! What `ANALYZE` found in each column. Hive and Impala store it in the metastore's own tables, and
//! Spark among the table's parameters.

use std::collections::BTreeMap;

use veinway_model::{ColumnStatistics, ObservedColumn, Properties, TableFacts};

use super::value::Value;

pub(super) fn of_spark(
    columns: &[ObservedColumn],
    parameters: &Properties,
    rows: Option<i64>,
) -> BTreeMap<String, ColumnStatistics> {
    const PREFIX: &str = "spark.sql.statistics.colStats.";
    // Spark spells a column as it was declared, and the metastore in lower case.
    let figures: BTreeMap<_, f64> = parameters
        .iter()
        .filter_map(|(key, value)| {
            Some((key.strip_prefix(PREFIX)?.to_lowercase(), value.parse().ok()?))
        })
        .collect();
    let of_column = |column: &ObservedColumn| {
        let figure = |name| figures.get(&format!("{}.{name}", column.name.to_lowercase())).copied();
        let statistics = ColumnStatistics {
            null_fraction: share(figure("nullcount"), rows),
            distinct_count: figure("distinctcount"),
            average_bytes: figure("avglen"),
        };
        (statistics != ColumnStatistics::default()).then(|| (column.name.clone(), statistics))
    };
    columns.iter().take_while(|_| !figures.is_empty()).filter_map(of_column).collect()
}

/// From a list of `ColumnStatisticsObj`, whose data is a union with a struct for each type. All
/// have the NULLs third and, if they count them, the distinct values fourth.
pub(super) fn add(facts: &mut TableFacts, columns: &Value) {
    const STRING: i16 = 4;
    const BINARY: i16 = 5;
    for column in columns.items() {
        let [(kind, data)] = column.field(3).fields() else { continue };
        let count = |field| data.field(field).integer().filter(|n| *n >= 0).map(|n| n as f64);
        let statistics = ColumnStatistics {
            null_fraction: share(count(3), facts.row_count),
            distinct_count: count(4),
            average_bytes: match (*kind, data.field(2)) {
                (STRING | BINARY, &Value::Double(length)) if length >= 0.0 => Some(length),
                _ => None,
            },
        };
        facts.column_statistics.entry(column.field(1).text()).or_insert(statistics);
    }
}

/// The two may have been counted at different times.
fn share(nulls: Option<f64>, rows: Option<i64>) -> Option<f64> {
    Some(nulls? / rows? as f64).filter(|share| (0.0..=1.0).contains(share))
}
