//! What the subcommands print: tables for people, JSON for programs.

use std::{
    fmt::Display,
    io::{ErrorKind, Write, stdout},
};

use anyhow::Result;
use clap::{Args, ValueEnum};
use comfy_table::{Table, presets::NOTHING};
use serde::Serialize;

#[derive(Args)]
pub struct Output {
    /// How to print the result
    #[arg(long, value_enum, default_value_t = Format::Table)]
    pub format: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Table,
    Json,
}

impl Output {
    pub fn print<D: Display>(
        &self,
        value: &impl Serialize,
        for_people: impl FnOnce() -> D,
    ) -> Result<()> {
        match self.format {
            Format::Table => print(for_people()),
            Format::Json => print(serde_json::to_string_pretty(value)?),
        }
    }
}

pub fn print(line: impl Display) -> Result<()> {
    write(format_args!("{line}\n"))
}

/// Unlike `print!`, it doesn't panic when the reader, such as `head`, has seen enough.
pub fn write(text: impl Display) -> Result<()> {
    match write!(stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Columns without borders, whose cells are made [`plain`].
pub fn table<Row: IntoIterator<Item: AsRef<str>>>(
    header: &[&str],
    rows: impl IntoIterator<Item = Row>,
) -> String {
    let mut table = Table::new();
    table.load_style(NOTHING).set_header(header);
    for row in rows {
        table.add_row(row.into_iter().map(|cell| plain(cell.as_ref())).collect::<Vec<_>>());
    }
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt()
}

/// `text` on one line, with nothing that a terminal would obey.
pub fn plain(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// A value for a table's cell: its first `chars` characters, or a dash if there is none.
pub fn shortened(text: &Option<String>, chars: usize) -> String {
    match text.as_deref().unwrap_or("-") {
        long if long.chars().count() > chars => format!("{long:.chars$}…"),
        text => text.into(),
    }
}
