//! What callers of the API declare, describe and delete.

use itertools::Itertools;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use veinway_entities::{asset, asset_detail};
use veinway_model::{
    Action, AssetId, AssetKind, CasePolicy, Origin, Patch, Path, Properties,
    input::{ColumnInput, PutAssetInput},
};

use super::{ColumnSpec, Editor, MAX_COLUMNS, is_live, logged_as, names};
use crate::{Asset, AssetDetail, Caller, Catalog, Error, Result, check, lineage::edges};

/// What a table and every other kind are declared with.
pub(super) struct Declaration {
    pub description: Patch<String>,
    pub properties: Option<Properties>,
    pub columns: Option<Vec<ColumnInput>>,
}

impl Declaration {
    pub fn check(&self) -> Result<()> {
        check::text("description", self.description.value())?;
        let columns = self.columns.as_deref().unwrap_or_default();
        check::at_most("columns", columns.len(), MAX_COLUMNS, "columns")?;
        if let Some(twice) = columns.iter().map(|column| &column.name).duplicates().next() {
            return Err(Error::bad_input("columns", format!("`{twice}` is there twice")));
        }
        columns.iter().try_for_each(|column| {
            check::name("columns.name", &column.name)?;
            check::text("columns.dataType", column.data_type.value())?;
            check::text("columns.defaultValue", column.default_value.value())?;
            check::text("columns.description", column.description.value())
        })
    }

    pub fn apply(self, editor: &mut Editor<'_>, id: AssetId) -> Result<()> {
        let of_columns = self.columns.iter().flatten().map(|column| &column.description);
        if editor[id].origin == Origin::Crawl
            && of_columns.chain([&self.description]).any(|text| *text != Patch::Keep)
        {
            editor.tx.caller.authorize(Action::Describe)?;
        }
        if let Patch::Set(text) = self.description {
            editor.describe(id, Origin::Api, text.as_deref());
        }
        if let Some(properties) = self.properties {
            editor.set_properties(id, Origin::Api, properties);
        }
        let Some(columns) = self.columns else { return Ok(()) };
        if editor[id].origin != Origin::Crawl {
            let are_alike = !columns.iter().map(|column| column.name.to_lowercase()).all_unique();
            let case = if are_alike { CasePolicy::Sensitive } else { CasePolicy::Insensitive };
            editor.set_columns(
                id,
                Origin::Api,
                case,
                columns.into_iter().map(ColumnSpec).collect(),
            );
            return Ok(());
        }
        let known = editor.column_finder(id);
        for ColumnInput { name, description, .. } in columns {
            let column = known.find(&name).ok_or_else(|| {
                let table = &editor[id].qualified_name;
                Error::bad_input(
                    "columns",
                    format!("`{table}` is crawled, and has no column `{name}`"),
                )
            })?;
            if let Patch::Set(text) = description {
                editor.describe(column, Origin::Api, text.as_deref());
            }
        }
        Ok(())
    }
}

impl Editor<'_> {
    /// Sets a person's description, unless it is no longer at `version`.
    pub(crate) async fn describe_by_hand(
        &mut self,
        id: AssetId,
        text: Option<&str>,
        version: Option<String>,
    ) -> Result<()> {
        let asset = self.tx.read().live_asset("assetId", id).await?;
        self.tx.expect_version(&asset, version).await?;
        self.open_to_describe(vec![asset]).await?;
        self.describe(id, Origin::Person, text);
        Ok(())
    }

    /// Opens the job, file or the like that has this name, or makes it.
    pub(crate) async fn declare(
        &mut self,
        kind: AssetKind,
        name: &str,
        origin: Origin,
    ) -> Result<AssetId> {
        let path = Path::new([name]);
        let matches = names::exactly(self.tx.read(), [&path]).await?;
        let mut holders =
            matches.of(&path).filter(|met| met.asset.kind == kind && met.name == path);
        let Some(asset) = holders.next().map(|met| &met.asset) else {
            return Ok(self.create(kind, None, &path, origin, CasePolicy::Sensitive));
        };
        self.open(vec![asset.clone()]).await?;
        self.claim(asset.id, origin);
        Ok(asset.id)
    }
}

