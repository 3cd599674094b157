//! Tags, and the classifications that group them.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};
use veinway_entities::{asset_tag, classification, tag};
use veinway_model::{
    Action, AssetId, ClassificationId, Patch, TagId,
    input::{CreateClassificationInput, CreateTagInput, UpdateClassificationInput, UpdateTagInput},
};

use super::{Label, links::given, propagation, rename};
use crate::{
    Caller, Catalog, Classification, Error, Result, Tag, check, masks, notify,
    store::{Scope, WriteTx, grouped},
};

impl Catalog {
    pub async fn create_tag(&self, caller: &Caller, input: CreateTagInput) -> Result<Tag> {
        let mut tx = self.store.write(caller, Action::CreateLabel).await?;
        let blank = Tag { tenant_id: caller.tenant, id: tx.new_id(), ..Default::default() };
        let tag = edit_tag(&mut tx, blank, input.into()).await?;
        tx.commit_with(tag).await
    }

    pub async fn update_tag(
        &self,
        caller: &Caller,
        id: TagId,
        input: UpdateTagInput,
        version: Option<String>,
    ) -> Result<Tag> {
        let mut tx = self.store.write(caller, Action::UpdateLabel).await?;
        let tag = tx.read().require("id", id).await?;
        tx.expect_version(&tag, version).await?;
        let tag = edit_tag(&mut tx, tag, input).await?;
        tx.commit_with(tag).await
    }

    pub async fn delete_tag(&self, caller: &Caller, id: TagId) -> Result<Tag> {
        let mut tx = self.store.write(caller, Action::DeleteLabel).await?;
        let tag = tx.read().require("id", id).await?;
        tx.delete_label(&tag).await?;
        tx.commit().await?;
        Ok(tag)
    }

    pub async fn create_classification(
        &self,
        caller: &Caller,
        input: CreateClassificationInput,
    ) -> Result<Classification> {
        let mut tx = self.store.write(caller, Action::CreateLabel).await?;
        let blank =
            Classification { tenant_id: caller.tenant, id: tx.new_id(), ..Default::default() };
        let input = UpdateClassificationInput {
            name: Some(input.name),
            description: Patch::Set(input.description),
            is_exclusive: Some(input.is_exclusive),
        };
        let classification = edit_classification(&mut tx, blank, input).await?;
        tx.commit_with(classification).await
    }

    pub async fn update_classification(
        &self,
        caller: &Caller,
        id: ClassificationId,
        input: UpdateClassificationInput,
        version: Option<String>,
    ) -> Result<Classification> {
        let mut tx = self.store.write(caller, Action::UpdateLabel).await?;
        let classification = tx.read().require("id", id).await?;
        tx.expect_version(&classification, version).await?;
        let classification = edit_classification(&mut tx, classification, input).await?;
        tx.commit_with(classification).await
    }

    /// Its tags stay, in no classification.
    pub async fn delete_classification(
        &self,
        caller: &Caller,
        id: ClassificationId,
    ) -> Result<Classification> {
        let mut tx = self.store.write(caller, Action::DeleteLabel).await?;
        let classification: Classification = tx.read().require("id", id).await?;
        let tags = members(tx.read(), &[id]).await?;
        let unclassified =
            |tag: &Tag| (Some(tag.clone()), Some(Tag { classification_id: None, ..tag.clone() }));
        tx.record_edits(tags.iter().map(unclassified).collect()).await?;
        tx.record_deletion(&classification).await?;
        let tags = tags.into_iter().map(|tag| tag.id).collect_vec();
        tx.changes.tags.extend(&tags);
        tx.set::<tag::Entity>(tags, &[(tag::Column::ClassificationId, None::<i64>.into())]).await?;
        tx.mark(&classification);
        tx.delete::<classification::Entity>([id]).await?;
        tx.commit().await?;
        Ok(classification)
    }

    pub async fn tags_in(
        &self,
        caller: &Caller,
        classifications: &[ClassificationId],
    ) -> Result<FxHashMap<ClassificationId, Vec<Tag>>> {
        let tags = members(self.store.read(caller.tenant), classifications).await?;
        Ok(grouped(tags.into_iter().filter_map(|tag| Some((tag.classification_id?, tag)))))
    }
}

async fn members(scope: Scope<'_>, classifications: &[ClassificationId]) -> Result<Vec<Tag>> {
    let by_name = tag::Entity::find().order_by_asc(tag::Column::NameKey);
    scope.by(by_name, tag::Column::ClassificationId, classifications.to_vec()).await
}

