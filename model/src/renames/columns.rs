//! Renames among one table's columns.

use super::*;

type Column<'a> = Listed<&'a ObservedColumn>;

/// Give engine ids only if both lists are of the same table to the engine. `announced` are the
/// renames that recorded SQL has told of.
pub fn renamed_columns(old: &[Column], new: &[Column], announced: Vec<(usize, usize)>) -> Renames {
    let has_ids = old.iter().any(|column| column.engine_id.is_some());
    let mut renames =
        Renames { certain: by_engine_id(old, new, |_, _| false), possible: Vec::new() };
    let mut open = unmatched(old, new, &renames.certain);
    for (was, is) in announced {
        if open[0].contains(&was) && open[1].contains(&is) {
            renames.certain.extend(take_out(&mut open, vec![(was, is)]));
        }
    }
    if !has_ids {
        let mut in_place = unique_pairs(&open, |at| neighbours(old, at), |at| neighbours(new, at));
        in_place.retain(|&(was, is)| {
            leaves_no_doubt(old[was].shape, new[is].shape, is + 1 == new.len())
        });
        renames.certain.extend(take_out(&mut open, in_place));
    }
    let [old_type, new_type] = [old, new].map(|all| move |at: usize| &all[at].shape.data_type);
    let mut in_place = unique_pairs(&open, |at| at, |at| at);
    // The engine's ids rule a rename out, so only a like column could be a copy.
    in_place.retain(|&(was, is)| !has_ids || old_type(was) == new_type(is));
    renames.suggest(take_out(&mut open, in_place), RenameEvidence::SamePosition);
    renames.suggest(unique_pairs(&open, old_type, new_type), RenameEvidence::SameType);
    renames
}

fn neighbours<'a>(all: &'a [Column], at: usize) -> [Option<&'a str>; 2] {
    [at.checked_sub(1), Some(at + 1)].map(|at| Some(all.get(at?)?.name.as_str()))
}

/// For two columns between the same neighbours. A new column goes last, so there a drop and an
/// addition look just like a rename, unless the comment came along.
fn leaves_no_doubt(was: &ObservedColumn, is: &ObservedColumn, is_last: bool) -> bool {
    let definition = |column: &ObservedColumn| ObservedColumn {
        name: String::new(),
        comment: None,
        ..column.clone()
    };
    definition(was) == definition(is)
        && (!is_last || (is.comment.is_some() && is.comment == was.comment))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    /// A column's true identity, its name and its type.
    type Truth = Vec<(i64, ObservedColumn)>;

    fn column(number: i64, kind: u8) -> (i64, ObservedColumn) {
        let (name, data_type) = (format!("c{number}"), Some(format!("type{kind}")));
        (number, ObservedColumn { name, data_type, ..Default::default() })
    }

    /// Adds at the end, drops and renames, as `ALTER TABLE` does.
    fn altered(mut table: Truth, changes: &[(u8, usize, u8)]) -> Truth {
        for (step, &(change, at, kind)) in (100..).zip(changes) {
            let at = at % table.len();
            match change {
                0 => table.push(column(step, kind)),
                1 if table.len() > 1 => _ = table.remove(at),
                _ => table[at].1.name = format!("c{step}"),
            }
        }
        table
    }

    fn listed(table: &Truth, has_ids: bool) -> Vec<Column<'_>> {
        let column = |(id, shape)| Listed {
            name: ObservedColumn::clone(shape).name,
            engine_id: has_ids.then_some(id),
            shape,
        };
        table.iter().map(|(id, shape)| (*id, shape)).map(column).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(15), ..Default::default() })]

        #[test]
        fn ids_show_every_rename_and_evidence_never_shows_a_false_one(
            kinds in prop::collection::vec(0..2_u8, 1..7),
            changes in prop::collection::vec((0..3_u8, 0..7_usize, 0..2_u8), 0..5),
        ) {
            let old: Truth = (0..).zip(kinds).map(|(number, kind)| column(number, kind)).collect();
            let new = altered(old.clone(), &changes);
            let pairs = (0..old.len()).flat_map(|was| (0..new.len()).map(move |is| (was, is)));
            let is_rename = |&(was, is): &(usize, usize)| old[was].0 == new[is].0 && old[was] != new[is];
            let truth: Vec<_> = pairs.filter(is_rename).collect();
            let found = |has_ids| renamed_columns(&listed(&old, has_ids), &listed(&new, has_ids), Vec::new()).certain;
            prop_assert_eq!(&found(true), &truth);
            prop_assert!(found(false).iter().all(|pair| truth.contains(pair)));
        }
    }
}
