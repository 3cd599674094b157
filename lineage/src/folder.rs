//! Scripts that are read together, as the files of a folder are.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_model::Path;

use crate::{Analysis, Options, Routines, Schemas, Script, Sink, TooLarge};

/// Scripts that make each other's tables might never settle.
const MAX_PASSES: usize = 50;

/// Each text can call the routines that the others define. It comes with whether it is a shell script.
pub fn parse_together(texts: &[(&str, bool)], options: &Options) -> Vec<Result<Script, TooLarge>> {
    let parse = |&(text, is_shell): &(&str, bool), routines: &Routines| {
        Script::parse_with(
            text,
            &Options { is_shell, routines: routines.clone(), ..options.clone() },
        )
    };
    let mut scripts = texts.iter().map(|text| parse(text, &options.routines)).collect_vec();
    let definitions = scripts.iter().flatten().flat_map(Script::definitions);
    let routines: Routines = options.routines.all().chain(definitions).cloned().collect();
    for (script, text) in scripts.iter_mut().zip(texts) {
        let mut words = text.0.split(|ch: char| !ch.is_alphanumeric() && !"_$#".contains(ch));
        // A variable may spell a routine's name.
        let mut may_call = || {
            script.as_ref().is_ok_and(|script| !script.unknown_calls().is_empty())
                || !options.variables.is_empty()
                || words.any(|word| !word.is_empty() && routines.has(word))
        };
        if !routines.is_empty() && may_call() {
            *script = parse(text, &routines);
        }
    }
    scripts
}

/// What each script leaves a table's columns as, by the script's place.
type History = BTreeMap<usize, Vec<String>>;

/// Each script sees a table as the scripts before it leave it, which suits a folder of migrations.
/// If none of those has made it, it sees the table as all the others leave it.
pub fn analyze_together(scripts: &[&Script], given: &Schemas) -> Vec<Analysis> {
    let mut analyses = vec![Analysis::default(); scripts.len()];
    let mut histories = FxHashMap::<String, FxHashMap<Path, History>>::default();
    let names = scripts.iter().enumerate().flat_map(|(index, script)| {
        script.tables().iter().map(move |table| (folded(table), index))
    });
    let readers = names.into_group_map();
    let mut due: BTreeSet<_> = (0..scripts.len()).collect();
    for _ in 0..MAX_PASSES {
        let mut pass = take(&mut due);
        while let Some(index) = pass.pop_first() {
            let script = scripts[index];
            let analysis = script
                .analyze(&schemas_at(index, script, &histories, given), Some(&Sink::default()));
            for (table, columns) in &analysis.schemas {
                let history =
                    histories.entry(folded(table)).or_default().entry(table.clone()).or_default();
                if history.insert(index, columns.clone()).as_ref() != Some(columns) {
                    for &other in readers[&folded(table)].iter().filter(|other| **other != index) {
                        if other > index { &mut pass } else { &mut due }.insert(other);
                    }
                }
            }
            analyses[index] = analysis;
        }
    }
    analyses
}

fn schemas_at(
    index: usize,
    script: &Script,
    histories: &FxHashMap<String, FxHashMap<Path, History>>,
    given: &Schemas,
) -> Schemas {
    let mut schemas = given.of(script.tables());
    // A script that makes a table itself goes by its own definition, even with `IF NOT EXISTS`.
    let own: FxHashSet<_> = script.created_tables().collect();
    for table in script.tables().iter().filter(|table| !own.contains(table) && !is_variable(table))
    {
        for (name, history) in histories.get(&folded(table)).into_iter().flatten() {
            let later = history
                .range(index + 1..)
                .next_back()
                .filter(|_| given.find(name, |_| false).is_none());
            if let Some((_, columns)) = history.range(..index).next_back().or(later) {
                schemas.insert(name.clone(), columns.clone());
            }
        }
    }
    schemas
}

/// A name such as `${target}` means another table in each script.
fn is_variable(table: &Path) -> bool {
    table.name().starts_with(['$', '{']) && table.name().ends_with('}')
}

fn folded(table: &Path) -> String {
    table.to_string().to_lowercase()
}