impl Catalog {
    pub async fn put_asset(&self, caller: &Caller, input: PutAssetInput) -> Result<Asset> {
        caller.authorize(Action::PutAsset)?;
        use AssetKind::*;
        let kind = input.kind;
        if matches!(kind, Database | Table | Column) {
            return Err(Error::bad_input(
                "kind",
                "tables and their columns are declared with `putTable`",
            ));
        }
        let particulars: [(_, _, &[_]); 9] = [
            ("columns", input.columns.is_some(), &[File, Topic, Dashboard, Api]),
            ("url", input.url != Patch::Keep, &[Job, Dashboard, Application]),
            ("location", input.location != Patch::Keep, &[File, Topic]),
            ("format", input.format != Patch::Keep, &[File, Topic]),
            ("path", input.path != Patch::Keep, &[Api]),
            ("method", input.method != Patch::Keep, &[Api]),
            ("version", input.version != Patch::Keep, &[Api]),
            ("code", input.code != Patch::Keep, &[Application]),
            ("lifecycle", input.lifecycle != Patch::Keep, &[Api, Application]),
        ];
        if let Some((field, ..)) =
            particulars.iter().find(|(_, given, kinds)| *given && !kinds.contains(&kind))
        {
            return Err(Error::bad_input(field, format!("does not apply to the kind {kind}")));
        }
        check::name("name", &input.name)?;
        check::link("url", input.url.value())?;
        check::text("location", input.location.value())?;
        check::text("path", input.path.value())?;
        for (field, text) in [
            ("format", &input.format),
            ("method", &input.method),
            ("version", &input.version),
            ("code", &input.code),
        ] {
            check::line(field, text.value())?;
        }
        let properties = check::properties(input.properties)?;
        let declaration =
            Declaration { description: input.description, properties, columns: input.columns };
        declaration.check()?;

        let mut editor = self.edit(caller, Action::PutAsset).await?;
        let source = editor.tx.read().source_called(input.source.as_deref()).await?;
        let id = editor.declare(kind, &input.name, Origin::Api).await?;
        editor.move_to(id, source.map(|source| source.id).or(editor[id].source_id));
        declaration.apply(&mut editor, id)?;
        editor.flush().await?;

        let blank = AssetDetail { tenant_id: caller.tenant, asset_id: id, ..Default::default() };
        let stored = editor.tx.read().get::<asset_detail::Entity>(id).await?.unwrap_or(blank);
        let mut detail = stored.clone();
        [input.url, input.location, input.path]
            .into_iter()
            .for_each(|url| url.apply(&mut detail.url));
        input.format.apply(&mut detail.format);
        input.method.apply(&mut detail.method);
        input.version.apply(&mut detail.version);
        input.code.apply(&mut detail.code);
        input.lifecycle.apply(&mut detail.lifecycle);
        if detail != stored {
            editor.tx.changes.assets.insert(id);
            editor.tx.put::<asset_detail::Entity>(vec![detail]).await?;
        }
        self.finish(caller, editor, id).await
    }

    pub async fn set_description(
        &self,
        caller: &Caller,
        id: AssetId,
        text: Option<String>,
        version: Option<String>,
    ) -> Result<Asset> {
        caller.authorize(Action::Describe)?;
        check::text("description", text.as_ref())?;
        let mut editor = self.edit(caller, Action::Describe).await?;
        editor.describe_by_hand(id, text.as_deref(), version).await?;
        self.finish(caller, editor, id).await
    }

    /// Edges drawn to or from it by hand end with it. Those from SQL stay, and show what it broke.
    pub async fn delete_asset(&self, caller: &Caller, id: AssetId) -> Result<Asset> {
        let mut editor = self.edit(caller, Action::DeleteAsset).await?;
        editor.open_live("id", id).await?;
        if editor[id].kind == AssetKind::Database {
            let tables =
                asset::Entity::find().filter(asset::Column::ParentId.eq(id)).filter(is_live());
            if let Some(table) = editor.tx.read().one(tables).await? {
                return Err(Error::conflict(format!(
                    "it still holds tables, such as `{}`",
                    table.qualified_name
                )));
            }
        }
        let deleted = editor.schema(id).into_iter().chain([id]).collect_vec();
        editor.delete(id);
        if editor[id].kind == AssetKind::Column {
            editor.renumber_columns(logged_as(&editor[id]));
        }
        let drawn = edges::touching(editor.tx.read(), &deleted, Origin::Person).await?;
        edges::close(&mut editor.tx, drawn.iter().map(|edge| edge.id).collect()).await?;
        self.finish(caller, editor, id).await
    }

    pub(super) async fn finish(
        &self,
        caller: &Caller,
        editor: Editor<'_>,
        id: AssetId,
    ) -> Result<Asset> {
        Ok(self.finish_all(caller, editor, &[id]).await?.remove(0))
    }

    /// Commits, brings the lineage of any SQL on the changed tables up to date, and returns `ids`.
    pub(super) async fn finish_all(
        &self,
        caller: &Caller,
        mut editor: Editor<'_>,
        ids: &[AssetId],
    ) -> Result<Vec<Asset>> {
        editor.flush().await?;
        let assets = ids.iter().map(|id| editor[*id].clone()).collect_vec();
        assets.iter().for_each(|asset| editor.tx.note_asset(asset));
        editor.commit(None).await?;
        self.refresh_lineage_after_commit(caller).await;
        Ok(assets)
    }
}
