//! `veinway backup` and `veinway restore`.

use std::{
    fs::File,
    io::{BufReader, BufWriter},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use indicatif::{ProgressBar, ProgressStyle};
use veinway_catalog::Catalog;

use super::{Folder, StoreOptions};

#[derive(Args)]
pub struct Backup {
    /// The file to write, which must not exist
    file: PathBuf,
    #[command(flatten)]
    store: StoreOptions,
}

#[derive(Args)]
pub struct Restore {
    /// A file that `veinway backup` wrote
    file: PathBuf,
    #[command(flatten)]
    store: StoreOptions,
}

impl Backup {
    pub async fn run(self) -> Result<()> {
        let named = || format!("writing {}", self.file.display());
        ensure!(!self.file.exists(), "{} already exists", self.file.display());
        self.store.expect_record()?;
        let database = self.store.url(&Folder::open(&self.store.data)?)?;

        // It gets its name only once it is whole.
        let file = tempfile::NamedTempFile::new_in(self.file.parent().unwrap_or(Path::new(".")))
            .with_context(named)?;
        let bar = ProgressBar::no_length()
            .with_style(ProgressStyle::with_template("{spinner} {bytes} written")?);
        let mut out =
            BufWriter::new(GzEncoder::new(bar.wrap_write(file.as_file()), Compression::fast()));
        let rows = Catalog::back_up(&database, &mut out).await?;
        out.into_inner()
            .map_err(|cause| cause.into_error())
            .and_then(GzEncoder::finish)
            .with_context(named)?;
        file.as_file().sync_all().with_context(named)?;
        file.persist_noclobber(&self.file).with_context(named)?;
        bar.finish_and_clear();
        println!(
            "Wrote {rows} rows to {}. Keep the secret key too: the credentials in it need that key.",
            self.file.display()
        );
        Ok(())
    }
}

impl Restore {
    pub async fn run(self) -> Result<()> {
        let file =
            File::open(&self.file).with_context(|| format!("reading {}", self.file.display()))?;
        let folder = Folder::open(&self.store.data)?;
        let _no_server = folder.lock()?;
        let bar = ProgressBar::new(file.metadata()?.len());
        let mut backup = BufReader::new(GzDecoder::new(bar.wrap_read(file)));
        let rows = Catalog::restore(self.store.settings_alone(&folder).await?, &mut backup).await?;
        bar.finish_and_clear();
        println!(
            "Restored {rows} rows. The search index and the lineage graph are built when the server starts."
        );
        Ok(())
    }
}
