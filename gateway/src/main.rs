//! The `veinway` binary: its command line, its configuration and its HTTP server. It must not know
//! SQL or any rule of the domain.

mod commands;
mod http;
mod serve;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// One GraphQL schema for a company's tables, lineage, glossary, tags and data quality.
#[derive(Parser)]
#[command(name = "veinway", version)]
enum Cli {
    /// Run the gateway
    Serve(Box<serve::Options>),
    /// Print the GraphQL schema
    Schema,
    #[command(flatten)]
    Other(commands::Command),
}

#[tokio::main]
async fn main() -> ExitCode {
    run().await.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        // As for a usage error. 1 is kept for a check that ran and found a fault.
        ExitCode::from(2)
    })
}

async fn run() -> anyhow::Result<ExitCode> {
    let command = serve::with_config_file(Cli::command())?;
    match Cli::from_arg_matches(&command.get_matches())? {
        Cli::Serve(options) => serve::run(*options).await?,
        Cli::Schema => print!("{}", veinway_schema::sdl()),
        Cli::Other(command) => return command.run().await,
    }
    Ok(ExitCode::SUCCESS)
}
