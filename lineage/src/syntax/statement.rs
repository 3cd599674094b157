//! A script's statements: where each starts and ends, and which grammar reads it.

use sqlparser::tokenizer::Token;
use veinway_model::SqlDialect::*;
use veinway_model::{DiagnosticKind, TableType};

use super::reader::{Parsed, Reader, bare_word, is_among};
use super::tree::*;

/// Statements that move no data.
#[rustfmt::skip]
const WITHOUT_LINEAGE: &[&str] = &[
    "SHOW", "DESCRIBE", "DESC", "EXPLAIN", "ANALYZE", "GRANT", "REVOKE", "DENY", "COMMIT", "ROLLBACK", "SAVEPOINT",
    "RELEASE", "START", "ABORT", "ADD", "RESET", "UNSET", "MSCK", "REPAIR", "REFRESH", "INVALIDATE", "COMPUTE",
    "COLLECT", "VACUUM", "OPTIMIZE", "REINDEX", "CHECKPOINT", "PRAGMA", "LOCK", "UNLOCK", "UNCACHE", "CLEAR", "COMMENT",
    "PRINT", "RAISE", "RAISERROR", "THROW", "RETURN", "BREAK", "CONTINUE", "LEAVE", "ASSERT", "FLUSH", "INSTALL",
    "ATTACH", "DETACH", "DISCARD", "DEALLOCATE", "LIST", "UPDATE STATISTICS", "DELETE JAR", "DELETE FILE", "END",
];

/// Statements that may move data in ways that their text does not show.
#[rustfmt::skip]
const NOT_TRACED: &[&str] = &[
    "CALL", "EXEC", "EXECUTE", "DO", "PREPARE", "SOURCE", "IMPORT", "EXPORT", "UNLOAD", "PUT", "GET", "OPEN", "FETCH",
    "CLOSE", "RESTORE", "UNDROP", "BULK", "PIVOT", "UNPIVOT", "EXCHANGE", "DFS", "FOR",
];

/// Words that only group or guard the statements after them, which are traced as if they always ran.
#[rustfmt::skip]
const BLOCK_WORDS: &[&str] = &[
    "EXECUTE STATEMENT SET", "BEGIN STATEMENT SET", "BEGIN TRY", "BEGIN CATCH", "END TRY", "END CATCH", "ELSE", "LOOP",
    "EXCEPTION WHEN ERROR THEN", "EXCEPTION WHEN OTHERS THEN",
];

/// T-SQL needs no semicolons, so these words end the statement before them.
#[rustfmt::skip]
const TSQL_VERBS: &[&str] = &[
    "SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "CREATE", "ALTER", "DROP", "TRUNCATE", "DECLARE", "SET", "IF",
    "ELSE", "WHILE", "BEGIN", "END", "EXEC", "EXECUTE", "PRINT", "USE", "GO", "COMMIT", "ROLLBACK", "RETURN", "WITH",
];

impl Reader<'_, '_> {
    /// Moves to the next statement, if there is one.
    pub fn start_statement(&mut self) -> bool {
        while self.eat_token(Token::SemiColon)
            || self.dialect() == Oracle && self.eat_token(Token::Div)
        {}
        self.grammar.leaves.borrow_mut().clear();
        self.grammar.depth.set(0);
        !self.at_token(Token::EOF)
    }

    /// Moves past the statement that began at `start` and failed, and tells where it failed.
    pub fn recover(&mut self, start: usize) -> Position {
        let failed = self.index();
        self.seek(start + 1);
        // Past all that it looked ahead at, or each statement in there could look as far again.
        let seen = self.grammar.furthest.get();
        while !(self.at_end() || self.index() >= seen && self.at_next_statement()) {
            self.skip(1);
        }
        self.position_of(failed.min(self.index() - 1))
    }

    pub fn starts_tsql_statement(&self, ahead: usize) -> bool {
        is_among(self.word(ahead), TSQL_VERBS)
    }

