//! The files that the subcommands are given.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use itertools::Itertools;
use veinway_model::SqlDialect;
use walkdir::WalkDir;

/// How to read SQL.
#[derive(Args)]
pub struct SqlOptions {
    /// The SQL dialect, like hive, spark, postgres or mysql
    #[arg(long, value_parser = super::one_of::<SqlDialect>(), ignore_case = true)]
    pub dialect: Option<SqlDialect>,
    /// What qualifies a bare table name: the database or, in Postgres and T-SQL, the schema
    #[arg(long, value_name = "NAME")]
    pub default_database: Option<String>,
}

/// The text of a UTF-8 file, without its byte order mark and with `\n` ending each line.
pub fn read(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    // UTF-16 that has only ASCII in it is valid UTF-8, but for its NULs.
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.with_context(|| format!("{} is not UTF-8; save it as that", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// The file itself, or the `.sql` and `.hql` files at any depth in a folder, in order of name.
pub fn sql_files(path: &Path) -> Result<Vec<PathBuf>> {
    let is_hidden = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b".");
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name())) {
        let entry = entry?;
        let extension = entry.path().extension().unwrap_or_default();
        let is_sql = ["sql", "hql"].iter().any(|known| extension.eq_ignore_ascii_case(known));
        if !entry.file_type().is_dir() && (is_sql || entry.depth() == 0) {
            files.push(entry.into_path());
        }
    }
    ensure!(!files.is_empty(), "there is no .sql or .hql file in {}", path.display());
    Ok(files)
}

pub fn all_sql_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let files: Vec<_> = paths.iter().map(|path| sql_files(path)).flatten_ok().try_collect()?;
    Ok(files.into_iter().unique().collect())
}

/// A job's name: its file's path from the folder of jobs, without the extension.
pub fn job_name(from_folder: &Path) -> String {
    from_folder.with_extension("").iter().map(|part| part.to_string_lossy()).join("/")
}
