//! Adding to the history, and refusing to overwrite a value that the writer has not seen.

use std::collections::BTreeMap;

use itertools::Itertools;
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder};
use veinway_entities::{
    Json, asset, classification,
    edit::{self, Column, Curated},
    owner,
};
use veinway_model::{AssetId, EditKind, Origin};

use super::{Versioned, edits_of, values::Subject};
use crate::{
    Asset, Edit, Error, Label, Result,
    store::{Scope, WriteTx},
};

type Names = BTreeMap<i64, String>;

/// The id of the other row that a value refers to.
fn reference(value: &Curated) -> Option<i64> {
    match value {
        Curated::Tag(tag) => tag.classification_id.map(Into::into),
        Curated::Term(term) => term.owner_id.map(Into::into),
        Curated::Rule(rule) => rule.column_id.map(Into::into),
        Curated::Link(label) => Some(*label),
        _ => None,
    }
}

/// The names of the rows that values of this kind refer to.
async fn names(scope: Scope<'_>, kind: EditKind, ids: Vec<i64>) -> Result<Names> {
    Ok(match kind {
        EditKind::Tag => {
            let rows = scope.get_many::<classification::Entity>(ids).await?;
            rows.into_iter().map(|row| (row.id.0, row.name)).collect()
        }
        EditKind::Term => {
            let rows = scope.get_many::<owner::Entity>(ids).await?;
            rows.into_iter().map(|row| (row.id.0, row.name)).collect()
        }
        _ => {
            let rows = scope.get_many::<asset::Entity>(ids).await?;
            rows.into_iter().map(|row| (row.id.0, row.name)).collect()
        }
    })
}

impl WriteTx<'_> {
    /// Refuses the write if the caller gave a version, and the row is at another.
    pub(crate) async fn expect_version<V: Versioned>(
        &self,
        row: &V,
        version: Option<String>,
    ) -> Result<()> {
        if version.is_none_or(|version| version == row.version()) {
            return Ok(());
        }
        let Subject { id, name, .. } = row.subject();
        let edits = edits_of(id, false).filter(Column::Kind.eq(V::KIND));
        let latest = self.read().one(edits.order_by_desc(Column::Id)).await?;
        let by = latest.map(|edit| format!(", last by {}", edit.actor)).unwrap_or_default();
        let cause = format!("`{name}` has been changed since that version was read{by}");
        Err(Error::conflict(cause).at("version"))
    }

    /// For a merge: the history of the first of each pair becomes part of the second's, and so does all
    /// else in that of the first of `datasets`.
    pub(crate) async fn move_edits(
        &mut self,
        datasets: (AssetId, AssetId),
        pairs: &[(AssetId, AssetId)],
    ) -> Result<()> {
        let successors: BTreeMap<_, _> =
            pairs.iter().map(|(from, into)| (from.0, into.0)).collect();
        let mut moved = Vec::new();
        for edit in self.read().all(edits_of(datasets.0.0, true)).await? {
            let subject_id = successors.get(&edit.subject_id).copied().unwrap_or(edit.subject_id);
            let after = Edit { subject_id, asset_id: Some(datasets.1), ..edit.clone() };
            moved.extend((after != edit).then_some(after));
        }
        self.put::<edit::Entity>(moved).await
    }

    pub(crate) fn record_description(
        &mut self,
        asset: &Asset,
        origin: Origin,
        before: Option<String>,
        after: Option<String>,
    ) {
        let values = [before, after].map(|text| text.map(Curated::Description));
        self.record(asset.subject(), EditKind::Description, origin, values, &Names::new());
    }

    pub(crate) fn record_link<L: Label>(
        &mut self,
        asset: &Asset,
        label: &L,
        origin: Origin,
        is_added: bool,
    ) {
        let id = label.id().into();
        let values = [!is_added, is_added].map(|is_there| is_there.then_some(Curated::Link(id)));
        let names = Names::from([(id, label.name().into())]);
        self.record(asset.subject(), L::LINK_EDIT, origin, values, &names);
    }

    /// A row that has no name yet is a new one.
    pub(crate) async fn record_edit<V: Versioned>(&mut self, before: &V, after: &V) -> Result<()> {
        let before = Some(before.clone()).filter(|row| !row.subject().name.is_empty());
        self.record_edits(vec![(before, Some(after.clone()))]).await
    }

    /// Takes the transaction's earlier edits for what followed from the deletion, so that they can
    /// be reverted with it.
    pub(crate) async fn record_deletion<V: Versioned>(&mut self, row: &V) -> Result<()> {
        self.record_edits(vec![(Some(row.clone()), None)]).await?;
        if let Some((deletion, effects)) = self.edits.split_last_mut() {
            effects.iter_mut().for_each(|edit| edit.cause_id = Some(deletion.id));
        }
        Ok(())
    }

    /// Each row as it was and as it is. Call it while the rows that they refer to exist.
    pub(crate) async fn record_edits<V: Versioned>(
        &mut self,
        rows: Vec<(Option<V>, Option<V>)>,
    ) -> Result<()> {
        let mut edits = Vec::new();
        for (before, after) in &rows {
            let values = [before, after].map(|row| row.as_ref().and_then(V::value));
            edits.extend(after.as_ref().or(before.as_ref()).map(|row| (row.subject(), values)));
        }
        edits.retain(|(_, [before, after])| before != after);
        let values = edits.iter().flat_map(|(_, values)| values).flatten();
        let ids = values.filter_map(reference).collect_vec();
        let names = Box::pin(names(self.read(), V::KIND, ids)).await?;
        for (subject, values) in edits {
            self.record(subject, V::KIND, Origin::Person, values, &names);
        }
        Ok(())
    }

    fn record(
        &mut self,
        subject: Subject<'_>,
        kind: EditKind,
        origin: Origin,
        [before, after]: [Option<Curated>; 2],
        names: &Names,
    ) {
        if before == after {
            return;
        }
        let ids = before.iter().chain(&after).filter_map(reference);
        let names = ids.filter_map(|id| Some((id, names.get(&id)?.clone()))).collect();
        let edit = Edit {
            tenant_id: self.tenant(),
            id: self.new_id(),
            at: self.now(),
            actor: self.caller.actor.to_string(),
            kind,
            origin,
            subject_id: subject.id,
            subject_name: subject.name.into(),
            asset_id: subject.asset,
            cause_id: None,
            value_before: before.map(Json),
            value_after: after.map(Json),
            names: Json(names),
        };
        self.edits.push(edit);
    }
}
