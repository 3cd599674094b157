//! What the readers of one script share. A batch, a routine's body in a string and dynamic SQL each
//! have a reader of their own.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use sqlparser::parser::{Parser, ParserError};
use veinway_model::{Diagnostic, SqlDialect};

use super::hooks::Grammar;
use super::reader::{Parsed, Reader};
use super::tables::TableNames;
use super::tokens;
use super::tree::{Position, Routine, Statement};
use crate::name::Name;
use crate::source::{Lines, Source};
use crate::variables::Variables;
use crate::{MAX_BYTES, MAX_TOKENS, Omission, RoutineDefinition, Routines, TooLarge};

/// How many times the largest script the tokens of all the texts of one script may come to.
const EXPANSION: usize = 4;

#[derive(Debug, Default)]
pub struct State {
    /// Every text that has been read. A [`Text`](super::tree::Text) is a stretch of one of them.
    pub sources: RefCell<Vec<Arc<str>>>,
    pub tables: RefCell<TableNames>,
    pub diagnostics: RefCell<Vec<Diagnostic>>,
    pub omissions: RefCell<Vec<Omission>>,
    pub depth: Cell<usize>,
    /// Delta's `autoMerge` setting, which gives every later `MERGE` schema evolution.
    pub evolves_schemas: Cell<bool>,
    /// Those that a client fills in before the engine sees the SQL.
    pub client_variables: RefCell<FxHashMap<String, String>>,
    pub context: Cell<Context>,
    pub locals: RefCell<Locals>,
    pub routines: RefCell<Vec<Routine>>,
    /// The qualified names of the routines so far, by their last part.
    pub routine_names: RefCell<FxHashMap<Name, Vec<Vec<Name>>>>,
    pub definitions: RefCell<Vec<RoutineDefinition>>,
    pub supplied: Routines,
    pub loaded: RefCell<FxHashSet<*const u8>>,
    /// The procedures that it calls, and where.
    pub calls: RefCell<Vec<(Vec<Name>, u32)>>,
    /// How many variables have stood where they could hold a whole clause or statement.
    pub fragments: Cell<usize>,
    pub fragment_line: Cell<Option<u32>>,
    pub unknown_sql_line: Cell<Option<u32>>,
    /// Why reading has stopped, if not for its depth.
    pub refusal: Cell<Option<TooLarge>>,
    max_bytes: usize,
    bytes: Cell<usize>,
    tokens: Cell<usize>,
}

/// What kind of place the reader is in.
#[derive(Clone, Copy, Debug, Default)]
pub struct Context {
    /// In a routine or a block, where the statements of a procedural language may stand.
    pub is_procedural: bool,
    /// The text was put together from guesses, so it may not parse though the script is sound.
    pub is_guessed: bool,
    /// The text is not the script's, so all that is in it is placed here.
    pub pinned: Option<Position>,
}

/// What is known of the variables in scope.
#[derive(Debug, Default)]
pub struct Locals {
    pub declared: Vec<Name>,
    /// The texts that each may hold, for dynamic SQL.
    pub texts: Variables<Name, Rc<[String]>>,
    pub cursors: FxHashSet<Name>,
    pub record_types: FxHashMap<Name, Arc<[Name]>>,
    /// The package whose members are being read.
    pub package: Vec<Name>,
}

impl State {
    pub fn new(supplied: Routines, max_bytes: usize) -> Self {
        Self { supplied, max_bytes, ..Self::default() }
    }

    /// Whether reading this many more bytes would leave room for the script itself.
    pub fn has_room_for(&self, bytes: usize) -> bool {
        self.bytes.get() + bytes < 2 * MAX_BYTES && self.tokens.get() + bytes / 4 < 2 * MAX_TOKENS
    }

    /// Counts text that is read or made, and refuses the script once there is too much.
    pub fn spend(&self, bytes: usize) -> Parsed<()> {
        self.bytes.update(|spent| spent + bytes);
        if self.bytes.get() > self.max_bytes {
            return self.refuse(TooLarge::Bytes);
        }
        Ok(())
    }

    fn refuse<T>(&self, cause: TooLarge) -> Parsed<T> {
        self.refusal.set(Some(cause));
        Err(ParserError::RecursionLimitExceeded)
    }

    pub fn read<T>(
        self: &Rc<Self>,
        sql: Arc<str>,
        lines: Lines,
        dialect: SqlDialect,
        read: impl FnOnce(&mut Reader) -> Parsed<T>,
    ) -> Parsed<T> {
        self.spend(sql.len() + 64)?;
        let source = self.sources.borrow().len() as u32;
        let scanned = tokens::scan(&sql, dialect, &mut self.client_variables.borrow_mut());
        let scanned = scanned.or_else(|cause| self.refuse(cause))?;
        self.tokens.update(|count| count + scanned.tokens.len());
        if self.tokens.get() > EXPANSION * MAX_TOKENS {
            return self.refuse(TooLarge::Tokens);
        }
        self.sources.borrow_mut().push(sql.clone());
        let grammar = Grammar::new(self.clone(), sql, source, lines, dialect, scanned.texts);
        // `Reader::nested` enforces our own limit.
        let parser = Parser::new(&grammar).with_recursion_limit(usize::MAX);
        let mut parser = parser.with_tokens_with_locations(scanned.tokens);
        read(&mut Reader { parser: &mut parser, grammar: &grammar })
    }
}

impl Reader<'_, '_> {
    pub fn state(&self) -> &State {
        &self.grammar.state
    }

    pub fn context(&self) -> Context {
        self.state().context.get()
    }

    pub fn in_context<T>(&mut self, context: Context, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.state().context.replace(context);
        let result = read(self);
        self.state().context.set(outer);
        result
    }

    /// Reads SQL that this text holds in a string.
    pub fn read_inner<T>(
        &mut self,
        Source { text, lines }: Source,
        read: impl FnOnce(&mut Reader) -> Parsed<T>,
    ) -> Parsed<T> {
        self.nested(|reader| reader.grammar.state.read(text.into(), lines, reader.dialect(), read))
    }

    pub fn inner_statements(&mut self, source: Source) -> Parsed<Vec<Statement>> {
        self.read_inner(source, |reader| reader.statements())
    }
}
