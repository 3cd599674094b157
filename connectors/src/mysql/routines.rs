//! A MySQL server's procedures, functions and triggers.
//!
//! `information_schema` has only their bodies, and `SHOW CREATE` would take a query for each, so the
//! rest of each statement is put together here. A body is hidden from a user who may not see it.

use itertools::Itertools;
use veinway_model::{ObservedRoutine, Path};

use crate::{Error, Patterns, rows::Record, session::Session};

fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

fn path(row: &Record) -> Path {
    Path::new([row.text("db"), row.text("name")])
}

fn key(row: &Record) -> (Path, &str) {
    (path(row), row.text("kind"))
}

/// `scope` is the condition on a database's name.
pub(super) async fn list(
    session: &mut Session,
    scope: &str,
    patterns: &Patterns,
) -> Result<Vec<ObservedRoutine>, Error> {
    let routines = format!(
        "SELECT routine_schema AS db, routine_name AS name, routine_type AS kind,
             dtd_identifier AS result, routine_definition AS body, routine_comment AS comment
         FROM information_schema.routines
         WHERE routine_schema {scope} AND routine_type IN ('PROCEDURE', 'FUNCTION')"
    );
    let parameters = format!(
        "SELECT specific_schema AS db, specific_name AS name, routine_type AS kind,
             parameter_mode AS mode, parameter_name AS parameter, dtd_identifier AS type
         FROM information_schema.parameters
         WHERE specific_schema {scope} AND ordinal_position > 0 ORDER BY ordinal_position"
    );
    let triggers = format!(
        "SELECT event_object_schema AS db, event_object_table AS name, trigger_name AS own_name,
             action_timing AS timing, event_manipulation AS event, action_statement AS body
         FROM information_schema.triggers WHERE trigger_schema {scope}"
    );
    let routines = session.records_if_allowed(&routines).await?;
    let parameters = session.records_if_allowed(&parameters).await?;
    let triggers = session.records_if_allowed(&triggers).await?;

    let parameters = parameters.iter().into_group_map_by(|row| key(row));
    let is_wanted = |row: &&Record| row.optional("body").is_some() && patterns.matches(&path(row));
    let routines = routines.iter().filter(is_wanted);
    let routines =
        routines.map(|row| routine(row, parameters.get(&key(row)).map_or(&[], Vec::as_slice)));
    Ok(routines.chain(triggers.iter().filter(is_wanted).map(trigger)).collect())
}

fn routine(row: &Record, parameters: &[&Record]) -> ObservedRoutine {
    let (kind, body) = (row.text("kind"), row.text("body"));
    let declared = |parameter: &&Record| {
        let mode = if kind == "PROCEDURE" { parameter.text("mode") } else { "" };
        format!("{mode} {} {}", quoted(parameter.text("parameter")), parameter.text("type"))
    };
    let declared = parameters.iter().map(declared).join(", ");
    let result =
        row.optional("result").map(|result| format!(" RETURNS {result}")).unwrap_or_default();
    let name = path(row).parts().iter().map(|part| quoted(part)).join(".");
    let arguments = parameters.iter().map(|parameter| parameter.text("type")).join(", ");
    ObservedRoutine {
        name: ObservedRoutine::callable(&path(row), &arguments),
        sql: format!("CREATE {kind} {name}({}){result}\n{body}", declared.trim()),
        default_database: path(row).parent(),
        comment: row.optional("comment"),
    }
}

fn trigger(row: &Record) -> ObservedRoutine {
    let [timing, event, body] = ["timing", "event", "body"].map(|field| row.text(field));
    let [name, table] = ["own_name", "name"].map(|field| quoted(row.text(field)));
    ObservedRoutine {
        name: ObservedRoutine::trigger(row.text("own_name"), &path(row)),
        sql: format!("CREATE TRIGGER {name} {timing} {event} ON {table} FOR EACH ROW\n{body}"),
        default_database: path(row).parent(),
        comment: None,
    }
}
