//! Keeps a spreadsheet from running text as a formula, by an apostrophe that an import removes.
//!
//! A spreadsheet that expects another separator starts a cell at each separator or line break
//! within the text, whatever the quotes. So each of those places is guarded as the start is.

const SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
const BREAKS: [char; 5] = [',', ';', '\t', '\r', '\n'];

// An apostrophe that a later one closes, as in `'-1' means unknown`, is safe and is what people
// write. It stays as it is both ways, so the other counts of apostrophes step around it.

pub(super) fn defuse(text: &str) -> String {
    recount(text, |apostrophes, is_closed| match (apostrophes, is_closed) {
        (0, true) => 2,
        (1, true) => 1,
        _ => apostrophes + 1,
    })
}

pub(super) fn restore(text: &str) -> String {
    recount(text, |apostrophes, is_closed| match (apostrophes, is_closed) {
        (2, true) => 0,
        (1, true) => 1,
        _ => apostrophes.saturating_sub(1),
    })
}

/// Changes the number of apostrophes before whatever could open a formula. `count` is also told
/// whether a later apostrophe could close them.
fn recount(text: &str, count: fn(usize, bool) -> usize) -> String {
    let mut changed = String::with_capacity(text.len());
    let pieces = text.split_inclusive(BREAKS).enumerate();
    // Those that start a piece don't count, since they are the ones that change.
    let closing = pieces.clone().filter(|(_, piece)| piece.trim_start_matches('\'').contains('\''));
    let last_closing = closing.last().map(|(index, _)| index);
    for (index, piece) in pieces {
        let bare = piece.trim_start_matches('\'');
        let is_padding = |c: char| c == '"' || index == 0 && (c.is_whitespace() || c.is_control());
        if bare.trim_start_matches(is_padding).starts_with(SIGNS)
            || index == 0 && bare.starts_with(['\t', '\r'])
        {
            let is_closed = Some(index) <= last_closing;
            changed += &"'".repeat(count(piece.len() - bare.len(), is_closed));
            changed += bare;
        } else {
            changed += piece;
        }
    }
    changed
}
