//! Finding the header below any title, and naming each row's cells by it.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Line, Result, Row, Sheet, Unreadable, formulas, refuse};

/// The header is among this many rows that are not empty.
pub(super) const DEPTH: usize = 20;

/// A column that a sheet may have.
pub struct Heading {
    pub name: &'static str,
    /// What else it may be called, best first, as lower-case words with spaces between them.
    pub aliases: &'static str,
}

/// Letter case, spaces and punctuation don't tell headings apart.
fn plain(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// For each heading, the columns that have the best of its names.
fn columns(line: &Line, headings: &[Heading]) -> Vec<Vec<usize>> {
    let by_text = line.cells.iter().map(|(index, text)| (plain(text), *index)).into_group_map();
    let find = |heading: &Heading| {
        let mut names = [heading.name].into_iter().chain(heading.aliases.split_whitespace());
        names.find_map(|name| by_text.get(&plain(name)).cloned()).unwrap_or_default()
    };
    headings.iter().map(find).collect()
}

/// Which of these lines is the header.
pub(super) fn position(lines: &[Line], headings: &[Heading]) -> Option<usize> {
    lines.iter().take(DEPTH).position(|line| {
        let columns = columns(line, headings);
        !columns[0].is_empty() && columns[1..].iter().any(|found| !found.is_empty())
    })
}

pub(super) fn missing(headings: &[Heading]) -> Unreadable {
    let others = headings[1..].iter().map(|heading| format!("`{}`", heading.name)).join(", ");
    Unreadable(format!(
        "has no header: one of its first {DEPTH} rows must hold `{}` and at least one of {others}",
        headings[0].name
    ))
}

/// `A` for 0, `AA` for 26.
fn letters(column: usize) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    if column < 26 { last.into() } else { format!("{}{last}", letters(column / 26 - 1)) }
}

pub(super) fn arrange(mut lines: Vec<Line>, headings: &[Heading]) -> Result<Sheet> {
    let at = position(&lines, headings).ok_or_else(|| missing(headings))?;
    let (body, header) = (lines.split_off(at + 1), &lines[at]);
    let mut known = Vec::new();
    for (heading, found) in headings.iter().zip(columns(header, headings)) {
        if let [first, second, ..] = found[..] {
            let (name, first, second) = (heading.name, letters(first), letters(second));
            let row = header.number;
            return refuse(format!("has `{name}` twice in row {row}: in {first} and {second}"));
        }
        known.extend(found.first().map(|column| (heading.name, *column)));
    }

    // Some programs end every row but the header with a separator.
    let width = body.iter().map(|line| line.width).min().unwrap_or(0).max(header.width);
    let repeated = known.iter().map(|(_, column)| header.get(*column)).collect_vec();
    let (mut rows, mut filled) = (Vec::new(), BTreeSet::new());
    for line in body {
        filled.extend(line.cells.iter().filter(|(_, t)| !t.trim().is_empty()).map(|(at, _)| *at));
        let cells = known.iter().map(|(_, column)| line.get(*column)).collect_vec();
        let is_idle = cells.iter().all(|cell| cell.trim().is_empty()) || cells == repeated;
        let overflows = |(column, text): &(usize, String)| {
            header.width > 0 && *column >= header.width && !text.trim().is_empty()
        };
        let is_wide = line.width > width || line.cells.iter().any(overflows);
        let fault = line.fault.clone().or_else(|| {
            let (has, wanted) = (line.width, header.width);
            let cause = "put quotes around a cell that holds the separator";
            is_wide.then(|| format!("has {has} cells, and the header has {wanted}; {cause}"))
        });
        if !is_idle || fault.is_some() {
            let cells = known.iter().zip(cells).map(|((name, _), c)| (*name, formulas::restore(c)));
            rows.push(Row { number: line.number, fault, cells: cells.collect() });
        }
    }

    let unknown = filled.into_iter().filter(|column| known.iter().all(|(_, at)| at != column));
    let name = |column| match header.get(column).trim() {
        "" => letters(column),
        heading => heading.chars().take(50).collect(),
    };
    Ok(Sheet { rows, ignored: unknown.take(100).map(name).collect() })
}
