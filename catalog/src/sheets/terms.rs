//! Importing the glossary.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use sea_orm::EntityTrait;
use veinway_connectors::sheet::{Heading, Row, list};
use veinway_entities::{edit, owner, term};
use veinway_model::{OwnerId, Patch, TermStatus, input::UpdateTermInput};

use super::{
    import::{Import, no_error},
    labels::{Known, Listed},
    version::{self, Form, Written},
};
use crate::{
    Error, Owner, Progress, Result, Term, check,
    labels::terms::revised,
    store::{Scope, WriteTx},
};

pub(super) static HEADINGS: [Heading; 7] = [
    Heading { name: "term", aliases: "termname businessterm name 术语 术语名称 名称" },
    Heading { name: "definition", aliases: "description meaning 定义 描述 说明" },
    Heading { name: "category", aliases: "分类 类别" },
    Heading { name: "synonyms", aliases: "synonym aliases 同义词 别名" },
    Heading { name: "status", aliases: "状态" },
    Heading { name: "owner", aliases: "owners 负责人" },
    Heading { name: version::HEADING, aliases: "" },
];
pub(super) const WRITTEN: &Written = &[
    ("term", Form::Name),
    ("definition", Form::Text),
    ("category", Form::Text),
    ("synonyms", Form::List),
    ("status", Form::Name),
    ("owner", Form::Name),
];

const BATCH: usize = 1_000;

pub(super) type OwnerNames = FxHashMap<OwnerId, String>;

pub(super) async fn owner_names(scope: Scope<'_>, ids: Vec<OwnerId>) -> Result<OwnerNames> {
    let owners = scope.get_many::<owner::Entity>(ids).await?;
    Ok(owners.into_iter().map(|owner| (owner.id, owner.name)).collect())
}

/// A term's row, in the order of [`WRITTEN`].
pub(super) fn cells(term: &Term, owners: &OwnerNames) -> Vec<String> {
    vec![
        term.name.clone(),
        term.definition.clone().unwrap_or_default(),
        term.category.clone().unwrap_or_default(),
        list::join(term.synonyms.iter().map(String::as_str)),
        term.status.to_string(),
        term.owner_id.and_then(|id| owners.get(&id)).cloned().unwrap_or_default(),
    ]
}

impl Import {
    pub async fn terms(
        &mut self,
        tx: &mut WriteTx<'_>,
        rows: &[&Row],
        progress: &Progress,
    ) -> Result<()> {
        let mut seen = FxHashMap::default();
        for batch in rows.chunks(BATCH) {
            let mut named = Vec::new();
            for &row in batch {
                let Some(name) = self.accept(row, check::label("term", row.trimmed("term"))) else {
                    continue;
                };
                match *seen.entry(check::key(&name)).or_insert(row.number) {
                    first if first == row.number => named.push(row),
                    first => self.refuse(row, format!("`{name}` is also in row {first}")),
                }
            }
            self.put_terms(tx, &named).await?;
            progress.advance(batch.len());
        }
        Ok(())
    }

    async fn put_terms(&mut self, tx: &mut WriteTx<'_>, rows: &[&Row]) -> Result<()> {
        let names = rows.iter().map(|row| row.trimmed("term")).collect_vec();
        let mut stored = tx.read().all_named::<Term>(names).await?;
        let present = stored.values().filter_map(|term| term.owner_id).collect_vec();
        let mut owner_names = owner_names(tx.read(), present).await?;
        let rows = self.edited_terms(tx.read(), rows, &stored, &owner_names).await?;
        let names = rows.iter().map(|row| row.trimmed("owner"));
        let names = names.filter(|name| check::name("owner", name).is_ok()).collect_vec();
        let owners = self.labels::<Owner>(tx, names).await?;
        owner_names.extend(owners.values().map(|owner| (owner.id, owner.name.clone())));

        let (mut changed, mut with_new_synonyms) = (Vec::new(), Vec::new());
        for row in rows {
            let name = row.trimmed("term");
            let before = stored.remove(&check::key(name));
            let start = before.clone().unwrap_or_else(|| {
                self.accept(row, no_error("term", name));
                // A rule or a fence that was pasted along with the table.
                if !name.contains(char::is_alphanumeric) && row.trimmed("definition").is_empty() {
                    self.refuse(row, format!("`{name}` has no letter, digit or definition"));
                }
                Term::called(tx.tenant(), tx.new_id(), name)
            });
            let input = self.edits(row, &start, &owners);
            let Some(term) = self.accept(row, revised(start, input)) else { continue };
            if before.as_ref() == Some(&term) {
                continue;
            }
            match &before {
                None => self.record(row, name, "term", "", name),
                Some(before) => {
                    let both =
                        cells(before, &owner_names).into_iter().zip(cells(&term, &owner_names));
                    for (heading, (was, is)) in HEADINGS.iter().zip(both) {
                        self.record(row, &term.name, heading.name, &was, &is);
                    }
                    with_new_synonyms.extend((before.synonyms != term.synonyms).then_some(term.id));
                }
            }
            tx.mark(&term);
            changed.push((before, Some(term)));
        }
        let terms = changed.iter().filter_map(|(_, term)| term.clone()).collect();
        tx.record_edits(changed).await?;
        tx.put::<term::Entity>(terms).await?;
        tx.mark_carriers::<Term>(&with_new_synonyms).await
    }

