//! Which table in the catalog each name in a script means.

use itertools::Itertools;
use veinway_model::{AssetKind, CasePolicy, Diagnostic, DiagnosticKind, Origin, Path, SourceId};

use crate::{
    Asset, Result,
    assets::names::{self, Match, Matches},
    store::Scope,
};

/// Where a script's names are looked for.
#[derive(Clone, Copy)]
pub(super) struct Vicinity {
    pub source: Option<SourceId>,
    /// A view can read only its own source; a job may read any.
    pub is_confined: bool,
    pub case: CasePolicy,
}

pub(super) struct Binding {
    pub name: Path,
    /// `None` if it needs a new placeholder.
    pub table: Option<Asset>,
    pub diagnostic: Option<Diagnostic>,
}

/// Tries the script's source, then every other. A name that fits several tables is bound to none
/// of them.
pub(super) async fn bind(
    scope: Scope<'_>,
    matches: &Matches,
    names: &[Path],
    near: Vicinity,
) -> Result<Vec<Binding>> {
    let mut bindings = Vec::new();
    for name in names {
        let fits = |met: &&Match| {
            let case =
                if near.case == CasePolicy::Sensitive { met.asset.case() } else { near.case };
            met.asset.kind == AssetKind::Table
                && met.name.ends_with(name, case)
                && (!near.is_confined || met.asset.source_id == near.source)
        };
        let is_near = |met: &&Match| near.source.is_some() && met.asset.source_id == near.source;
        let fitting = matches.of(name).filter(fits);
        // What another source once had, or only mentions, says nothing about this one.
        let usable = fitting.filter(|met| {
            let is_elsewhere =
                near.source.is_some() && met.asset.source_id.is_some() && !is_near(met);
            !is_elsewhere || (met.asset.is_live() && met.asset.origin != Origin::Sql)
        });
        let nearest = usable.max_set_by_key(|met| {
            (
                is_near(met) && met.asset.origin != Origin::Sql,
                met.asset.is_live(),
                met.asset.origin != Origin::Sql,
                is_near(met),
            )
        });
        let (table, diagnostic) = match names::best(name, nearest.into_iter()).as_slice() {
            several @ [first, _, ..] if first.is_live() => {
                let message = names::ambiguous(scope, &name.to_string(), several).await?.message;
                let diagnostic = Diagnostic {
                    kind: DiagnosticKind::Ambiguous,
                    message,
                    line: None,
                    column: None,
                };
                let placeholder = names::holder(matches, AssetKind::Table, near.source, name);
                (placeholder.filter(|table| table.origin == Origin::Sql), Some(diagnostic))
            }
            one_or_deleted => (one_or_deleted.last().copied(), None),
        };
        bindings.push(Binding { name: name.clone(), table: table.cloned(), diagnostic });
    }
    Ok(bindings)
}
