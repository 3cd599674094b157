//! HiveServer2's columns of typed values, as rows of text.

use veinway_model::SourceKind;

use super::value::Value;
use crate::{Error, rows::text_or_hex};

/// From a `TTableSchema`. Hive puts the table's name before a column's, which can hold no dot.
pub(super) fn names(schema: &Value, engine: SourceKind) -> Vec<String> {
    let name = |column: &Value| {
        let name = column.field(1).text();
        let own = name.split_once('.').filter(|_| engine == SourceKind::Hive);
        own.map(|(_, own)| own.to_owned()).unwrap_or(name)
    };
    schema.field(1).items().iter().map(name).collect()
}

/// From a `TRowSet`. Each column is a union of one struct: its values, and a bit for each NULL.
pub(super) fn rows(set: &Value) -> Result<Vec<Vec<Option<String>>>, Error> {
    let columns = set.field(3).items().iter().flat_map(Value::fields);
    let columns: Vec<_> =
        columns.map(|(_, own)| (own.field(1).items(), own.field(2).bytes())).collect();
    let count = columns.first().map_or(0, |(values, _)| values.len());
    let is_otherwise = !set.field(2).items().is_empty() || !set.field(4).bytes().is_empty();
    if is_otherwise || columns.iter().any(|(values, _)| values.len() != count) {
        return Err(Error::Unreachable("the query server did not send its rows as columns".into()));
    }
    let row = |index: usize| {
        let is_null =
            |nulls: &[u8]| nulls.get(index / 8).is_some_and(|bits| bits >> (index % 8) & 1 == 1);
        columns
            .iter()
            .map(|(values, nulls)| (!is_null(nulls)).then(|| text(&values[index])))
            .collect()
    };
    Ok((0..count).map(row).collect())
}

fn text(value: &Value) -> String {
    match value {
        Value::Bool(value) => value.to_string(),
        Value::I32(value) => value.to_string(),
        Value::I64(value) => value.to_string(),
        Value::Double(value) => value.to_string(),
        other => text_or_hex(other.bytes().to_vec()),
    }
}
