//! Joining two assets that turn out to be one.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use sea_orm::EntityTrait;
use veinway_entities::{asset_name, asset_properties, rename_suggestion};
use veinway_model::{Action, AssetId, AssetKind, Origin, Properties, quality::MaskReason};

use super::{Editor, logged_as};
use crate::{
    Asset, Caller, Catalog, Error, Owner, Result, Tag, Term,
    labels::{check_exclusive, copy_links},
    lineage::edges::{self, NewEdge},
    masks,
    quality::{move_rules, renames::follow_renames},
};

impl Editor<'_> {
    /// Gives `into` the names, labels, descriptions, properties and lineage of `from`, and deletes
    /// that. Columns are matched by name.
    pub(crate) async fn merge(&mut self, from: AssetId, into: AssetId) -> Result<()> {
        let is_reported = Box::pin(self.carry_reports(from, into)).await?;
        let (mut pairs, twins) = (vec![(from, into)], self.column_finder(into));
        for column in self.schema(from) {
            let (name, case) = (self[column].name.clone(), self[column].case());
            let is_open = !self[into].has_schema;
            let twin =
                twins.find(&name).or_else(|| is_open.then(|| self.infer_column(into, &name, case)));
            pairs.extend(twin.map(|twin| (column, twin)));
        }
        pairs.iter().for_each(|(from, into)| self.inherit_descriptions(*from, *into));
        self.inherit_properties(from, into).await?;
        let names = self
            .tx
            .read()
            .by(asset_name::Entity::find(), asset_name::Column::AssetId, [from])
            .await?;
        for name in names.iter().filter_map(|row| row.name.parse().ok()) {
            self.alias(into, name);
        }
        if self[from].origin == Origin::Crawl {
            let (table, name) = (self[into].clone(), self[from].qualified_name.clone());
            self.tx.note_names(vec![(&table, &name)], false).await?;
        }
        self.delete(from);
        self.flush().await?;
        self.tx.delete_by::<asset_name::Entity>(asset_name::Column::AssetId, [from], None).await?;

        self.move_dbt_claims(&pairs).await?;
        masks::link_both_ways(&mut self.tx, MaskReason::Merged, vec![(from, into)]).await?;
        self.move_curation((from, into), &pairs).await?;
        if is_reported {
            Box::pin(self.redraw_merged(from, into)).await?;
        }
        Ok(())
    }

    /// The same for two columns of one dataset.
    pub(crate) async fn merge_column(&mut self, from: AssetId, into: AssetId) -> Result<()> {
        let (was, is) = (self[from].clone(), self[into].clone());
        let dataset = logged_as(&is);
        self.inherit_descriptions(from, into);
        self.delete(from);
        self.renumber_columns(dataset);
        self.flush().await?;
        self.tx.note_names(vec![(&is, &was.name)], false).await?;
        masks::link(&mut self.tx, MaskReason::Renamed, vec![(from, into)]).await?;
        follow_renames(&mut self.tx, vec![(&was, &is.name)]).await?;
        self.move_curation((dataset, dataset), &[(from, into)]).await
    }

    /// Moves what people gave the first of each pair to the second. All are, or are in, `datasets`.
    async fn move_curation(
        &mut self,
        datasets: (AssetId, AssetId),
        pairs: &[(AssetId, AssetId)],
    ) -> Result<()> {
        copy_links::<Tag>(&mut self.tx, pairs).await?;
        copy_links::<Term>(&mut self.tx, pairs).await?;
        copy_links::<Owner>(&mut self.tx, pairs).await?;
        self.tx.changes.assets.insert(datasets.1);
        move_rules(&mut self.tx, &[&[datasets], pairs].concat()).await?;
        self.tx.move_edits(datasets, pairs).await?;
        self.tx.delete::<rename_suggestion::Entity>(pairs.iter().map(|(from, _)| *from)).await?;
        edges::mark_users_stale(&mut self.tx, &[datasets.0], &[]).await?;

        let twins: FxHashMap<_, _> = pairs.iter().copied().collect();
        self.redraw(&twins, Origin::Dbt).await?;
        self.redraw(&twins, Origin::Person).await
    }

    /// Moves one origin's edges from each asset to its twin.
    async fn redraw(&mut self, twins: &FxHashMap<AssetId, AssetId>, origin: Origin) -> Result<()> {
        let twin = |id| twins.get(&id).copied().unwrap_or(id);
        let drawn =
            edges::touching(self.tx.read(), &twins.keys().copied().collect_vec(), origin).await?;
        let redrawn = drawn.iter().map(|edge| NewEdge {
            from: twin(edge.from_id),
            to: twin(edge.to_id),
            to_dataset: twin(edge.to_dataset_id),
            ..NewEdge::from(edge)
        });
        let redrawn = redrawn.filter(|edge| edge.from != edge.to).collect();
        edges::close(&mut self.tx, drawn.iter().map(|edge| edge.id).collect()).await?;
        edges::open(&mut self.tx, origin, redrawn).await.map(drop)
    }

    /// Those that were pushed. Where both have a key, `into` keeps its own value.
    async fn inherit_properties(&mut self, from: AssetId, into: AssetId) -> Result<()> {
        let mut rows = self.tx.read().get_many::<asset_properties::Entity>([from, into]).await?;
        rows.retain(|row| row.origin == Origin::Api);
        rows.sort_by_key(|row| row.asset_id == into);
        let merged: Properties = rows.into_iter().flat_map(|row| row.properties.0).collect();
        self.set_properties(into, Origin::Api, merged);
        Ok(())
    }
}

impl Catalog {
    pub async fn merge_assets(
        &self,
        caller: &Caller,
        from: AssetId,
        into: AssetId,
    ) -> Result<Asset> {
        let mut editor = self.edit(caller, Action::MergeAssets).await?;
        let former = editor.tx.read().asset("from", from).await?;
        editor.open(vec![editor.tx.read().asset("from", logged_as(&former)).await?]).await?;
        editor.open_live("into", into).await?;
        let kind = former.kind;
        if from == into
            || kind != editor[into].kind
            || matches!(kind, AssetKind::Database | AssetKind::Job)
            || (kind == AssetKind::Column && former.parent_id != editor[into].parent_id)
        {
            return Err(Error::bad_input(
                "from",
                "must be another dataset of the same kind as `into`, or another column of the same dataset",
            ));
        }
        if former.origin == Origin::Crawl && former.is_live() {
            let name = &editor[from].qualified_name;
            return Err(Error::conflict(format!(
                "`{name}` is crawled, and the next crawl would bring it back"
            )));
        }
        editor.tx.note_asset(&former);
        match kind {
            AssetKind::Column => Box::pin(editor.merge_column(from, into)).await?,
            _ => editor.merge(from, into).await?,
        }
        let merged = editor.schema(into).into_iter().chain([into]).collect_vec();
        check_exclusive(editor.tx.read(), &merged).await?;
        self.finish(caller, editor, into).await
    }
}
