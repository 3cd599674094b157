//! Reads a dbt project's artifacts, and sends a gateway the part of them that it needs.

use std::{
    fs::File,
    io::{self, BufWriter},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use flate2::{Compression, write::GzEncoder};
use indicatif::ProgressBar;
use serde::de::DeserializeOwned;
use veinway_dbt::{Artifacts, Fault, MAX_BYTES};
use veinway_model::input::DbtImportOptions;

use crate::commands::{client::Server, files, output::Output};

#[derive(Args)]
pub struct Dbt {
    /// The folder with manifest.json, and with catalog.json and run_results.json if there are any
    #[arg(value_name = "TARGET_DIR")]
    target: PathBuf,
    /// The source that holds the project's tables. By default they may be in any
    #[arg(long, value_name = "NAME")]
    source: Option<String>,
    /// Stands in for the project's own name. An import replaces the last one of the same name
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Read the tests' results from this file, saved before `dbt docs generate` replaced them
    #[arg(long, value_name = "FILE")]
    run_results: Option<PathBuf>,
    /// Let the import remove most of the project's tables
    #[arg(long)]
    allow_mass_delete: bool,
    #[command(flatten)]
    server: Server,
    #[command(flatten)]
    output: Output,
}

impl Dbt {
    pub async fn run(self) -> Result<ExitCode> {
        let mut body = BufWriter::new(GzEncoder::new(Vec::new(), Compression::fast()));
        serde_json::to_writer(&mut body, &self.artifacts()?)?;
        let body = body.into_inner().map_err(|error| error.into_error())?.finish()?;
        let Self { source, project, allow_mass_delete, server, output, .. } = self;
        let options = DbtImportOptions { source, project, allow_mass_delete };
        server.upload("v1/import/dbt", &options, body).await?.report(&output)
    }

    fn artifacts(&self) -> Result<Artifacts> {
        let present = |name: &str| Some(self.target.join(name)).filter(|file| file.exists());
        let manifest = present("manifest.json").with_context(|| {
            let target = self.target.display();
            format!("there is no manifest.json in {target}; give the project's `target` folder")
        })?;
        let run_results = self.run_results.clone().or_else(|| present("run_results.json"));
        let mut artifacts = Artifacts {
            manifest: read(&manifest)?,
            catalog: present("catalog.json").as_deref().map(read).transpose()?,
            run_results: run_results.as_deref().map(read).transpose()?,
        };
        for model in artifacts.microbatches() {
            let folder = self.target.join(&model.folder);
            let batch = latest_batch(&folder)
                .with_context(|| format!("cannot read {}", folder.display()))?;
            if let Some(file) = batch {
                model.set_sql(files::read(&file)?);
            }
        }
        Ok(artifacts)
    }
}

/// The one that was compiled last, since those of earlier runs stay in the folder.
fn latest_batch(folder: &Path) -> io::Result<Option<PathBuf>> {
    if !folder.is_dir() {
        return Ok(None);
    }
    let mut latest = None;
    for entry in folder.read_dir()? {
        let file = entry?.path();
        if file.extension().is_some_and(|extension| extension == "sql") {
            latest = latest.max(Some((file.metadata()?.modified()?, file)));
        }
    }
    Ok(latest.map(|(_, file)| file))
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let name = path.display();
    let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
    let length = file.metadata()?.len();
    ensure!(length <= MAX_BYTES, "{name}: {}", Fault::TooLarge);
    let bar = ProgressBar::new(length);
    let artifact = veinway_dbt::read(&mut bar.wrap_read(file));
    bar.finish_and_clear();
    artifact.map_err(|fault| anyhow!("{name}: {fault}"))
}
