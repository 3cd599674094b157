//! Spreadsheets: CSV and .xlsx as people save them in, rows out; and rows to CSV.

mod delimited;
mod formulas;
mod header;
pub mod list;
mod workbook;

pub use delimited::write;
pub use header::Heading;
use veinway_model::{MAX_SHEET_BYTES, MAX_SHEET_ROWS};

/// Why a file can't be read at all.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unreadable(String);

type Result<T> = std::result::Result<T, Unreadable>;

fn refuse<T>(cause: impl Into<String>) -> Result<T> {
    Err(Unreadable(cause.into()))
}

/// The rows below a header.
pub struct Sheet {
    pub rows: Vec<Row>,
    /// The columns that were not asked for: each one's heading or, without one, its letter.
    pub ignored: Vec<String>,
}

pub struct Row {
    /// As a spreadsheet numbers it: a line break within a cell doesn't count, and an empty row does.
    pub number: u32,
    /// Why its cells can't be trusted.
    pub fault: Option<String>,
    cells: Vec<(&'static str, String)>,
}

impl Row {
    /// The cell under this heading, spaces and all, if the sheet has such a column.
    pub fn get(&self, heading: &str) -> Option<&str> {
        self.cells.iter().find(|(name, _)| *name == heading).map(|(_, text)| text.as_str())
    }

    /// The same without the spaces around it, and empty if there is no such column.
    pub fn trimmed(&self, heading: &str) -> &str {
        self.get(heading).unwrap_or_default().trim()
    }
}

/// A row as the file has it.
#[derive(Default)]
struct Line {
    number: u32,
    /// Those that hold something, each with its column's index.
    cells: Vec<(usize, String)>,
    /// How many cells a row of CSV has, empty ones included.
    width: usize,
    fault: Option<String>,
}

impl Line {
    fn is_blank(&self) -> bool {
        self.cells.iter().all(|(_, text)| text.trim().is_empty())
    }

    fn get(&self, column: usize) -> &str {
        self.cells.iter().find(|(index, _)| *index == column).map_or("", |(_, text)| text)
    }
}

/// Enough lines to tell that a sheet has too many rows, wherever its header is.
const MAX_LINES: usize = header::DEPTH + MAX_SHEET_ROWS + 1;

/// How to read a file.
pub struct Reading {
    /// The columns to look for. The first must be there, and one other.
    pub headings: &'static [Heading],
    /// That of a CSV file without a byte order mark, if not UTF-8.
    pub encoding: Option<String>,
    /// Which of a workbook's sheets, if not the one that has these headings.
    pub sheet: Option<String>,
}

impl Reading {
    pub fn read(&self, file: &[u8]) -> Result<Sheet> {
        if file.len() > MAX_SHEET_BYTES {
            let size = file.len();
            return refuse(format!("has {size} bytes, and the limit is {MAX_SHEET_BYTES}"));
        }
        let lines = match file {
            [b'P', b'K', 3, 4, ..] => workbook::lines(file, self.sheet.as_deref(), self.headings)?,
            [0xD0, 0xCF, 0x11, 0xE0, ..] => {
                return refuse("is an .xls file or has a password; save it as a plain .xlsx");
            }
            _ => delimited::lines(file, self.encoding.as_deref(), self.headings)?,
        };
        let is_cut_short = lines.len() >= MAX_LINES;
        let sheet = header::arrange(lines, self.headings)?;
        if is_cut_short || sheet.rows.len() > MAX_SHEET_ROWS {
            return refuse(format!("has over {MAX_SHEET_ROWS} rows, which is the limit"));
        }
        Ok(sheet)
    }
}
