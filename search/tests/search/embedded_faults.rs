//! Restarts, and damage to the folder.

use std::{
    fs,
    path::{Path, PathBuf},
};

use tempfile::{TempDir, tempdir};
use veinway_model::Revision;
use veinway_search::{Error, Index, Tantivy};

use crate::{SCOPE, Subject, catalog::table, contract::assert_missing, ids, query};

async fn filled() -> (TempDir, Subject) {
    let folder = tempdir().unwrap();
    let subject = Subject::new(Tantivy::new(folder.path())).await;
    subject.apply(1, vec![table(1, "dwd.orders")], vec![]).await;
    (folder, subject)
}

fn file(root: &Path, ending: &str) -> PathBuf {
    let mut files = fs::read_dir(root.join("1/1")).unwrap().map(|entry| entry.unwrap().path());
    files.find(|file| file.to_string_lossy().ends_with(ending)).unwrap()
}

async fn assert_corrupt_until_rebuilt(index: &dyn Index) {
    assert!(matches!(index.search(SCOPE, &query("orders")).await, Err(Error::Corrupt(_))));
    assert!(matches!(index.publish(SCOPE, Revision(2), "2").await, Err(Error::Corrupt(_))));
    assert_eq!(index.generations(SCOPE.tenant).await, Ok(vec![SCOPE.generation]));
    index.drop_index(SCOPE).await.unwrap();
    index.create(SCOPE).await.unwrap();
    assert_eq!(index.checkpoint(SCOPE).await, Ok(None));
}

#[tokio::test]
async fn a_restart_keeps_exactly_what_the_checkpoint_covers() {
    let (folder, subject) = filled().await;
    subject.index.write(SCOPE, Revision(2), vec![table(2, "dwd.orders")], vec![1]).await.unwrap();
    assert_eq!(subject.find("orders").await, [1]);
    drop(subject);

    let index = Tantivy::new(folder.path());
    assert_eq!(index.checkpoint(SCOPE).await, Ok(Some("1".into())));
    assert_eq!(ids(&index.search(SCOPE, &query("orders")).await.unwrap()), [1]);
}

#[tokio::test]
async fn a_folder_wiped_while_open_is_missing_and_can_be_made_again() {
    let (folder, subject) = filled().await;
    fs::remove_dir_all(folder.path()).unwrap();
    assert_missing(&*subject.index).await;

    subject.index.create(SCOPE).await.unwrap();
    subject.apply(2, vec![table(2, "dwd.orders")], vec![]).await;
    assert_eq!(subject.find("orders").await, [2]);
}

#[tokio::test]
async fn damage_is_found_on_opening() {
    let flip: fn(&Path) = |file| {
        let mut bytes = fs::read(file).unwrap();
        bytes[1] ^= 0x40;
        fs::write(file, bytes).unwrap();
    };
    let empty: fn(&Path) = |file| fs::write(file, "").unwrap();
    let remove: fn(&Path) = |file| fs::remove_file(file).unwrap();
    for (ending, damage) in [
        ("meta.json", empty),
        (".term", flip),
        (".idx", flip),
        (".fast", flip),
        (".fast", empty),
        (".idx", remove),
    ] {
        let (folder, subject) = filled().await;
        drop(subject);
        damage(&file(folder.path(), ending));
        assert_corrupt_until_rebuilt(&Tantivy::new(folder.path())).await;
    }
}

#[tokio::test]
async fn a_file_truncated_while_open_does_not_kill_the_process() {
    let (folder, subject) = filled().await;
    fs::write(file(folder.path(), ".term"), "").unwrap();
    assert_corrupt_until_rebuilt(&*subject.index).await;
}

#[tokio::test]
async fn a_second_writer_is_refused_without_harm() {
    let (folder, subject) = filled().await;
    let refusal = Tantivy::new(folder.path()).publish(SCOPE, Revision(2), "2").await.unwrap_err();
    assert!(matches!(refusal, Error::Unavailable(why) if why.contains("another process")));
    assert_eq!(subject.find("orders").await, [1]);
}
