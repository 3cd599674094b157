//! Rewrites a template's tags, so that an unknown name costs only the tag that uses it. Every line
//! stays where it was.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;
use minijinja::machinery::{Token, tokenize};

use super::choices::Branch;
use crate::limits::excerpt;
use crate::source::count_lines;

/// minijinja compiles a chain of operators, or of `elif`s, by recursion.
const MAX_CHAINED: usize = 200;

#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "and", "or", "not", "in", "is", "if", "else", "true", "false", "none", "True", "False", "None", "recursive",
];

/// The tags that stay as they are.
#[rustfmt::skip]
const KEPT: &[&str] = &[
    "else", "endif", "endfor", "set", "endset", "macro", "endmacro", "filter", "endfilter", "with", "endwith", "call",
    "endcall", "break", "continue",
];

type Tokens<'t> = [(Token<'t>, Range<usize>)];

pub struct Rewritten<'t> {
    source: &'t str,
    tags: Vec<Tag>,
}

struct Tag {
    /// What is between its braces, in the source.
    inside: Range<usize>,
    line: u32,
    keyword: String,
    text: String,
    /// What takes the place of `text` if that fails.
    fallback: Option<String>,
    is_left_out: bool,
}

/// Metabase keeps `[[ … ]]` only if the variable in it has a value.
pub fn optional_clauses(mut text: &str) -> String {
    let mut result = String::new();
    while let Some((before, after)) = text.split_once("]]") {
        match before.rsplit_once("[[") {
            Some((start, clause)) if clause.contains("{{") && !clause.starts_with('[') => {
                result.extend([start, "{% if __optional %}", clause, "{% endif %}"]);
            }
            _ => result.extend([before, "]]"]),
        }
        text = after;
    }
    result + text
}

/// What stands in the SQL for an unknown expression. It may land in a string or a quoted name.
pub fn placeholder(expression: &str) -> String {
    let names_table = expression.starts_with("ref(") || expression.starts_with("source(");
    let is_dropped = |ch| "{};`\\".contains(ch) || !names_table && "'\"".contains(ch);
    let words = expression.replace(is_dropped, "");
    format!("{{{{ {} }}}}", excerpt(&words.split_whitespace().join(" "), 120))
}

fn quoted_placeholder(expression: &str) -> String {
    format!("\"{}\"", placeholder(expression).replace('"', "\\\""))
}

impl<'t> Rewritten<'t> {
    pub fn of(source: &'t str) -> Option<Self> {
        let (mut tags, mut inside) = (Vec::new(), Vec::new());
        let (mut line, mut counted) = (1, 0);
        for token in tokenize(source, false, Default::default()) {
            let (token, span) = token.ok()?;
            match token {
                Token::VariableEnd | Token::BlockEnd => {
                    let mut tag = tag(source, &inside, token, tags.len())?;
                    line += count_lines(&source[counted..tag.inside.start]);
                    (tag.line, counted) = (line, tag.inside.start);
                    tags.push(tag);
                }
                Token::VariableStart | Token::BlockStart => inside.clear(),
                _ => inside.push((token, span.start_offset as usize..span.end_offset as usize)),
            }
        }
        let chained = tags.iter().filter(|tag| tag.keyword == "elif").count();
        (chained < 10 * MAX_CHAINED).then_some(Self { source, tags })
    }

    pub fn text(&self) -> String {
        self.pieces().flatten().collect()
    }

    /// For each tag, the text before it and its own; and then the rest.
    fn pieces(&self) -> impl Iterator<Item = [&str; 2]> {
        let starts = [0].into_iter().chain(self.tags.iter().map(|tag| tag.inside.end));
        starts.zip(self.tags.iter().map(Some).chain([None])).map(|(start, tag)| match tag {
            Some(tag) => [&self.source[start..tag.inside.start], &tag.text],
            None => [&self.source[start..], ""],
        })
    }

