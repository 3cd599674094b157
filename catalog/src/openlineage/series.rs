//! Joining into their series the dated folders and temporary tables that an earlier version kept
//! apart. No event makes such an asset now.

use itertools::Itertools;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use veinway_entities::{asset, report_name};
use veinway_model::{Action, AssetId, AssetKind, AssetStatus, Origin, TenantId};
use veinway_openlineage::{Identifier, Subject};

use super::ledger::Ledger;
use crate::{
    Caller, Catalog, Result,
    assets::Editor,
    store::{grouped, keyed},
};

const ASSETS_PER_READ: u64 = 2_000;
const MEMBERS_PER_COMMIT: usize = 100;

impl Catalog {
    /// Cut short, it goes on the next time from where it was.
    pub async fn join_series(&self, tenant: TenantId) -> Result<()> {
        let (scope, caller, mut last) = (self.store.read(tenant), Caller::system(tenant), 0);
        let reported = asset::Entity::find()
            .filter(asset::Column::Origin.eq(Origin::OpenLineage))
            .filter(asset::Column::Kind.is_in([AssetKind::File, AssetKind::Table]))
            .filter(asset::Column::Status.ne(AssetStatus::Deleted));
        loop {
            let assets = scope.after(reported.clone(), last, ASSETS_PER_READ).await?;
            let Some(end) = assets.last() else { return Ok(()) };
            last = end.id.0;
            let assets = keyed(assets, |asset| asset.id);
            let own = report_name::Entity::find().filter(report_name::Column::IsAlias.eq(false));
            let ids = assets.keys().copied().collect_vec();
            let names = scope.by(own, report_name::Column::AssetId, ids).await?.into_iter();
            let names = grouped(names.map(|name| (name.asset_id, name.identifier.0)));
            let series =
                |(id, names): (AssetId, Vec<Identifier>)| Some((names.iter().min()?.series()?, id));
            for (series, members) in grouped(names.into_iter().filter_map(series).sorted()) {
                for members in members.chunks(MEMBERS_PER_COMMIT) {
                    let mut editor = self.edit(&caller, Action::MergeAssets).await?;
                    Box::pin(editor.join_members(&series, members)).await?;
                    Box::pin(editor.commit(None)).await?;
                }
            }
        }
    }
}

impl Editor<'_> {
    async fn join_members(&mut self, series: &Identifier, members: &[AssetId]) -> Result<()> {
        let subject = Subject::new(vec![series.clone()], Vec::new());
        let identified = self.identify(&[&subject]).await?;
        let into = identified.assets[&subject.key];
        Ledger::read(self.tx.read(), identified).await?.write(&mut self.tx).await?;
        self.open_ids(members.iter().copied().chain([into]).collect()).await?;
        if !self[into].is_live() && !self.is_reported(into) {
            return Ok(());
        }
        let is_due = |id: &AssetId| *id != into && self[*id].is_live() && self.is_reported(*id);
        let mut members = members.iter().copied().filter(is_due).collect_vec();

        // All at once, since showing an asset takes time for each name that it has.
        for &member in &members {
            self.carry_facts(member, into).await?;
        }
        self.show(&[into]).await?;
        for &member in &members {
            self.tx.note_asset(&self[member].clone());
            self.make_room(member, into);
            Box::pin(self.merge(member, into)).await?;
        }
        members.push(into);
        self.draw_reported(members).await?;
        self.forget_columns(&[into], &[], &[]).await
    }

    /// A merge alone would leave behind a column that `into` lacks, and a second description.
    fn make_room(&mut self, member: AssetId, into: AssetId) {
        let twins = self.column_finder(into);
        let mut pairs = vec![(member, into)];
        for column in self.schema(member) {
            let (name, case) = (self[column].name.clone(), self[column].case());
            let is_open = self.is_reported(into);
            let twin =
                twins.find(&name).or_else(|| is_open.then(|| self.infer_column(into, &name, case)));
            pairs.extend(twin.map(|twin| (column, twin)));
        }
        for (from, to) in pairs {
            let written = |id: AssetId| {
                let is_written = self[id].description_origin == Some(Origin::Person);
                self[id].description.clone().filter(|_| is_written)
            };
            if let Some((new, known)) = written(from).zip(written(to))
                && !known.contains(&new)
            {
                let both = format!("{known}\n\n`{}`: {new}", self[member].qualified_name);
                self.describe(to, Origin::Person, Some(&both));
            }
        }
    }
}
