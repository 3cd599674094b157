//! Renames and moves among one source's tables.

use super::*;

type Table<'a> = Listed<TableShape<'a>>;

/// Many unrelated tables have fewer columns than this in common, like `id` and `name`.
const DISTINCTIVE_COLUMNS: usize = 3;
/// Comparing the columns of more pairs than this would take longer than the crawl.
const MAX_COMPARED: usize = 100_000;

/// Of an old table, columns are needed only if its name has gone or now has another engine id.
pub fn renamed_tables<'a>(old: &'a [Table<'a>], new: &'a [Table<'a>]) -> Renames {
    // After a dump and restore none is left, and ids say nothing.
    let ids: HashSet<_> = new.iter().filter_map(|table| table.engine_id).collect();
    let has_ids = old.iter().any(|table| table.engine_id.is_some_and(|id| ids.contains(&id)));
    let mut renames =
        Renames { certain: by_engine_id(old, new, share_most_columns), possible: Vec::new() };
    let mut open = unmatched(old, new, &renames.certain);
    if open.iter().any(Vec::is_empty) {
        return renames;
    }

    let [was, is] = [old, new].map(|all| move |at: usize| &all[at].shape);
    if !has_ids {
        // Tables that stay count as rivals: among many alike, one more is no evidence.
        let rivals = |open: &[Vec<usize>; 2]| [open[0].clone(), (0..new.len()).collect()];
        let with_name = |table: &'a TableShape| (table.name, signature(table));
        let mut moved =
            unique_pairs(&rivals(&open), |at| with_name(was(at)), |at| with_name(is(at)));
        moved.retain(|(_, at)| open[1].binary_search(at).is_ok());
        renames.certain.extend(take_out(&mut open, moved));
        let mut renamed =
            unique_pairs(&rivals(&open), |at| signature(was(at)), |at| signature(is(at)));
        renamed.retain(|(from, to)| {
            open[1].binary_search(to).is_ok()
                && is(*to).columns.len() >= DISTINCTIVE_COLUMNS
                && !are_of_a_series(was(*from), is(*to))
        });
        renames.certain.extend(take_out(&mut open, renamed));
    }

    let mut namesakes = unique_pairs(&open, |at| was(at).name, |at| is(at).name);
    namesakes.retain(|&(from, to)| share_most_columns(was(from), is(to)));
    renames.suggest(take_out(&mut open, namesakes), RenameEvidence::SameName);
    let alike = unique_pairs(&open, |at| signature(was(at)), |at| signature(is(at)));
    renames.suggest(take_out(&mut open, alike), RenameEvidence::SameColumns);
    if open[0].len() * open[1].len() <= MAX_COMPARED {
        for &from in &open[0] {
            let mut similar = open[1].iter().filter(|to| share_most_columns(was(from), is(**to)));
            if let (Some(&to), None) = (similar.next(), similar.next()) {
                renames.possible.push((from, to, RenameEvidence::SimilarColumns));
            }
        }
    }
    renames.possible.retain(|&(from, to, _)| !are_of_a_series(was(from), is(to)));
    renames
}

fn signature<'a>(table: &TableShape<'a>) -> (bool, Vec<(&'a str, Option<&'a str>)>) {
    let columns =
        table.columns.iter().map(|column| (column.name.as_str(), column.data_type.as_deref()));
    (table.is_view, columns.collect())
}

fn share_most_columns(a: &TableShape, b: &TableShape) -> bool {
    let names: HashSet<_> = a.columns.iter().map(|column| &column.name).collect();
    let shared = b.columns.iter().filter(|column| names.contains(&column.name)).count();
    2 * shared > a.columns.len().max(b.columns.len())
}

/// Like `log_20260101` and `log_20260102`, of which one goes whenever another comes.
fn are_of_a_series(a: &TableShape, b: &TableShape) -> bool {
    let stem = |table: &TableShape| table.name.replace(|c: char| c.is_ascii_digit(), "");
    a.name != b.name && [a, b].iter().all(|table| stem(table) != table.name) && stem(a) == stem(b)
}
