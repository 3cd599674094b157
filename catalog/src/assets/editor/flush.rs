//! Writing an editor's drafts, and all that follows from them, to the record.

use itertools::Itertools;
use veinway_entities::{asset, asset_name};
use veinway_model::{AssetId, AssetKind, AssetStatus, Origin};

use super::{Draft, Editor};
use crate::{
    Asset, Result,
    assets::{logged_as, names, path_of},
    lineage::edges,
};

impl Draft {
    /// A new asset differs in everything.
    pub(super) fn differs_in<T: PartialEq>(&self, part: impl Fn(&Asset) -> T) -> bool {
        self.stored.as_ref().is_none_or(|stored| part(stored) != part(&self.asset))
    }

    pub(super) fn is_renamed(&self) -> bool {
        self.stored.as_ref().is_none_or(|stored| stored.qualified_name != self.asset.qualified_name)
    }

    /// Whether SQL that uses it could now mean something else.
    fn is_reshaped(&self) -> bool {
        self.is_renamed() || self.differs_in(|a| (a.is_live(), a.position, a.has_schema))
    }

    fn is_only_redescribed(&self) -> bool {
        let rest = |asset: &Asset| Asset {
            description: None,
            description_origin: None,
            updated_at: asset.created_at,
            ..asset.clone()
        };
        !self.differs_in(rest)
    }

    fn has_ended(&self) -> bool {
        !self.asset.is_live() && self.differs_in(Asset::is_live)
    }
}

impl Editor<'_> {
    /// Flushes and commits, after marking the SQL that must be analysed again. That of `analyzed`
    /// has already seen these changes.
    pub async fn commit(mut self, analyzed: impl IntoIterator<Item = AssetId>) -> Result<()> {
        let analyzed = analyzed.into_iter().collect_vec();
        self.flush().await?;
        Box::pin(self.remove_unused_placeholders()).await?;
        let reshaped = self.reshaped.iter().copied().collect_vec();
        self.redraw_reported(&reshaped).await?;
        edges::mark_users_stale(&mut self.tx, &reshaped, &analyzed).await?;
        self.tx.commit().await
    }

    pub async fn flush(&mut self) -> Result<()> {
        Box::pin(async {
            let vacated = self.place_tables().await?;
            self.write_drafts().await?;
            // Only now can the record tell which of those databases are empty.
            self.delete_empty(vacated).await?;
            self.write_drafts().await?;
            self.write_aliases().await?;
            self.write_descriptions().await?;
            self.write_properties().await?;
            self.write_facts().await
        })
        .await
    }

    /// Whether it exists and its columns are all known.
    pub(super) fn has_live_schema(&self, dataset: AssetId) -> bool {
        self[dataset].has_schema && self[dataset].is_live()
    }

    async fn write_drafts(&mut self) -> Result<()> {
        let changes = self.take_changes();
        let wholes = changes.iter().filter(|draft| draft.asset.kind != AssetKind::Column);
        let (renamed, ended) = (
            wholes.clone().filter(|draft| draft.is_renamed()).collect_vec(),
            wholes.filter(|draft| draft.has_ended()).map(|draft| draft.asset.id).collect_vec(),
        );
        let (redescribed, others): (Vec<_>, Vec<_>) =
            changes.iter().partition(|draft| draft.is_only_redescribed());
        let touched = others.iter().map(|draft| logged_as(&draft.asset)).unique().collect_vec();

        self.write_rows(&changes).await?;
        self.write_names(&renamed).await?;
        Box::pin(self.write_former_names(&changes)).await?;
        edges::close_work_of(&mut self.tx, &ended).await?;
        self.tx.set_mentions(ended.clone(), Vec::new()).await?;
        Box::pin(self.tx.set_routine_names(ended.clone(), Vec::new())).await?;
        crate::openlineage::note_deleted(&mut self.tx, &ended).await?;
        self.write_schema_versions(&touched).await?;
        self.note_reshaped(&changes);
        self.tx.changes.assets.extend(touched);
        redescribed.iter().for_each(|draft| self.tx.mark_annotated(&draft.asset));
        Ok(())
    }

    /// The drafts that differ from the record. From here on, the editor takes them for stored.
    fn take_changes(&mut self) -> Vec<Draft> {
        let mut changes = Vec::new();
        for Draft { stored, asset } in self.drafts.values_mut() {
            if stored.as_ref() != Some(asset) {
                asset.updated_at = self.tx.now();
                changes.push(Draft { stored: stored.replace(asset.clone()), asset: asset.clone() });
            }
        }
        changes
    }

    async fn write_rows(&mut self, changes: &[Draft]) -> Result<()> {
        let (mut new, mut old) = (Vec::new(), Vec::new());
        for Draft { stored, asset } in changes {
            if stored.is_none() { &mut new } else { &mut old }.push(asset.clone());
        }
        // A row is written after the one that it belongs to.
        new.sort_by_key(|a| (a.kind != AssetKind::Database, a.kind == AssetKind::Column, a.id));
        self.tx.insert::<asset::Entity>(new).await?;
        self.tx.put::<asset::Entity>(old).await
    }

    async fn write_names(&mut self, renamed: &[&Draft]) -> Result<()> {
        let (tenant, mut rows) = (self.tx.tenant(), Vec::new());
        for Draft { stored, asset } in renamed {
            if let Some(former) = stored {
                rows.extend(names::rows(tenant, asset.id, &path_of(former), false));
            }
            rows.extend(names::rows(tenant, asset.id, &path_of(asset), true));
        }
        self.tx.put::<asset_name::Entity>(rows).await
    }

    /// A table's former name is in the name table too, but there it looks like any alias.
    async fn write_former_names(&mut self, changes: &[Draft]) -> Result<()> {
        let pairs = changes.iter().filter_map(|draft| Some((draft.stored.as_ref()?, &draft.asset)));
        let (mut names, mut columns) = (Vec::new(), Vec::new());
        for (was, is) in pairs.filter(|(was, _)| was.status != AssetStatus::Deleted) {
            let differ = |a: &str, b: &str| !was.case().same(a, b);
            if is.kind == AssetKind::Column && differ(&was.name, &is.name) {
                names.push((is, was.name.as_str()));
                columns.push((was, is.name.as_str()));
            } else if (is.kind, was.origin) == (AssetKind::Table, Origin::Crawl)
                && differ(&was.qualified_name, &is.qualified_name)
            {
                names.push((is, &was.qualified_name));
            }
        }
        self.tx.note_names(names, false).await?;
        crate::quality::renames::follow_renames(&mut self.tx, columns).await
    }

    fn note_reshaped(&mut self, changes: &[Draft]) {
        let new = changes.iter().filter(|draft| draft.is_reshaped());
        let all = new.map(|draft| logged_as(&draft.asset)).chain(self.reshaped.iter().copied());
        self.reshaped = all.filter(|id| self.has_live_schema(*id)).collect();
    }
}
