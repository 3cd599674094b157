//! What a shell makes of a word: quotes, escapes, variables and here-documents.

use itertools::Itertools;
use tree_sitter::Node;

use super::{MAX_WORK, Shell, children};
use crate::source::{Source, count_lines};
use crate::syntax::is_one_variable;

/// What a word may be, one for each way through the branches before it.
pub type Values = Vec<Source>;

const MAX_VALUES: usize = 32;

/// `text` without each backslash that comes before one of `escaped`, or before anything if `None`.
fn unescaped(text: &str, escaped: Option<&str>) -> String {
    let (mut result, mut chars) = (String::new(), text.chars().peekable());
    while let Some(ch) = chars.next() {
        match chars.next_if(|next| ch == '\\' && escaped.is_none_or(|all| all.contains(*next))) {
            Some('\n') => {}
            next => result.push(next.unwrap_or(ch)),
        }
    }
    result
}

impl<'s> Shell<'s> {
    pub fn expand(&mut self, node: Node<'s>) -> Values {
        let (text, line) = (self.text(node), self.line(node));
        let inside =
            |skipped: usize| text.get(skipped..text.len().saturating_sub(1)).unwrap_or_default();
        self.nested(|shell| match node.kind() {
            "raw_string" => shell.literal(inside(1), line),
            "ansi_c_string" => {
                shell.literal(&unescaped(&inside(2).replace("\\n", " "), None), line)
            }
            "string" => shell.interpolated(node, 1, "$`\"\\\n"),
            "simple_expansion" => shell.variable(text.trim_start().trim_start_matches('$'), node),
            "expansion" => shell.parameter(node),
            "command_substitution" => {
                let printed = shell.run(node, None);
                printed.unwrap_or_else(|| shell.literal("${output}", line))
            }
            "arithmetic_expansion" | "process_substitution" => shell.literal("${output}", line),
            "array" => {
                let items = children(node).into_iter().map(|item| shell.expand(item)).collect_vec();
                shell.spaced(&items, line)
            }
            "concatenation" | "command_name" | "translated_string" => {
                let parts = node.children(&mut node.walk()).collect_vec();
                parts.into_iter().fold(vec![Source::default()], |start, part| {
                    let part = shell.expand(part);
                    shell.joined(start, &part)
                })
            }
            _ => shell.literal(&unescaped(text, None), line),
        })
    }

    fn literal(&mut self, text: &str, line: u32) -> Values {
        self.work += text.len();
        let mut source = Source::default();
        source.push(text, line);
        vec![source]
    }

    pub fn variable(&mut self, name: &str, at: Node) -> Values {
        let Some(values) = self.variables.get(&name.to_owned()) else {
            return self.literal(&format!("${{{name}}}"), self.line(at));
        };
        self.work += values.iter().map(|value| value.text.len()).sum::<usize>();
        values.clone()
    }

    /// `${name}`, `${name[@]}` or `${name:-default}`. What other operators give is unknown.
    fn parameter(&mut self, node: Node<'s>) -> Values {
        let inside = self.text(node).trim_start().trim_start_matches("${").trim_end_matches('}');
        let rest = inside.trim_start_matches(|ch: char| ch.is_alphanumeric() || ch == '_');
        let name = &inside[..inside.len() - rest.len()];
        let has_default = [":-", ":=", "-", "="].iter().any(|operator| rest.starts_with(operator));
        let values = self.variable(name, node);
        match children(node).get(1) {
            Some(default)
                if has_default
                    && values
                        .iter()
                        .all(|value| is_one_variable(&value.text) || value.text.is_empty()) =>
            {
                self.expand(*default)
            }
            _ if has_default || ["", "[@]", "[*]"].contains(&rest) => values,
            _ => self.literal(
                &format!("${{{}}}", inside.replace(['{', '}', '"', '\''], "")),
                self.line(node),
            ),
        }
    }

    /// The text between the quotes of `node`, which are `quotes` bytes long, with its expansions.
    fn interpolated(&mut self, node: Node<'s>, quotes: usize, escaped: &str) -> Values {
        let whole = &self.source.text;
        let (mut start, mut row) = (node.start_byte() + quotes, node.start_position().row as u32);
        let mut values = vec![Source::default()];
        let is_expansion = |child: &Node| !child.kind().ends_with("_content");
        for child in children(node).into_iter().filter(is_expansion).map(Some).chain([None]) {
            // An expansion's node may start with the spaces before it.
            let end = child.map_or(node.end_byte().saturating_sub(quotes), |child| {
                child.end_byte() - self.text(child).trim_start().len()
            });
            let text = whole.get(start..end).unwrap_or_default();
            let text =
                self.literal(&unescaped(text, Some(escaped)), self.source.lines.in_script(row + 1));
            values = self.joined(values, &text);
            if let Some(child) = child {
                let expanded = self.expand(child);
                values = self.joined(values, &expanded);
                (start, row) = (child.end_byte(), child.end_position().row as u32);
            }
        }
        values
    }

    pub fn here_document(&mut self, redirect: Node<'s>) -> Option<Values> {
        let part = |kind| children(redirect).into_iter().find(|child| child.kind() == kind);
        let (start, body) = (part("heredoc_start")?, part("heredoc_body")?);
        let is_quoted = self.text(start).contains(['\'', '"', '\\']);
        Some(match is_quoted {
            true => self.literal(self.text(body), self.line(body)),
            false => self.interpolated(body, 0, "$`\\\n"),
        })
    }

    /// Each of `starts` followed by each of `ends`.
    pub fn joined(&mut self, mut starts: Values, ends: &Values) -> Values {
        let bytes =
            |values: &Values| values.iter().map(|value| 1 + value.text.len()).sum::<usize>();
        self.work += bytes(ends) * starts.len() + bytes(&starts) * ends.len().saturating_sub(1);
        match &ends[..] {
            _ if self.work > MAX_WORK => Vec::new(),
            [end] => {
                starts.iter_mut().for_each(|start| start.append(end));
                starts
            }
            _ => {
                let line =
                    ends.first().map_or(1, |end| end.lines.in_script(1 + count_lines(&end.text)));
                let join = |(mut start, end): (Source, &Source)| {
                    start.append(end);
                    start
                };
                self.few(starts.into_iter().cartesian_product(ends).map(join).collect(), line)
            }
        }
    }

    /// The words with a space between them.
    pub fn spaced(&mut self, words: &[Values], line: u32) -> Values {
        let space = vec![Source::made_at(" ", line)];
        Itertools::intersperse(words.iter(), &space)
            .fold(vec![Source::default()], |start, word| self.joined(start, word))
    }

    /// The distinct values, or the first few with a diagnostic.
    pub fn few(&mut self, values: Values, line: u32) -> Values {
        self.work += values.iter().map(|value| value.text.len()).sum::<usize>();
        let mut values = values.into_iter().unique_by(|value| value.text.clone()).collect_vec();
        if values.len() > MAX_VALUES {
            self.notes.untraced(line, &format!("a variable's value after its first {MAX_VALUES}"));
            values.truncate(MAX_VALUES);
        }
        values
    }
}
