//! Applying tags, terms and rules that are kept as code: all of them or none.

use rustc_hash::FxHashSet;
use veinway_model::{
    Action,
    input::{DefinitionOutcome, DefinitionsInput},
};

use crate::{
    Caller, Catalog, Error, Result, Tag, Term, check,
    labels::{tags::edit_tag, terms::edit_term},
    quality::{Subjects, put_rule},
};

/// They are applied under the write lock, for which other writers wait only so long.
const MAX_DEFINITIONS: usize = 2_000;

/// One outcome for each definition, in the order given.
#[derive(Default)]
pub struct Applied {
    pub tags: Vec<DefinitionOutcome>,
    pub terms: Vec<DefinitionOutcome>,
    pub rules: Vec<DefinitionOutcome>,
}

fn outcome<T: PartialEq>(before: Option<T>, after: T) -> DefinitionOutcome {
    match before {
        None => DefinitionOutcome::Created,
        Some(before) if before == after => DefinitionOutcome::Unchanged,
        Some(_) => DefinitionOutcome::Updated,
    }
}

/// Makes an error's field a whole path, like `rules.3.check.range.min`.
fn within(list: &str, index: usize) -> impl Fn(Error) -> Error {
    move |error| {
        let field = error.field.as_ref().map(|field| format!(".{field}")).unwrap_or_default();
        error.at(format!("{list}.{index}{field}"))
    }
}

impl Catalog {
    /// A dry run does all of the work, and then rolls it back.
    pub async fn apply_definitions(
        &self,
        caller: &Caller,
        input: DefinitionsInput,
        dry_run: bool,
    ) -> Result<Applied> {
        caller.authorize(Action::ApplyDefinitions)?;
        let DefinitionsInput { tags, terms, rules } = input;
        check::at_most(
            "input",
            tags.len() + terms.len() + rules.len(),
            MAX_DEFINITIONS,
            "definitions",
        )?;
        let mut seen = FxHashSet::default();
        let mut once =
            |list, owner: i64, name: &str| match seen.insert((list, owner, check::key(name))) {
                true => Ok(()),
                false => Err(Error::bad_input("name", format!("`{name}` is defined twice"))),
            };

        let (mut tx, mut applied) =
            (self.store.write(caller, Action::ApplyDefinitions).await?, Applied::default());
        for (index, input) in tags.into_iter().enumerate() {
            once("tags", 0, &input.name).map_err(within("tags", index))?;
            let before = tx.read().named::<Tag>(&input.name).await?;
            let tag = before.clone().unwrap_or_else(|| Tag {
                tenant_id: caller.tenant,
                id: tx.new_id(),
                ..Default::default()
            });
            let tag = edit_tag(&mut tx, tag, input.into()).await.map_err(within("tags", index))?;
            applied.tags.push(outcome(before, tag));
        }
        for (index, input) in terms.into_iter().enumerate() {
            once("terms", 0, &input.name).map_err(within("terms", index))?;
            let before = tx.read().named::<Term>(&input.name).await?;
            let term = before.clone().unwrap_or_else(|| Term {
                tenant_id: caller.tenant,
                id: tx.new_id(),
                ..Default::default()
            });
            let term =
                edit_term(&mut tx, term, input.into()).await.map_err(within("terms", index))?;
            applied.terms.push(outcome(before, term));
        }
        let checks = rules.iter().map(|rule| (rule.table_id, &rule.check)).collect();
        let subjects = Subjects::of_checks(tx.read(), checks).await?;
        for (index, input) in rules.into_iter().enumerate() {
            once("rules", input.table_id.0, &input.name).map_err(within("rules", index))?;
            let (before, rule) =
                put_rule(&mut tx, &subjects, input).await.map_err(within("rules", index))?;
            applied.rules.push(outcome(before, rule));
        }
        if dry_run { Ok(applied) } else { tx.commit_with(applied).await }
    }
}
