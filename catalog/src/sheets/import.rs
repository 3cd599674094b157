//! One import: what a cell means beside the value that is there, and the account of it all.

use std::{collections::BTreeMap, fmt::Display};

use itertools::Itertools;
use rustc_hash::FxHashSet;
use veinway_connectors::sheet::{Row, Sheet, list};
use veinway_model::{BadRow, MAX_SHEET_ROWS, Patch, SheetChange};

use super::version::{Exported, Written};
use crate::{Code, Error, Result, check};

const SHOWN_CHARS: usize = 200;
/// What a spreadsheet saves in place of a formula that failed.
const FORMULA_ERRORS: [&str; 8] =
    ["#N/A", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"];

/// What an import did, or would do.
#[derive(Default)]
pub struct SheetImport {
    pub rows: usize,
    pub changed_rows: usize,
    /// In order of rows, and no more than a sheet may have rows.
    pub changes: Vec<SheetChange>,
    /// Like `tag PII`.
    pub created_labels: Vec<String>,
    /// How many values `replace` would have removed.
    pub kept: usize,
    /// How many rows are as they were exported.
    pub unedited_rows: usize,
    pub ignored_columns: Vec<String>,
}

pub(super) struct Import {
    pub replace: bool,
    pub overwrite: bool,
    pub create_labels: bool,
    pub report: SheetImport,
    faults: BTreeMap<u32, Vec<String>>,
    /// Rows that may change nothing, each with the reason.
    outdated: BTreeMap<u32, String>,
}

/// Spreadsheets pad cells and change their line ends, neither of which is an edit.
pub(super) fn tidy(text: &str) -> String {
    text.trim().replace("\r\n", "\n").replace('\r', "\n")
}

impl Import {
    /// Also gives the rows that could be read.
    pub fn new(sheet: &Sheet, replace: bool, create_labels: bool) -> (Self, Vec<&Row>) {
        let (rows, ignored_columns) = (sheet.rows.len(), sheet.ignored.clone());
        let report = SheetImport { rows, ignored_columns, ..Default::default() };
        let faults = sheet.rows.iter().filter_map(|r| Some((r.number, vec![r.fault.clone()?])));
        let (faults, outdated) = (faults.collect(), BTreeMap::new());
        let import = Self { replace, overwrite: false, create_labels, report, faults, outdated };
        (import, sheet.rows.iter().filter(|row| row.fault.is_none()).collect())
    }

    pub fn refuse(&mut self, row: &Row, cause: impl Display) {
        self.faults.entry(row.number).or_default().push(cause.to_string());
    }

    /// The value, unless it is a reason to refuse the row.
    pub fn accept<T>(&mut self, row: &Row, value: Result<T>) -> Option<T> {
        value.map_err(|error| self.refuse(row, error)).ok()
    }

    /// What a row held when it was exported, if it says and that is to count.
    pub fn exported<'r>(
        &mut self,
        row: &'r Row,
        written: &'static Written,
    ) -> Option<Exported<'r>> {
        if self.overwrite { None } else { self.accept(row, Exported::of(row, written))? }
    }

    /// Makes a row a conflict if it changes anything. `what` happened in the catalog since its export.
    pub fn note_outdated(&mut self, row: &Row, what: impl Display) {
        let remedy = "export it again, or import with `--overwrite`";
        let cause = format!("it was edited in the file, and {what} since the export; {remedy}");
        self.outdated.insert(row.number, cause);
    }

    /// The same, if the catalog's `cells` have changed.
    pub fn compare(&mut self, row: &Row, exported: &Exported<'_>, name: &str, cells: &[String]) {
        let headings = exported.outdated(cells).join(" and ");
        if !headings.is_empty() {
            self.note_outdated(
                row,
                format_args!("the {headings} of `{name}` changed in the catalog"),
            );
        }
    }

    /// What a cell does to a text.
    pub fn text(&mut self, row: &Row, heading: &'static str, now: Option<&str>) -> Patch<String> {
        let Some(text) = row.get(heading).map(tidy) else { return Patch::Keep };
        if text == tidy(now.unwrap_or_default()) {
            return Patch::Keep;
        }
        if text.is_empty() && !self.replace {
            self.report.kept += 1;
            return Patch::Keep;
        }
        let checked = no_error(heading, &text).and_then(|()| check::text(heading, Some(&text)));
        let text = Some(text).filter(|text| !text.is_empty());
        self.accept(row, checked).map_or(Patch::Keep, |()| Patch::Set(text))
    }

    /// The names in a cell, each once, if the sheet has that column and they are well formed.
    pub fn names(&mut self, row: &Row, heading: &'static str) -> Option<Vec<String>> {
        let checked = |names: Vec<String>| -> Result<Vec<String>> {
            check::list(heading, &names)?;
            names.iter().try_for_each(|name| check::name(heading, name))?;
            Ok(names.into_iter().unique_by(|name| check::key(name)).collect())
        };
        let names = list::split(row.get(heading)?);
        let names = names.ok_or_else(|| Error::bad_input(heading, "a quote is never closed"));
        self.accept(row, names.and_then(checked))
    }

    /// Those of `now` that a cell with these names takes away.
    pub fn dropped<'a, T>(
        &mut self,
        now: &'a [T],
        name: fn(&T) -> &str,
        names: &[String],
    ) -> Vec<&'a T> {
        let keys: FxHashSet<_> = names.iter().map(|name| check::key(name)).collect();
        let mut left_out =
            now.iter().filter(|x| !keys.contains(&check::key(name(x)))).collect_vec();
        if !self.replace {
            self.report.kept += left_out.len();
            left_out.clear();
        }
        left_out
    }

    /// Notes a change, if it is one. Empty text stands for no value.
    pub fn record(&mut self, row: &Row, name: &str, field: &str, before: &str, after: &str) {
        let shown = |text: &str| (!text.is_empty()).then(|| format!("{text:.SHOWN_CHARS$}"));
        if before != after {
            let (name, field) = (name.into(), field.into());
            let (before, after) = (shown(before), shown(after));
            self.report.changes.push(SheetChange { row: row.number, name, field, before, after });
        }
    }

    pub fn finish(self) -> Result<SheetImport> {
        let Self { mut report, mut faults, mut outdated, .. } = self;
        let code = if faults.is_empty() { Code::Conflict } else { Code::BadInput };
        for conflict in report.changes.iter().filter_map(|it| outdated.remove_entry(&it.row)) {
            faults.entry(conflict.0).or_default().push(conflict.1);
        }
        let rows = faults.into_iter().map(|(row, all)| BadRow { row, message: all.join(". ") });
        let rows = rows.collect_vec();
        if let Some(BadRow { row, message }) = rows.first() {
            let cause = match rows.len() {
                1 => format!("nothing was imported, because of row {row}: {message}"),
                n => format!("nothing was imported, because of {n} rows, like {row}: {message}"),
            };
            return Err(Error { code, rows, ..Error::bad_input("file", cause) });
        }
        report.changes.sort_by_key(|change| change.row);
        report.changed_rows = report.changes.iter().map(|change| change.row).dedup().count();
        report.changes.truncate(MAX_SHEET_ROWS);
        report.created_labels.truncate(MAX_SHEET_ROWS);
        Ok(report)
    }
}

/// Refuses text that is to be stored, if a failed formula left it.
pub(super) fn no_error(heading: &str, text: &str) -> Result<()> {
    if FORMULA_ERRORS.contains(&text) {
        return Err(Error::bad_input(heading, format!("holds a formula's error, {text}")));
    }
    Ok(())
}
