//! What may be a column or a dataset under a new name. A crawl can't tell a rename from a drop and
//! an addition, so for a mask the doubt is enough.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_model::{AssetId, SchemaColumn};

use crate::Asset;

/// Groups of a schema's former columns, each with the present ones that may be any of them.
pub(super) fn of_columns(
    old: &[SchemaColumn],
    new: &[SchemaColumn],
) -> Vec<(Vec<AssetId>, Vec<AssetId>)> {
    let mut groups = replaced_in_place(old, new);
    let [old, new] = [old, new].map(|all| all.iter().map(|it| it.column_id).collect_vec());
    let places = |ids: &[AssetId]| ids.iter().copied().zip(0..).collect::<FxHashMap<_, usize>>();
    let (old_places, new_places) = (places(&old), places(&new));
    let (kept, dropped): (Vec<_>, Vec<_>) = old.iter().partition(|id| new_places.contains_key(id));
    let added = new.iter().copied().filter(|id| !old_places.contains_key(id)).collect();

    // A rename keeps a column's place, so one whose name was used again seems to have moved.
    groups.push((dropped, added));
    for (index, &column) in kept.iter().enumerate() {
        let places = [index, old_places[&column]].into_iter().dedup();
        for &other in places.filter_map(|place| new.get(place)).filter(|it| **it != column) {
            if old_places.get(&other).is_none_or(|place| {
                *place == new_places[&column] && new_places[&other] == old_places[&column]
            }) {
                groups.push((vec![column], vec![other]));
            }
        }
    }
    groups
}

/// Each dropped column with those that stay and may be it all the same, as when `email_new` is renamed
/// to `email` once that is dropped. Their names are alike, or the one has taken the other's type or
/// place.
fn replaced_in_place(
    old: &[SchemaColumn],
    new: &[SchemaColumn],
) -> Vec<(Vec<AssetId>, Vec<AssetId>)> {
    let places: FxHashMap<_, _> = new.iter().zip(0..).map(|(it, at)| (it.column_id, at)).collect();
    let place = |column: &SchemaColumn| places.get(&column.column_id).copied();
    let mut groups = Vec::new();
    for (at, dropped) in old.iter().enumerate().filter(|(_, column)| place(column).is_none()) {
        let before = old[..at].iter().filter_map(place).collect_vec();
        let may_be_it = |was: &&SchemaColumn| {
            let Some(now) = place(was) else { return false };
            let has_its_type = new[now].data_type == dropped.data_type;
            let has_its_place =
                before.contains(&now) && before.last().is_some_and(|last| *last < now);
            has_its_type
                && (was.data_type != dropped.data_type
                    || has_its_place
                    || is_next_version(&dropped.name, &was.name))
        };
        let staying = old.iter().filter(may_be_it).map(|column| column.column_id).collect_vec();
        groups.extend((!staying.is_empty()).then(|| (vec![dropped.column_id], staying)));
    }
    groups
}

/// Whether a name is another with a word or number before or after it, like `people_new`.
pub(super) fn is_next_version(name: &str, of: &str) -> bool {
    let (name, of) = (name.to_lowercase(), of.to_lowercase());
    let is_apart = |c: char| !c.is_alphabetic();
    name.strip_prefix(&of).is_some_and(|rest| rest.starts_with(is_apart))
        || name.strip_suffix(&of).is_some_and(|rest| rest.ends_with(is_apart))
}

/// Whether two tables share at least half of the column names of the narrower.
pub(super) fn have_like_columns(a: &FxHashSet<String>, b: &FxHashSet<String>) -> bool {
    let shared = a.intersection(b).count();
    shared > 0 && 2 * shared >= a.len().min(b.len())
}

/// What `tmp_1` and `tmp_2` have in common, or the folders of two days.
pub(super) fn stem(dataset: &Asset) -> String {
    let is_serial = |word: &str| word.contains(|c: char| c.is_ascii_digit());
    let stem = |word: &str| match word.chars().all(|c| c.is_ascii_hexdigit()) {
        true if is_serial(word) => String::new(),
        _ => word.replace(|c: char| c.is_ascii_digit(), ""),
    };
    dataset.qualified_name.split(|c: char| !c.is_alphanumeric()).map(stem).join("_")
}
