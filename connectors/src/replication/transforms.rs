//! A connector's chain of single-message transforms.

use itertools::Itertools;

use super::Settings;

const STOCK: &str = "org.apache.kafka.connect.transforms";
/// Otherwise a transform turns NULL into the column's default.
pub(super) const KEEP_NULL: (&str, &str) = ("replace.null.with.default", "false");

pub(super) struct Chain<'a>(pub &'a mut Settings);

impl Chain<'_> {
    /// Adds a transform, for the records that meet a predicate or for all. A class without a
    /// package is one of Kafka's own.
    pub fn add(&mut self, name: &str, class: &str, only: Option<&str>, options: &[(&str, &str)]) {
        let class = if class.contains('.') { class.into() } else { format!("{STOCK}.{class}") };
        let predicate = only.map(|predicate| ("predicate", predicate));
        let options = options.iter().copied().chain(predicate).collect_vec();
        self.declare("transforms", name, &class, &options);
    }

    pub fn route(&mut self, name: &str, only: Option<&str>, pattern: &str, replacement: &str) {
        self.add(name, "RegexRouter", only, &[("regex", pattern), ("replacement", replacement)]);
    }

    pub fn predicate(&mut self, name: &str, class: &str, options: &[(&str, &str)]) {
        self.declare("predicates", name, &format!("{STOCK}.predicates.{class}"), options);
    }

    fn declare(&mut self, list: &str, name: &str, class: &str, options: &[(&str, &str)]) {
        let names = self.0.entry(list.into()).and_modify(|names| names.push(',')).or_default();
        names.push_str(name);
        for (key, value) in [("type", class)].iter().chain(options) {
            self.0.insert(format!("{list}.{name}.{key}"), (*value).into());
        }
    }
}
