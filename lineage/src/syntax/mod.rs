//! SQL text to [`tree`]. Nothing here knows a table's columns.
//!
//! sqlparser supplies the tokenizer, the token cursor and the operator grammar. Its statement grammar
//! has no hooks inside a query and lacks much of Hive and Flink, so clauses and operands are read
//! here, by one grammar for all dialects, straight into the little that tracing needs.

mod alter;
mod block;
mod boundary;
mod call;
mod change;
mod columns;
mod control;
mod create;
mod cursor;
mod declare;
mod dynamic;
mod files;
mod fragment;
mod from;
mod generator;
mod hooks;
mod insert;
mod invoke;
mod lambda;
mod lexer;
mod lexicon;
mod literal;
mod named;
mod omission;
mod operand;
mod pipe;
mod procedural;
mod query;
mod reader;
mod reshape;
mod routine;
mod select;
mod session;
mod state;
mod statement;
mod stream;
mod structs;
mod tables;
mod text;
mod tokens;
pub mod tree;
mod trigger;

use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use veinway_model::{Path, SqlDialect};

pub(crate) use self::reader::is_among;
use self::state::{Context, State};
pub use self::tables::TableNames;
pub(crate) use self::text::is_one_variable;
pub use self::tokens::is_templated;
use self::tree::{Position, Statement, StatementKind, is_same_routine};
use crate::container::{self, Notes, Session};
use crate::name::Name;
use crate::script::Shared;
use crate::{Options, Script, TooLarge};

pub fn parse(text: &str, options: &Options, max_bytes: usize) -> Result<Script, TooLarge> {
    let mut notes = Notes::default();
    let sessions = container::open(text, options, &mut notes)?;
    // A shell script's client says which dialect it speaks.
    let dialect = sessions.first().map_or(options.dialect, |first| first.dialect);
    let is_given = options.dialect != SqlDialect::Generic
        && sessions.iter().any(|one| one.dialect == options.dialect);
    let dialect = if is_given { options.dialect } else { dialect };
    let state = Rc::new(State::new(options.routines.clone(), max_bytes));
    state.tables.replace(TableNames::new(dialect));
    state.diagnostics.replace(notes.0);
    let mut statements = Vec::new();
    for (index, session) in sessions.into_iter().enumerate() {
        let kind = StatementKind::Connect { is_variant: session.is_variant };
        statements.extend((index > 0).then(|| Statement { at: Position::default(), kind }));
        read_session(&state, session, options, &mut statements)?;
    }
    Ok(finish(&state, dialect, statements))
}

fn read_session(
    state: &Rc<State>,
    session: Session,
    options: &Options,
    statements: &mut Vec<Statement>,
) -> Result<(), TooLarge> {
    let default = options.default_database.as_ref().map_or(&[][..], Path::parts);
    let database = session.database.map_or_else(|| default.to_vec(), |name| vec![name]);
    state.tables.borrow_mut().set_database(database);
    state.client_variables.replace(session.variables.into_iter().collect());
    state.context.set(Context { is_guessed: session.is_guessed, ..Context::default() });
    state.locals.take();
    for batch in session.batches {
        let read = state
            .read(batch.text.into(), batch.lines, session.dialect, |reader| reader.statements());
        statements.extend(
            read.map_err(|_| state.refusal.get().unwrap_or(TooLarge::Nesting { line: 1 }))?,
        );
    }
    Ok(())
}

fn finish(state: &State, dialect: SqlDialect, statements: Vec<Statement>) -> Script {
    let (tables, routines) = (state.tables.take(), state.routines.take());
    let mut temporary = FxHashSet::default();
    let mut unseen =
        statements.iter().chain(routines.iter().flat_map(|one| &one.body)).collect_vec();
    while let Some(statement) = unseen.pop() {
        match &statement.kind {
            StatementKind::Create(new) if new.temporary => {
                _ = temporary.insert(&tables.paths()[new.table.id])
            }
            StatementKind::Block(inner) | StatementKind::Loop(inner) => unseen.extend(inner),
            StatementKind::Branches { arms, .. } => unseen.extend(arms.iter().flatten()),
            _ => {}
        }
    }
    let mut omissions = state.omissions.take();
    omissions.retain(|step| step.table.as_ref().is_none_or(|table| !temporary.contains(table)));
    let defined = routines.iter().map(|one| (one.name.last(), &one.name)).unique().into_group_map();
    let is_unknown = |(name, _): &(Vec<Name>, u32)| {
        defined
            .get(&name.last())
            .is_none_or(|all| !all.iter().take(64).any(|known| is_same_routine(known, name)))
    };
    let calls =
        state.calls.take().into_iter().filter(is_unknown).unique_by(|(name, _)| name.clone());
    let shared = Shared {
        sources: state.sources.take(),
        unknown_calls: calls
            .map(|(name, line)| (Path::new(name.iter().map(Name::text)), line))
            .collect(),
        tables,
        routines,
        definitions: state.definitions.take(),
        fragment_line: state.fragment_line.get(),
        unknown_sql_line: state.unknown_sql_line.get(),
    };
    let (statements, diagnostics) =
        (statements.into_iter().map(Arc::new).collect(), state.diagnostics.take());
    Script { dialect, statements, shared: shared.into(), omissions, diagnostics }
}