    pub fn at_next_statement(&self) -> bool {
        if self.at_end() || self.dialect() != Tsql {
            return self.at_end();
        }
        let before = self.parser.get_current_token();
        let word_before = bare_word(&before.token);
        let is_apart = before.span.start.line < u64::from(self.position().line)
            || is_among(word_before, &["ON", "OFF"])
            || self.at_any(&["INSERT", "MERGE", "SELECT"]);
        let continues = matches!(before.token, Token::LParen | Token::Comma)
            || is_among(
                word_before,
                &["AS", "FOR", "GRANT", "DENY", "REVOKE", "UNION", "ALL", "BULK"],
            )
            || is_among(
                self.word(1),
                &["CASCADE", "SET", "NO", "SCHEMABINDING", "COLUMN", "CONSTRAINT"],
            ) && !self.at_any(&["BEGIN", "GO", "END", "ELSE"])
            || self.at_call("WITH");
        self.starts_tsql_statement(0) && is_apart && !continues
    }

    pub fn skip_statement(&mut self) -> Parsed<()> {
        while !self.at_next_statement() {
            if self.at_token(super::tokens::UNREADABLE) {
                return self.expected("more");
            }
            self.skip(1);
        }
        Ok(())
    }

    pub fn unsupported(&mut self, what: &str) -> Parsed<()> {
        self.report(DiagnosticKind::Unsupported, self.position(), format!("{what} is not traced"));
        self.skip(usize::from(!self.at_end()));
        self.skip_statement()
    }

    pub fn statement(&mut self) -> Parsed<Vec<StatementKind>> {
        if self.eat_any(BLOCK_WORDS)
            || self.eat_begin()?
            || self.dialect() == Tsql && self.eat("END")
        {
            return Ok(Vec::new());
        }
        if self.eat_any(&["IF", "ELSEIF", "ELSIF", "WHILE"]) {
            let condition = self.expr()?;
            self.eat_any(&["THEN", "DO", "LOOP"]);
            return Ok(vec![StatementKind::Assign(crate::name::Name::new(""), condition)]);
        }
        self.skip_locking()?;
        self.skip_explain_analyze()?;
        let statements = self.plain_statement()?;
        let is_ended = self.at_end()
            || self.at("END")
            || self.dialect() == Tsql && self.starts_tsql_statement(0);
        if is_ended { Ok(statements) } else { self.expected("the end of the statement") }
    }

    /// Teradata's `LOCKING ROW FOR ACCESS`.
    pub fn skip_locking(&mut self) -> Parsed<()> {
        if self.dialect() == Teradata && self.at_any(&["LOCKING", "LOCK"]) {
            self.skip_until(|reader| {
                reader.at_query(0) && !reader.at("TABLE") || reader.at_write()
            })?;
        }
        Ok(())
    }

    /// Postgres runs the statement that it explains this way.
    fn skip_explain_analyze(&mut self) -> Parsed<()> {
        let is_listed = self.at_call("EXPLAIN")
            && self.look_ahead(|reader| {
                reader.skip(2);
                reader.skip_until(|reader| reader.at("ANALYZE"))?;
                Ok(reader.eat("ANALYZE") && !reader.at_any(&["FALSE", "OFF"]))
            });
        if self.dialect() == Postgres && (is_listed || self.at("EXPLAIN ANALYZE")) {
            self.skip(1);
            self.skip_item()?;
            self.eat("VERBOSE");
        }
        Ok(())
    }

    /// A `BEGIN` that opens a block or a transaction, or T-SQL's `GO`.
    fn eat_begin(&mut self) -> Parsed<bool> {
        let found = self.eat_any(&["BEGIN", "GO"]);
        if found
            && self.eat_any(&[
                "TRANSACTION",
                "TRAN",
                "WORK",
                "ISOLATION",
                "READ",
                "DEFERRED",
                "IMMEDIATE",
                "EXCLUSIVE",
            ])
        {
            self.skip_statement()?;
        }
        Ok(found)
    }

    fn plain_statement(&mut self) -> Parsed<Vec<StatementKind>> {
        let single = if self.at_any(WITHOUT_LINEAGE) || self.at("CACHE") && !self.caches_query() {
            self.skip_upkeep().map(|()| None)?
        } else if self.at_any(&["CREATE", "REPLACE VIEW", "REPLACE TABLE", "CACHE"]) {
            self.create()?
        } else if self.at_query(0) || self.at_write() || self.at_token(Token::LParen) {
            return self.query_statement();
        } else if self.at("ALTER") {
            self.alter()?
        } else if self.eat("DROP") {
            return self.drop_statement();
        } else if self.eat("RENAME") {
            return self.rename_statement();
        } else if self.eat_any(&["USE", "DATABASE"]) {
            self.use_statement().map(|()| None)?
        } else if self.eat("SET") {
            return self.set_statement();
        } else if self.eat("DECLARE") {
            return self.declare();
        } else if self.at_any(&["LOAD", "COPY", "TRUNCATE"]) {
            return self.bulk_statement();
        } else if self.word(0).starts_with('\\') {
            let command = format!("psql's `{}`", self.word(0));
            self.unsupported(&command).map(|()| None)?
        } else if self.at_any(NOT_TRACED) {
            let verb = self.word(0).to_uppercase();
            self.unsupported(&verb).map(|()| None)?
        } else {
            return self.expected("a statement");
        };
        Ok(single.into_iter().collect())
    }

