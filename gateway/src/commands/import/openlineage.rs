//! Sends files of OpenLineage events to a gateway, in batches.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    mem::take,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use indicatif::ProgressBar;
use reqwest::StatusCode;
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::{Value, value::RawValue};

use crate::{
    commands::{
        client::Server,
        files,
        output::{Output, plain},
    },
    http::MAX_BODY_BYTES,
};

const EVENTS_PER_BATCH: usize = 500;
/// The most that a batch's events may take, with their commas and brackets.
const BATCH_BYTES: usize = MAX_BODY_BYTES - 2;

#[derive(Args)]
pub struct OpenLineage {
    /// Files with an event on each line, or with one event or an array of them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    server: Server,
    #[command(flatten)]
    output: Output,
}

#[derive(Default, Serialize)]
struct Tally {
    imported: usize,
    refused: Vec<Fault>,
    /// Facets that were left out of imported events.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ignored: Vec<Fault>,
}

#[derive(Serialize)]
struct Fault {
    file: PathBuf,
    #[serde(flatten)]
    place: Place,
    reason: String,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Place {
    line: usize,
    /// Its number in an array, from 1, since a whole array may be on one line.
    item: Option<usize>,
}

impl From<usize> for Place {
    fn from(line: usize) -> Self {
        Self { line, item: None }
    }
}

#[derive(Default, Deserialize)]
struct Outcome {
    failed_events: Vec<EventFault>,
    #[serde(default)]
    ignored_facets: Vec<EventFault>,
}

#[derive(Deserialize)]
struct EventFault {
    index: usize,
    reason: String,
    #[serde(default)]
    retriable: bool,
}

/// One file's events on their way.
struct Sender<'a> {
    server: &'a Server,
    file: &'a Path,
    bar: &'a ProgressBar,
    tally: &'a mut Tally,
    /// The events of the next batch with commas between, and the place of each.
    batch: String,
    places: Vec<Place>,
}

