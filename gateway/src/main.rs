//! The `veinway` binary: its command line, its configuration and its HTTP server. It must not know
//! SQL or any rule of the domain.

mod access;
mod commands;
mod config;
mod http;
mod rest;
mod serve;
mod store;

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
    /// Print a script that makes a shell complete these commands
    Completions { shell: clap_complete::Shell },
    #[command(flatten)]
    Other(commands::Command),
    /// Make, list and revoke API keys, straight in the store
    Key(store::Key),
    /// Write the whole catalog to a file, while the server runs or not
    Backup(store::Backup),
    /// Fill an empty store, on any of the engines, from a backup
    Restore(store::Restore),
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
    let command = config::apply(Cli::command())?;
    match Cli::from_arg_matches(&command.get_matches())? {
        Cli::Serve(options) => serve::run(*options).await?,
        Cli::Schema => print!("{}", veinway_schema::sdl()),
        Cli::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "veinway", &mut script);
            commands::print(String::from_utf8(script)?.trim_end())?;
        }
        Cli::Key(key) => key.run().await?,
        Cli::Backup(backup) => backup.run().await?,
        Cli::Restore(restore) => restore.run().await?,
        Cli::Other(command) => return command.run().await,
    }
    Ok(ExitCode::SUCCESS)
}
