//! Which stored SQL may name a table.
//!
//! Edges are not enough: a statement that never parsed has none, and nor has `INSERT … VALUES`. So
//! the text is searched for the table's name, and for a variable that could stand for it.

use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use veinway_lineage::is_templated;
use veinway_model::Path;

use super::consumers::Holder;
use crate::{Script, lineage::analyze::parse};

#[derive(Default)]
pub(super) struct Mentions {
    /// By the hash of a word in their SQL.
    by_word: FxHashMap<u64, Vec<Holder>>,
    by_template: FxHashMap<Template, Vec<Holder>>,
}

impl Mentions {
    pub async fn learn_script(&mut self, script: &Script) {
        let holder = Holder::Script(script.asset_id);
        self.learn_words(holder, &script.text);
        // A variable in a table's name leaves a diagnostic, which spares parsing most scripts.
        if !script.diagnostics.is_empty()
            && is_templated(&script.text)
            && let Ok(parsed) = parse(&script.text, script.dialect, None).await
        {
            for template in parsed.tables().iter().filter_map(Template::of) {
                self.by_template.entry(template).or_default().push(holder);
            }
        }
    }

    pub fn learn_words(&mut self, holder: Holder, sql: &str) {
        words(sql).into_iter().for_each(|word| self.by_word.entry(word).or_default().push(holder));
    }

    /// Those whose SQL has every word of the table's own name, or a template that fits it.
    pub fn of(&self, table: &Path) -> Vec<Holder> {
        let words = words(table.name());
        let counts = words.iter().filter_map(|word| self.by_word.get(word)).flatten().counts();
        let spelled = counts.into_iter().filter(|(_, count)| *count == words.len());
        let templates = self.by_template.iter().filter(|(template, _)| template.fits(table));
        spelled.map(|(one, _)| one).chain(templates.flat_map(|(_, all)| all)).copied().collect()
    }
}

/// Whether `name` holds a variable, and could be `table` once that has a value.
pub(super) fn may_expand_to(name: &Path, table: &Path) -> bool {
    let is_spelled = name.parts().iter().any(|part| is_templated(part))
        && words(name.name()).is_superset(&words(table.name()));
    is_spelled || Template::of(name).is_some_and(|template| template.fits(table))
}

fn words(text: &str) -> FxHashSet<u64> {
    let text = text.to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| !word.is_empty()).map(|word| FxBuildHasher.hash_one(word)).collect()
}

/// What stands before and after the variables in a table's own name, in lower case. Its database
/// says nothing, since the value may bring its own.
#[derive(PartialEq, Eq, Hash)]
struct Template {
    start: String,
    end: String,
}

impl Template {
    fn of(name: &Path) -> Option<Self> {
        let name = name.name().to_lowercase().replace(' ', "").replace('"', "'");
        // These calls of dbt's spell their table out.
        if ["{{ref('", "{{source('"].iter().any(|call| name.starts_with(call)) {
            return None;
        }
        let start = ["${", "{{"].iter().filter_map(|opening| name.find(opening)).min()?;
        let (_, end) = name.rsplit_once('}')?;
        Some(Self { start: name[..start].into(), end: end.into() })
    }

    fn fits(&self, table: &Path) -> bool {
        let name = table.name().to_lowercase().replace(' ', "");
        name.strip_prefix(&self.start).is_some_and(|rest| rest.ends_with(&self.end))
    }
}
