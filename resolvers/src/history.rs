//! The history of curated values.

use async_graphql::{Context, ID, Object};
use veinway_catalog::{self as catalog, Error, Result};
use veinway_model::{
    AssetId, ClassificationId, EditFilter, EditId, EditKind, EditOperation, FieldChange, Origin,
    OwnerId, RuleId, TagId, TermId, Timestamp,
};

use crate::{
    connection::{Connection, paging},
    many::Many,
    node::{self, Node},
    session::{HasSession, Nullable, services},
};

/// The field `edits` of something. `has_parts` is for an asset other than a column.
pub(crate) async fn edits(
    ctx: &Context<'_>,
    (subject, has_parts): (i64, bool),
    first: i32,
    after: Option<String>,
) -> Result<Connection<Edit>> {
    let page = ctx.session().load_with(
        (subject, has_parts),
        paging(ctx, first, after)?,
        |catalog, caller, subjects, paging| Box::pin(catalog.edits_of(caller, subjects, paging)),
    );
    Ok(Connection(page.await?.map(Edit)))
}

pub(crate) struct Edit(catalog::Edit);

fn subject_id(edit: &catalog::Edit) -> ID {
    use EditKind::*;
    let id = edit.subject_id;
    match edit.kind {
        Description | TagLink | TermLink | OwnerLink => AssetId(id).into(),
        Tag => TagId(id).into(),
        Classification => ClassificationId(id).into(),
        Term => TermId(id).into(),
        Owner => OwnerId(id).into(),
        Rule => RuleId(id).into(),
    }
}

/// One change to a description, a label, a term or a rule. Edits are kept for good.
#[Object]
impl Edit {
    /// Pass it to `revertEdit`.
    async fn edit_id(&self) -> EditId {
        self.0.id
    }

    /// When it was made.
    async fn at(&self) -> Timestamp {
        self.0.at
    }

    /// Who made it, as the audit trail names them.
    async fn actor(&self) -> &str {
        &self.0.actor
    }

    /// Which value it changed.
    async fn kind(&self) -> EditKind {
        self.0.kind
    }

    /// Whether it added, changed or removed that value.
    async fn operation(&self) -> EditOperation {
        match (&self.0.value_before, &self.0.value_after) {
            (None, _) => EditOperation::Added,
            (_, None) => EditOperation::Removed,
            _ => EditOperation::Changed,
        }
    }

    /// Whose value it was: API for a pushed description, or the tool whose label was taken off.
    async fn origin(&self) -> Origin {
        self.0.origin
    }

    /// The id of the asset, label or rule that has the value.
    async fn subject_id(&self) -> ID {
        subject_id(&self.0)
    }

    /// What that was called at the time.
    async fn subject_name(&self) -> &str {
        &self.0.subject_name
    }

    /// That asset, label or rule as it is now. Null for a label or rule that is deleted.
    async fn subject(&self, ctx: &Context<'_>) -> Nullable<Node> {
        Box::pin(node::find(ctx.session(), &subject_id(&self.0))).await.transpose()
    }

    /// Each field that it changed, before and after.
    async fn changes(&self, ctx: &Context<'_>) -> Result<Many<FieldChange>> {
        let changes = catalog::changes_of(&self.0);
        let texts = changes.iter().flat_map(|change| [&change.before, &change.after]).flatten();
        texts.into_iter().try_for_each(|text| ctx.session().text(text).map(drop))?;
        Ok(Many(changes))
    }
}

#[derive(Default)]
pub struct HistoryQuery;

#[Object]
impl HistoryQuery {
    /// Changes to descriptions, labels, terms and rules, newest first.
    async fn edits(
        &self,
        ctx: &Context<'_>,
        filter: Option<EditFilter>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Edit>> {
        let ((catalog, caller), paging) = (services(ctx), paging(ctx, first, after)?);
        Ok(Connection(catalog.edits(caller, filter.unwrap_or_default(), &paging).await?.map(Edit)))
    }
}

#[derive(Default)]
pub struct HistoryMutation;

#[Object]
impl HistoryMutation {
    /// Puts back what an edit replaced or removed, and returns its subject. Fields that the edit did
    /// not change stay as they are now. A deleted label returns with its id and its links.
    async fn revert_edit(
        &self,
        ctx: &Context<'_>,
        id: EditId,
        #[graphql(
            desc = "The subject's, as you read it. If it has changed since, this is a CONFLICT."
        )]
        version: Option<String>,
    ) -> Result<Node> {
        let (catalog, caller) = services(ctx);
        let edit = Box::pin(catalog.revert_edit(caller, id, version)).await?;
        let subject = Box::pin(node::find(ctx.session(), &subject_id(&edit))).await?;
        subject.ok_or_else(|| Error::conflict("it has just been deleted again"))
    }
}
