//! Calls of procedures and of users' functions.

use sqlparser::tokenizer::Token;
use veinway_model::DiagnosticKind;
use veinway_model::SqlDialect::*;

use super::literal::string_value;
use super::reader::{Parsed, Reader, is_among};
use super::state::Context;
use super::tree::*;
use crate::name::Name;
use crate::source::Lines;

/// The engines' own packages and procedures that move no data between tables.
#[rustfmt::skip]
const INERT_ROUTINES: &[&str] = &[
    "dbms_output", "dbms_stats", "dbms_lock", "dbms_application_info", "dbms_session", "dbms_lob", "dbms_crypto", "dbms_xmlparser",
    "dbms_random", "dbms_mview", "dbms_xmldom", "utl_file", "utl_http", "utl_smtp", "utl_tcp", "htp", "owa_util",
    "raise_application_error", "sp_addextendedproperty", "sp_updateextendedproperty", "sp_dropextendedproperty",
    "sp_addrolemember", "sp_droprolemember", "sp_addsrvrolemember", "sp_configure", "sp_refreshview",
    "sp_refreshsqlmodule", "sp_recompile", "sp_updatestats", "sp_getapplock", "sp_releaseapplock", "sp_spaceused",
    "sp_help", "sp_helptext", "sp_helpindex", "sp_who", "sp_who2", "sp_set_session_context", "sp_fulltext_database",
    "sp_db_vardecimal_storage_format", "sp_changedbowner", "sp_xml_removedocument",
];

/// Those of Oracle's collections.
const METHODS: &[&str] = &["extend", "delete", "trim"];

impl Reader<'_, '_> {
    /// Reads from the procedure's name.
    pub fn call_statement(&mut self, mut target: Option<Target>) -> Parsed<Vec<StatementKind>> {
        let at = self.position();
        let name: Vec<Name> = self.table_parts()?.into_iter().map(|part| part.name).collect();
        let last = &name[name.len() - 1];
        if last.is("sp_executesql") {
            return self.execute_sql();
        }
        let arguments = if self.at_token(Token::LParen) && self.dialect() != Tsql {
            self.named_arguments()?
        } else if self.dialect() == Tsql && !self.at_end() && !self.starts_tsql_statement(0) {
            self.list(Self::tsql_argument)?
        } else {
            Vec::new()
        };
        if self.eat("INTO") {
            target = Some(self.target()?);
        } else if self.dialect() == Tsql || self.at_token(Token::Period) {
            self.skip_statement()?;
        }
        let is_inert = name.iter().any(|part| is_among(part.text(), INERT_ROUTINES))
            || name.len() > 1 && is_among(last.text(), METHODS) && self.dialect() == Oracle;
        // These copy their other arguments into the first.
        if is_inert
            && name[0].is("dbms_lob")
            && let Some(variable) = arguments.first().and_then(|(_, first)| first.variable())
        {
            let target = Target { adds: true, ..variable.clone().into() };
            let copy = |(_, value)| StatementKind::Assign(vec![target.clone()], Value::Expr(value));
            return Ok(arguments
                .into_iter()
                .skip(1)
                .take(1 + usize::from(last.is("writeappend")))
                .map(copy)
                .collect());
        }
        if is_inert {
            return Ok(arguments
                .into_iter()
                .map(|(_, value)| StatementKind::Evaluate(value))
                .collect());
        }
        // It may set any variable that it is given.
        for (_, value) in &arguments {
            if let Some(variable) = value.variable().filter(|_| self.sets_arguments(value)) {
                self.forget_text(variable.clone(), false);
            }
        }
        self.load_routine(&name, at)?;
        self.state().calls.borrow_mut().push((name.clone(), at.line));
        Ok(vec![StatementKind::Call(Call { name, at, arguments }, target)])
    }

    /// Whether a call may change this argument's text. A text that looks like SQL is far more often
    /// logged than replaced.
    fn sets_arguments(&self, argument: &Expr) -> bool {
        let locals = self.state().locals.borrow();
        let texts = argument.variable().and_then(|name| locals.texts.get(name));
        texts.is_some_and(|texts| texts.iter().all(|text| !text.contains(' ')))
    }

    /// `[@name =] value [OUTPUT]`.
    fn tsql_argument(&mut self) -> Parsed<(Option<Name>, Expr)> {
        let is_named = self.at_token(Token::AtSign) && *self.peek(2) == Token::Eq;
        let name = is_named.then(|| self.variable()).transpose()?;
        self.skip(usize::from(is_named));
        // A bare word is a string here.
        let value = match self.peek(0) {
            Token::Word(_) if *self.peek(1) != Token::LParen => {
                self.dotted().map(|_| Expr::default())?
            }
            _ => self.expr()?,
        };
        self.eat_any(&["OUTPUT", "OUT"]);
        Ok((name, value))
    }

