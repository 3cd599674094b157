//! Terms, and what people say of tables and columns, to and from spreadsheets.
//!
//! An import writes only where a cell differs from what an export would put there, so a source's
//! comment never becomes a person's description. A row that is as it was exported writes nothing,
//! whatever has happened in the catalog since.

mod dictionary;
mod export;
mod import;
mod labels;
mod tables;
mod terms;
mod version;

use std::sync::{Arc, Weak};

use base64::{Engine, prelude::BASE64_STANDARD};
pub use export::SheetPage;
use import::Import;
pub use import::SheetImport;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use veinway_connectors::sheet::{Heading, Reading, Sheet};
use veinway_model::{Action, SheetFile, SheetInput, TenantId};

use crate::{Caller, Catalog, Error, Progress, Result, check};

/// What a spreadsheet's rows are.
#[derive(Clone, Copy)]
pub enum SheetKind {
    Terms,
    /// Tables and columns.
    Dictionary,
}

/// The imports that this process is running, by the keys that their callers chose. An import is
/// one transaction, which a restart undoes, so it is not a task.
#[derive(Default)]
pub(crate) struct Running(Mutex<FxHashMap<(TenantId, String), Weak<Progress>>>);

impl Running {
    fn begin(&self, tenant: TenantId, key: Option<String>) -> Arc<Progress> {
        let (progress, mut all) = (Arc::<Progress>::default(), self.0.lock());
        all.retain(|_, progress| progress.strong_count() > 0);
        all.extend(key.map(|key| ((tenant, key), Arc::downgrade(&progress))));
        progress
    }
}

impl Catalog {
    /// Applies every row or, if any is bad, none. A dry run does the work, and rolls it back.
    pub async fn import_sheet(
        &self,
        caller: &Caller,
        kind: SheetKind,
        input: SheetInput,
        dry_run: bool,
    ) -> Result<SheetImport> {
        caller.authorize(Action::ImportSheet)?;
        let SheetInput { file, encoding, sheet, replace, overwrite, create_labels, progress_key } =
            input;
        check::line("progressKey", progress_key.as_ref())?;
        let progress = self.sheet_imports.begin(caller.tenant, progress_key);
        let headings: &[Heading] = match kind {
            SheetKind::Terms => &terms::HEADINGS,
            SheetKind::Dictionary => &dictionary::HEADINGS,
        };
        let reading = Reading { headings, encoding, sheet };
        let sheet = tokio::task::spawn_blocking(move || read(file, reading)).await??;

        let (mut import, rows) = Import::new(&sheet, replace, create_labels);
        import.overwrite = overwrite;
        progress.expect(rows.len());
        let mut tx = self.store.write(caller, Action::ImportSheet).await?;
        match kind {
            SheetKind::Terms => Box::pin(import.terms(&mut tx, &rows, &progress)).await?,
            SheetKind::Dictionary => tx = Box::pin(import.dictionary(tx, &rows, &progress)).await?,
        }
        let report = import.finish()?;
        if dry_run { Ok(report) } else { tx.commit_with(report).await }
    }

    /// How many rows an import has dealt with and, once its file is read, how many it has.
    pub fn import_progress(&self, caller: &Caller, key: String) -> Option<(i64, Option<i64>)> {
        let progress = self.sheet_imports.0.lock().get(&(caller.tenant, key))?.upgrade()?;
        Some(progress.read())
    }
}

fn read(file: SheetFile, reading: Reading) -> Result<Sheet> {
    let sheet = match file {
        SheetFile::Csv(text) => Reading { encoding: None, ..reading }.read(text.as_bytes()),
        SheetFile::Base64(mut text) => {
            // The `base64` command breaks its output into lines.
            text.retain(|c| !c.is_ascii_whitespace());
            let bytes = BASE64_STANDARD.decode(text);
            reading.read(&bytes.map_err(|cause| Error::bad_input("file.base64", cause))?)
        }
    };
    sheet.map_err(|cause| Error::bad_input("file", cause))
}
