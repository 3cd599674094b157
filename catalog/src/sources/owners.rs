//! The owner that a metastore has for each table, beside those that people and imports gave it.

use itertools::Itertools;
use veinway_model::{AssetId, ObservedTable, Origin, OwnerKind, OwnerName};

use crate::{
    Owner, Result,
    assets::Editor,
    check,
    labels::{declare_owners, set_links},
};

impl Editor<'_> {
    /// `ids` are the tables' assets, which have been flushed.
    pub(super) async fn observe_owners(
        &mut self,
        ids: &[AssetId],
        tables: &[ObservedTable],
    ) -> Result<()> {
        let owner_of = |table: &ObservedTable| {
            // A name that no owner may have is left among the properties.
            let name = check::label("owner", table.properties.get("owner")?).ok()?;
            Some(OwnerName { name, email: None, kind: OwnerKind::Person })
        };
        let named = tables.iter().map(owner_of).collect_vec();
        let names = named.iter().flatten().cloned().collect_vec();
        let owners = declare_owners(&mut self.tx, &names).await?;
        let id_of = |owner: &OwnerName| owners[&check::key(&owner.name)].id;
        let assets = ids.iter().map(|id| self[*id].clone()).collect_vec();
        let links = assets.iter().zip(&named);
        let links = links.map(|(asset, owner)| (asset, owner.iter().map(id_of).collect_vec()));
        let links = links.collect_vec();
        set_links::<Owner>(&mut self.tx, Origin::Crawl, links).await
    }
}
