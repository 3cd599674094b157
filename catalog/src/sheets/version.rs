//! The cell by which an exported row remembers what it held, so that an import can tell an edit of
//! the file from one in the catalog.
//!
//! It reads like `v80ed5f3a11c1-9f2c41d0---`: the id of the row's asset or term, and a digest of each
//! cell that an import may write, in which an empty cell is nothing.

use itertools::Itertools;
use veinway_connectors::sheet::{Row, list};

use super::import::tidy;
use crate::{Error, Result, check};

pub(super) const HEADING: &str = "export version";

/// What in a cell counts as a difference.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Text,
    /// Not its letter case.
    Name,
    /// Neither the order of its names nor their letter case.
    List,
}

/// The headings of the cells that an import may write.
pub(super) type Written = [(&'static str, Form)];

impl Form {
    fn digest(self, cell: &str) -> String {
        let plain = match self {
            Self::Text => tidy(cell).into_bytes(),
            Self::Name => check::key(cell.trim()),
            Self::List => {
                let names = list::split(cell).unwrap_or_else(|| vec![cell.into()]);
                names.iter().map(|name| check::key(name)).sorted().dedup().collect_vec().join(&0)
            }
        };
        match plain.is_empty() {
            true => String::new(),
            false => format!("{:08x}", xxhash_rust::xxh3::xxh3_64(&plain) >> 32),
        }
    }
}

pub(super) fn cell(id: i64, written: &Written, cells: &[String]) -> String {
    let digests = written.iter().zip(cells).map(|((_, form), cell)| form.digest(cell));
    format!("v{id:x}-{}", digests.format("-"))
}

/// What a row held when it was exported.
pub(super) struct Exported<'a> {
    pub id: i64,
    row: &'a Row,
    written: &'static Written,
    digests: Vec<String>,
}

impl<'a> Exported<'a> {
    /// None if the row has no version, as when a person added it.
    pub fn of(row: &'a Row, written: &'static Written) -> Result<Option<Self>> {
        let cell = row.trimmed(HEADING).to_lowercase();
        if cell.is_empty() {
            return Ok(None);
        }
        let mut parts = cell.strip_prefix('v').unwrap_or_default().split('-');
        let id = parts.next().and_then(|id| i64::from_str_radix(id, 16).ok());
        let digests = parts.map(String::from).collect_vec();
        let is_digest = |part: &String| matches!(part.len(), 0 | 8);
        match id.filter(|_| digests.len() == written.len() && digests.iter().all(is_digest)) {
            Some(id) => Ok(Some(Self { id, row, written, digests })),
            None => {
                Err(Error::bad_input(HEADING, "is not as it was exported; leave it, or empty it"))
            }
        }
    }

    /// For each written column that the file has: its place among them, its form, and its digest now.
    fn in_file(&self) -> impl Iterator<Item = (usize, Form, String)> {
        let written = self.written.iter().enumerate();
        written.filter_map(|(at, (name, form))| Some((at, *form, form.digest(self.row.get(name)?))))
    }

    pub fn is_edited(&self) -> bool {
        self.in_file().any(|(at, _, digest)| digest != self.digests[at])
    }

    /// Whether the file has another name in its first written cell.
    pub fn is_renamed(&self) -> bool {
        self.in_file().any(|(at, _, digest)| at == 0 && digest != self.digests[at])
    }

    /// The headings under which the catalog, whose cells these are, has since changed to something
    /// other than what the file says.
    pub fn outdated(&self, cells: &[String]) -> Vec<&'static str> {
        let differs = |(at, form, in_file): &(usize, Form, String)| {
            let now = form.digest(&cells[*at]);
            now != self.digests[*at] && now != *in_file
        };
        self.in_file().filter(differs).map(|(at, ..)| self.written[at].0).collect()
    }
}
