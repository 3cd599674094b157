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
    /// The index has one writer, so one server has the folder until it ends.
    _lock: File,
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self> {
        let unusable = || format!("--data: cannot use {}", path.display());
        fs::create_dir_all(path).with_context(unusable)?;
        let lock = File::create(path.join("lock")).with_context(unusable)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("another server is using {}; give this one its own --data", path.display())
            }
            locked => locked.with_context(unusable)?,
        }
        Ok(Self { path: fs::canonicalize(path)?, _lock: lock })
    }

    pub fn record(&self) -> PathBuf {
        self.path.join("catalog.db")
    }

    pub fn index(&self) -> PathBuf {
        self.path.join("search")
    }

    /// Made on first use, and readable only by its owner.
    pub fn key(&self) -> Result<SecretKey> {
        let path = self.path.join("secret.key");
        if !path.exists() {
            let mut file = tempfile::NamedTempFile::new_in(&self.path)?;
            writeln!(file, "{}", SecretKey::generate().to_base64())?;
            file.as_file().sync_all()?;
            file.persist(&path)?;
        }
        fs::read_to_string(&path)?.parse().map_err(|cause| anyhow!("{}: {cause}", path.display()))
    }
}
