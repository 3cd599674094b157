//! The glossary.

use itertools::Itertools;
use sea_orm::{ColumnTrait, QueryFilter, QueryTrait};
use veinway_entities::{Json, term};
use veinway_model::{
    Action, TermId,
    input::{CreateTermInput, TermFilter, UpdateTermInput},
};

use super::{by_name, rename};
use crate::{Caller, Catalog, Owner, Page, Paging, Result, Term, check, store::WriteTx};

impl Catalog {
    pub async fn terms(
        &self,
        caller: &Caller,
        filter: TermFilter,
        paging: &Paging,
    ) -> Result<Page<Term>> {
        let scope = self.store.read(caller.tenant);
        let terms = scope
            .find::<term::Entity>()
            .apply_if(filter.category, |terms, category| {
                terms.filter(term::Column::CategoryKey.eq(check::key(&category)))
            })
            .apply_if(filter.statuses, |terms, statuses| {
                terms.filter(term::Column::Status.is_in(statuses.into_iter().unique()))
            });
        scope.page(terms, by_name::<Term>(), paging).await
    }

    pub async fn create_term(&self, caller: &Caller, input: CreateTermInput) -> Result<Term> {
        let mut tx = self.store.write(caller, Action::CreateLabel).await?;
        let blank = Term { tenant_id: caller.tenant, id: tx.new_id(), ..Default::default() };
        let term = edit_term(&mut tx, blank, input.into()).await?;
        tx.commit_with(term).await
    }

    pub async fn update_term(
        &self,
        caller: &Caller,
        id: TermId,
        input: UpdateTermInput,
        version: Option<String>,
    ) -> Result<Term> {
        let mut tx = self.store.write(caller, Action::UpdateLabel).await?;
        let term = tx.read().require("id", id).await?;
        tx.expect_version(&term, version).await?;
        let term = edit_term(&mut tx, term, input).await?;
        tx.commit_with(term).await
    }

    pub async fn delete_term(&self, caller: &Caller, id: TermId) -> Result<Term> {
        let mut tx = self.store.write(caller, Action::DeleteLabel).await?;
        let term = tx.read().require("id", id).await?;
        tx.delete_label(&term).await?;
        tx.commit().await?;
        Ok(term)
    }
}

pub(crate) async fn edit_term(
    tx: &mut WriteTx<'_>,
    before: Term,
    input: UpdateTermInput,
) -> Result<Term> {
    if let Some(id) = input.owner_id.value() {
        tx.read().require::<Owner>("ownerId", *id).await?;
    }
    let term = revised(before.clone(), input)?;
    tx.save(&term).await?;
    tx.record_edit(&before, &term).await?;
    if (&term.name, &term.synonyms) != (&before.name, &before.synonyms) {
        tx.mark_carriers::<Term>(&[term.id]).await?;
    }
    Ok(term)
}

pub(crate) fn revised(mut term: Term, input: UpdateTermInput) -> Result<Term> {
    check::text("definition", input.definition.value())?;
    check::line("category", input.category.value())?;
    rename(input.name, &mut term.name, &mut term.name_key)?;
    if let Some(synonyms) = input.synonyms {
        check::list("synonyms", &synonyms)?;
        let synonyms = synonyms.iter().unique_by(|synonym| check::key(synonym));
        term.synonyms =
            Json(synonyms.map(|synonym| check::label("synonyms", synonym)).try_collect()?);
    }
    input.definition.apply(&mut term.definition);
    input.category.apply(&mut term.category);
    input.owner_id.apply(&mut term.owner_id);
    term.category_key = term.category.as_deref().map(check::key);
    term.status = input.status.unwrap_or(term.status);
    Ok(term)
}
