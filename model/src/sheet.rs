//! Spreadsheets of terms, and of tables and their columns.

use async_graphql::{InputObject, OneofObject, SimpleObject};
use serde::{Deserialize, Serialize};

/// In base64, this much still fits in a request's body.
pub const MAX_SHEET_BYTES: usize = 5 * 1024 * 1024;
/// They are applied under the write lock, for which other writers wait only so long.
pub const MAX_SHEET_ROWS: usize = 50_000;

vocabulary! {
    /// What stands between the cells of a row of CSV.
    #[derive(Default)]
    pub enum CsvSeparator {
        /// `,`
        #[default]
        Comma,
        /// `;`, which Excel expects where numbers have a decimal comma.
        Semicolon,
    }
}

/// A file of at most 5 MiB.
#[derive(OneofObject)]
#[graphql(name = "SheetFileInput")]
pub enum SheetFile {
    /// CSV, as text.
    Csv(String),
    /// The bytes of a CSV or .xlsx file, in base64.
    #[graphql(name = "base64")]
    Base64(String),
}

/// A spreadsheet to import, of at most 50,000 rows.
#[derive(InputObject)]
pub struct SheetInput {
    /// Its content.
    pub file: SheetFile,
    /// That of a CSV file in `base64`, like `gbk` or `windows-1252`. UTF-8 if left out.
    pub encoding: Option<String>,
    /// Which sheet of a workbook. Needed only if several have the right headings.
    pub sheet: Option<String>,
    /// Lets an empty cell remove a value, and a list lose the names that its cell leaves out.
    #[graphql(default)]
    pub replace: bool,
    /// Ignores each row's `export version`, so that its cells also replace what has changed in the
    /// catalog since it was exported.
    #[graphql(default)]
    pub overwrite: bool,
    /// Creates the owners, tags and terms that cells name and the catalog lacks.
    #[graphql(default)]
    pub create_labels: bool,
    /// Any text of your choice, by which `importProgress` finds this import while it runs.
    pub progress_key: Option<String>,
}

/// Something that a row of a spreadsheet changes.
#[derive(Deserialize, Serialize, SimpleObject)]
pub struct SheetChange {
    /// The row's number, as a spreadsheet shows it.
    pub row: u32,
    /// The term, table or column.
    pub name: String,
    /// The cell's heading, like `description`. It is `term` for a term that is new.
    pub field: String,
    /// The first 200 characters of what it was.
    pub before: Option<String>,
    /// The first 200 characters of what it becomes.
    pub after: Option<String>,
}

/// A row that keeps a spreadsheet from being imported.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct BadRow {
    pub row: u32,
    pub message: String,
}
