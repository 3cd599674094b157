//! CSV, whichever separator it has.

use std::borrow::Cow;

use csv::{ReaderBuilder, StringRecord, Terminator, WriterBuilder};
use encoding_rs::{Encoding, UTF_8};
use itertools::Itertools;

use super::{Heading, Line, MAX_LINES, Result, Unreadable, formulas, header, refuse};

const SEPARATORS: [u8; 4] = *b",;\t|";

/// Rows as CSV in which no cell is a formula.
pub fn write(rows: &[Vec<String>], separator: u8) -> csv::Result<String> {
    let mut bytes = Vec::new();
    let mut writer = WriterBuilder::new()
        .delimiter(separator)
        .terminator(Terminator::CRLF)
        .from_writer(&mut bytes);
    for row in rows {
        writer.write_record(row.iter().map(|cell| formulas::defuse(cell)))?;
    }
    writer.flush()?;
    drop(writer);
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The lines that are not blank, split by the separator that gives them a header.
pub(super) fn lines(file: &[u8], label: Option<&str>, headings: &[Heading]) -> Result<Vec<Line>> {
    let text = decode(file, label)?;
    // Excel takes a first line like `sep=;` as a hint, and doesn't show it as a row.
    let text = match text.split_once('\n') {
        Some((first, rest)) if first.starts_with("sep=") => rest,
        _ => &*text,
    };
    // Split by the wrong separator, a row's text may read as a header too. The real one is higher.
    let mut headers = Vec::new();
    for separator in SEPARATORS {
        let top = split(text, separator, header::DEPTH)?;
        headers.extend(header::position(&top, headings).map(|at| (top[at].number, separator)));
    }
    match headers.into_iter().min_by_key(|(number, _)| *number) {
        Some((_, separator)) => split(text, separator, MAX_LINES),
        None if text.trim().is_empty() => refuse("is empty"),
        None => Err(header::missing(headings)),
    }
}

fn decode<'a>(file: &'a [u8], label: Option<&str>) -> Result<Cow<'a, str>> {
    let Some(encoding) = label.map_or(Some(UTF_8), |label| Encoding::for_label(label.as_bytes()))
    else {
        let label = label.unwrap_or_default();
        return refuse(format!("`{label:.50}` is not an encoding like `gbk` or `windows-1252`"));
    };
    let (text, encoding, is_malformed) = encoding.decode(file);
    // UTF-16 that has only ASCII in it is valid UTF-8, but for its NULs.
    if !is_malformed && !text.chars().take(2).contains(&'\0') {
        return Ok(text);
    }
    let at = text.find(['\0', '\u{fffd}']).unwrap_or_default();
    Err(Unreadable(format!(
        "is not {} text at line {}; save it as \"CSV UTF-8\", or name its encoding, as in \
         `--encoding gbk`",
        encoding.name(),
        text[..at].matches('\n').count() + 1
    )))
}

fn split(text: &str, separator: u8, most: usize) -> Result<Vec<Line>> {
    let mut reader = ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let (mut lines, mut record) = (Vec::new(), StringRecord::new());
    let (mut start, mut number) = (0, 0);
    while lines.len() < most
        && reader.read_record(&mut record).map_err(|cause| Unreadable(cause.to_string()))?
    {
        // The reader stops within a CRLF, and passes over empty lines without counting them.
        let end = reader.position().byte() as usize;
        let end = end + usize::from(text[..end].ends_with('\r') && text[end..].starts_with('\n'));
        let written = text[start..end].trim_start_matches(['\r', '\n']);
        number += 1 + text[start..end - written.len()].replace("\r\n", "\n").len() as u32;
        start = end;

        let filled = record.iter().enumerate().filter(|(_, cell)| !cell.is_empty());
        let cells = filled.map(|(column, cell)| (column, cell.to_owned())).collect_vec();
        let line = Line { number, cells, width: record.len(), fault: misquoted(&record, written) };
        lines.extend((!line.is_blank()).then_some(line));
    }
    Ok(lines)
}

/// The reader makes something of any text, so a stray quote would swallow the rows after it.
fn misquoted(record: &StringRecord, mut written: &str) -> Option<String> {
    for cell in record {
        let cause = if cell.contains(['\r', '\n']) {
            "has a quote that is not closed where its cell ends"
        } else if cell.starts_with(' ') && cell.trim_start().starts_with('"') {
            "has a space between a separator and a quote; remove the space"
        } else {
            continue;
        };
        match written.split_once(&format!("\"{}\"", cell.replace('"', "\"\""))) {
            Some((_, rest)) => written = rest,
            None => return Some(cause.into()),
        }
    }
    None
}
