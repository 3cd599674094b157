//! The SQL that a crawl finds: the definitions of views, and of routines, each of which is a job.

use itertools::Itertools;
use veinway_entities::script;
use veinway_model::{AssetId, AssetKind, CasePolicy, ObservedRoutine, Origin, Path};

use super::{crawl::TABLES_PER_COMMIT, dialect_of};
use crate::{
    Caller, Catalog, Result, Script, Source,
    assets::{Editor, names},
    store::keyed,
};

/// What a listing says of an asset's SQL.
pub(super) struct Definition<'a> {
    pub id: AssetId,
    /// None for a table that is no view.
    pub sql: Option<&'a str>,
    pub default_database: Option<Path>,
    /// It had been deleted, which ended its edges.
    pub has_returned: bool,
}

impl Editor<'_> {
    /// Stores those that have changed, to be analysed once the crawl has all the tables.
    pub(super) async fn write_definitions(
        &mut self,
        source: &Source,
        all: Vec<Definition<'_>>,
    ) -> Result<()> {
        let ids = all.iter().map(|definition| definition.id).collect_vec();
        let stored =
            keyed(self.tx.read().get_many::<script::Entity>(ids).await?, |row| row.asset_id);
        let mut scripts = Vec::new();
        for Definition { id, sql, default_database, has_returned } in all {
            // A table that took a view's name keeps an empty script, whose analysis ends its edges.
            let old = stored.get(&id);
            let Some(text) = sql.or(old.map(|_| "")) else { continue };
            let (default_database, unchanged) =
                (default_database.map(String::from), old.filter(|old| old.text == text));
            if has_returned || unchanged.is_none_or(|old| old.default_database != default_database)
            {
                scripts.push(Script {
                    tenant_id: self.tx.tenant(),
                    asset_id: id,
                    text: text.into(),
                    changed_at: unchanged
                        .filter(|_| !has_returned)
                        .map_or(self.tx.now(), |old| old.changed_at),
                    dialect: dialect_of(source),
                    source_id: Some(source.id),
                    default_database,
                    diagnostics: Default::default(),
                    variables: None,
                    is_shell: false,
                    collection: None,
                    ddl_digest: 0,
                    stale_since: Some(self.tx.revision()),
                });
            }
        }
        self.tx.changes.details.extend(scripts.iter().map(|script| script.asset_id));
        self.tx.put::<script::Entity>(scripts).await
    }
}

impl Catalog {
    pub(super) async fn write_routines(
        &self,
        caller: &Caller,
        source: &Source,
        routines: &[ObservedRoutine],
    ) -> Result<()> {
        for routines in routines.chunks(TABLES_PER_COMMIT) {
            let mut editor = self.edit_source(caller, source).await?;
            let paths = routines.iter().map(|routine| Path::new([&routine.name])).collect_vec();
            let matches = names::exactly(editor.tx.read(), &paths).await?;
            let holder = |path| names::holder(&matches, AssetKind::Job, Some(source.id), path);
            editor.open(paths.iter().filter_map(holder).cloned().collect()).await?;
            let mut definitions = Vec::new();
            for (routine, path) in routines.iter().zip(&paths) {
                let (known, case) = (holder(path), CasePolicy::Sensitive);
                let id = known.map(|job| job.id);
                let id = id.unwrap_or_else(|| {
                    editor.create(AssetKind::Job, Some(source.id), path, Origin::Crawl, case)
                });
                editor.claim(id, Origin::Crawl);
                editor.describe(id, Origin::Crawl, routine.comment.as_deref());
                definitions.push(Definition {
                    id,
                    sql: Some(&routine.sql),
                    default_database: routine.default_database.clone(),
                    has_returned: known.is_some_and(|job| !job.is_live()),
                });
            }
            editor.flush().await?;
            editor.write_definitions(source, definitions).await?;
            editor.commit(None).await?;
        }
        Ok(())
    }
}
