//! A few failing rows for an editor to look at, with sensitive values hidden.

use veinway_model::{
    CasePolicy,
    quality::{Check, Mask},
};

use crate::{Invalid, Rows, Rule, Table, checks::compile};

const HIDDEN: &str = "***";

/// A query on the table's source. `None` for a rule that no particular row breaks.
pub fn sample_sql(table: &Table, rule: &Rule, limit: usize) -> Result<Option<String>, Invalid> {
    Ok(compile(table, rule)?.failing_rows_sql.map(|sql| format!("{sql} LIMIT {limit}")))
}

/// Applies each named column's mask, or hides the column whole if it has several. NULL stays NULL.
///
/// A custom query can rename a sensitive column. So if there is any mask, those of its outputs that
/// are not named like a column of the table are hidden whole.
pub fn mask_sample(sample: &mut Rows, table: &Table, rule: &Rule, masks: &[(String, Mask)]) {
    let may_rename = matches!(rule.check, Check::CustomSql(_)) && !masks.is_empty();
    for (index, name) in sample.columns.iter().enumerate() {
        let own = masks.iter().filter(|(column, _)| CasePolicy::Insensitive.same(column, name));
        let own = own.map(|&(_, how)| how).reduce(|a, b| if a == b { a } else { Mask::Whole });
        let stranger = (may_rename && table.column(name).is_none()).then_some(Mask::Whole);
        let Some(how) = own.or(stranger) else { continue };
        for value in sample.rows.iter_mut().filter_map(|row| row.get_mut(index)?.as_mut()) {
            *value = mask(how, value);
        }
    }
}

/// A value that lacks the expected shape, as failing ones often do, is hidden whole.
pub fn mask(how: Mask, value: &str) -> String {
    let masked = match how {
        Mask::Phone => mask_phone(value),
        Mask::Email => mask_email(value),
        Mask::Whole => None,
    };
    masked.unwrap_or_else(|| HIDDEN.into())
}

/// At least as many digits are hidden as shown.
fn mask_phone(value: &str) -> Option<String> {
    let is_phone = value.chars().all(|c| c.is_ascii_digit() || "+-(). ".contains(c));
    let digits = value.chars().filter(char::is_ascii_digit).count();
    let mut to_hide = digits.checked_sub(4).filter(|&count| is_phone && count >= 4)?;
    let hide = |c: char| {
        if !c.is_ascii_digit() || to_hide == 0 {
            return c;
        }
        to_hide -= 1;
        '*'
    };
    Some(value.chars().map(hide).collect())
}

fn mask_email(value: &str) -> Option<String> {
    let (name, domain) = value.split_once('@')?;
    let is_domain =
        domain.contains('.') && domain.chars().all(|c| c.is_alphanumeric() || ".-".contains(c));
    // The first letter of a very short name is too much of it.
    let first: String = name.chars().take(usize::from(name.chars().count() > 2)).collect();
    is_domain.then(|| format!("{first}{HIDDEN}@{domain}"))
}
