//! Storing SQL, and keeping the edges that it gives up to date.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect};
use veinway_entities::{Json, asset, script};
use veinway_lineage::Options;
use veinway_model::{
    Action, AssetId, AssetKind, Diagnostic, DiagnosticKind, Origin, input::RecordSqlInput,
};

use super::{
    SqlAnalysis,
    analyze::{options, options_of, variables},
    ddl::Replay,
    routines::parse_with_routines,
    trace::Parsed,
};
use crate::{
    Caller, Catalog, Code, Error, Result, Script, assets::Editor, check, sources::dialect_of,
    store::keyed,
};

const SCRIPTS_PER_COMMIT: u64 = 50;
/// Scripts that create each other's inputs might never settle, so after this many analyses in a
/// row a script no longer reshapes tables.
const MAX_REPLAYS: usize = 8;

impl Catalog {
    pub async fn record_sql(&self, caller: &Caller, input: RecordSqlInput) -> Result<SqlAnalysis> {
        caller.authorize(Action::RecordSql)?;
        if !matches!(input.kind, AssetKind::Job | AssetKind::Dashboard) {
            return Err(Error::bad_input("kind", "must be JOB or DASHBOARD"));
        }
        check::name("job", &input.job)?;
        check::storable("sql", &input.sql)?;
        let source = self.store.read(caller.tenant).source_called(input.source.as_deref()).await?;
        let dialect = input.dialect.or(source.as_ref().map(dialect_of)).unwrap_or_default();
        check::line("collection", input.collection.as_ref())?;
        let options = Options {
            variables: variables(input.variables)?,
            is_shell: input.is_shell,
            ..options(dialect, input.default_database.as_deref())?
        };
        let variables = Some(Json(options.variables.clone())).filter(|given| !given.is_empty());
        let (scope, source_id) = (self.store.read(caller.tenant), source.map(|source| source.id));
        let (script, calls) =
            Box::pin(parse_with_routines(scope, &input.sql, options, (None, source_id))).await?;

        let mut editor = self.edit(caller, Action::RecordSql).await?;
        let asset_id = editor.declare(input.kind, &input.job, Origin::Api).await?;
        editor.tx.note(asset_id, &input.job);
        let row = Script {
            tenant_id: caller.tenant,
            asset_id,
            text: input.sql,
            changed_at: editor.tx.now(),
            dialect,
            source_id,
            default_database: input.default_database,
            variables,
            is_shell: input.is_shell,
            collection: input.collection,
            diagnostics: Json::default(),
            ddl_digest: 0,
            stale_since: None,
        };
        let mut analyses =
            editor.trace(vec![Parsed { row, script, calls, replay: Replay::All }]).await?;
        editor.commit(Some(asset_id)).await?;
        self.refresh_lineage_after_commit(caller).await;
        Ok(analyses.remove(0))
    }

    /// The write before this has succeeded, and stays so: the worker finishes what this leaves.
    pub(crate) async fn refresh_lineage_after_commit(&self, caller: &Caller) {
        if let Err(error) = Box::pin(self.refresh_lineage(caller)).await {
            tracing::warn!("analysing SQL again: {error}");
        }
    }

    /// Analyses again all SQL whose tables have changed.
    pub async fn refresh_lineage(&self, caller: &Caller) -> Result<()> {
        use script::Column::StaleSince;
        let scope = self.store.read(caller.tenant);
        let mut rounds = FxHashMap::<AssetId, usize>::default();
        loop {
            let stale = scope.find::<script::Entity>().filter(StaleSince.is_not_null());
            let stale = scope.all(stale.order_by_asc(StaleSince).limit(SCRIPTS_PER_COMMIT)).await?;
            if stale.is_empty() {
                return Ok(());
            }
            let mut parsed = Vec::new();
            for row in stale {
                let round = rounds.entry(row.asset_id).and_modify(|round| *round += 1).or_default();
                let replay =
                    if *round < MAX_REPLAYS { Replay::ChangedCreates } else { Replay::Nothing };
                let script = async {
                    let caller = (Some(row.asset_id), row.source_id);
                    parse_with_routines(scope, &row.text, options_of(&row)?, caller).await
                };
                match Box::pin(script).await {
                    Err(error) if error.code != Code::BadInput => return Err(error),
                    script => parsed.push((script, row, replay)),
                }
            }

            let mut editor = Editor::new(self.store.upkeep(caller.tenant).await?);
            let ids = parsed.iter().map(|(_, row, _)| row.asset_id).collect_vec();
            let stored =
                keyed(editor.tx.read().get_many::<script::Entity>(ids.clone()).await?, |row| {
                    row.asset_id
                });
            editor.open(editor.tx.read().get_many::<asset::Entity>(ids).await?).await?;
            let (mut traceable, mut set_aside) = (Vec::new(), Vec::new());
            // One that another writer has touched meanwhile is done, or comes round again.
            for (script, row, replay) in
                parsed.into_iter().filter(|(_, row, _)| stored.get(&row.asset_id) == Some(row))
            {
                match script {
                    Ok((script, calls)) if editor[row.asset_id].is_live() => {
                        traceable.push(Parsed { row, script, calls, replay })
                    }
                    Ok(_) => set_aside.push(Script { stale_since: None, ..row }),
                    Err(Error { message, .. }) => {
                        let refusal = Diagnostic::unplaced(DiagnosticKind::Unsupported, message);
                        set_aside.push(Script {
                            stale_since: None,
                            diagnostics: Json(vec![refusal]),
                            ..row
                        });
                    }
                }
            }
            editor.tx.put::<script::Entity>(set_aside).await?;
            editor.trace(traceable).await?;
            editor.commit(None).await?;
        }
    }
}
