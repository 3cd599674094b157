//! People and teams.

use sea_orm::EntityTrait;
use veinway_entities::term;
use veinway_model::{
    Action, OwnerId, Patch,
    input::{CreateOwnerInput, UpdateOwnerInput},
};

use super::rename;
use crate::{Caller, Catalog, Owner, Result, Term, check, notify, store::WriteTx};

impl Catalog {
    pub async fn create_owner(&self, caller: &Caller, input: CreateOwnerInput) -> Result<Owner> {
        let mut tx = self.store.write(caller, Action::CreateLabel).await?;
        let blank = Owner { tenant_id: caller.tenant, id: tx.new_id(), ..Default::default() };
        let input = UpdateOwnerInput {
            name: Some(input.name),
            kind: Some(input.kind),
            display_name: Patch::Set(input.display_name),
            email: Patch::Set(input.email),
        };
        let owner = edit_owner(&mut tx, blank, input).await?;
        tx.commit_with(owner).await
    }

    pub async fn update_owner(
        &self,
        caller: &Caller,
        id: OwnerId,
        input: UpdateOwnerInput,
        version: Option<String>,
    ) -> Result<Owner> {
        let mut tx = self.store.write(caller, Action::UpdateLabel).await?;
        let owner = tx.read().require("id", id).await?;
        tx.expect_version(&owner, version).await?;
        let owner = edit_owner(&mut tx, owner, input).await?;
        tx.commit_with(owner).await
    }

    /// What it owned stays, without that owner.
    pub async fn delete_owner(&self, caller: &Caller, id: OwnerId) -> Result<Owner> {
        let mut tx = self.store.write(caller, Action::DeleteLabel).await?;
        let owner = tx.read().require("id", id).await?;
        let terms = mark_terms(&mut tx, id).await?;
        let unowned =
            |term: &Term| (Some(term.clone()), Some(Term { owner_id: None, ..term.clone() }));
        tx.record_edits(terms.iter().map(unowned).collect()).await?;
        let terms: Vec<_> = terms.iter().map(|term| term.id).collect();
        tx.set::<term::Entity>(terms, &[(term::Column::OwnerId, None::<i64>.into())]).await?;
        tx.delete_label(&owner).await?;
        tx.commit().await?;
        Ok(owner)
    }
}

async fn mark_terms(tx: &mut WriteTx<'_>, owner: OwnerId) -> Result<Vec<Term>> {
    let terms = tx.read().by(term::Entity::find(), term::Column::OwnerId, [owner]).await?;
    tx.changes.terms.extend(terms.iter().map(|term| term.id));
    Ok(terms)
}

pub(crate) async fn edit_owner(
    tx: &mut WriteTx<'_>,
    before: Owner,
    input: UpdateOwnerInput,
) -> Result<Owner> {
    check::line("displayName", input.display_name.value())?;
    input.email.value().map_or(Ok(()), |email| check::email("email", email))?;
    let mut owner = before.clone();
    rename(input.name, &mut owner.name, &mut owner.name_key)?;
    input.display_name.apply(&mut owner.display_name);
    input.email.apply(&mut owner.email);
    owner.kind = input.kind.unwrap_or(owner.kind);
    tx.save(&owner).await?;
    tx.record_edit(&before, &owner).await?;
    if owner.name != before.name {
        tx.mark_carriers::<Owner>(&[owner.id]).await?;
        let names = [before.name.as_str(), &owner.name];
        notify::follow_rename(tx, |filter| &mut filter.owners, names).await?;
        mark_terms(tx, owner.id).await?;
    }
    Ok(owner)
}
