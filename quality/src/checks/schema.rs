//! The table's columns against a baseline. Both are at hand, so the source is not asked.

use itertools::Itertools;
use veinway_model::quality::SchemaChange;

use super::each_row::count_verdict;
use crate::{Column, Table, plan::Plan};

pub(super) fn plan(table: &Table, baseline: Option<&[Column]>, check: &SchemaChange) -> Plan {
    let changes = baseline.map(|baseline| changes(table, baseline, check));
    Plan::new(Vec::new(), move |_| {
        let changes = changes.as_ref().ok_or("no baseline has been accepted")?;
        let forbidden = changes.iter().filter(|change| !change.is_allowed).count();
        let message = if changes.is_empty() {
            "the columns are those of the baseline".into()
        } else {
            changes.iter().map(|change| &change.text).join("; ")
        };
        Ok(count_verdict(forbidden as i64, &0.into(), message))
    })
}

struct Change {
    text: String,
    is_allowed: bool,
}

fn changes(table: &Table, baseline: &[Column], check: &SchemaChange) -> Vec<Change> {
    let accepted = Table { columns: baseline.to_vec(), ..table.clone() };
    let spelled = |column: &Column| column.data_type.clone().unwrap_or_else(|| "no type".into());
    let mut changes = Vec::new();
    let mut note = |text, is_allowed| changes.push(Change { text, is_allowed });
    for old in baseline {
        match table.column(&old.name) {
            None => note(format!("dropped {}", old.name), check.allow_dropped),
            Some(new) if !table.column_case.same(&spelled(old), &spelled(new)) => {
                let text =
                    format!("retyped {} from {} to {}", new.name, spelled(old), spelled(new));
                note(text, check.allow_retyped);
            }
            Some(_) => {}
        }
    }
    for new in table.columns.iter().filter(|new| accepted.column(&new.name).is_none()) {
        note(format!("added {}", new.name), check.allow_added);
    }
    changes
}
