//! Which local files may be opened as SQLite sources.

use std::path::{Path, PathBuf};

use crate::{Error, SourceUrl};

/// The folders under which a SQLite source may lie. The default allows none.
#[derive(Clone, Debug, Default)]
pub struct SqliteRoots {
    roots: Vec<PathBuf>,
    forbidden: Vec<PathBuf>,
    holes: Vec<PathBuf>,
}

impl SqliteRoots {
    /// `forbidden` holds files or whole folders. Nothing here has to exist yet.
    pub fn new(roots: Vec<PathBuf>, forbidden: Vec<PathBuf>) -> Self {
        Self { roots, forbidden, holes: Vec::new() }
    }

    /// Makes these folders count as lying outside the roots.
    pub fn without(self, holes: Vec<PathBuf>) -> Self {
        Self { holes, ..self }
    }

    /// Passes a URL that is not SQLite's, or whose file exists and may be opened.
    pub fn check(&self, url: &SourceUrl) -> Result<(), Error> {
        url.sqlite_path().map_or(Ok(()), |path| self.resolve(path).map(drop))
    }

    /// The file's real path, which is the one to open.
    pub(crate) fn resolve(&self, path: &Path) -> Result<PathBuf, Error> {
        let refuse = |fault: &str| Err(Error::Invalid(format!("{} {fault}", path.display())));
        // A missing file is judged by its nearest folder, so that an error never tells what exists
        // outside the roots.
        let absolute = std::path::absolute(path).unwrap_or_default();
        let nearest = absolute.ancestors().find_map(|place| place.canonicalize().ok());
        let is_in =
            |folders: &[PathBuf], real: &Path| folders.iter().any(|folder| holds(folder, real));
        let Some(real) =
            nearest.filter(|real| is_in(&self.roots, real) && !is_in(&self.holes, real))
        else {
            return refuse("is not under a folder given to the gateway with --sqlite-root");
        };
        if !path.exists() {
            refuse("does not exist")
        } else if !real.is_file() {
            refuse("is not a file")
        } else if self.forbidden.iter().any(|store| is_part_of(store, &real)) {
            refuse("is the gateway's own store, which may not be a source")
        } else {
            Ok(real)
        }
    }
}

fn holds(folder: &Path, real: &Path) -> bool {
    folder.canonicalize().is_ok_and(|folder| real.starts_with(folder))
}

fn is_part_of(store: &Path, real: &Path) -> bool {
    let Ok(store) = store.canonicalize() else { return false };
    real.starts_with(&store)
        || ["", "-wal", "-shm", "-journal"].iter().any(|suffix| {
            let mut file = store.clone().into_os_string();
            file.push(suffix);
            is_same_file(file.as_ref(), real)
        })
}

/// Sees through hard links. It opens neither file: closing one would release every lock that this
/// process holds on it.
#[cfg(unix)]
fn is_same_file(a: &Path, b: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    identity(a).is_some_and(|a| identity(b) == Some(a))
}

#[cfg(not(unix))]
fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b
}
