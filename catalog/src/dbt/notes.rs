//! Giving assets the descriptions, properties, tags and owners that the claims on them come to.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_model::{AssetId, CasePolicy, Notes, Origin, OwnerName};

use super::{Import, claims};
use crate::{
    Asset, Owner, Result, Tag,
    assets::Editor,
    check,
    labels::{
        declare_owners, declare_tags, linked_by, linked_by_others, removed_by_hand, set_links,
        tags::exclusive_classifications,
    },
    store::{WriteTx, grouped},
};

/// A table's columns by name. A project's YAML spells them in any letter case.
pub(super) struct Columns(FxHashMap<String, Vec<(String, AssetId)>>);

impl Columns {
    pub fn of(editor: &Editor<'_>, table: AssetId) -> Self {
        let named = editor.schema(table).into_iter().map(|id| (editor[id].name.clone(), id));
        Self(grouped(named.map(|(name, id)| (name.to_lowercase(), (name, id)))))
    }

    pub fn find(&self, name: &str) -> Option<AssetId> {
        let alike = self.0.get(&name.to_lowercase())?;
        alike.iter().find(|(exact, _)| exact == name).or(alike.first()).map(|(_, id)| *id)
    }
}

impl Import<'_> {
    /// An asset on which no claim is left loses all that dbt gave it. The assets are open.
    pub(super) async fn apply_notes(
        &mut self,
        editor: &mut Editor<'_>,
        assets: &[AssetId],
    ) -> Result<()> {
        let mut claims = claims::on(editor.tx.read(), assets).await?;
        let (mut tags, mut owners) = (Vec::new(), Vec::new());
        for &id in assets {
            let all = claims.remove(&id).unwrap_or_default().into_iter();
            let notes = all.map(|row| row.claim.0.notes).reduce(Notes::or).unwrap_or_default();
            tags.extend(describe(editor, id, &notes));
            owners.push((id, notes.owners));
            editor.set_properties(id, Origin::Dbt, notes.properties);
        }
        editor.flush().await?;
        let tags = tags.into_iter().map(|(id, tags)| (editor[id].clone(), tags)).collect_vec();
        self.set_tags(&mut editor.tx, tags).await?;
        let owners =
            owners.into_iter().map(|(id, owners)| (editor[id].clone(), owners)).collect_vec();
        set_owners(&mut editor.tx, owners).await
    }

    /// It lifts no mask that its caller could not, and breaks no exclusive classification.
    async fn set_tags(
        &mut self,
        tx: &mut WriteTx<'_>,
        named: Vec<(Asset, Vec<String>)>,
    ) -> Result<()> {
        let names = named.iter().flat_map(|(_, names)| names).map(String::as_str).unique();
        let names = names.collect_vec();
        let tags = declare_tags(tx, &names).await?;
        let (scope, ids) = (tx.read(), named.iter().map(|(asset, _)| asset.id).collect_vec());
        let own = linked_by::<Tag>(scope, Origin::Dbt, &ids).await?;
        let others = linked_by_others::<Tag>(scope, Origin::Dbt, &ids).await?;
        let removed = removed_by_hand(scope, ids).await?;
        let exclusive = exclusive_classifications(scope).await?;
        let exclusive: FxHashSet<_> = exclusive.iter().map(|group| Some(group.id)).collect();

        let mut links = Vec::new();
        for (asset, names) in &named {
            let [own, others] =
                [&own, &others].map(|tags| tags.get(&asset.id).map_or(&[][..], Vec::as_slice));
            let wanted = names.iter().map(|name| &tags[&check::key(name)]);
            let wanted =
                wanted.filter(|tag| !removed.contains(&(asset.id, tag.id.0))).collect_vec();
            let lifts_mask =
                |tag: &&Tag| tag.mask.is_some() && !wanted.contains(tag) && !others.contains(tag);
            let mut given = own.iter().filter(lifts_mask).collect_vec();
            given.retain(|_| !self.settings.may_unmask);
            let name = &asset.qualified_name;
            self.shortfalls.extend(given.iter().map(|tag| {
                format!("`{name}` keeps the tag `{}`, as only an admin may lift a mask", tag.name)
            }));
            for tag in wanted {
                let is_rival = |other: &&Tag| {
                    other.id != tag.id
                        && other.classification_id == tag.classification_id
                        && exclusive.contains(&tag.classification_id)
                };
                match others.iter().chain(given.clone()).find(is_rival) {
                    Some(rival) => self.shortfalls.push(format!(
                        "`{name}` did not get the tag `{}`, which `{}` excludes",
                        tag.name, rival.name
                    )),
                    None => given.push(tag),
                }
            }
            links.push((asset, given.iter().map(|tag| tag.id).collect_vec()));
        }
        set_links::<Tag>(tx, Origin::Dbt, links).await
    }
}

/// Describes an asset and its columns. Returns each of them with the names of its tags.
fn describe(editor: &mut Editor<'_>, id: AssetId, notes: &Notes) -> Vec<(AssetId, Vec<String>)> {
    if !editor[id].has_schema && editor[id].is_live() {
        let known = Columns::of(editor, id);
        let unknown = notes.columns.iter().filter(|column| known.find(&column.name).is_none());
        for column in unknown.unique_by(|column| column.name.to_lowercase()) {
            editor.infer_column(id, &column.name, CasePolicy::Insensitive);
        }
    }
    let columns = Columns::of(editor, id);
    let of_columns = notes.columns.iter().filter_map(|column| {
        Some((columns.find(&column.name)?, (&column.description, &column.tags)))
    });
    let mut said = grouped(of_columns.chain([(id, (&notes.description, &notes.tags))]));

    let all = editor.schema(id).into_iter().chain([id]).collect_vec();
    let (mut tags, mut has_changed) = (Vec::new(), false);
    for &id in &all {
        let said = said.remove(&id).unwrap_or_default();
        let before = (editor[id].description_origin, editor[id].description.clone());
        editor.describe(id, Origin::Dbt, said.iter().find_map(|(text, _)| text.as_deref()));
        has_changed |= before != (editor[id].description_origin, editor[id].description.clone());
        tags.push((id, said.iter().flat_map(|(_, tags)| tags.iter().cloned()).collect()));
    }
    // A deleted table knows its last columns by their sharing its `updated_at`.
    if has_changed && !editor[id].is_live() {
        let now = editor.tx.now();
        all.iter().for_each(|id| editor[*id].updated_at = now);
    }
    tags
}

async fn set_owners(tx: &mut WriteTx<'_>, named: Vec<(Asset, Vec<OwnerName>)>) -> Result<()> {
    let names = named.iter().flat_map(|(_, names)| names).cloned().collect_vec();
    let owners = declare_owners(tx, &names).await?;
    let mut links = Vec::new();
    for (asset, names) in &named {
        let ids = names.iter().map(|owner| owners[&check::key(&owner.name)].id);
        links.push((asset, ids.collect_vec()));
    }
    set_links::<Owner>(tx, Origin::Dbt, links).await
}
