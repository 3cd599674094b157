//! Which stored SQL may name a table.
//!
//! Edges are not enough: a statement that never parsed has none, and nor has `INSERT … VALUES`. So
//! the text is searched for the table's name, and for a variable that could stand for it. SQL that
//! runs text or a procedure which is not recorded may name any table.

use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use veinway_lineage::is_templated;
use veinway_model::{CasePolicy, DiagnosticKind, Path};

use super::consumers::Holder;
use crate::{Script, lineage::analyze::parse_stored};

/// Words that show a script to define routines, or to make names or statements out of text.
const INDIRECT: &[&str] = &[
    "procedure",
    "proc",
    "function",
    "package",
    "macro",
    "exec",
    "execute",
    "prepare",
    "identifier",
    "call",
    "open",
    "sp_executesql",
];

#[derive(Default)]
pub(super) struct Mentions {
    /// By the hash of a word in their SQL.
    by_word: FxHashMap<u64, Vec<Holder>>,
    by_template: FxHashMap<Template, Vec<Holder>>,
    /// Those that may name any table.
    opaque: Vec<Holder>,
    /// The routines that any script defines, and those that each calls without defining them.
    defined: Vec<Path>,
    called: Vec<(Holder, Path)>,
}

impl Mentions {
    pub async fn learn_script(&mut self, script: &Script) {
        let holder = Holder::Script(script.asset_id);
        let mut own = words(&script.text);
        // Most scripts spell out every name that they use, and need no parsing.
        let is_plain = !script.is_shell
            && script.variables.is_none()
            && !script.text.contains(['$', '{', '&', '%', '\\', '!'])
            && INDIRECT.iter().all(|word| !own.contains(&FxBuildHasher.hash_one(word)))
            && script.diagnostics.iter().all(|fault| fault.kind != DiagnosticKind::Unsupported);
        if !is_plain {
            match parse_stored(script).await {
                Ok(parsed) => {
                    own.extend(parsed.tables().iter().flat_map(|table| words(table.name())));
                    self.learn_parsed(holder, &parsed);
                }
                Err(_) => self.opaque.push(holder),
            }
        }
        own.into_iter().for_each(|word| self.by_word.entry(word).or_default().push(holder));
    }

    fn learn_parsed(&mut self, holder: Holder, script: &veinway_lineage::Script) {
        for template in
            script.tables().iter().filter(|name| !script.is_file(name)).filter_map(Template::of)
        {
            self.by_template.entry(template).or_default().push(holder);
        }
        self.opaque.extend(script.unknown_sql_line().map(|_| holder));
        self.defined.extend(script.definitions().iter().map(|routine| routine.name.clone()));
        self.called.extend(script.unknown_calls().iter().map(|(name, _)| (holder, name.clone())));
    }

    /// A procedure that another script defines is judged there. Any other may use any table.
    pub fn finish(&mut self) {
        let case = CasePolicy::Insensitive;
        let defined = self.defined.iter().into_group_map_by(|name| case.fold(name.name()));
        let is_defined = |name: &Path| {
            let mut alike = defined.get(&case.fold(name.name())).into_iter().flatten();
            alike.any(|known| known.ends_with(name, case) || name.ends_with(known, case))
        };
        self.opaque.extend(
            self.called.iter().filter(|(_, name)| !is_defined(name)).map(|(holder, _)| holder),
        );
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
        let unspelled = templates.flat_map(|(_, all)| all).chain(&self.opaque);
        spelled.map(|(one, _)| one).chain(unspelled).copied().collect()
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