    /// Gives up on the tag at this byte of [`text`](Self::text), if that is possible.
    pub fn leave_out(&mut self, offset: usize) -> bool {
        let mut end = 0;
        let index = self.pieces().position(|[before, own]| {
            end += before.len() + own.len();
            offset < end
        });
        let Some(tag) = index.and_then(|index| self.tags.get_mut(index)) else { return false };
        let Some(fallback) = tag.fallback.take() else { return false };
        tag.text = with_lines_of(fallback, &tag.text);
        tag.is_left_out = tag.keyword == "do";
        true
    }

    /// The line and the text of each tag that was dropped without a trace in the SQL.
    pub fn left_out(&self) -> impl Iterator<Item = (u32, String)> {
        let tags = self.tags.iter().filter(|tag| tag.is_left_out);
        tags.map(|tag| (tag.line, excerpt(&self.source[tag.inside.clone()], 60)))
    }

    pub fn branches(&self) -> BTreeMap<usize, Branch> {
        let (mut branches, mut open) = (BTreeMap::<_, Branch>::new(), Vec::new());
        for (index, Tag { keyword, inside, .. }) in self.tags.iter().enumerate() {
            if ["elif", "else", "endif", "endfor"].contains(&keyword.as_str())
                && let Some(branch) = open.pop().and_then(|opening| branches.get_mut(&opening))
            {
                branch.end = index;
            }
            if ["if", "elif", "else", "for"].contains(&keyword.as_str()) {
                open.push(index);
            }
            if keyword == "if" || keyword == "elif" {
                let words = self.source[inside.clone()][keyword.len()..].split_whitespace();
                let words = words.collect_vec();
                let is_negated = matches!(words[..], ["not", _]);
                let subject = words[usize::from(is_negated)..].join(" ");
                branches.insert(index, Branch { subject, is_negated, end: index });
            }
        }
        branches
    }
}

fn with_lines_of(text: String, original: &str) -> String {
    text.replace('\n', " ") + &"\n".repeat(count_lines(original) as usize)
}

fn span_of(tokens: &Tokens) -> Option<Range<usize>> {
    Some(tokens.first()?.1.start..tokens.last()?.1.end)
}

fn tag(source: &str, tokens: &Tokens, end: Token, index: usize) -> Option<Tag> {
    use Token::*;
    let is_chained = |(token, _): &&(Token, _)| {
        !matches!(
            token,
            Ident(_) | Str(_) | String(_) | Int(_) | Comma | Colon | BraceOpen | BraceClose
        ) || matches!(token, Ident(word) if KEYWORDS.contains(word))
    };
    let inside =
        span_of(tokens).filter(|_| tokens.iter().filter(is_chained).count() < MAX_CHAINED)?;
    let written = |tokens: &Tokens| span_of(tokens).map_or("", |span| &source[span]);
    let keyword = if matches!(end, BlockEnd) { written(&tokens[..1]) } else { "" };
    let after =
        |word: &str| Some(tokens.iter().position(|(_, at)| source[at.clone()] == *word)? + 1);
    let nothing = || "set __nothing = none".to_owned();
    // What comes before the expression, the expression, its value if unknown, and what follows.
    let (start, end, unknown) = match keyword {
        "" if written(tokens).starts_with("config(") => (0, 0, "''".into()),
        // Braces that hold only numbers are an array's.
        "" if matches!(tokens, [(Int(_) | Float(_), _), ..])
            && !tokens.iter().any(|(token, _)| matches!(token, Ident(_))) =>
        {
            (0, 0, format!("\"{{{{{}}}}}\"", written(tokens).replace('"', "")))
        }
        "" => (0, tokens.len(), quoted_placeholder(written(tokens))),
        "if" | "elif" => (1, tokens.len(), format!("__choose({index})")),
        "set" if let Some(start) = after("=") => {
            (start, tokens.len(), quoted_placeholder(written(&tokens[start..])))
        }
        "for" => {
            let start = after("in")?;
            let names = tokens[1..start - 1].iter().filter(|(token, _)| matches!(token, Ident(_)));
            let names = names.map(|(_, at)| quoted_placeholder(&source[at.clone()])).join(", ");
            let end = after("if").map_or(tokens.len(), |end| (end - 1).max(start));
            (start, end, format!("[({names})]"))
        }
        _ => {
            let is_kept = KEPT.contains(&keyword) || keyword == "do";
            let text = if is_kept {
                written(tokens).into()
            } else {
                with_lines_of(nothing(), written(tokens))
            };
            // What is imported is unknown where it is used.
            let is_left_out =
                !is_kept && !["import", "from"].contains(&keyword) && !keyword.starts_with("end");
            let fallback = (keyword == "do").then(nothing);
            return Some(Tag {
                inside,
                line: 0,
                keyword: keyword.into(),
                text,
                fallback,
                is_left_out,
            });
        }
    };
    let (before, following) = (written(&tokens[..start]), written(&tokens[end.max(start)..]));
    let text = match guarded(source, &tokens[start..end], keyword.is_empty() || keyword == "set") {
        _ if start == end => format!("{before} {unknown}"),
        (value, names) => {
            format!("{before} ({unknown} if __unknown({names}) else ({value})) {following}")
        }
    };
    let (text, fallback) =
        (with_lines_of(text, written(tokens)), Some(format!("{before} {unknown}")));
    Some(Tag { inside, line: 0, keyword: keyword.into(), text, fallback, is_left_out: false })
}

