//! Excel workbooks. A small one can stand for a vast one: by compression, by a far-off cell, or by
//! one long text that many cells share. So cells are read one by one, and counted.

use std::{
    fmt::Display,
    io::{Cursor, Read},
};

use calamine::{Data, DataRef, Reader, SheetType, SheetVisible, Xlsx};
use itertools::Itertools;
use zip::ZipArchive;

use super::{Heading, Line, MAX_LINES, Result, Unreadable, header, refuse};

/// Of the unpacked file, and of the text in its cells.
const MAX_UNPACKED_BYTES: usize = 64 * 1024 * 1024;
/// What a cell takes in memory besides its text.
const BYTES_PER_CELL: usize = 32;
const MAX_SHEETS: usize = 50;
/// Each cell format is given a copy of its font's name and its number format. Excel allows 65,490
/// of them, as many named styles, and 255 characters in a number format.
const MAX_FORMATS: usize = 131_000;
const MAX_FORMAT_BYTES: usize = 2_000;

fn damaged(cause: impl Display) -> Unreadable {
    Unreadable(format!("is not a readable .xlsx workbook: {cause}"))
}

fn too_large<T>() -> Result<T> {
    refuse(format!("holds over {MAX_UNPACKED_BYTES} bytes once unpacked, which is the limit"))
}

/// The lines that are not blank, of the sheet with this name or the one with these headings.
pub(super) fn lines(file: &[u8], name: Option<&str>, headings: &[Heading]) -> Result<Vec<Line>> {
    weigh(file)?;
    let sheets = Xlsx::new(Cursor::new(file)).map_err(damaged)?;
    let mut workbook = Workbook { sheets, room: Room(MAX_UNPACKED_BYTES) };
    let name = match name {
        Some(name) => workbook.sheet_called(name)?,
        None => workbook.sheet_with(headings)?,
    };
    let mut lines = workbook.lines(&name, MAX_LINES)?;
    workbook.fill_merged(&name, &mut lines)?;
    Ok(lines)
}

/// Unpacks each part, since the sizes that an archive states may be false.
fn weigh(file: &[u8]) -> Result<()> {
    let mut archive = ZipArchive::new(Cursor::new(file)).map_err(damaged)?;
    let (mut room, mut part) = (Room(MAX_UNPACKED_BYTES), Vec::new());
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(damaged)?;
        let is_styles = entry.name_raw().to_ascii_lowercase().ends_with(b"styles.xml");
        part.clear();
        room.take(entry.take(room.0 as u64 + 1).read_to_end(&mut part).map_err(damaged)?)?;
        if is_styles && has_too_many_formats(&part) {
            return refuse("has more or longer cell formats than Excel allows");
        }
    }
    Ok(())
}

fn has_too_many_formats(styles: &[u8]) -> bool {
    let mut tags = styles.split(|byte| *byte == b'<');
    let names = tags.clone().filter_map(|tag| tag.split(|byte| b" \t\r\n/>".contains(byte)).next());
    names.filter(|name| name.ends_with(b"xf")).count() > MAX_FORMATS
        || tags.any(|tag| tag.len() > MAX_FORMAT_BYTES)
}

/// How many more bytes may be held.
struct Room(usize);

impl Room {
    fn take(&mut self, bytes: usize) -> Result<()> {
        self.0.checked_sub(bytes).map_or_else(too_large, |left| {
            self.0 = left;
            Ok(())
        })
    }
}

struct Workbook<'a> {
    sheets: Xlsx<Cursor<&'a [u8]>>,
    room: Room,
}

fn listed(names: &[String]) -> String {
    names.iter().take(MAX_SHEETS).map(|name| format!("`{name:.50}`")).join(", ")
}

impl Workbook<'_> {
    fn sheet_called(&self, wanted: &str) -> Result<String> {
        let names = self.sheets.sheet_names();
        match names.iter().find(|name| name.to_lowercase() == wanted.to_lowercase()) {
            Some(name) => Ok(name.clone()),
            None => refuse(format!("has no sheet `{wanted:.50}`, only {}", listed(&names))),
        }
    }

    fn sheet_with(&mut self, headings: &[Heading]) -> Result<String> {
        let shown = self.sheets.sheets_metadata().iter().filter(|sheet| {
            sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
        });
        let shown = shown.map(|sheet| sheet.name.clone()).collect_vec();
        if shown.len() > MAX_SHEETS {
            return refuse(format!("has over {MAX_SHEETS} sheets; choose one with `--sheet`"));
        }
        let mut fitting = Vec::new();
        for name in shown {
            let top = self.lines(&name, header::DEPTH)?;
            fitting.extend(header::position(&top, headings).map(|_| name));
        }
        match &fitting[..] {
            [] => Err(header::missing(headings)),
            [name] => Ok(name.clone()),
            _ => refuse(format!("has the sheets {}; choose one with `--sheet`", listed(&fitting))),
        }
    }

    fn lines(&mut self, name: &str, most: usize) -> Result<Vec<Line>> {
        let mut cells = self.sheets.worksheet_cells_reader(name).map_err(damaged)?;
        let mut lines = Vec::<Line>::new();
        while let Some(cell) = cells.next_cell().map_err(damaged)? {
            let ((row, column), text) = (cell.get_position(), text_of(cell.get_value()));
            self.room.take(if text.is_empty() { 1 } else { BYTES_PER_CELL + text.len() })?;
            if text.trim().is_empty() {
                continue;
            }
            let number = row.saturating_add(1);
            if lines.last().is_none_or(|line| line.number != number) {
                if lines.len() == most {
                    break;
                }
                lines.push(Line { number, ..Default::default() });
            }
            let last = lines.len() - 1;
            lines[last].cells.push((column as usize, text));
        }
        Ok(lines)
    }

    /// A cell that is merged down over several rows, as a table's name often is, belongs to each.
    fn fill_merged(&mut self, name: &str, lines: &mut [Line]) -> Result<()> {
        for merged in self.sheets.merge_cells_by_sheet_name(name).map_err(damaged)? {
            let ((top, column), (bottom, _)) = (merged.start, merged.end);
            let first = lines.partition_point(|line| line.number <= top);
            let [head, below @ ..] = &mut lines[first..] else { continue };
            self.room.take(head.cells.len())?;
            let text = head.get(column as usize);
            if head.number - 1 != top || text.is_empty() {
                continue;
            }
            for line in below.iter_mut().take_while(|line| line.number - 1 <= bottom) {
                self.room.take(BYTES_PER_CELL + text.len())?;
                line.cells.push((column as usize, text.into()));
            }
        }
        Ok(())
    }
}

fn text_of(value: &DataRef<'_>) -> String {
    match value {
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            let date = format!("{year}-{month:02}-{day:02}");
            let clock = format!("{hour:02}:{minute:02}:{second:02}");
            match time.as_f64() {
                days if days < 1.0 => clock,
                days if days.fract() == 0.0 => date,
                _ => format!("{date} {clock}"),
            }
        }
        DataRef::Bool(truth) => truth.to_string().to_uppercase(),
        other => Data::from(other.clone()).to_string(),
    }
}
