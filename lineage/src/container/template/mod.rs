//! Jinja templates, as Airflow, Superset and dbt use them, and Metabase's optional clauses.
//!
//! minijinja renders them, with no access to anything outside and a fixed amount of fuel. A value
//! that is unknown stays in the SQL as `{{ name }}`. A condition that is unknown is taken both
//! ways, so a template can have several renderings.

mod choices;
mod rewrite;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use itertools::Itertools;
use minijinja::value::{Rest, ValueKind};
use minijinja::{Environment, ErrorKind, OutputSpanKind, UndefinedBehavior, Value};
use veinway_model::DiagnosticKind;

use self::choices::Choices;
use self::rewrite::Rewritten;
use super::Notes;
use crate::source::Source;
use crate::syntax::{is_among, is_templated};
use crate::{MAX_BYTES, TooLarge};

/// For each rendering. A unit pays for one instruction, or for about 64 bytes.
const FUEL: u64 = 300_000;
/// A template can nest values as deep as its fuel lasts. Only the part that is used takes memory.
const STACK_BYTES: usize = 256 * 1024 * 1024;
const MAX_RENDERINGS: usize = 16;
/// Each tag that fails costs one more rendering.
const MAX_FAILED_TAGS: usize = 32;

/// What Airflow and Superset fill with a time, a number or a user's choice, and never with SQL.
#[rustfmt::skip]
const VALUES: &[&str] = &[
    "ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz", "prev_ds", "prev_ds_nodash", "next_ds",
    "next_ds_nodash", "yesterday_ds", "yesterday_ds_nodash", "tomorrow_ds", "tomorrow_ds_nodash", "execution_date",
    "prev_execution_date", "next_execution_date", "logical_date", "data_interval_start", "data_interval_end",
    "prev_data_interval_start_success", "prev_data_interval_end_success", "run_id", "macros", "from_dttm", "to_dttm",
    "current_user_id", "current_username", "current_user_email", "filter_values", "row_limit", "row_offset",
];

/// Whether a word is a variable that is known to stand for a value.
pub fn holds_value(word: &str) -> bool {
    let name = word.strip_prefix("{{").unwrap_or_default().trim_start_matches([' ', '(']);
    is_among(
        name.split(|ch: char| !ch.is_alphanumeric() && ch != '_').next().unwrap_or(name),
        VALUES,
    )
}

/// The renderings, and whether any condition was guessed. Text that is no template is its own one.
pub fn render(
    source: Source,
    variables: &BTreeMap<String, String>,
    notes: &mut Notes,
) -> Result<(Vec<Source>, bool), TooLarge> {
    let text = &source.text;
    let is_template = text.contains('{')
        && (["{{", "{%", "\n{#"].iter().any(|mark| text.contains(mark)) || text.starts_with("{#"));
    let render = || renderings(text, variables, notes);
    let rendered = if is_template { stacker::grow(STACK_BYTES, render)? } else { None };
    Ok(rendered.unwrap_or_else(|| (vec![source], false)))
}

/// Nothing if the text is not Jinja after all, as when its braces are those of an array.
fn renderings(
    text: &str,
    variables: &BTreeMap<String, String>,
    notes: &mut Notes,
) -> Result<Option<(Vec<Source>, bool)>, TooLarge> {
    let text = rewrite::optional_clauses(text);
    let Some(mut template) = Rewritten::of(&text) else { return Ok(None) };
    let choices = Arc::new(Mutex::new(Choices::new(template.branches())));
    let environment = environment(&choices, variables);
    let context = context(&environment, variables);
    let choices = || choices.lock().expect("no holder panics");
    let (mut all, mut failures, mut bytes) = (Vec::new(), 0, 0);
    while all.is_empty() || choices().has_untried() && all.len() < MAX_RENDERINGS {
        match render_once(&environment, &template.text(), &context) {
            Ok(rendering) => {
                bytes += rendering.text.len();
                all.push(rendering);
                if !choices().finish_rendering() {
                    break;
                }
            }
            Err(error) if error.kind() == ErrorKind::OutOfFuel => return Err(TooLarge::Template),
            Err(error) => {
                choices().abandon_rendering();
                failures += 1;
                let is_left_out = failures <= MAX_FAILED_TAGS
                    && error.range().is_some_and(|range| template.leave_out(range.start));
                if !is_left_out {
                    if text.contains("{% ") || text.contains("{%-") {
                        let cause = error.detail().map_or(error.kind().to_string(), Into::into);
                        let message = format!("the template cannot be rendered: {cause}");
                        notes.add(
                            DiagnosticKind::Syntax,
                            error.line().unwrap_or(1) as u32,
                            message,
                        );
                    }
                    return Ok(None);
                }
            }
        }
        if bytes > 4 * MAX_BYTES {
            return Err(TooLarge::Template);
        }
    }
    for (line, tag) in template.left_out() {
        notes.untraced(line, &format!("the template's `{tag}`"));
    }
    if choices().has_untried() {
        notes.untraced(1, "a branch of the template, which has too many,");
    }
    let is_guessed = all.len() > 1;
    Ok(Some((all.into_iter().unique().collect(), is_guessed)))
}