impl OpenLineage {
    pub async fn run(self) -> Result<ExitCode> {
        let mut bytes = 0;
        for file in &self.files {
            bytes += file.metadata().with_context(|| unreadable(file))?.len();
        }
        let (server, bar, mut tally) = (&self.server, &ProgressBar::new(bytes), Tally::default());
        for file in &self.files {
            let (batch, places) = Default::default();
            Sender { server, file, bar, tally: &mut tally, batch, places }.send_file().await?;
        }
        bar.finish_and_clear();
        tally.refused.sort_by(|a, b| (&a.file, a.place).cmp(&(&b.file, b.place)));
        for (faults, verdict) in [(&tally.ignored, "ignored "), (&tally.refused, "")] {
            for Fault { file, place: Place { line, item }, reason } in faults {
                let item = item.map(|item| format!("event {item}: ")).unwrap_or_default();
                eprintln!("{}:{line}: {item}{verdict}{}", file.display(), plain(reason));
            }
        }
        let summary =
            || format!("Imported {} events; refused {}", tally.imported, tally.refused.len());
        self.output.print(&tally, summary)?;
        Ok(if tally.refused.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// Whether a first line is only the start of something: JSON on several lines, or UTF-16.
fn goes_on(line: &str) -> bool {
    line.contains('\0') || serde_json::from_str::<IgnoredAny>(line).is_err_and(|end| end.is_eof())
}

fn unreadable(file: &Path) -> String {
    format!("cannot read {}", file.display())
}

impl Sender<'_> {
    /// A file with an event on each line is never held whole, and a bad line stops no other.
    async fn send_file(&mut self) -> Result<()> {
        let file = self.file;
        let lines =
            BufReader::new(File::open(file).with_context(|| unreadable(file))?).split(b'\n');
        let mut has_begun = false;
        for (number, line) in (1..).zip(lines) {
            let line = line.with_context(|| unreadable(file))?;
            self.bar.inc(line.len() as u64 + 1);
            let text =
                std::str::from_utf8(&line).map(|text| text.trim_start_matches('\u{feff}').trim());
            match text {
                Ok("") => continue,
                Ok(text) if has_begun || !goes_on(text) => self.add_all(text, number).await?,
                Err(_) if has_begun => self.refuse(number, "is not UTF-8".into()),
                _ => {
                    self.add_all(&files::read(file)?, 1).await?;
                    break;
                }
            }
            has_begun = true;
        }
        ensure!(has_begun || !files::read(file)?.trim().is_empty(), "{} is empty", file.display());
        self.send_batch().await
    }

    /// Adds the events and arrays of events in `text`, which begins on line `first`.
    async fn add_all(&mut self, text: &str, first: usize) -> Result<()> {
        let (mut line, mut counted) = (first, 0);
        for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
            let value = match value {
                Ok(value) => value,
                Err(cause) => {
                    let words = cause.to_string();
                    let words = words.split(" at line ").next().unwrap_or_default();
                    let reason = format!("is not JSON: {words}, at column {}", cause.column());
                    self.refuse(first + cause.line().saturating_sub(1), reason);
                    break;
                }
            };
            let is_array = value.get().starts_with('[');
            let events = if is_array { serde_json::from_str(value.get())? } else { vec![value] };
            for (item, event) in (1..).zip(events) {
                let offset = event.get().as_ptr().addr() - text.as_ptr().addr();
                line += text[counted..offset].matches('\n').count();
                counted = offset;
                self.add(event.get(), Place { line, item: is_array.then_some(item) }).await?;
            }
        }
        Ok(())
    }

    async fn add(&mut self, event: &str, place: Place) -> Result<()> {
        if event.len() > BATCH_BYTES {
            self.refuse(
                place,
                format!("has {} bytes, and the limit is {BATCH_BYTES}", event.len()),
            );
            return Ok(());
        }
        if self.places.len() == EVENTS_PER_BATCH || self.batch.len() + event.len() >= BATCH_BYTES {
            self.send_batch().await?;
        }
        self.batch.extend([if self.places.is_empty() { "" } else { "," }, event]);
        self.places.push(place);
        Ok(())
    }

    fn refuse(&mut self, place: impl Into<Place>, reason: String) {
        self.tally.refused.push(Fault { file: self.file.into(), place: place.into(), reason });
    }

    async fn send_batch(&mut self) -> Result<()> {
        let (batch, places) = (take(&mut self.batch), take(&mut self.places));
        let Some(Place { line: first, .. }) = places.first() else { return Ok(()) };
        let stopped =
            format!("stopped at {}:{first}; importing again is harmless", self.file.display());
        let outcome = self.post(format!("[{batch}]")).await.context(stopped)?;
        self.tally.imported += places.len().saturating_sub(outcome.failed_events.len());
        let placed = |EventFault { index, reason, .. }| {
            let place = places.get(index).copied().unwrap_or_default();
            Fault { file: self.file.into(), place, reason }
        };
        self.tally.refused.extend(outcome.failed_events.into_iter().map(placed));
        self.tally.ignored.extend(outcome.ignored_facets.into_iter().map(placed));
        Ok(())
    }

    async fn post(&self, batch: String) -> Result<Outcome> {
        let response = self.server.post("api/v1/lineage/batch", batch).await?;
        let status = response.status();
        if status == StatusCode::NO_CONTENT {
            return Ok(Outcome::default());
        }
        let strange = || format!("the server answered {status}, but not as a Veinway gateway");
        let reply: Value = response.json().await.with_context(strange)?;
        if let Some(message) = reply["message"].as_str() {
            bail!("{}", plain(message));
        }
        let outcome = Outcome::deserialize(&reply).with_context(strange)?;
        match outcome.failed_events.iter().find(|event| event.retriable) {
            Some(event) => bail!("{}", plain(&event.reason)),
            None => Ok(outcome),
        }
    }
}
