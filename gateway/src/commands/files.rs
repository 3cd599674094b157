//! The files that the subcommands are given.

use std::{
    collections::BTreeMap,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use encoding_rs::{Encoding, UTF_8};
use itertools::Itertools;
use serde_json::{Value, json};
use veinway_lineage::{is_notebook, runs_sql};
use veinway_model::SqlDialect;
use walkdir::WalkDir;

/// The path that stands for standard input.
pub const STDIN: &str = "-";

const SQL: &[&str] = &["sql", "hql"];
/// Those that the tools of Oracle, Postgres and Teradata give their scripts.
const OTHER_SQL: &[&str] = &["ddl", "pks", "pkb", "pls", "prc", "fnc", "trg", "pgsql", "bteq"];
const SHELL: &[&str] = &["sh", "bash"];
const NOTEBOOKS: &[&str] = &["py", "scala"];

/// How to read SQL.
#[derive(Args)]
pub struct SqlOptions {
    /// The SQL dialect, like hive, spark, postgres or mysql
    #[arg(long, value_parser = super::one_of::<SqlDialect>(), ignore_case = true)]
    pub dialect: Option<SqlDialect>,
    /// What qualifies a bare table name: the database or, in Postgres and T-SQL, the schema
    #[arg(long, value_name = "NAME")]
    pub default_database: Option<String>,
    /// The value of a variable in the SQL, such as `{{ NAME }}` or `${NAME}`. May be repeated
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = variable)]
    variables: Vec<(String, String)>,
    /// The encoding of the files that have no byte order mark, like gbk or utf-16le
    #[arg(long, value_name = "NAME", default_value = "utf-8", value_parser = encoding)]
    encoding: &'static Encoding,
}

fn variable(text: &str) -> Result<(String, String)> {
    let parts = text.split_once('=').filter(|(name, _)| !name.is_empty());
    parts.map(|(name, value)| (name.into(), value.into())).context("write it as NAME=VALUE")
}

fn encoding(name: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(name.as_bytes()).context("no encoding has this name")
}

impl SqlOptions {
    /// Of two values for one name, the later stands.
    pub fn variables(&self) -> BTreeMap<String, String> {
        self.variables.iter().cloned().collect()
    }

    /// The same, as the API takes them.
    pub fn variables_as_input(&self) -> Value {
        self.variables()
            .iter()
            .map(|(name, value)| json!({ "name": name, "value": value }))
            .collect()
    }

    /// The text of a script, with `\n` ending each line. A byte order mark overrides `--encoding`.
    pub fn read(&self, path: &Path) -> Result<String> {
        let bytes = bytes_of(path)?;
        let (text, encoding, is_damaged) = self.encoding.decode(&bytes);
        // UTF-16 that has only ASCII in it is valid UTF-8, but for its NULs.
        ensure!(
            !is_damaged && !text.contains('\0'),
            "{} is not {}; name its encoding with --encoding",
            path.display(),
            encoding.name()
        );
        Ok(with_plain_line_ends(&text))
    }
}

fn bytes_of(path: &Path) -> Result<Vec<u8>> {
    let read = if path == Path::new(STDIN) {
        let mut bytes = Vec::new();
        std::io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        std::fs::read(path)
    };
    read.with_context(|| format!("cannot read {}", path.display()))
}

fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The text of a UTF-8 file, without its byte order mark and with `\n` ending each line.
pub fn read(path: &Path) -> Result<String> {
    let text = String::from_utf8(bytes_of(path)?).ok().filter(|text| !text.contains('\0'));
    let text = text.with_context(|| format!("{} is not UTF-8; save it as that", path.display()))?;
    Ok(with_plain_line_ends(text.trim_start_matches('\u{feff}')))
}

fn has_extension(path: &Path, known: &[&str]) -> bool {
    path.extension().is_some_and(|own| known.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

pub fn is_shell(path: &Path) -> bool {
    has_extension(path, SHELL)
}

/// Whether a file in a folder is a script. Most shell and Python files have nothing to do with SQL.
fn is_script(path: &Path) -> Result<bool> {
    let holds =
        |test: fn(&str) -> bool| Ok(test(&with_plain_line_ends(&UTF_8.decode(&bytes_of(path)?).0)));
    match () {
        () if is_shell(path) => holds(runs_sql),
        () if has_extension(path, NOTEBOOKS) => holds(is_notebook),
        () => Ok(has_extension(path, SQL) || has_extension(path, OTHER_SQL)),
    }
}

/// The file itself, or the scripts at any depth in a folder. They come in order of name, with
/// numbers by their value, so that the migration `V2` comes before `V10`.
pub fn sql_files(path: &Path) -> Result<Vec<PathBuf>> {
    if path == Path::new(STDIN) {
        return Ok(vec![path.into()]);
    }
    let is_hidden = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b".");
    let walk = WalkDir::new(path).follow_links(true).sort_by(|a, b| {
        // Flyway's `V1__a` comes before `V1.1__b` and `V1_1__b`.
        let [a, b] = [a, b].map(|entry| entry.file_name().to_string_lossy().replacen("__", " ", 1));
        alphanumeric_sort::compare_str(a, b)
    });
    let mut files = Vec::new();
    for entry in
        walk.into_iter().filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name()))
    {
        let entry = entry?;
        if !entry.file_type().is_dir() && (entry.depth() == 0 || is_script(entry.path())?) {
            files.push(entry.into_path());
        }
    }
    ensure!(!files.is_empty(), "there is no .sql file or other script in {}", path.display());
    Ok(files)
}

pub fn all_sql_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let files: Vec<_> = paths.iter().map(|path| sql_files(path)).flatten_ok().try_collect()?;
    Ok(files.into_iter().unique().collect())
}

/// A job's name: its file's path from the folder of jobs, without the extension. `load.sh` beside
/// `load.sql` keeps its own, and so does a package's specification beside its body.
pub fn job_name(folder: &Path, from_folder: &Path) -> String {
    let file = folder.join(from_folder);
    let is_beside = |extension: &&str| {
        !has_extension(&file, &[extension]) && file.with_extension(extension).exists()
    };
    let keeps_extension = !has_extension(&file, SQL) && SQL.iter().chain(&["pkb"]).any(is_beside);
    let name = if keeps_extension { from_folder.into() } else { from_folder.with_extension("") };
    name.iter().map(|part| part.to_string_lossy()).join("/")
}
