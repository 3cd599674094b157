//! Takes the SQL out of what holds it: a shell script, a template, a notebook or a client's script.
//! Nothing here knows SQL's grammar, and nothing is ever run.

mod client;
mod commands;
mod notebook;
mod shell;
mod template;

use std::collections::BTreeMap;

use veinway_model::{Diagnostic, DiagnosticKind, SqlDialect};

pub use self::notebook::is_notebook;
pub use self::shell::runs_sql;
pub(crate) use self::template::holds_value;
use crate::source::{Lines, Source};
use crate::{Options, TooLarge};

/// The SQL that one client sends over one connection.
pub(crate) struct Session {
    pub dialect: SqlDialect,
    pub database: Option<String>,
    pub variables: BTreeMap<String, String>,
    /// No statement, quote or block runs on from one to the next.
    pub batches: Vec<Source>,
    /// It is an earlier session again, with other branches of its template.
    pub is_variant: bool,
    /// It was put together from guesses, so it may not parse though the script is sound.
    pub is_guessed: bool,
}

/// What was left out, and why.
#[derive(Default)]
pub(crate) struct Notes(pub Vec<Diagnostic>);

impl Notes {
    fn add(&mut self, kind: DiagnosticKind, line: u32, message: String) {
        self.0.push(Diagnostic { kind, message, line: Some(line), column: Some(1) });
    }

    fn untraced(&mut self, line: u32, what: &str) {
        self.add(DiagnosticKind::Unsupported, line, format!("{what} is not traced"));
    }
}

pub(crate) fn is_shell_script(text: &str) -> bool {
    text.trim_start().starts_with("#!")
}

pub(crate) fn open(
    text: &str,
    options: &Options,
    notes: &mut Notes,
) -> Result<Vec<Session>, TooLarge> {
    let whole = Source { text: text.into(), lines: Lines::default() };
    let (renderings, is_guessed) = template::render(whole, &options.variables, notes)?;
    let mut sessions = Vec::new();
    for (index, source) in renderings.into_iter().enumerate() {
        let found = if options.is_shell || is_shell_script(text) {
            shell::sessions(&source, options, notes)?
        } else {
            vec![Session {
                dialect: options.dialect,
                database: None,
                variables: options.variables.clone(),
                batches: notebook::cells(source, notes),
                is_variant: false,
                is_guessed: false,
            }]
        };
        for mut session in found {
            session.is_variant |= index > 0;
            session.is_guessed |= is_guessed;
            client::follow_commands(&mut session, notes)?;
            sessions.push(session);
        }
    }
    Ok(sessions)
}