/// An expression, and the names without which it has no value. Where it only passes names on or
/// joins them, and `may_be_partial`, each unknown one becomes a placeholder instead.
fn guarded(source: &str, tokens: &Tokens, may_be_partial: bool) -> (String, String) {
    use Token::*;
    let token = |index: usize| tokens.get(index).map(|(token, _)| token);
    let computes = tokens.iter().any(|(token, _)| match token {
        Ident(word) => KEYWORDS[..7].contains(word),
        other => matches!(
            other,
            Pipe | Minus | Mul | Div | FloorDiv | Mod | Pow | Eq | Ne | Gt | Gte | Lt | Lte
        ),
    });
    let (mut value, mut needed, mut index) = (std::string::String::new(), Vec::new(), 0);
    while let Some((first, at)) = tokens.get(index) {
        let before = |back: usize| index.checked_sub(back).and_then(token);
        let is_name = matches!(first, Ident(word) if !KEYWORDS.contains(word))
            && !matches!(before(1), Some(Dot | Pipe | Ident("is")))
            && !matches!((before(2), before(1)), (Some(Ident("is")), Some(Ident("not"))))
            && !matches!(token(index + 1), Some(Assign));
        let mut end = index + 1;
        loop {
            end += match (token(end), token(end + 1), token(end + 2)) {
                _ if !is_name => break,
                (Some(Dot), Some(Ident(_)), next) if !matches!(next, Some(ParenOpen)) => 2,
                (Some(BracketOpen), Some(Str(_) | Int(_)), Some(BracketClose)) => 3,
                _ => break,
            };
        }
        let written = &source[at.start..tokens[end - 1].1.end];
        match (token(end), token(end + 1)) {
            (Some(ParenOpen), _) if is_name && written == "var" => value.push_str("__var"),
            (Some(Pipe), Some(Ident("default" | "d"))) if may_be_partial => value.push_str(written),
            (next, _)
                if is_name
                    && may_be_partial
                    && !computes
                    && !matches!(next, Some(ParenOpen | BracketOpen | Dot)) =>
            {
                value.push_str(&format!("__or({written}, {})", quoted_placeholder(written)));
            }
            _ => {
                needed.extend(is_name.then_some(written));
                value.push_str(written);
            }
        }
        value.push(' ');
        index = end;
    }
    (value, needed.join(", "))
}
