//! Indexes in a folder, on Tantivy. They belong to one process.

mod columns;
mod folder;
mod matches;
mod schema;
mod search;

use std::{
    collections::HashMap,
    fs, io,
    num::NonZero,
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
    sync::Arc,
    thread,
};

use async_trait::async_trait;
use parking_lot::Mutex;
use tantivy::TantivyError;
use tokio::{sync::Semaphore, task::spawn_blocking};
use veinway_model::{Revision, TenantId, search::SearchBackend};

use self::folder::Folder;
use crate::{Document, Error, Generation, Index, Page, Query, Result, Scope};

pub struct Tantivy {
    folders: Arc<Folders>,
    /// A search takes memory in proportion to the index, so no more run than there are cores.
    searches: Arc<Semaphore>,
}

struct Folders {
    root: PathBuf,
    /// A failure stays until the index is dropped. Opening it again would lose unpublished writes
    /// in silence, and the next checkpoint would claim them.
    open: Mutex<HashMap<Scope, Result<Arc<Folder>>>>,
}

impl Tantivy {
    /// Keeps each index in `root/<tenant>/<generation>`. Nothing is opened before its first use.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        Self {
            folders: Arc::new(Folders { root: root.into(), open: Mutex::default() }),
            searches: Arc::new(Semaphore::new(cores)),
        }
    }

    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Folders) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let folders = self.folders.clone();
        spawn_blocking(move || work(&folders)).await.map_err(unavailable)?
    }

    async fn with_folder<T: Send + 'static>(
        &self,
        scope: Scope,
        work: impl FnOnce(&Folder) -> tantivy::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.blocking(move |folders| folders.with(scope, work)).await
    }
}

impl Folders {
    fn tenant_path(&self, tenant: TenantId) -> PathBuf {
        self.root.join(tenant.0.to_string())
    }

    fn path(&self, scope: Scope) -> PathBuf {
        self.tenant_path(scope.tenant).join(scope.generation.0.to_string())
    }

    fn get(&self, scope: Scope) -> Result<Arc<Folder>> {
        let mut open = self.open.lock();
        if let Some(known) = open.get(&scope) {
            return known.clone();
        }
        let path = self.path(scope);
        let folder = Arc::new(guarded(&path, || Folder::open(&path))?);
        open.insert(scope, Ok(folder.clone()));
        Ok(folder)
    }

    fn with<T>(&self, scope: Scope, work: impl FnOnce(&Folder) -> tantivy::Result<T>) -> Result<T> {
        let folder = self.get(scope)?;
        let outcome = guarded(&self.path(scope), || folder.check().and_then(|()| work(&folder)));
        if let Err(error @ (Error::Missing | Error::Corrupt(_))) = &outcome
            && let Some(entry) = self.open.lock().get_mut(&scope)
            && entry.as_ref().is_ok_and(|current| Arc::ptr_eq(current, &folder))
        {
            *entry = Err(error.clone());
        }
        outcome
    }

    fn create(&self, scope: Scope) -> Result<()> {
        match self.with(scope, |_| Ok(())) {
            Err(Error::Missing) => {}
            other => return other,
        }
        let mut open = self.open.lock();
        if !matches!(open.get(&scope), Some(Ok(_))) {
            let path = self.path(scope);
            remove(&path)?;
            Folder::create(&path).map_err(|error| failed_at(&path, error))?;
            open.remove(&scope);
        }
        Ok(())
    }

    fn remove(&self, scope: Scope) -> Result<()> {
        let before = self.open.lock().insert(scope, Err(Error::Missing));
        if let Some(Ok(folder)) = before {
            folder.close();
        }
        remove(&self.path(scope))?;
        self.open.lock().remove(&scope);
        Ok(())
    }

    fn generations(&self, tenant: TenantId) -> Result<Vec<Generation>> {
        let path = self.tenant_path(tenant);
        let entries = match fs::read_dir(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(|error| failed_at(&path, error))?,
        };
        let numbers = entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        let mut generations: Vec<_> = numbers.map(Generation).collect();
        generations.sort();
        Ok(generations)
    }
}

/// Runs `work` on the index at `path`. Whatever goes wrong inside Tantivy, which may panic on a
/// damaged file, a rebuild is the cure.
fn guarded<T>(path: &Path, work: impl FnOnce() -> tantivy::Result<T>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(value)) => Ok(value),
        _ if !Folder::is_at(path) => Err(Error::Missing),
        Ok(Err(TantivyError::LockFailure(..))) => {
            Err(failed_at(path, "another process is writing to it"))
        }
        Ok(Err(error)) => Err(Error::Corrupt(error.to_string())),
        Err(_) => Err(Error::Corrupt("its files cannot be read".into())),
    }
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(failed_at(path, error)),
        _ => Ok(()),
    }
}

fn unavailable(error: impl ToString) -> Error {
    Error::Unavailable(error.to_string())
}

fn failed_at(path: &Path, error: impl std::fmt::Display) -> Error {
    unavailable(format!("{}: {error}", path.display()))
}

#[async_trait]
impl Index for Tantivy {
    fn backend(&self) -> SearchBackend {
        SearchBackend::Embedded
    }

    async fn create(&self, scope: Scope) -> Result<()> {
        self.blocking(move |folders| folders.create(scope)).await
    }

    async fn generations(&self, tenant: TenantId) -> Result<Vec<Generation>> {
        self.blocking(move |folders| folders.generations(tenant)).await
    }

    async fn drop_index(&self, scope: Scope) -> Result<()> {
        self.blocking(move |folders| folders.remove(scope)).await
    }

    async fn write(
        &self,
        scope: Scope,
        _: Revision,
        upserts: Vec<Document>,
        deletes: Vec<i64>,
    ) -> Result<()> {
        self.with_folder(scope, move |folder| folder.write(&upserts, &deletes)).await
    }

    async fn publish(&self, scope: Scope, _: Revision, checkpoint: &str) -> Result<()> {
        let checkpoint = checkpoint.to_owned();
        self.with_folder(scope, move |folder| folder.publish(checkpoint)).await
    }

    async fn checkpoint(&self, scope: Scope) -> Result<Option<String>> {
        self.with_folder(scope, |folder| Ok(folder.published().checkpoint.clone())).await
    }

    async fn search(&self, scope: Scope, query: &Query) -> Result<Page> {
        let turn = self.searches.clone().acquire_owned().await.map_err(unavailable)?;
        let query = query.clone();
        self.with_folder(scope, move |folder| {
            let _turn = turn;
            search::search(&folder.published(), &query)
        })
        .await
    }

    async fn scan(&self, scope: Scope, after: Option<i64>) -> Result<Vec<(i64, u64)>> {
        self.with_folder(scope, move |folder| search::scan(&folder.published().searcher, after))
            .await
    }
}
