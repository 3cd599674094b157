//! The data folder: the embedded stores and the secret key.

use std::{
    fs::{self, File, TryLockError},
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail};
use veinway_catalog::SecretKey;

pub struct Folder {
    pub path: PathBuf,
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self> {
        let made = fs::create_dir_all(path).and_then(|()| fs::canonicalize(path));
        Ok(Self { path: made.with_context(|| format!("--data: cannot use {}", path.display()))? })
    }

    /// The index has one writer, so one server has the folder for as long as it keeps this file.
    pub fn lock(&self) -> Result<File> {
        let lock = File::create(self.path.join("lock"))
            .with_context(|| format!("--data: cannot use {}", self.path.display()))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("--data: another server is using {}", self.path.display())
            }
            locked => Ok(locked.map(|()| lock)?),
        }
    }

    pub fn record(&self) -> PathBuf {
        self.path.join("catalog.db")
    }

    pub(super) fn record_url(&self) -> Result<String> {
        let file =
            url::Url::from_file_path(self.record()).map_err(|()| anyhow!("--data: has no URL"))?;
        Ok(format!("sqlite://{}", file.path()))
    }

    pub fn index(&self) -> PathBuf {
        self.path.join("search")
    }

    /// Made on first use, and readable only by its owner.
    pub(super) fn key(&self) -> Result<SecretKey> {
        let path = self.path.join("secret.key");
        if !path.exists() {
            let mut file = tempfile::NamedTempFile::new_in(&self.path)?;
            writeln!(file, "{}", SecretKey::generate().to_base64())?;
            file.as_file().sync_all()?;
            // If another process has just made one, that one is read below.
            _ = file.persist_noclobber(&path);
        }
        fs::read_to_string(&path)?.parse().map_err(|cause| anyhow!("{}: {cause}", path.display()))
    }
}
