//! Findings as a comment for a pull request.
//!
//! Names come from the catalog, where anyone who can name a table has written them. So they appear
//! only in code spans, where a link, an image or an @mention is just text.

use itertools::Itertools;
use serde_json::Value;
use veinway_model::Verdict;

use super::{Answer, Finding};
use crate::commands::output::plain;

/// Of each verdict, as a comment's length is limited.
const MAX_SHOWN: usize = 50;

pub(super) fn report(answer: &Answer) -> String {
    let headline = match answer.verdict {
        Verdict::Safe => "nothing that the catalog knows of is affected",
        Verdict::Changes => "nothing would fail, but columns or values would change",
        Verdict::Unknown => "the effect of this change cannot be told",
        Verdict::Breaks => "this change would make something fail",
    };
    let mut blocks = vec![format!("## {}: {headline}", answer.verdict)];
    let sections =
        [(Verdict::Breaks, "Breaks"), (Verdict::Unknown, "Unknown"), (Verdict::Changes, "Changes")];
    for (verdict, title) in sections {
        let found = answer.findings.iter().filter(|found| found.verdict == verdict).collect_vec();
        if !found.is_empty() {
            blocks.push(format!("### {title} ({})", found.len()));
            blocks.push(found.iter().copied().take(MAX_SHOWN).map(item).join("\n"));
        }
        if found.len() > MAX_SHOWN {
            blocks.push(format!("`--format json` lists {} more.", found.len() - MAX_SHOWN));
        }
    }
    blocks.join("\n\n")
}

fn item(finding: &Finding) -> String {
    let kind = match (&finding.rule, &finding.asset) {
        (Some(_), _) => " (rule)".into(),
        (None, Some(asset)) => format!(" ({})", asset.kind).to_lowercase(),
        (None, None) => String::new(),
    };
    let mut lines = vec![format!("- {}{kind}: {}", code(&finding.subject), prose(&finding.reason))];
    lines.extend(finding.line.and_then(|line| match (&finding.file, &finding.line_in) {
        (Some(file), _) => Some(format!("At {}", code(&format!("{file}:{line}")))),
        (None, job) => Some(format!("At line {line} of {}", code(job.as_ref()?))),
    }));
    if !finding.owners.is_empty() {
        lines.push(format!("Owners: {}", names(&finding.owners, "name", ", ")));
    }
    if finding.path.len() > 1 {
        lines.push(format!("Path: {}", names(&finding.path, "qualifiedName", " → ")));
    }
    lines.join("\n  - ")
}

fn names(items: &[Value], field: &str, separator: &str) -> String {
    items.iter().filter_map(|item| item[field].as_str()).map(code).join(separator)
}

fn code(text: &str) -> String {
    format!("`{}`", plain(text).replace('`', "'")).replace("``", "` `")
}

/// A reason has its names between backticks. Words outside them are kept as prose only if they
/// could not be markup, since a name may hold a backtick of its own.
fn prose(reason: &str) -> String {
    let is_harmless = |word: &str| {
        let word = word.trim_start_matches('(').trim_end_matches([',', '.', ':', ';', ')']);
        word.chars().all(|c| c.is_alphanumeric() || "'-".contains(c))
    };
    let word = |word: &str| if is_harmless(word) { word.to_owned() } else { code(word) };
    let piece = |(index, piece): (usize, &str)| match index % 2 {
        0 => piece.split(' ').map(word).join(" "),
        _ => code(piece),
    };
    // Two spans that touch would be read as one longer delimiter.
    plain(reason).split('`').enumerate().map(piece).join("").replace("``", "` `")
}
