//! The one error that services return. Lower layers' errors are given their codes here.

use std::fmt::Display;

use sea_orm::{DbErr, RuntimeErr, sqlx};
use serde::Serialize;
use veinway_model::BadRow;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What a program may rely on when a call fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, strum::Display)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    BadInput,
    NotFound,
    AmbiguousName,
    Conflict,
    Unauthenticated,
    Forbidden,
    TooExpensive,
    RateLimited,
    CursorExpired,
    PersistedQueryNotFound,
    Unavailable,
    Internal,
}

/// Safe to show to the caller: internal detail goes to the log only.
#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    #[serde(skip)]
    pub message: String,
    /// The argument or input field at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// What an ambiguous name could mean.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<Candidate>,
    /// What is wrong with a spreadsheet.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<BadRow>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Candidate {
    pub id: String,
    pub qualified_name: String,
    pub source: Option<String>,
}

impl Error {
    pub fn new(code: Code, message: impl Display) -> Self {
        let message = message.to_string();
        Self { code, message, field: None, candidates: Vec::new(), rows: Vec::new() }
    }

    pub fn bad_input(field: &str, message: impl Display) -> Self {
        Self::new(Code::BadInput, format_args!("{field}: {message}")).at(field)
    }

    pub fn not_found(field: &'static str, what: impl Display) -> Self {
        Self::new(Code::NotFound, format_args!("there is no {what}")).at(field)
    }

    pub fn conflict(message: impl Display) -> Self {
        Self::new(Code::Conflict, message)
    }

    pub fn unavailable(message: impl Display) -> Self {
        Self::new(Code::Unavailable, message)
    }

    pub fn internal(cause: impl Display) -> Self {
        tracing::error!("{cause}");
        Self::new(Code::Internal, "an internal error occurred; the server's log has the cause")
    }

    pub fn at(self, field: impl Into<String>) -> Self {
        Self { field: Some(field.into()), ..self }
    }
}

impl From<DbErr> for Error {
    fn from(error: DbErr) -> Self {
        if !may_pass(&error) {
            return Self::internal(error);
        }
        tracing::warn!("the record's database: {error}");
        Self::unavailable("the catalog's database is unreachable or busy; try again")
    }
}

/// Whether the database was away or locked, as opposed to rejecting what we sent.
fn may_pass(error: &DbErr) -> bool {
    let (DbErr::Exec(RuntimeErr::SqlxError(cause)) | DbErr::Query(RuntimeErr::SqlxError(cause))) =
        error
    else {
        return matches!(error, DbErr::Conn(_) | DbErr::ConnectionAcquire(_));
    };
    let sqlx::Error::Database(cause) = &**cause else {
        return matches!(**cause, sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut);
    };
    if let Some(mysql) = cause.try_downcast_ref::<sqlx::mysql::MySqlDatabaseError>() {
        // Too many connections, shutting down, lock time-out, deadlock, killed.
        return [1040, 1053, 1205, 1213, 1927].contains(&mysql.number());
    }
    // SQLite's "busy"; Postgres's connection, rollback, resource, lock and shutdown classes.
    let postgres = ["08", "25P03", "40", "53", "55P03", "57"];
    cause.code().is_some_and(|code| {
        code == "5" || (code.len() == 5 && postgres.iter().any(|class| code.starts_with(class)))
    })
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::internal(error)
    }
}
