//! One open index: its writer, and what it last published.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use itertools::chain;
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;
use tantivy::{
    Index, IndexWriter, ReloadPolicy, Result, Searcher, SegmentReader, TantivyError, Term,
    error::DataCorruption, index::SegmentId, indexer::IndexWriterOptions, query::TermSetQuery,
};

use super::{columns::Columns, schema::LAYOUT};
use crate::{Document, index::surviving};

/// What each indexing thread buffers before it writes a segment. It is taken only while writing.
const BUFFER_BYTES: usize = 48 << 20;
const INDEXING_THREADS: usize = 2;

pub struct Folder {
    path: PathBuf,
    index: Index,
    writer: Mutex<Writer>,
    published: RwLock<Arc<Published>>,
}

enum Writer {
    NotYetNeeded,
    Open(Box<IndexWriter>),
    Closed,
}

pub struct Published {
    pub searcher: Searcher,
    pub checkpoint: Option<String>,
    columns: FxHashMap<SegmentId, Arc<Columns>>,
    files: Vec<(PathBuf, Stamp)>,
}

/// A file's length and time of last change.
type Stamp = (u64, SystemTime);

fn stamp(file: &Path) -> Option<Stamp> {
    let metadata = fs::metadata(file).ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

fn damaged(what: String) -> TantivyError {
    DataCorruption::comment_only(what).into()
}

impl Published {
    fn load(index: &Index, path: &Path, earlier: Option<&Self>) -> Result<Arc<Self>> {
        let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
        let searcher = reader.searcher();
        let segments = searcher.segment_readers().iter().map(|s| s.segment_id().uuid_string());
        let files = segments
            .flat_map(|id| ["term", "idx", "fast"].map(|kind| path.join(format!("{id}.{kind}"))))
            .filter_map(|file| stamp(&file).map(|stamp| (file, stamp)))
            .collect();
        let mut columns = FxHashMap::default();
        for segment in searcher.segment_readers() {
            let id = segment.segment_id();
            let open = earlier.and_then(|earlier| earlier.columns.get(&id)).cloned();
            columns.insert(id, open.map_or_else(|| Columns::open(segment).map(Arc::new), Ok)?);
        }
        Ok(Arc::new(Self { searcher, checkpoint: index.load_metas()?.payload, columns, files }))
    }

    pub fn segments(&self) -> impl Iterator<Item = (&SegmentReader, &Columns)> {
        let segments = self.searcher.segment_readers().iter();
        segments.map(|segment| (segment, &*self.columns[&segment.segment_id()]))
    }
}

impl Folder {
    pub fn is_at(path: &Path) -> bool {
        path.join("meta.json").exists()
    }

    pub fn create(path: &Path) -> Result<()> {
        fs::create_dir_all(path)?;
        Index::create_in_dir(path, LAYOUT.schema.clone()).map(drop)
    }

    pub fn open(path: &Path) -> Result<Self> {
        let index = Index::open_in_dir(path)?;
        if index.schema() != LAYOUT.schema {
            return Err(damaged("another version of Veinway built it".into()));
        }
        if let Some(file) = index.validate_checksum()?.iter().next() {
            return Err(damaged(format!("{} fails its checksum", file.display())));
        }
        let published = RwLock::new(Published::load(&index, path, None)?);
        Ok(Self { path: path.into(), index, writer: Mutex::new(Writer::NotYetNeeded), published })
    }

    /// Notices a wipe, which open files would hide, and a file changed in place, which would kill
    /// the process if it were read through its memory map. One that a merge removed is harmless.
    pub fn check(&self) -> Result<()> {
        if !Self::is_at(&self.path) {
            return Err(damaged("it was wiped".into()));
        }
        for (file, known) in &self.published().files {
            if stamp(file).is_some_and(|now| now != *known) {
                return Err(damaged(format!("{} was changed", file.display())));
            }
        }
        Ok(())
    }

    pub fn published(&self) -> Arc<Published> {
        self.published.read().clone()
    }

    fn with_writer(&self, work: impl FnOnce(&mut IndexWriter) -> Result<()>) -> Result<()> {
        let mut writer = self.writer.lock();
        if matches!(*writer, Writer::NotYetNeeded) {
            let options = IndexWriterOptions::builder()
                .memory_budget_per_thread(BUFFER_BYTES)
                .num_worker_threads(INDEXING_THREADS)
                .num_merge_threads(2)
                .build();
            *writer = Writer::Open(Box::new(self.index.writer_with_options(options)?));
        }
        match &mut *writer {
            Writer::Open(writer) => work(writer),
            _ => Err(damaged("it is being dropped".into())),
        }
    }

    pub fn write(&self, upserts: &[Document], deletes: &[i64]) -> Result<()> {
        let ids = chain!(upserts.iter().map(|document| document.id), deletes.iter().copied());
        // One deletion for the batch: Tantivy holds each in memory and tries it on every segment.
        let replaced = TermSetQuery::new(ids.map(|id| Term::from_field_i64(LAYOUT.id, id)));
        self.with_writer(|writer| {
            writer.delete_query(Box::new(replaced))?;
            for document in surviving(upserts, deletes) {
                writer.add_document(LAYOUT.encode(document))?;
            }
            Ok(())
        })
    }

    pub fn publish(&self, checkpoint: String) -> Result<()> {
        self.with_writer(|writer| {
            let mut commit = writer.prepare_commit()?;
            commit.set_payload(&checkpoint);
            commit.commit()?;
            let published = Published::load(&self.index, &self.path, Some(&self.published()))?;
            *self.published.write() = published;
            Ok(())
        })
    }

    /// Returns once nothing writes to the folder any more.
    pub fn close(&self) {
        if let Writer::Open(writer) = std::mem::replace(&mut *self.writer.lock(), Writer::Closed) {
            // A failed merge is of no concern in a folder that is about to go.
            let _ = writer.wait_merging_threads();
        }
    }
}
