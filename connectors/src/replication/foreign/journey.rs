//! What connectors' transforms do to one table's topic and columns.

use regex::Regex;

use crate::replication::Settings;

/// Transforms that neither rename nor remove a column of the row.
const HARMLESS: [&str; 11] = [
    "Cast",
    "DropHeaders",
    "ExtractNewRecordState",
    "Filter",
    "HeaderToValue",
    "InsertField",
    "InsertHeader",
    "MaskField",
    "TimestampConverter",
    "TimezoneConverter",
    "ValueToKey",
];

pub(super) struct Journey {
    pub topic: String,
    /// A transform that we can't follow.
    pub unknown: Option<String>,
    /// The source's patterns for `schema.table.column`.
    captured: Sieve,
    steps: Vec<Sieve>,
}

#[derive(Default)]
struct Sieve {
    include: Vec<String>,
    exclude: Vec<String>,
    /// Each is `old:new`.
    renames: Vec<String>,
}

impl Sieve {
    fn passes(&self, is_meant: impl Fn(&String) -> bool) -> bool {
        (self.include.is_empty() || self.include.iter().any(&is_meant))
            && !self.exclude.iter().any(&is_meant)
    }
}

pub(super) fn list(settings: &Settings, key: &str) -> Vec<String> {
    let items = settings.get(key).into_iter().flat_map(|items| items.split(','));
    items.map(str::trim).filter(|item| !item.is_empty()).map(String::from).collect()
}

fn whole(pattern: &str) -> Option<Regex> {
    Regex::new(&format!("^(?:{pattern})$")).ok()
}

pub(super) fn matches(pattern: &str, text: &str) -> bool {
    whole(pattern).is_some_and(|pattern| pattern.is_match(text))
}

impl Journey {
    pub fn new(topic: String, source: &Settings) -> Self {
        let [include, exclude] =
            ["include", "exclude"].map(|which| list(source, &format!("column.{which}.list")));
        let captured = Sieve { include, exclude, renames: Vec::new() };
        Self { topic, unknown: None, captured, steps: Vec::new() }
    }

    /// Goes through one connector's transforms.
    pub fn pass(&mut self, settings: &Settings) {
        let get = |key: String| settings.get(&key).map(|value| value.trim());
        for name in list(settings, "transforms") {
            let option = |key: &str| get(format!("transforms.{name}.{key}"));
            let class = option("type").unwrap_or_default();
            // Other predicates test for deletes or headers, which says nothing of a table.
            let only =
                option("predicate").and_then(|name| get(format!("predicates.{name}.pattern")));
            let is_negated = option("negate") == Some("true");
            if only.is_some_and(|pattern| matches(pattern, &self.topic) == is_negated) {
                continue;
            }
            let lists = |keys: &[&str]| -> Vec<String> {
                keys.iter()
                    .flat_map(|key| list(settings, &format!("transforms.{name}.{key}")))
                    .collect()
            };
            let short = class.rsplit('.').next().unwrap_or_default();
            let is_followed = match short.split_once('$').unwrap_or((short, "")) {
                ("RegexRouter", _) => self.route(option("regex"), option("replacement")).is_some(),
                ("ByLogicalTableRouter", _) => {
                    self.route(option("topic.regex"), option("topic.replacement")).is_some()
                }
                ("ReplaceField", "Value") => {
                    self.steps.push(Sieve {
                        include: lists(&["include", "whitelist"]),
                        exclude: lists(&["exclude", "blacklist"]),
                        renames: lists(&["renames"]),
                    });
                    true
                }
                (short, part) => part == "Key" || HARMLESS.contains(&short),
            };
            if !is_followed {
                self.unknown = Some(class.into());
            }
        }
    }

    /// Applies a sink's own choice of fields. An entry may begin with `topic:`.
    pub fn arrive(&mut self, sink: &Settings) {
        let fields = |keys: &[&str]| -> Vec<String> {
            let own = |entry: String| match entry.split_once(':') {
                Some((topic, field)) => (topic == self.topic).then(|| field.to_owned()),
                None => Some(entry),
            };
            keys.iter().flat_map(|key| list(sink, key)).filter_map(own).collect()
        };
        let include = fields(&["field.include.list", "fields.whitelist"]);
        let exclude = fields(&["field.exclude.list"]);
        self.steps.push(Sieve { include, exclude, renames: Vec::new() });
    }

    fn route(&mut self, pattern: Option<&str>, replacement: Option<&str>) -> Option<()> {
        // Java ends a group's number at the first character that is no digit.
        let replacement = Regex::new(r"\$(\d)").ok()?.replace_all(replacement?, "$${$1}");
        self.topic = whole(pattern?)?.replace(&self.topic, &*replacement).into_owned();
        Some(())
    }

    pub fn target_of(&self, table: &str, column: &str) -> Option<String> {
        let whole_name = format!("{table}.{column}");
        let is_captured =
            self.captured.passes(|pattern| matches(&format!("(?i){pattern}"), &whole_name));
        let start = (is_captured && self.unknown.is_none()).then(|| column.to_owned())?;
        self.steps.iter().try_fold(start, |name, step| {
            let mut renames = step.renames.iter().filter_map(|rename| rename.split_once(':'));
            let new = renames.find(|(old, _)| *old == name).map_or(&*name, |(_, new)| new);
            step.passes(|listed| *listed == name).then(|| new.to_owned())
        })
    }
}
