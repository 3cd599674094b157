//! What the subcommands print: tables for people, JSON for programs.

use std::{
    fmt::Display,
    io::{ErrorKind, Write, stdout},
};

use anyhow::Result;
use clap::{Args, ValueEnum};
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

/// Unlike `println!`, it doesn't panic when the reader, such as `head`, has seen enough.
pub fn print(text: impl Display) -> Result<()> {
    match writeln!(stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