    /// Leaves out the rows that are as they were exported, and notes which of the others are outdated.
    async fn edited_terms<'r>(
        &mut self,
        scope: Scope<'_>,
        rows: &[&'r Row],
        stored: &Known<Term>,
        owners: &OwnerNames,
    ) -> Result<Vec<&'r Row>> {
        let mut found = Vec::new();
        for &row in rows {
            // A row under another name is a copy, which its version says nothing of.
            let exported = self.exported(row, WRITTEN).filter(|exported| !exported.is_renamed());
            let term = stored.get(&check::key(row.trimmed("term")));
            let term = term.filter(|term| exported.as_ref().is_some_and(|it| it.id == term.id.0));
            found.push((row, exported, term));
        }
        // The history tells a term that was renamed or deleted from one of another catalog.
        let missing = found.iter().filter(|(.., term)| term.is_none());
        let missing = missing.filter_map(|(_, exported, _)| Some(exported.as_ref()?.id));
        let edits = scope.by(edit::Entity::find(), edit::Column::SubjectId, missing.collect_vec());
        let gone: FxHashSet<_> = edits.await?.iter().map(|edit| edit.subject_id).collect();

        let mut edited = Vec::new();
        for (row, exported, term) in found {
            match (exported.filter(|it| term.is_some() || gone.contains(&it.id)), term) {
                (Some(exported), _) if !exported.is_edited() => {
                    self.report.unedited_rows += 1;
                    continue;
                }
                (Some(exported), Some(term)) => {
                    self.compare(row, &exported, &term.name, &cells(term, owners))
                }
                (Some(_), None) => {
                    let name = row.trimmed("term");
                    self.note_outdated(row, format_args!("`{name}` was renamed or deleted"));
                }
                (None, _) => {}
            }
            edited.push(row);
        }
        Ok(edited)
    }

    fn edits(&mut self, row: &Row, term: &Term, owners: &Known<Owner>) -> UpdateTermInput {
        let status = Some(row.trimmed("status")).filter(|cell| !cell.is_empty()).and_then(|cell| {
            let cause = format!("must be DRAFT, APPROVED or DEPRECATED, not `{cell:.50}`");
            self.accept(
                row,
                cell.parse::<TermStatus>().map_err(|_| Error::bad_input("status", cause)),
            )
        });
        let synonyms = self.names(row, "synonyms").map(|names| {
            let dropped = self.dropped(&term.synonyms, String::as_str, &names);
            let kept = term.synonyms.iter().filter(|synonym| !dropped.contains(synonym));
            kept.cloned().chain(names).unique_by(|synonym| check::key(synonym)).collect()
        });
        let owner_id = match row.get("owner").map(str::trim) {
            None => Patch::Keep,
            Some("") if self.replace => Patch::Set(None),
            Some("") => {
                self.report.kept += usize::from(term.owner_id.is_some());
                Patch::Keep
            }
            Some(name) => {
                let name = self.accept(row, check::label("owner", name));
                Patch::Set(self.among(row, owners, name.as_slice()).pop().map(|owner| owner.id))
            }
        };
        UpdateTermInput {
            name: None,
            definition: self.text(row, "definition", term.definition.as_deref()),
            category: self.text(row, "category", term.category.as_deref()),
            synonyms,
            status,
            owner_id,
        }
    }
}
