//! People and teams.

use sea_orm::EntityTrait;
use veinway_entities::term;
use veinway_model::{
    Action, OwnerId, Patch, TermId,
    input::{CreateOwnerInput, UpdateOwnerInput},
};

use super::rename;
use crate::{Caller, Catalog, Owner, Result, check, store::WriteTx};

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
        edit(tx, blank, input).await
    }

    pub async fn update_owner(
        &self,
        caller: &Caller,
        id: OwnerId,
        input: UpdateOwnerInput,
    ) -> Result<Owner> {
        let tx = self.store.write(caller, Action::UpdateLabel).await?;
        let owner = tx.read().require("id", id).await?;
        edit(tx, owner, input).await
    }

    /// What it owned stays, without that owner.
    pub async fn delete_owner(&self, caller: &Caller, id: OwnerId) -> Result<Owner> {
        let mut tx = self.store.write(caller, Action::DeleteLabel).await?;
        let owner = tx.read().require("id", id).await?;
        let terms = mark_terms(&mut tx, id).await?;
        tx.set::<term::Entity>(terms, &[(term::Column::OwnerId, None::<i64>.into())]).await?;
        tx.delete_label(&owner).await?;
        tx.commit().await?;
        Ok(owner)
    }
}

async fn mark_terms(tx: &mut WriteTx<'_>, owner: OwnerId) -> Result<Vec<TermId>> {
    let terms = tx.read().by(term::Entity::find(), term::Column::OwnerId, [owner]).await?;
    let ids: Vec<_> = terms.iter().map(|term| term.id).collect();
    tx.changes.terms.extend(&ids);
    Ok(ids)
}

async fn edit(mut tx: WriteTx<'_>, before: Owner, input: UpdateOwnerInput) -> Result<Owner> {
    check::line("displayName", input.display_name.value())?;
    input.email.value().map_or(Ok(()), |email| check::email("email", email))?;
    let mut owner = before.clone();
    rename(input.name, &mut owner.name, &mut owner.name_key)?;
    input.display_name.apply(&mut owner.display_name);
    input.email.apply(&mut owner.email);
    owner.kind = input.kind.unwrap_or(owner.kind);
    tx.save(&owner).await?;
    if owner.name != before.name {
        tx.mark_carriers::<Owner>(&[owner.id]).await?;
        mark_terms(&mut tx, owner.id).await?;
    }
    tx.commit().await?;
    Ok(owner)
}
