//! Making assets agree with the latest facts about them.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use sea_orm::EntityTrait;
use veinway_entities::{Json, asset_detail, report_facts, report_name, script};
use veinway_model::{AssetId, AssetKind, Origin, OwnerKind, OwnerName, Properties, TableFacts};
use veinway_openlineage::{Class, Fact, FactKind, Facts, Sql};

use crate::{
    AssetDetail, Owner, Result, Script,
    assets::Editor,
    check,
    labels::{declare_owners, set_links},
    store::{grouped, keyed},
};

/// What is kept beside assets' rows, to be written for all of them at once.
#[derive(Default)]
struct Besides {
    details: Vec<AssetDetail>,
    owners: Vec<(AssetId, Vec<String>)>,
    scripts: Vec<(AssetId, Option<Sql>)>,
}

impl Editor<'_> {
    /// Returns those that changed in a way that edges depend on.
    pub(super) async fn show(&mut self, ids: &[AssetId]) -> Result<Vec<AssetId>> {
        self.open_ids(ids.to_vec()).await?;
        let scope = self.tx.read();
        let names = report_name::Entity::find();
        let names = scope.by(names, report_name::Column::AssetId, ids.to_vec()).await?;
        let names = names.into_iter().sorted_by_key(|row| (row.is_alias, row.identifier.0.clone()));
        let mut names = grouped(names.map(|row| (row.asset_id, row)));
        let facts = scope.get_many::<report_facts::Entity>(ids.to_vec()).await?;
        let mut facts = keyed(facts, |row| row.asset_id);

        let (mut besides, mut reshaped) = (Besides::default(), Vec::new());
        for &id in ids {
            let before = self.outline(id);
            let names = names.remove(&id).unwrap_or_default();
            let facts = facts.remove(&id).unwrap_or_default().facts.0;
            if self.is_reported(id) {
                self.decide(id, &names, &facts, &mut besides);
            }
            self.annotate(id, &names, &facts, &mut besides);
            if self.is_reported(id)
                && facts.get(&FactKind::IsDropped) == Some(&Fact::IsDropped(true))
            {
                self.delete(id);
            }
            reshaped.extend((self.outline(id) != before).then_some(id));
        }
        self.write_details(besides.details).await?;
        self.write_owners(besides.owners).await?;
        self.write_scripts(besides.scripts).await?;
        Ok(reshaped)
    }

    fn outline(&self, id: AssetId) -> (AssetKind, bool, Vec<String>, bool) {
        (self[id].kind, self[id].is_live(), self.declared_columns(id), self.may_lack_columns(id))
    }

    /// What is for events to say only where no crawl, project or person does.
    fn decide(
        &mut self,
        id: AssetId,
        names: &[report_name::Model],
        facts: &Facts,
        besides: &mut Besides,
    ) {
        let Some(best) = names.first() else { return };
        if !self[id].is_live() {
            self.claim(id, Origin::OpenLineage);
            self.inferred_columns(id).into_iter().for_each(|column| self.delete(column));
        }
        let (kind, best) = (best.identifier.kind(), &best.identifier);
        if self[id].kind != kind {
            (self[id].kind, self[id].parent_id) = (kind, None);
            self[id].is_case_sensitive = kind != AssetKind::Table;
        }
        self.rename(id, &best.path());

        let folder = names.iter().map(|row| &row.identifier).find(|name| name.class == Class::File);
        let mut table = TableFacts::default();
        table.storage.location = folder.map(|folder| folder.name.clone());
        let mut url = table.storage.location.clone();
        for fact in facts.values() {
            match fact.clone() {
                Fact::Schema(fields) => self.set_schema(id, fields),
                Fact::Format(format) => table.storage.format = format,
                Fact::Size { rows, bytes } => (table.row_count, table.size_bytes) = (rows, bytes),
                Fact::TableType(given) if kind == AssetKind::Table => self[id].table_type = given,
                Fact::Link(link) => url = link,
                Fact::Sql(sql) => besides.scripts.push((id, sql)),
                _ => {}
            }
        }
        if kind == AssetKind::Table {
            return self.set_facts(id, table);
        }
        besides.details.push(AssetDetail {
            tenant_id: self.tx.tenant(),
            asset_id: id,
            url: if kind == AssetKind::Topic { Some(best.namespace.clone()) } else { url },
            format: table.storage.format,
            ..Default::default()
        });
    }

    /// What events add to any asset, beside what other origins say.
    fn annotate(
        &mut self,
        id: AssetId,
        names: &[report_name::Model],
        facts: &Facts,
        besides: &mut Besides,
    ) {
        for name in names {
            self.alias(id, name.identifier.path());
            self.alias(id, name.identifier.full_name());
        }
        let namespace = names.first().map(|best| best.identifier.namespace.clone());
        let namespace = namespace.filter(|namespace| !namespace.is_empty());
        let mut properties = Properties::new();
        properties.extend(namespace.map(|namespace| ("openlineage.namespace".into(), namespace)));
        for fact in facts.values() {
            match fact {
                Fact::Description(text) => self.describe(id, Origin::OpenLineage, text.as_deref()),
                Fact::Schema(fields) if !self.is_reported(id) => self.describe_columns(id, fields),
                Fact::Owners(owners) => besides.owners.push((id, owners.clone())),
                Fact::JobType(words) => properties.extend(words.clone()),
                _ => {}
            }
        }
        self.set_properties(id, Origin::OpenLineage, properties);
    }

    async fn write_details(&mut self, mut details: Vec<AssetDetail>) -> Result<()> {
        let ids = details.iter().map(|detail| detail.asset_id).collect_vec();
        let stored = self.tx.read().get_many::<asset_detail::Entity>(ids).await?;
        let stored = keyed(stored, |detail| detail.asset_id);
        details.retain(|detail| stored.get(&detail.asset_id) != Some(detail));
        self.tx.changes.assets.extend(details.iter().map(|detail| detail.asset_id));
        self.tx.put::<asset_detail::Entity>(details).await
    }

    async fn write_owners(&mut self, owned: Vec<(AssetId, Vec<String>)>) -> Result<()> {
        let named = owned.iter().flat_map(|(_, owners)| owners).map(|urn| owner(urn)).collect_vec();
        let owners = declare_owners(&mut self.tx, &named).await?;
        let id_of = |urn: &String| owners[&check::key(&owner(urn).name)].id;
        let assets: FxHashMap<_, _> =
            owned.iter().map(|(id, _)| (*id, self[*id].clone())).collect();
        let links = owned.iter().map(|(id, urns)| (&assets[id], urns.iter().map(id_of).collect()));
        set_links::<Owner>(&mut self.tx, Origin::OpenLineage, links.collect()).await
    }

    /// The text is shown, and heard by what-if. It gives no edges of its own, so it is never stale.
    async fn write_scripts(&mut self, given: Vec<(AssetId, Option<Sql>)>) -> Result<()> {
        let ids = given.iter().map(|(id, _)| *id).collect_vec();
        let stored = self.tx.read().get_many::<script::Entity>(ids).await?;
        let stored = keyed(stored, |script| script.asset_id);
        let mut rows = Vec::new();
        for (asset_id, sql) in given {
            let (text, dialect) = sql.map(|sql| (sql.text, sql.dialect)).unwrap_or_default();
            if stored.get(&asset_id).is_none_or(|old| (&old.text, old.dialect) != (&text, dialect))
            {
                self.tx.changes.details.insert(asset_id);
                rows.push(Script {
                    tenant_id: self.tx.tenant(),
                    asset_id,
                    text,
                    changed_at: self.tx.now(),
                    dialect,
                    source_id: None,
                    default_database: None,
                    diagnostics: Json::default(),
                    variables: None,
                    is_shell: false,
                    collection: None,
                    ddl_digest: 0,
                    stale_since: None,
                });
            }
        }
        self.tx.put::<script::Entity>(rows).await
    }
}

/// The specification suggests names like `user:jdoe` and `team:data`.
fn owner(urn: &str) -> OwnerName {
    let (kind, name) = match urn.split_once(':').filter(|(_, name)| !name.trim().is_empty()) {
        Some(("user", name)) => (OwnerKind::Person, name),
        Some(("team" | "group", name)) => (OwnerKind::Team, name),
        _ => (OwnerKind::Person, urn),
    };
    OwnerName { name: name.trim().into(), email: None, kind }
}
