//! Putting back what an edit replaced. It goes the way of any other change, so the same checks and
//! roles hold, and it is an edit itself.

use itertools::Itertools;
use sea_orm::EntityTrait;
use veinway_entities::{
    asset,
    edit::{self, Curated, RuleFields},
    rule,
};
use veinway_model::{Action, AssetId, EditId, EditKind, Patch, input::*};

use crate::{
    Caller, Catalog, Classification, Edit, Error, Label, Named, Owner, Result, Rule, Tag, Term,
    Versioned,
    labels::{
        check_exclusive,
        owners::edit_owner,
        tags::{edit_classification, edit_tag},
        terms::edit_term,
    },
    quality,
    store::{WriteTx, keyed},
};

/// A row's curated fields before an edit and, unless that deleted the row, after it.
struct Change<'a, F> {
    before: &'a F,
    after: Option<&'a F>,
}

impl<F> Change<'_, F> {
    /// A field's earlier value, if the edit changed it. Later edits of other fields thus stay.
    fn undo<T: Clone + PartialEq>(&self, field: impl Fn(&F) -> &T) -> Option<T> {
        let before = field(self.before);
        self.after.is_none_or(|after| field(after) != before).then(|| before.clone())
    }

    fn patch<T: Clone + PartialEq>(&self, field: impl Fn(&F) -> &Option<T>) -> Patch<T> {
        self.undo(field).map_or(Patch::Keep, Patch::Set)
    }
}

/// The change that an edit made to one variant of [`Curated`].
macro_rules! change {
    ($edit:ident, $variant:ident, $before:ident) => {
        Change {
            before: $before,
            after: match $edit.value_after.as_deref() {
                Some(Curated::$variant(after)) => Some(after),
                _ => None,
            },
        }
    };
}

impl Catalog {
    /// Returns the edit that was reverted. `version` is that of the value as the caller last saw it.
    pub async fn revert_edit(
        &self,
        caller: &Caller,
        id: EditId,
        version: Option<String>,
    ) -> Result<Edit> {
        let mut editor = self.edit(caller, Action::RevertEdit).await?;
        let edit = editor.tx.read().get::<edit::Entity>(id).await?;
        let edit = edit.ok_or_else(|| Error::not_found("id", format!("edit with the id {id}")))?;
        if edit.kind == EditKind::Description {
            let text = match edit.value_before.as_deref() {
                Some(Curated::Description(text)) => Some(text.as_str()),
                _ => None,
            };
            editor.describe_by_hand(AssetId(edit.subject_id), text, version).await?;
        } else {
            let tx = &mut editor.tx;
            Box::pin(revert_all(tx, std::slice::from_ref(&edit), version)).await?;
            let effects = tx.read().by(edit::Entity::find(), edit::Column::CauseId, [id]).await?;
            for effects in effects.into_iter().into_group_map_by(|edit| edit.kind).values() {
                Box::pin(revert_effects(tx, effects)).await?;
            }
        }
        editor.commit(None).await.map(|()| edit)
    }
}

/// What followed from a deletion, all of one kind. A tag or term that has been changed in the same
/// field or deleted since is left as it is.
async fn revert_effects(tx: &mut WriteTx<'_>, effects: &[Edit]) -> Result<()> {
    let mut current = Vec::new();
    for effect in effects {
        let is_as_left = match effect.kind {
            EditKind::Tag => {
                stored::<Tag>(tx, effect).await?.is_some_and(|tag| tag.classification_id.is_none())
            }
            EditKind::Term => {
                stored::<Term>(tx, effect).await?.is_some_and(|term| term.owner_id.is_none())
            }
            _ => true,
        };
        current.extend(is_as_left.then(|| effect.clone()));
    }
    revert_all(tx, &current, None).await
}

/// The edits are of one kind.
async fn revert_all(tx: &mut WriteTx<'_>, edits: &[Edit], version: Option<String>) -> Result<()> {
    match edits.first().map(|edit| edit.kind) {
        Some(EditKind::TagLink) => return revert_links::<Tag>(tx, edits).await,
        Some(EditKind::TermLink) => return revert_links::<Term>(tx, edits).await,
        Some(EditKind::OwnerLink) => return revert_links::<Owner>(tx, edits).await,
        _ => {}
    }
    for edit in edits {
        Box::pin(revert_fields(tx, edit, version.clone())).await?;
    }
    Ok(())
}

/// The edits are of one label.
async fn revert_links<L: Label>(tx: &mut WriteTx<'_>, edits: &[Edit]) -> Result<()> {
    let Some((&label, name)) = edits.first().and_then(|edit| edit.names.first_key_value()) else {
        return Ok(());
    };
    let label = tx.read().get::<L::Table>(label).await?.ok_or_else(|| deleted(name))?;
    let ids = edits.iter().map(|edit| AssetId(edit.subject_id)).collect_vec();
    let assets = keyed(tx.read().get_many::<asset::Entity>(ids.clone()).await?, |asset| asset.id.0);
    let link = |edit: &Edit| (&assets[&edit.subject_id], &label);
    let (removals, additions): (Vec<_>, Vec<_>) =
        edits.iter().partition(|edit| edit.value_before.is_some());
    if !additions.is_empty() {
        label.authorize_removal(&tx.caller)?;
    }
    tx.detach(additions.into_iter().map(link).collect()).await?;
    let by_origin = removals.into_iter().map(|edit| (edit.origin, link(edit))).into_group_map();
    for (origin, links) in by_origin {
        tx.attach(origin, links).await?;
    }
    assets.values().for_each(|asset| tx.note_asset(asset));
    check_exclusive(tx.read(), &ids).await
}

