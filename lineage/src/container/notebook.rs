//! Databricks notebooks, as they are exported to source files.

use super::Notes;
use crate::source::Source;

/// Cells of these kinds only show text or install libraries.
const HARMLESS_MAGICS: &[&str] = &["%md", "%md-sandbox", "%pip", "%conda"];

/// The mark that starts a comment in the notebook's own language, if the text is a notebook.
fn comment_mark(text: &str) -> Option<&'static str> {
    let is_header = |mark: &&str| {
        text.strip_prefix(mark).is_some_and(|rest| rest.starts_with(" Databricks notebook source"))
    };
    ["--", "#", "//"].into_iter().find(is_header)
}

pub fn is_notebook(text: &str) -> bool {
    comment_mark(text).is_some()
}

/// The SQL cells of a notebook. Any other text is one cell.
pub fn cells(source: Source, notes: &mut Notes) -> Vec<Source> {
    let Some(mark) = comment_mark(&source.text) else { return vec![source] };
    let lines = source.text.split_inclusive('\n').zip(1..).skip(1);
    let lines: Vec<_> = lines.map(|(text, line)| (text, source.lines.in_script(line))).collect();
    let (separator, magic) = (format!("{mark} COMMAND --"), format!("{mark} MAGIC"));
    let cells = lines.split(|(text, _)| text.starts_with(&separator));
    cells.filter_map(|cell| sql_in(cell, mark, &magic, notes)).collect()
}

fn sql_in(cell: &[(&str, u32)], mark: &str, magic: &str, notes: &mut Notes) -> Option<Source> {
    let mut lines = cell.iter().filter_map(|&(text, line)| match text.strip_prefix(magic) {
        None if text.starts_with(mark) => None,
        inner => Some((inner.unwrap_or(text), line)),
    });
    let (first, line) = lines.find(|(text, _)| !text.trim().is_empty())?;
    let language = first.split_whitespace().next().filter(|word| word.starts_with('%'));
    let first = match language {
        Some("%sql") => &first.trim_start()["%sql".len()..],
        None if mark == "--" => first,
        Some(other) if HARMLESS_MAGICS.contains(&other) => return None,
        _ => {
            notes.untraced(line, "a cell that is not SQL");
            return None;
        }
    };
    let mut sql = Source::default();
    [(first, line)].into_iter().chain(lines).for_each(|(text, line)| sql.push(text, line));
    Some(sql)
}