    fn caches_query(&mut self) -> bool {
        self.look_ahead(|reader| {
            reader.skip_until(|reader| reader.at_any(&["AS", "SELECT"])).map(|()| !reader.at_end())
        })
    }

    fn query_statement(&mut self) -> Parsed<Vec<StatementKind>> {
        // T-SQL's `SELECT @x = …` sets a variable.
        let assigns =
            self.dialect() == Tsql && *self.peek(1) == Token::AtSign && *self.peek(3) == Token::Eq;
        let mut query = self.query()?;
        if let Term::Select(select) = &mut query.first {
            if assigns {
                let variable = |item: &mut Item| match item {
                    Item::Value(Expr { leaves, .. }, _) if !leaves.is_empty() => {
                        match leaves.remove(0) {
                            Leaf::Variable(name, _) => Some(name),
                            _ => None,
                        }
                    }
                    _ => None,
                };
                select.into = Some(Destination::Variables(
                    select.items.iter_mut().filter_map(variable).collect(),
                ));
            }
            if let Some(Destination::Table { name, temporary }) = &select.into {
                let mut create = Create::new(name.clone(), TableType::Managed);
                create.temporary |= temporary;
                create.query = Some(query);
                return Ok(vec![StatementKind::Create(Box::new(create))]);
            }
        }
        Ok(vec![StatementKind::Query(query)])
    }

    /// `LOAD`, `COPY` and `TRUNCATE`, which move rows between a table and something that is none.
    fn bulk_statement(&mut self) -> Parsed<Vec<StatementKind>> {
        let at = self.position();
        let mut actions = Vec::new();
        let fill = |target| Action::Insert { target: Some(target), query: None, upsert: None };
        if self.eat("TRUNCATE") {
            while self.eat_any(&["TABLE", "IF EXISTS", "ONLY"]) {}
            for table in self.list(Self::table_name)? {
                actions.push(fill(InsertTarget {
                    overwrites: true,
                    partitions: self.partitions()?,
                    ..InsertTarget::new(table, Vec::new())
                }));
            }
        } else if self.eat("LOAD") {
            self.skip_until(|reader| {
                reader.at("INTO") || reader.at("OVERWRITE") && !reader.ahead_is(1, "INTO")
            })?;
            if self.eat_any(&["INTO TABLE", "INTO", "OVERWRITE"]) {
                actions.push(fill(self.load_target()?));
            }
        } else if self.eat("COPY INTO")
            && self.word(0).is_empty()
            && !matches!(self.peek(0), Token::Word(_))
        {
            self.skip_until(|reader| reader.at("FROM"))?;
            self.expect("FROM")?;
            let Factor { source, .. } = self.factor(false)?;
            let select = Select::everything(vec![Join::new(JoinKind::Comma, source, None)]);
            self.report_files();
            actions.push(Action::Insert {
                target: None,
                query: Some(Term::Select(Box::new(select)).into()),
                upsert: None,
            });
        } else {
            self.eat("COPY");
            let table = if self.at_token(Token::LParen) { None } else { Some(self.table_name()?) };
            let columns = self.column_list()?;
            let query = match table {
                Some(table) if self.at("FROM") => {
                    let is_loaded_by_position = columns.is_empty();
                    actions.push(fill(InsertTarget {
                        is_loaded_by_position,
                        ..InsertTarget::new(table, columns)
                    }));
                    None
                }
                Some(table) => Some(Query::of_table(table)),
                None => Some(self.parenthesized(Self::query)?),
            };
            if query.is_some() {
                self.report_files();
                actions.push(Action::Insert { target: None, query, upsert: None });
            }
        }
        self.skip_statement()?;
        let writes = actions.into_iter().map(|action| Write::new(at, action)).collect();
        Ok(vec![StatementKind::Query(Term::Writes(writes).into())])
    }
}