pub(crate) async fn edit_tag(
    tx: &mut WriteTx<'_>,
    before: Tag,
    input: UpdateTagInput,
) -> Result<Tag> {
    check::text("description", input.description.value())?;
    if input.color.value().is_some_and(|color| !is_color(color)) {
        return Err(Error::bad_input("color", "must look like `#d33`, `#dd3333` or `red`"));
    }
    if let Some(id) = input.classification_id.value() {
        tx.read().require::<Classification>("classificationId", *id).await?;
    }
    let mut tag = before.clone();
    rename(input.name, &mut tag.name, &mut tag.name_key)?;
    input.color.apply(&mut tag.color);
    input.description.apply(&mut tag.description);
    input.classification_id.apply(&mut tag.classification_id);
    input.mask.apply(&mut tag.mask);
    tag.propagates = input.propagates.unwrap_or(tag.propagates);
    if tag.mask != before.mask || (before.propagates && !tag.propagates) {
        before.authorize_removal(&tx.caller)?;
    }
    tx.save(&tag).await?;
    tx.record_edit(&before, &tag).await?;
    if tag.propagates != before.propagates {
        propagation::restart(tx, &tag).await?;
    }
    if tag.mask.is_some() != before.mask.is_some() {
        masks::restart(tx, &tag).await?;
    }
    if tag.name != before.name {
        tx.mark_carriers::<Tag>(&[tag.id]).await?;
        notify::follow_rename(tx, |filter| &mut filter.tags, [&before.name, &tag.name]).await?;
    }
    if tag.classification_id != before.classification_id {
        check_carriers(tx.read(), vec![tag.id]).await?;
    }
    Ok(tag)
}

/// Strict enough that a page can put it in a style without escaping it.
fn is_color(color: &str) -> bool {
    match color.strip_prefix('#') {
        Some(hex) => {
            [3, 4, 6, 8].contains(&hex.len()) && hex.bytes().all(|b| b.is_ascii_hexdigit())
        }
        None => (3..=20).contains(&color.len()) && color.bytes().all(|b| b.is_ascii_alphabetic()),
    }
}

pub(crate) async fn edit_classification(
    tx: &mut WriteTx<'_>,
    before: Classification,
    input: UpdateClassificationInput,
) -> Result<Classification> {
    check::text("description", input.description.value())?;
    let mut classification = before.clone();
    rename(input.name, &mut classification.name, &mut classification.name_key)?;
    input.description.apply(&mut classification.description);
    classification.is_exclusive = input.is_exclusive.unwrap_or(classification.is_exclusive);
    tx.save(&classification).await?;
    tx.record_edit(&before, &classification).await?;
    if input.is_exclusive == Some(true) {
        let tags = members(tx.read(), &[classification.id]).await?;
        check_carriers(tx.read(), tags.iter().map(|tag| tag.id).collect()).await?;
    }
    Ok(classification)
}

async fn check_carriers(scope: Scope<'_>, tags: Vec<TagId>) -> Result<()> {
    let links = scope.by(asset_tag::Entity::find(), asset_tag::Column::LabelId, tags).await?;
    check_exclusive(scope, &links.iter().map(|link| link.asset_id).collect_vec()).await
}

pub(crate) async fn exclusive_classifications(scope: Scope<'_>) -> Result<Vec<Classification>> {
    let all = scope.find::<classification::Entity>();
    scope.all(all.filter(classification::Column::IsExclusive.eq(true))).await
}

/// Refuses a write that leaves one of these assets with two tags of an exclusive classification.
pub(crate) async fn check_exclusive(scope: Scope<'_>, assets: &[AssetId]) -> Result<()> {
    let Some((asset, clash)) = clashes(scope, assets).await?.into_iter().next() else {
        return Ok(());
    };
    let asset = scope.asset("assetId", asset).await?.qualified_name;
    Err(Error::conflict(format!("`{asset}` {clash}")))
}

/// Each of these assets that has two tags of an exclusive classification, with what to say of it.
pub(crate) async fn clashes(
    scope: Scope<'_>,
    assets: &[AssetId],
) -> Result<FxHashMap<AssetId, String>> {
    let exclusive = exclusive_classifications(scope).await?;
    let mut clashes = FxHashMap::default();
    if exclusive.is_empty() {
        return Ok(clashes);
    }
    for (asset, tags) in given::<Tag>(scope, assets).await? {
        for classification in &exclusive {
            let mut members =
                tags.iter().filter(|tag| tag.classification_id == Some(classification.id));
            if let (Some(first), Some(second)) = (members.next(), members.next()) {
                let clash = format!(
                    "would carry both `{}` and `{}`, and `{}` allows only one tag; \
                     remove one first",
                    first.name, second.name, classification.name
                );
                clashes.insert(asset, clash);
            }
        }
    }
    Ok(clashes)
}
