//! A shell's commands: which are database clients, and where each takes its SQL.

use itertools::Itertools;
use tree_sitter::Node;
use veinway_model::SqlDialect::{self, *};

use super::words::Values;
use super::{Shell, children, fields};
use crate::container::Session;
use crate::limits::excerpt;
use crate::source::Source;
use crate::syntax::{is_among, is_one_variable};

struct Client {
    names: &'static [&'static str],
    dialect: SqlDialect,
    /// The options that take SQL, a variable and a database.
    sql: &'static [&'static str],
    variable: &'static [&'static str],
    database: &'static [&'static str],
}

const HIVE_VARIABLES: &[&str] =
    &["--hivevar", "--hiveconf", "-hivevar", "-hiveconf", "--define", "-d"];

#[rustfmt::skip]
const CLIENTS: &[Client] = &[
    Client { names: &["hive", "beeline"], dialect: Hive, sql: &["-e"], variable: HIVE_VARIABLES, database: &["--database"] },
    Client { names: &["spark-sql"], dialect: Spark, sql: &["-e"], variable: HIVE_VARIABLES, database: &["--database"] },
    Client { names: &["impala-shell"], dialect: Hive, sql: &["-q", "--query"], variable: &["--var"], database: &["-d", "--database"] },
    Client { names: &["psql"], dialect: Postgres, sql: &["-c", "--command"], variable: &["-v", "--set", "--variable"], database: &[] },
    Client { names: &["mysql", "mariadb"], dialect: Mysql, sql: &["-e", "--execute"], variable: &[], database: &["-D", "--database"] },
    Client { names: &["trino", "presto"], dialect: Trino, sql: &["--execute"], variable: &[], database: &["--schema"] },
    Client { names: &["clickhouse-client"], dialect: Clickhouse, sql: &["-q", "--query"], variable: &[], database: &["-d", "--database"] },
    Client { names: &["snowsql"], dialect: Snowflake, sql: &["-q", "--query"], variable: &["-D", "--variable"], database: &[] },
    Client { names: &["sqlcmd"], dialect: Tsql, sql: &["-Q", "-q"], variable: &["-v"], database: &[] },
    Client { names: &["sqlplus"], dialect: Oracle, sql: &[], variable: &[], database: &[] },
];

/// Commands that run the rest of their line.
#[rustfmt::skip]
const WRAPPERS: &[&str] = &[
    "sudo", "nohup", "time", "timeout", "exec", "env", "nice", "command", "docker", "kubectl", "ssh", "xargs",
];

/// Commands that touch no table.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    ":", "[", "awk", "basename", "bc", "break", "cd", "chgrp", "chmod", "chown", "clear", "continue", "cp", "cut", "date",
    "dirname", "exit", "expr", "false", "find", "getopts", "grep", "gunzip", "gzip", "head", "hostname", "id", "kinit",
    "let", "ln", "logger", "ls", "mail", "mkdir", "mktemp", "mv", "popd", "pushd", "pwd", "read", "readlink", "realpath",
    "return", "rm", "sed", "seq", "set", "shift", "shopt", "sleep", "sort", "tail", "tar", "tee", "test", "touch", "tr",
    "trap", "true", "type", "umask", "uname", "uniq", "unzip", "wait", "wc", "which", "whoami",
];

/// The client that a word names: `hive`, `/opt/bin/hive`, or a variable such as `$HIVE_BIN`.
fn client_named(word: &str) -> Option<&'static Client> {
    let name = match is_one_variable(word) {
        true => word[2..word.len() - 1].to_lowercase().replace('_', "-"),
        false => word.rsplit('/').next()?.to_owned(),
    };
    let name = name.trim_end_matches("-bin").trim_end_matches("-cmd");
    CLIENTS.iter().find(|client| client.names.contains(&name))
}

