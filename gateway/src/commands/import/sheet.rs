//! `veinway import terms` and `veinway import dictionary`.

use std::{fs::File, io::Read, path::PathBuf, process::ExitCode, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use clap::Args;
use indicatif::ProgressBar;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use veinway_model::{BadRow, MAX_SHEET_BYTES, SheetChange};

use crate::commands::{
    client::{Refusal, Server},
    output::{Output, plain, shortened, table},
};

const SHOWN_CHARS: usize = 40;

#[derive(Args)]
pub struct Sheet {
    /// A CSV or .xlsx file
    file: PathBuf,
    /// Check everything and say what would change, but change nothing
    #[arg(long)]
    dry_run: bool,
    /// Let an empty cell remove a value, and a list lose the names that its cell leaves out
    #[arg(long)]
    replace: bool,
    /// Let exported rows also replace what has changed in the catalog since their export
    #[arg(long)]
    overwrite: bool,
    /// Create the owners, tags and terms that cells name and the catalog lacks
    #[arg(long)]
    create_labels: bool,
    /// A CSV file's encoding, like gbk or windows-1252, if it is not UTF-8
    #[arg(long)]
    encoding: Option<String>,
    /// Which sheet of a workbook, if several have the right headings
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    #[command(flatten)]
    server: Server,
    #[command(flatten)]
    output: Output,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    row_count: usize,
    changed_row_count: usize,
    unedited_row_count: usize,
    changes: Vec<SheetChange>,
    created_labels: Vec<String>,
    kept_count: usize,
    ignored_columns: Vec<String>,
    #[serde(default)]
    dry_run: bool,
}

impl Sheet {
    /// `field` is the mutation that reads this kind of sheet.
    pub async fn run(self, field: &str) -> Result<ExitCode> {
        let key = format!("{:x}", rand::random::<u128>());
        let input = json!({
            "file": { "base64": BASE64_STANDARD.encode(self.read()?) },
            "encoding": self.encoding,
            "sheet": self.sheet,
            "replace": self.replace,
            "overwrite": self.overwrite,
            "createLabels": self.create_labels,
            "progressKey": key,
        });
        let import = format!(
            "mutation($input: SheetInput!, $dryRun: Boolean!) {{
                answer: {field}(input: $input, dryRun: $dryRun) {{ rowCount changedRowCount uneditedRowCount keptCount
                    createdLabels ignoredColumns changes {{ row name field before after }} }} }}"
        );
        let (variables, bar) =
            (json!({ "input": input, "dryRun": self.dry_run }), ProgressBar::no_length());
        let answer = tokio::select! {
            answer = self.server.ask::<Report>(&import, variables) => answer,
            () = self.follow(&key, &bar), if !bar.is_hidden() => unreachable!("it never ends"),
        };
        bar.finish_and_clear();

        let report = match answer.map_err(anyhow::Error::downcast::<Refusal>) {
            Ok(report) => Report { dry_run: self.dry_run, ..report },
            Err(Ok(refusal)) => return self.refused(refusal),
            Err(Err(error)) => return Err(error),
        };
        self.output.print(&report, || report.summary())?;
        Ok(ExitCode::SUCCESS)
    }

    fn read(&self) -> Result<Vec<u8>> {
        let (mut bytes, name) = (Vec::new(), self.file.display());
        File::open(&self.file)
            .and_then(|file| file.take(MAX_SHEET_BYTES as u64 + 1).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read {name}"))?;
        let is_within = bytes.len() <= MAX_SHEET_BYTES;
        ensure!(is_within, "{name}: has over {MAX_SHEET_BYTES} bytes, which is the limit");
        Ok(bytes)
    }

    async fn follow(&self, key: &str, bar: &ProgressBar) {
        loop {
            tokio::time::sleep(Duration::from_millis(200)).await;
            let query = "query($key: String!) {
                answer: importProgress(progressKey: $key) { done total } }";
            let seen: Value =
                self.server.ask(query, json!({ "key": key })).await.unwrap_or_default();
            if let (Some(done), Some(total)) = (seen["done"].as_u64(), seen["total"].as_u64()) {
                bar.set_length(total);
                bar.set_position(done);
            }
        }
    }

    fn refused(&self, refusal: Refusal) -> Result<ExitCode> {
        let (name, rows) = (self.file.display(), &refusal.extensions.rows);
        if rows.is_empty() {
            let cause = refusal.message.strip_prefix("file: ");
            let located = cause.map(|cause| anyhow!("{name}: {}", plain(cause)));
            return Err(located.unwrap_or_else(|| refusal.into()));
        }
        self.output.print(&json!({ "badRows": rows }), || {
            let line = |bad: &BadRow| format!("{name}, row {}: {}", bad.row, plain(&bad.message));
            let lines = rows.iter().map(line).join("\n");
            format!("{lines}\nNothing was imported. Bad rows: {}", rows.len())
        })?;
        Ok(ExitCode::FAILURE)
    }
}

impl Report {
    fn summary(&self) -> String {
        let short = |text| shortened(text, SHOWN_CHARS);
        let mut lines = Vec::new();
        if !self.changes.is_empty() {
            let rows =
                self.changes.iter().map(|SheetChange { row, name, field, before, after }| {
                    [row.to_string(), name.clone(), field.clone(), short(before), short(after)]
                });
            lines.push(table(&["Row", "Name", "Field", "Before", "After"], rows));
        }
        for (what, names) in
            [("New labels", &self.created_labels), ("Ignored columns", &self.ignored_columns)]
        {
            lines.extend(
                (!names.is_empty()).then(|| format!("{what}: {}", plain(&names.join(", ")))),
            );
        }
        if self.kept_count > 0 {
            let kept = self.kept_count;
            lines.push(format!(
                "Values that the file leaves out: {kept} kept (--replace removes them)"
            ));
        }
        let ending = if self.dry_run { "would change (a dry run)" } else { "changed" };
        lines.push(format!("{} of {} rows {ending}", self.changed_row_count, self.row_count));
        lines.join("\n")
    }
}