    /// `sp_executesql text, declarations, value…`, from the text.
    fn execute_sql(&mut self) -> Parsed<Vec<StatementKind>> {
        let is_named = self.at_token(Token::AtSign) && *self.peek(2) == Token::Eq;
        self.skip(3 * usize::from(is_named));
        let start = self.index();
        self.expr()?;
        let (tokens, mut arguments, mut names) = (start..self.index(), Vec::new(), Vec::new());
        if self.eat_token(Token::Comma) {
            let declarations =
                string_value(self.peek(0)).unwrap_or_default().split([',', ' ', '\n']);
            names.extend(declarations.filter(|word| word.starts_with('@')).map(Name::new));
            arguments = self.list(Self::tsql_argument)?.split_off(1);
        }
        arguments
            .iter_mut()
            .zip(names)
            .for_each(|((name, _), declared)| _ = name.get_or_insert(declared));
        let run = self.run_text(tokens, arguments, Vec::new())?;
        self.skip_statement().map(|()| vec![run])
    }

    /// Reads a call from its parenthesis, if it is one of a function that has a definition.
    pub fn users_call(&mut self, parts: &[Ident]) -> Parsed<Option<Call>> {
        let state = self.state();
        let last = &parts[parts.len() - 1].name;
        // In BigQuery a whole name may be in one pair of quotes.
        let own =
            last.text().rsplit_once('.').map_or_else(|| last.clone(), |(_, own)| Name::new(own));
        if !state.routine_names.borrow().contains_key(&own)
            && state.supplied.called(&own).is_empty()
        {
            return Ok(None);
        }
        let name: Vec<Name> =
            parts.iter().flat_map(|part| part.name.text().split('.')).map(Name::new).collect();
        self.load_routine(&name, parts[0].at)?;
        let is_meant =
            |known: &Vec<Name>| is_same_routine(known, &name) && self.can_name(known.len(), &name);
        if !self
            .state()
            .routine_names
            .borrow()
            .get(&own)
            .is_some_and(|known| known.iter().any(is_meant))
        {
            return Ok(None);
        }
        let arguments = self.named_arguments()?;
        Ok(Some(Call { name, at: parts[0].at, arguments }))
    }

    /// In these dialects a function in a schema is a user's, so it may read tables.
    pub fn report_undefined_function(&self, schema: &Ident, name: &Name) {
        const BUILT_IN: &[&str] = &[
            "sys",
            "safe",
            "net",
            "hll_count",
            "kll_quantiles",
            "keys",
            "aead",
            "ml",
            "ai",
            "obj",
        ];
        if matches!(self.dialect(), Tsql | Bigquery) && !is_among(schema.name.text(), BUILT_IN) {
            let message = format!(
                "the function `{name}` has no definition here, so any tables that it reads are unknown"
            );
            self.report(DiagnosticKind::Unresolved, schema.at, message);
        }
    }

    /// In some dialects a bare name is never that of a function in a schema.
    fn can_name(&self, parts: usize, name: &[Name]) -> bool {
        name.len() > 1 || parts == 1 || !matches!(self.dialect(), Bigquery | Tsql)
    }

    /// Reads the definitions that the caller has supplied for `name`, unless the script has its own.
    fn load_routine(&mut self, name: &[Name], at: Position) -> Parsed<()> {
        let (state, own) = (self.grammar.state.clone(), &name[name.len() - 1]);
        if state
            .routine_names
            .borrow()
            .get(own)
            .is_some_and(|all| all.iter().any(|known| is_same_routine(known, name)))
        {
            return Ok(());
        }
        for definition in state.supplied.called(own) {
            let known: Vec<Name> =
                definition.name.parts().iter().map(|part| Name::new(part)).collect();
            if !is_same_routine(&known, name)
                || !self.can_name(known.len(), name)
                || !state.has_room_for(definition.sql.len())
                || state.depth.get() > crate::MAX_NESTING / 2
                || !state.loaded.borrow_mut().insert(definition.sql.as_ptr())
            {
                continue;
            }
            let database = state.tables.borrow().database().to_vec();
            if let Some(own) = &definition.default_database {
                state.tables.borrow_mut().set_database(own.parts().to_vec());
            }
            let locals = state.locals.take();
            let context = Context { pinned: Some(at), is_guessed: true, is_procedural: false };
            let outcome = self.in_context(context, |reader| {
                reader.nested(|reader| {
                    state.read(
                        definition.sql.clone(),
                        Lines::default(),
                        reader.dialect(),
                        |inner| inner.statements(),
                    )
                })
            });
            state.locals.replace(locals);
            state.tables.borrow_mut().set_database(database);
            outcome?;
        }
        Ok(())
    }
}
