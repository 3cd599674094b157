//! A few failing rows for an editor to look at.

use crate::{Invalid, Rule, Table, checks::compile};

/// A query on the table's source. `None` for a rule that no particular row breaks.
pub fn sample_sql(table: &Table, rule: &Rule, limit: usize) -> Result<Option<String>, Invalid> {
    Ok(compile(table, rule)?.failing_rows_sql.map(|sql| format!("{sql} LIMIT {limit}")))
}