fn render_once(
    environment: &Environment,
    template: &str,
    context: &Value,
) -> Result<Source, minijinja::Error> {
    let (text, spans) =
        environment.template_from_str(template)?.render_with_spans(context.clone())?;
    let breaks = template.match_indices('\n').map(|(at, _)| at).collect_vec();
    let mut source = Source::default();
    for span in spans {
        let line = 1 + breaks.partition_point(|at| *at < span.source_range().start) as u32;
        let is_copied = span.kind() == OutputSpanKind::Raw;
        source.push_lines(&text[span.output_range()], |index| line + index * u32::from(is_copied));
    }
    Ok(source)
}

fn is_unknown(value: &Value) -> bool {
    value.is_undefined() || value.as_str().is_some_and(is_templated)
}

/// The functions whose names start with `__` are those that [`rewrite`] calls.
fn environment(
    choices: &Arc<Mutex<Choices>>,
    variables: &BTreeMap<String, String>,
) -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_fuel(Some(FUEL));
    environment.set_recursion_limit(64);
    environment.set_undefined_behavior(UndefinedBehavior::Chainable);
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    environment.add_function("__unknown", |values: Rest<Value>| values.iter().any(is_unknown));
    environment.add_function("__or", |value: Value, name: Value| {
        // A name such as `namespace` is also that of one of Jinja's functions.
        if value.is_undefined() || value.kind() == ValueKind::Plain { name } else { value }
    });
    let choices = choices.clone();
    environment.add_function("__choose", move |tag: usize| {
        choices.lock().expect("no holder panics").choose(tag)
    });
    let variables = variables.clone();
    environment.add_function("__var", move |name: &str, default: Option<Value>| {
        let given = variables.get(name).map(|value| Value::from(value.as_str())).or(default);
        given.unwrap_or_else(|| Value::from(rewrite::placeholder(name)))
    });
    environment
}

/// A name with dots, such as `params.day`, is an entry of a map.
fn context(environment: &Environment, variables: &BTreeMap<String, String>) -> Value {
    let typed = |text: &str| {
        let is_literal = text.starts_with(['[', '{']) || is_among(text, &["true", "false"]);
        let literal = is_literal.then(|| environment.compile_expression(text).ok()?.eval(()).ok());
        let number = text.parse::<i64>().ok().filter(|number| number.to_string() == text);
        literal.flatten().or(number.map(Value::from)).unwrap_or_else(|| Value::from(text))
    };
    nested(variables.iter().map(|(name, text)| (name.as_str(), typed(text))).collect(), 8)
}

fn nested(entries: Vec<(&str, Value)>, levels: usize) -> Value {
    let (mut values, mut maps) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    for (name, value) in entries {
        match name.split_once('.').filter(|_| levels > 0) {
            Some((map, rest)) => maps.entry(map).or_default().push((rest, value)),
            None => _ = values.insert(name.to_owned(), value),
        }
    }
    values.extend(maps.into_iter().map(|(name, map)| (name.into(), nested(map, levels - 1))));
    Value::from_object(values)
}
