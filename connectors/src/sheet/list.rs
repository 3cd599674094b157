//! Several names in one cell. One that holds a separator is in double quotes, as in CSV.

use itertools::Itertools;

const SEPARATORS: [char; 7] = [';', ',', '\n', '\r', '；', '，', '、'];

pub fn join<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let quote = |name: &str| match name.contains(SEPARATORS) || name.starts_with('"') {
        true => format!("\"{}\"", name.replace('"', "\"\"")),
        false => name.into(),
    };
    names.into_iter().map(quote).join("; ")
}

/// `None` if a quote is never closed.
pub fn split(cell: &str) -> Option<Vec<String>> {
    let (mut names, mut rest) = (Vec::new(), cell.trim());
    while !rest.is_empty() {
        let mut quoted = Vec::new();
        while let Some(opened) = rest.strip_prefix('"') {
            let (inside, after) = opened.split_once('"')?;
            quoted.push(inside);
            rest = after;
        }
        let (bare, after) = rest.split_once(SEPARATORS).unwrap_or((rest, ""));
        let name = quoted.join("\"") + bare;
        names.extend((!name.trim().is_empty()).then(|| name.trim().to_owned()));
        rest = after.trim_start();
    }
    Some(names)
}