async fn revert_fields(tx: &mut WriteTx<'_>, edit: &Edit, version: Option<String>) -> Result<()> {
    let (tenant_id, id) = (tx.tenant(), edit.subject_id);
    match edit.value_before.as_deref() {
        Some(Curated::Tag(before)) => {
            let change = change!(edit, Tag, before);
            let input = UpdateTagInput {
                name: change.undo(|tag| &tag.name),
                color: change.patch(|tag| &tag.color),
                description: change.patch(|tag| &tag.description),
                classification_id: change.patch(|tag| &tag.classification_id),
                mask: change.patch(|tag| &tag.mask),
                propagates: change.undo(|tag| &tag.propagates),
            };
            let row = target(tx, edit, stored(tx, edit).await?, version).await?;
            let blank = Tag { tenant_id, id: id.into(), ..Default::default() };
            edit_tag(tx, row.unwrap_or(blank), input).await.map(drop)
        }
        Some(Curated::Classification(before)) => {
            let change = change!(edit, Classification, before);
            let input = UpdateClassificationInput {
                name: change.undo(|group| &group.name),
                description: change.patch(|group| &group.description),
                is_exclusive: change.undo(|group| &group.is_exclusive),
            };
            let row = target(tx, edit, stored(tx, edit).await?, version).await?;
            let blank = Classification { tenant_id, id: id.into(), ..Default::default() };
            edit_classification(tx, row.unwrap_or(blank), input).await.map(drop)
        }
        Some(Curated::Term(before)) => {
            let change = change!(edit, Term, before);
            let input = UpdateTermInput {
                name: change.undo(|term| &term.name),
                definition: change.patch(|term| &term.definition),
                category: change.patch(|term| &term.category),
                synonyms: change.undo(|term| &term.synonyms),
                status: change.undo(|term| &term.status),
                owner_id: change.patch(|term| &term.owner_id),
            };
            let row = target(tx, edit, stored(tx, edit).await?, version).await?;
            let blank = Term { tenant_id, id: id.into(), ..Default::default() };
            edit_term(tx, row.unwrap_or(blank), input).await.map(drop)
        }
        Some(Curated::Owner(before)) => {
            let change = change!(edit, Owner, before);
            let input = UpdateOwnerInput {
                name: change.undo(|owner| &owner.name),
                kind: change.undo(|owner| &owner.kind),
                display_name: change.patch(|owner| &owner.display_name),
                email: change.patch(|owner| &owner.email),
            };
            let row = target(tx, edit, stored(tx, edit).await?, version).await?;
            let blank = Owner { tenant_id, id: id.into(), ..Default::default() };
            edit_owner(tx, row.unwrap_or(blank), input).await.map(drop)
        }
        Some(Curated::Rule(before)) => {
            revert_rule(tx, edit, change!(edit, Rule, before), version).await
        }
        _ => {
            let cause = format!("created `{}`, which is undone by deleting it", edit.subject_name);
            Err(Error::bad_input("id", cause))
        }
    }
}

async fn revert_rule(
    tx: &mut WriteTx<'_>,
    edit: &Edit,
    change: Change<'_, Box<RuleFields>>,
    version: Option<String>,
) -> Result<()> {
    let column = match change.undo(|rule| &rule.column_id) {
        Some(Some(column)) => Patch::Set(Some(tx.read().asset("id", column).await?.name)),
        Some(None) => Patch::Set(None),
        None => Patch::Keep,
    };
    let input = UpdateQualityRuleInput {
        name: change.undo(|rule| &rule.name),
        column,
        severity: change.undo(|rule| &rule.severity),
        check: change.undo(|rule| &rule.check.0),
        description: change.patch(|rule| &rule.description),
        row_filter: change.patch(|rule| &rule.row_filter),
        schedule: change.patch(|rule| &rule.schedule),
        is_enabled: change.undo(|rule| &rule.is_enabled),
    };
    let stored = tx.read().get::<rule::Entity>(edit.subject_id).await?;
    let rule = target(tx, edit, stored, version).await?.unwrap_or_else(|| {
        let (table, check) = (edit.asset_id.unwrap_or_default(), change.before.check.0.clone());
        Rule { id: edit.subject_id.into(), ..quality::edit::blank(tx, table, check) }
    });
    quality::edit::edit(tx, rule, input).await.map(drop)
}

async fn stored<N: Named>(tx: &WriteTx<'_>, edit: &Edit) -> Result<Option<N>> {
    tx.read().get::<N::Table>(edit.subject_id).await
}

/// The row to change, or none if reverting its deletion is to make it anew.
async fn target<V: Versioned>(
    tx: &WriteTx<'_>,
    edit: &Edit,
    stored: Option<V>,
    version: Option<String>,
) -> Result<Option<V>> {
    match (stored, edit.value_after.is_some()) {
        (Some(row), true) => tx.expect_version(&row, version).await.map(|()| Some(row)),
        (None, false) => Ok(None),
        (None, true) => Err(deleted(&edit.subject_name)),
        (Some(_), false) => {
            Err(Error::conflict(format!("`{}` is back already", edit.subject_name)))
        }
    }
}

fn deleted(name: &str) -> Error {
    Error::conflict(format!("`{name}` has been deleted; revert its deletion first"))
}
