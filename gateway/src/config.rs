//! The `--config` file. Each setting is an option, a `VEINWAY_*` variable and a TOML key, in that
//! order of precedence.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Command;

/// Makes the values in the file, if one is given, the defaults of the subcommand that is being run.
pub fn apply(mut cli: Command) -> Result<Command> {
    let given = cli.clone().ignore_errors(true).try_get_matches().unwrap_or_default();
    let Some((name, options)) = given.subcommand() else { return Ok(cli) };
    let Ok(Some(file)) = options.try_get_one::<PathBuf>("config") else { return Ok(cli) };
    let text = fs::read_to_string(file)
        .with_context(|| format!("--config: reading {}", file.display()))?;
    // The parser's own message quotes the line, which may hold a password.
    let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
        let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
        anyhow!("{}, line {line}: {}", file.display(), error.message())
    })?;
    for (key, value) in table {
        let id = key.replace('-', "_");
        let takes = |command: &str| {
            cli.find_subcommand(command)
                .is_some_and(|command| command.get_arguments().any(|option| option.get_id() == &id))
        };
        ensure!(
            takes("serve"),
            "{}: `{key}` is not a setting; `veinway serve --help` lists them",
            file.display()
        );
        if takes(name) {
            let values = value.as_array().cloned().unwrap_or_else(|| vec![value]);
            let values = values
                .iter()
                .map(|value| value.as_str().map_or_else(|| value.to_string(), Into::into));
            cli = cli.mut_subcommand(name, |command| {
                command.mut_arg(&id, |option| {
                    // A value from the file may be a secret, which `--help` must not show.
                    let is_hidden = option.get_action().takes_values();
                    option.default_values(values).hide_default_value(is_hidden)
                })
            });
        }
    }
    Ok(cli)
}
