//! Shell scripts that pass SQL to a client. tree-sitter parses them, and they are followed as far
//! as their text tells: every branch counts, and what only a run would know stays as `${name}`.

mod clients;
mod words;

use std::ops::ControlFlow;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};
use veinway_model::DiagnosticKind;

use self::words::Values;
use super::{Notes, Session};
use crate::limits::with_stack;
use crate::source::Source;
use crate::syntax::is_one_variable;
use crate::variables::Variables;
use crate::{MAX_BYTES, MAX_NESTING, Options, TooLarge};

/// The work that following a script may do, in bytes of text.
const MAX_WORK: usize = 16 * MAX_BYTES;
/// tree-sitter reports its progress after every hundred steps.
const MAX_PARSER_REPORTS: usize = 20_000;

struct Shell<'s> {
    source: &'s Source,
    options: &'s Options,
    notes: &'s mut Notes,
    variables: Variables<String, Values>,
    functions: FxHashMap<&'s str, Node<'s>>,
    sessions: Vec<Session>,
    has_client: bool,
    depth: usize,
    work: usize,
}

/// Whether a shell script has SQL in it, or starts a client.
pub fn runs_sql(text: &str) -> bool {
    let source = Source { text: text.into(), ..Source::default() };
    follow(&source, &Options::default(), &mut Notes::default())
        .map_or(true, |(sessions, has_client)| has_client || !sessions.is_empty())
}

pub fn sessions(
    source: &Source,
    options: &Options,
    notes: &mut Notes,
) -> Result<Vec<Session>, TooLarge> {
    follow(source, options, notes).map(|(sessions, _)| sessions)
}

fn follow(
    source: &Source,
    options: &Options,
    notes: &mut Notes,
) -> Result<(Vec<Session>, bool), TooLarge> {
    let tree = parse(&source.text).ok_or(TooLarge::Shell)?;
    let (variables, functions, sessions) = Default::default();
    let mut shell = Shell {
        source,
        options,
        notes,
        variables,
        functions,
        sessions,
        has_client: false,
        depth: 0,
        work: 0,
    };
    for (name, value) in &options.variables {
        shell.variables.set(name.clone(), vec![Source::made_at(value, 1)]);
    }
    shell.report_first_error(tree.root_node());
    shell.run(tree.root_node(), None);
    if shell.work > MAX_WORK {
        Err(TooLarge::Shell)
    } else {
        Ok((shell.sessions, shell.has_client))
    }
}

