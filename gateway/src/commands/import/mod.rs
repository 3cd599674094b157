//! `veinway import`: metadata from other tools' files, a module for each kind.

use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Import {}

impl Import {
    pub async fn run(self) -> Result<ExitCode> {
        match self {}
    }
}
