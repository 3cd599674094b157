//! A row filter, as the Groovy script that Debezium runs. Users write conditions, never code.

use itertools::Itertools;
use veinway_model::{Comparison, PipelineTable, input::RowCondition};

use super::{check::Kind, invalid, spell::groovy};
use crate::Error;

const MAX_VALUES: usize = 100;

/// A condition's value, checked against its column's type.
pub enum Literal<'a> {
    Text(&'a str),
    /// A number, `true` or `false`, which Groovy and SQL spell alike.
    Bare(&'a str),
}

fn kind_of(table: &PipelineTable, condition: &RowCondition) -> Kind {
    let column = table.schema.iter().find(|column| column.name == condition.column);
    column.map_or(Kind::Unknown, Kind::of)
}

pub fn literals<'a>(
    table: &PipelineTable,
    condition: &'a RowCondition,
) -> Result<Vec<Literal<'a>>, Error> {
    let (RowCondition { column, is, values }, kind) = (condition, kind_of(table, condition));
    let (counts, wanted) = match is {
        Comparison::IsNull | Comparison::IsNotNull => (0..=0, "no values"),
        Comparison::In | Comparison::NotIn => (1..=MAX_VALUES, "from 1 to 100 values"),
        _ if kind.is_number() => (1..=1, "one value"),
        _ => return invalid(format!("{is} needs a number, which `{column}` is not")),
    };
    if !counts.contains(&values.len()) {
        return invalid(format!("{is} on `{column}` takes {wanted}"));
    }
    let literal = |value: &'a String| match kind {
        Kind::Text | Kind::PaddedText => Ok(Literal::Text(value)),
        Kind::Boolean if value == "true" || value == "false" => Ok(Literal::Bare(value)),
        Kind::Boolean => invalid(format!("`{column}` is true or false, and never `{value}`")),
        _ if kind.is_number() && is_decimal(value) => Ok(Literal::Bare(value)),
        _ if kind.is_number() => invalid(format!("`{column}` is a number, and `{value}` is not")),
        _ => invalid(format!(
            "a row filter compares text, numbers and booleans, and `{column}` is not known to be one"
        )),
    };
    values.iter().map(literal).collect()
}

fn is_decimal(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    digits.splitn(2, '.').all(|part| !part.is_empty() && part.bytes().all(|c| c.is_ascii_digit()))
}

/// A row that no longer passes, or that is copied again and does not, becomes a delete: dropping
/// its event would leave the old row in the target.
pub(super) fn script(table: &PipelineTable) -> Result<String, Error> {
    let tests: Vec<_> = table.row_filter.iter().map(|each| test(table, each)).try_collect()?;
    Ok(format!(
        "def row = value.after; \
         if (row == null) return true; \
         def number = {{ it instanceof Number ? it : new BigDecimal(new BigInteger(it.getBytes('value')), it.getInt32('scale')) }}; \
         def v; \
         if ({}) return true; \
         if (value.op != 'u' && value.source.snapshot != 'incremental') return false; \
         value.put('before', row).put('after', null).put('op', 'd'); \
         true",
        tests.join(" && ")
    ))
}

fn test(table: &PipelineTable, condition: &RowCondition) -> Result<String, Error> {
    let kind = kind_of(table, condition);
    let read = format!("(v = row.getWithoutDefault({}))", groovy(&condition.column));
    let left = match kind {
        Kind::PaddedText => "v.stripTrailing()",
        _ if kind.is_number() => "number(v)",
        _ => "v",
    };
    let (operator, joint) = match condition.is {
        Comparison::IsNull => return Ok(format!("{read} == null")),
        Comparison::IsNotNull => return Ok(format!("{read} != null")),
        Comparison::In => ("==", " || "),
        Comparison::NotIn => ("!=", " && "),
        Comparison::Less => ("<", ""),
        Comparison::AtMost => ("<=", ""),
        Comparison::AtLeast => (">=", ""),
        Comparison::Greater => (">", ""),
    };
    let compare = |literal: Literal| match literal {
        Literal::Text(text) => format!("{left} {operator} {}", groovy(text)),
        // Written bare, a leading zero would make it octal.
        Literal::Bare(text) if kind.is_number() => {
            format!("{left} {operator} new BigDecimal('{text}')")
        }
        Literal::Bare(text) => format!("{left} {operator} {text}"),
    };
    let tests = literals(table, condition)?.into_iter().map(compare).join(joint);
    Ok(format!("{read} != null && ({tests})"))
}
