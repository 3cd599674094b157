//! The subcommands, as a shell runs them.

mod clients;
mod completions;
mod impact;
mod lineage;
mod sheets;

use std::process::Output;

use serde_json::Value;
use tempfile::TempDir;

/// A folder of files.
struct Files(TempDir);

impl Files {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    /// Runs the binary in this folder. `line` is split at spaces.
    async fn run(&self, line: &str) -> Ran {
        let setup = crate::setup();
        setup.command().current_dir(&self.0).args(line.split(' ')).output().await.unwrap().into()
    }
}

#[derive(Debug, PartialEq)]
struct Ran {
    code: i32,
    out: String,
    err: String,
}

impl From<Output> for Ran {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: status.code().unwrap(), out: text(stdout), err: text(stderr) }
    }
}

impl Ran {
    #[track_caller]
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self:#?}");
        self
    }

    /// It could not do its work, and says why.
    #[track_caller]
    fn fails_with(self, words: &str) {
        assert!(self.code == 2 && self.err.contains(words), "expected `{words}` from {self:#?}");
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}
