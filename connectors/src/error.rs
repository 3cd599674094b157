//! What can go wrong, in words that are safe to show: none of them holds a password.

use std::{io::ErrorKind, time::Duration};

use sqlx::{error::DatabaseError, mysql::MySqlDatabaseError, postgres::PgDatabaseError};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The URL or a pattern is malformed, or names something that a source may not be.
    #[error("{0}")]
    Invalid(String),
    /// No connection could be made, or it was lost.
    #[error("{0}")]
    Unreachable(String),
    /// The source works, but this statement does not.
    #[error("{0}")]
    Rejected(String),
    /// Postgres would show the query only some rows. Its words name the table, and hold no data.
    #[error(
        "row security hides rows from this login: {0}. Give BYPASSRLS to the source's login or, \
         if a view reads the table, to the view's owner"
    )]
    RowSecurity(String),
    #[error("the query was cancelled after its time limit of {0:?}")]
    TimedOut(Duration),
}

impl Error {
    /// For an error while a statement runs.
    pub(crate) fn of_statement(error: sqlx::Error) -> Self {
        match error.as_database_error() {
            Some(refusal) if is_row_security(refusal) => Self::RowSecurity(cause(&error)),
            Some(refusal) if !is_outage(refusal) => Self::Rejected(cause(&error)),
            _ => Self::Unreachable(format!("lost the source: {}", cause(&error))),
        }
    }

    /// For an error while connecting to `place`.
    pub(crate) fn of_connecting(place: impl std::fmt::Display, error: sqlx::Error) -> Self {
        Self::Unreachable(format!("cannot connect to {place}: {}", cause(&error)))
    }
}

fn cause(error: &sqlx::Error) -> String {
    match error {
        sqlx::Error::Database(error) => error.message().to_owned(),
        sqlx::Error::Io(error) if error.kind() == ErrorKind::UnexpectedEof => {
            "the connection was closed".to_owned()
        }
        sqlx::Error::Io(error) => error.to_string(),
        other => other.to_string(),
    }
}

/// Its code is that of any missing privilege, and its message may be in any language.
fn is_row_security(error: &dyn DatabaseError) -> bool {
    let error = error.try_downcast_ref::<PgDatabaseError>();
    error.is_some_and(|error| error.routine() == Some("check_enable_rls"))
}

/// Whether any other statement would have failed too.
fn is_outage(error: &dyn DatabaseError) -> bool {
    const MYSQL_SHUTDOWN: u16 = 1053;
    const MYSQL_KILLED: u16 = 1927;
    const SQLITE_BUSY: &str = "5";
    if let Some(error) = error.try_downcast_ref::<PgDatabaseError>() {
        // Connection exceptions, and shutdowns.
        error.code().starts_with("08") || error.code().starts_with("57P")
    } else if let Some(error) = error.try_downcast_ref::<MySqlDatabaseError>() {
        matches!(error.number(), MYSQL_SHUTDOWN | MYSQL_KILLED)
    } else {
        error.code().as_deref() == Some(SQLITE_BUSY)
    }
}