fn parse(text: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("the versions are locked");
    let mut reports = 0;
    let mut go_on = |_: &ParseState| {
        reports += 1;
        if reports < MAX_PARSER_REPORTS {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };
    // The text is handed over in pieces, so that a scan that starts again and again is counted.
    let mut handed = 0;
    let mut read = |start: usize, _| {
        handed += 1024;
        let rest =
            text.as_bytes().get(start..).filter(|_| handed < 16 * MAX_WORK).unwrap_or_default();
        &rest[..rest.len().min(1024)]
    };
    let options = ParseOptions::new().progress_callback(&mut go_on);
    parser.parse_with_options(&mut read, None, Some(options)).filter(|_| handed < 16 * MAX_WORK)
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

impl<'s> Shell<'s> {
    fn text(&self, node: Node) -> &'s str {
        self.source.text.get(node.byte_range()).unwrap_or_default()
    }

    fn line(&self, node: Node) -> u32 {
        self.source.lines.in_script(node.start_position().row as u32 + 1)
    }

    fn report_first_error(&mut self, mut node: Node) {
        if node.has_error() {
            while let Some(inner) = node.children(&mut node.walk()).find(Node::has_error) {
                node = inner;
            }
            let message = "the shell script cannot be read here, so SQL may have been missed";
            self.notes.add(DiagnosticKind::Unsupported, self.line(node), message.into());
        }
    }

    /// Does `step` one level deeper, unless the script has already asked for too much.
    fn nested<T: Default>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        self.work += if self.depth < MAX_NESTING { 64 } else { MAX_WORK };
        if self.work > MAX_WORK {
            return T::default();
        }
        self.depth += 1;
        let result = with_stack(|| step(self));
        self.depth -= 1;
        result
    }

    /// Follows a statement that is given `input`, and gives what it prints if that is known.
    fn run(&mut self, node: Node<'s>, input: Option<Values>) -> Option<Values> {
        self.nested(|shell| {
            match node.kind() {
                "command" => return shell.command(node, &[], input),
                "redirected_statement" => return shell.redirected(node, input),
                "pipeline" => return shell.pipeline(children(node), input),
                "variable_assignment" => shell.assign(node),
                "function_definition" => shell.define(node),
                "if_statement" | "case_statement" => shell.branches(node),
                "for_statement" => shell.for_each(node),
                _ => {
                    let printed = children(node).into_iter().map(|child| shell.run(child, None));
                    return printed.collect_vec().into_iter().exactly_one().ok().flatten();
                }
            }
            None
        })
    }

    fn pipeline(&mut self, stages: Vec<Node<'s>>, input: Option<Values>) -> Option<Values> {
        stages.into_iter().fold(input, |input, stage| self.run(stage, input))
    }

    fn redirected(&mut self, node: Node<'s>, input: Option<Values>) -> Option<Values> {
        let body = node.child_by_field_name("body")?;
        let redirects = children(node).into_iter().filter(|child| *child != body).collect_vec();
        let mut printed = self.run_with(body, &redirects, input);
        // What follows `<<END` on its line is parsed as a part of the redirection.
        for redirect in redirects {
            for next in children(redirect).into_iter().filter(|next| next.kind() == "pipeline") {
                printed = self.run(next, printed);
            }
            fields(redirect, "right").into_iter().for_each(|next| drop(self.run(next, None)));
        }
        printed
    }

    /// The redirections after a list or a pipeline are those of its last command.
    fn run_with(
        &mut self,
        body: Node<'s>,
        redirects: &[Node<'s>],
        input: Option<Values>,
    ) -> Option<Values> {
        if body.kind() == "command" {
            return self.command(body, redirects, input);
        }
        let mut stages = children(body);
        match stages.pop() {
            Some(last) if ["list", "pipeline", "negated_command"].contains(&body.kind()) => {
                let input = self.pipeline(stages, input).filter(|_| body.kind() == "pipeline");
                self.nested(|shell| shell.run_with(last, redirects, input))
            }
            _ => self.run(body, input),
        }
    }

    fn assign(&mut self, node: Node<'s>) {
        let Some(target) = node.child_by_field_name("name") else { return };
        let name = self.text(target);
        let mut values = match node.child_by_field_name("value") {
            Some(value) => self.expand(value),
            None => vec![Source::default()],
        };
        if self.text(node)[name.len()..].starts_with("+=") {
            let old = self.variable(name, node);
            values = self.joined(old, &values);
        }
        // An unknown value goes by the name that the SQL has for it, and may be given by that name.
        for value in values.iter_mut().filter(|value| is_one_variable(&value.text)) {
            let given = self.options.variables.get(name).cloned();
            *value =
                Source::made_at(&given.unwrap_or_else(|| format!("${{{name}}}")), self.line(node));
        }
        self.variables.set(name.into(), values);
    }

    fn define(&mut self, node: Node<'s>) {
        let [name, body] = ["name", "body"].map(|field| node.child_by_field_name(field));
        self.functions.extend(name.map(|name| self.text(name)).zip(body));
    }

    /// Follows a function that the script defines, if `name` is one. It cannot call itself.
    fn call(&mut self, name: &str, arguments: &[Values], line: u32) -> Option<Option<Values>> {
        let (name, body) = self.functions.remove_entry(name)?;
        let mark = self.variables.mark();
        for place in 0..arguments.len().max(9) {
            let value = arguments.get(place).cloned().unwrap_or_else(|| vec![Source::default()]);
            self.variables.set((place + 1).to_string(), value);
        }
        let all = self.spaced(arguments, line);
        ["@", "*"].into_iter().for_each(|name| self.variables.set(name.into(), all.clone()));
        let printed = self.run(body, None);
        for (name, value) in self.variables.undo_to_last(mark) {
            if name.starts_with(|ch: char| ch.is_alphabetic() || ch == '_') {
                self.variables.set(name, value);
            }
        }
        self.functions.insert(name, body);
        Some(printed)
    }

    fn branches(&mut self, node: Node<'s>) {
        let is_arm =
            |child: &Node| ["elif_clause", "else_clause", "case_item"].contains(&child.kind());
        let (others, first): (Vec<_>, Vec<_>) = children(node).into_iter().partition(is_arm);
        let is_exhaustive = others.last().is_some_and(|last| last.kind() == "else_clause");
        let mut arms = Vec::new();
        for arm in [first].into_iter().chain(others.into_iter().map(children)) {
            let mark = self.variables.mark();
            arm.into_iter().for_each(|statement| drop(self.run(statement, None)));
            arms.push(self.variables.undo_to_last(mark));
        }
        for (name, values) in self.variables.outcomes(arms, is_exhaustive) {
            let values = self.few(values.concat(), self.line(node));
            self.variables.set(name, values);
        }
    }

    fn for_each(&mut self, node: Node<'s>) {
        let [Some(name), Some(body)] =
            ["variable", "body"].map(|field| node.child_by_field_name(field))
        else {
            return;
        };
        let (name, line) = (self.text(name), self.line(node));
        let lists =
            fields(node, "value").into_iter().flat_map(|value| self.expand(value)).collect_vec();
        let mut items = lists.iter().flat_map(|list| list.text.split_whitespace()).collect_vec();
        let unknown = format!("${{{name}}}");
        if items.is_empty() || items.iter().any(|item| item.contains(['$', '*', '{'])) {
            items = vec![&unknown];
        }
        for item in items {
            self.variables.set(name.into(), vec![Source::made_at(item, line)]);
            self.run(body, None);
        }
    }
}
