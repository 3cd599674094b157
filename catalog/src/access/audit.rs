//! The audit trail. An entry is written in the transaction of the change that it tells of.

use std::mem::take;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect, QueryTrait};
use veinway_entities::{
    Json, asset,
    audit_entry::{Column, Entity},
    audit_subject,
};
use veinway_model::{Action, AuditId, AuditSubject, input::AuditFilter};

use crate::{
    Asset, AuditEntry, Caller, Catalog, Error, Page, Paging, Result,
    store::{Order, WriteTx},
};

/// An entry names this many things at most, which is more than one call can change on purpose.
const MAX_SUBJECTS: usize = 1_000;

impl WriteTx<'_> {
    /// Names something that the audit entry is about.
    pub(crate) fn note(&mut self, id: impl std::fmt::Display + Into<i64>, name: &str) {
        let subject = AuditSubject { subject_id: id.to_string(), name: name.into() };
        self.subjects.push((id.into(), subject));
    }

    pub(crate) fn note_asset(&mut self, asset: &Asset) {
        self.note(asset.id, &asset.qualified_name);
    }
}

/// A write that has named nothing is about the assets that it changed. So is a job's SQL, whose DDL
/// may change any.
pub(crate) async fn record(tx: &mut WriteTx<'_>, action: Action) -> Result<()> {
    if tx.subjects.is_empty() || action == Action::RecordSql {
        let changed = tx.changes.all_assets().into_iter().take(MAX_SUBJECTS).collect_vec();
        for asset in tx.read().get_many::<asset::Entity>(changed).await? {
            tx.note_asset(&asset);
        }
    }
    let (ids, subjects): (Vec<_>, _) =
        take(&mut tx.subjects).into_iter().unique_by(|(id, _)| *id).take(MAX_SUBJECTS).unzip();
    let (tenant_id, id) = (tx.tenant(), tx.new_id());
    let actor = tx.caller.actor.to_string();
    tx.changes.audit.insert(id);
    tx.insert::<Entity>(vec![AuditEntry {
        tenant_id,
        id,
        actor,
        action,
        at: tx.now(),
        subjects: Json(subjects),
    }])
    .await?;
    let link = |subject_id| audit_subject::Model { tenant_id, subject_id, entry_id: id };
    tx.insert::<audit_subject::Entity>(ids.into_iter().map(link).collect()).await
}

impl Catalog {
    pub async fn audit_entries(
        &self,
        caller: &Caller,
        ids: &[AuditId],
    ) -> Result<FxHashMap<AuditId, AuditEntry>> {
        caller.authorize(Action::ReadAudit)?;
        self.rows_of::<Entity, _>(caller, ids, |entry| entry.id).await
    }

    /// Newest first.
    pub async fn audit_trail(
        &self,
        caller: &Caller,
        filter: AuditFilter,
        paging: &Paging,
    ) -> Result<Page<AuditEntry>> {
        caller.authorize(Action::ReadAudit)?;
        let number = |id: &str| {
            veinway_model::number_in(id)
                .ok_or_else(|| Error::bad_input("filter.subjectId", "is not an id"))
        };
        let about = |subject: i64| {
            let links =
                audit_subject::Entity::find().select_only().column(audit_subject::Column::EntryId);
            Column::Id.in_subquery(
                links.filter(audit_subject::Column::SubjectId.eq(subject)).into_query(),
            )
        };
        if let Some(actor) = &filter.actor {
            crate::check::storable("filter.actor", actor)?;
        }
        let scope = self.store.read(caller.tenant);
        let entries = scope
            .own(Entity::find())
            .apply_if(
                filter.subject_id.map(|id| number(&id)).transpose()?.map(about),
                QueryFilter::filter,
            )
            .apply_if(filter.actor.map(|actor| Column::Actor.eq(actor)), QueryFilter::filter)
            .apply_if(
                filter.actions.map(|actions| Column::Action.is_in(actions.into_iter().unique())),
                QueryFilter::filter,
            )
            .apply_if(filter.since.map(|since| Column::At.gte(since)), QueryFilter::filter);
        scope.page(entries, Order::NewestFirst(Column::Id, Column::Id), paging).await
    }
}