fn looks_like_sql(text: &str) -> bool {
    const VERBS: &[&str] = &[
        "INSERT", "SELECT", "WITH", "CREATE", "DROP", "ALTER", "MERGE", "TRUNCATE", "LOAD", "USE",
        "SET", "DELETE",
    ];
    const OBJECTS: &[&str] = &["INTO", "FROM", "TABLE", "VIEW"];
    let lines = text.lines().filter(|line| !line.trim_start().starts_with("--"));
    let mut words = lines.flat_map(str::split_whitespace);
    words.next().is_some_and(|verb| is_among(verb, VERBS))
        && words.any(|word| is_among(word, OBJECTS))
}

fn first(word: &Values) -> &str {
    word.first().map_or("", |value| &value.text)
}

impl<'s> Shell<'s> {
    pub fn command(
        &mut self,
        node: Node<'s>,
        redirects: &[Node<'s>],
        input: Option<Values>,
    ) -> Option<Values> {
        let line = self.line(node);
        let redirects = [redirects, &fields(node, "redirect")].concat();
        let mut words = Vec::new();
        let later = redirects.iter().flat_map(|redirect| {
            fields(*redirect, "argument")
                .into_iter()
                .chain(fields(*redirect, "destination").into_iter().skip(1))
        });
        for word in fields(node, "name").into_iter().chain(fields(node, "argument")).chain(later) {
            let values = self.expand(word);
            // A variable without quotes may hold a command and its options. SQL is left whole.
            let is_split =
                !self.text(word).contains(['"', '\'']) && !looks_like_sql(first(&values));
            match is_split && first(&values).contains(' ') {
                true => words.extend(
                    first(&values).split_whitespace().map(|part| vec![Source::made_at(part, line)]),
                ),
                false => words.push(values),
            }
        }
        let input = self.input(&redirects).or(input);
        let (name, arguments) = words.split_first()?;
        let name = first(name);
        if let Some(printed) = self.call(name, arguments, line) {
            return printed;
        }
        let candidates = if WRAPPERS.contains(&name) { &words[..] } else { &words[..1] };
        let clients = candidates.iter().enumerate().rev();
        if let Some((at, client)) =
            { clients }.find_map(|(at, word)| Some((at, client_named(first(word))?)))
        {
            self.client(client, &words[at + 1..], input, line);
            return None;
        }
        match name.rsplit('/').next().unwrap_or(name) {
            "echo" => {
                let options =
                    arguments.iter().take_while(|word| ["-e", "-n"].contains(&first(word)));
                return Some(self.spaced(&arguments[options.count()..], line));
            }
            "cat" => return input.filter(|_| arguments.is_empty()),
            "printf" => {}
            "source" | "."
                if arguments.iter().any(|file| {
                    first(file).ends_with("profile") || first(file).ends_with("rc")
                }) => {}
            name if HARMLESS.contains(&name) => {}
            _ => self.other_program(name, arguments.iter().chain(&input), line),
        }
        None
    }

    fn input(&mut self, redirects: &[Node<'s>]) -> Option<Values> {
        redirects.iter().rev().find_map(|&redirect| match redirect.kind() {
            "heredoc_redirect" => self.here_document(redirect),
            "herestring_redirect" => children(redirect).pop().map(|word| self.expand(word)),
            _ => None,
        })
    }

    /// A program that is given SQL most likely runs it, as a company's own wrapper does.
    fn other_program<'w>(
        &mut self,
        name: &str,
        words: impl Iterator<Item = &'w Values>,
        line: u32,
    ) {
        self.notes.untraced(line, &format!("what `{}` does", excerpt(name, 60)));
        for sql in words.filter(|word| looks_like_sql(first(word))) {
            self.start(self.options.dialect, None, &[], sql, true);
        }
    }

    fn client(&mut self, client: &Client, arguments: &[Values], input: Option<Values>, line: u32) {
        self.has_client = true;
        let given = |options| option_values(arguments, options);
        let definitions = given(client.variable);
        let definitions =
            definitions.iter().filter_map(|word| first(word).split_once('=')).collect_vec();
        let database = given(client.database).pop().map(|word| first(&word).to_owned());
        let database = database.or_else(|| database_in(client.dialect, arguments));
        let mut scripts = given(client.sql);
        let has_file = !given(&["-f", "--file", "--query_file", "--filename"]).is_empty();
        if has_file && client.dialect != Mysql || scripts.is_empty() && input.is_none() {
            self.notes.untraced(
                line,
                &format!("the SQL that `{}` reads from a file or a pipe", client.names[0]),
            );
        }
        scripts.extend(input.filter(|_| scripts.is_empty()));
        // The caller's dialect is more exact where one client serves several engines.
        let dialect = match (client.dialect, self.options.dialect) {
            (Hive, given @ (Spark | Databricks)) | (Postgres, given @ Redshift) => given,
            (own, _) => own,
        };
        for sql in scripts {
            self.start(dialect, database.as_deref(), &definitions, &sql, false);
        }
    }

    fn start(
        &mut self,
        dialect: SqlDialect,
        database: Option<&str>,
        definitions: &[(&str, &str)],
        sql: &Values,
        is_guessed: bool,
    ) {
        for (index, source) in sql.iter().enumerate() {
            let mut variables = self.options.variables.clone();
            let known = definitions.iter().filter(|(_, value)| !is_one_variable(value));
            variables.extend(known.map(|&(name, value)| (name.into(), value.into())));
            self.work += source.text.len()
                + variables
                    .iter()
                    .map(|(name, value)| 64 + name.len() + value.len())
                    .sum::<usize>();
            self.sessions.push(Session {
                dialect,
                database: database.map(Into::into),
                variables,
                batches: vec![source.clone()],
                is_variant: index > 0,
                is_guessed: is_guessed || sql.len() > 1,
            });
        }
    }
}

/// The values of an option, given as `-e X`, `-eX`, `-Ne X` or `--execute=X`.
fn option_values(arguments: &[Values], options: &[&str]) -> Vec<Values> {
    let mut found = Vec::new();
    for (index, word) in arguments.iter().enumerate() {
        let text = first(word);
        for option in options {
            let is_short = option.len() == 2;
            let ends_cluster = is_short
                && text
                    .strip_prefix('-')
                    .and_then(|flags| flags.strip_suffix(&option[1..]))
                    .is_some_and(|flags| flags.chars().all(|flag| "ABNSXaqstv".contains(flag)));
            if text == *option || ends_cluster {
                found.extend(arguments.get(index + 1).cloned());
            } else if text
                .strip_prefix(option)
                .is_some_and(|rest| is_short || rest.starts_with('='))
            {
                let skipped = option.len() + usize::from(!is_short);
                let value = |value: &Source| Source {
                    text: value.text.get(skipped..).unwrap_or_default().into(),
                    ..value.clone()
                };
                found.push(word.iter().map(value).collect());
            }
        }
    }
    found
}

/// The database in Beeline's URL, or the one that `mysql` is given with no option before it.
fn database_in(dialect: SqlDialect, arguments: &[Values]) -> Option<String> {
    const TAKE_VALUES: &[&str] =
        &["-u", "-h", "-P", "-S", "--user", "--host", "--port", "--execute"];
    let words = arguments.iter().map(first);
    let name = match dialect {
        Hive => words
            .filter_map(|word| word.strip_prefix("jdbc:hive2://")?.split_once('/'))
            .next()?
            .1
            .split([';', '?'])
            .next()?,
        Mysql => {
            let takes_value = |word: &str| {
                TAKE_VALUES.contains(&word)
                    || word.starts_with('-') && word.len() < 6 && word.ends_with('e')
            };
            let mut pairs = [""].into_iter().chain(words).tuple_windows();
            pairs.find(|(before, word)| !word.starts_with(['-', '$']) && !takes_value(before))?.1
        }
        _ => "",
    };
    (!name.is_empty() && name != "default").then(|| name.into())
}
