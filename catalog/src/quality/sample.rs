//! Fetching the rows that break a rule.

use std::slice;

use veinway_model::{Action, RuleId};
use veinway_quality::{Execute, Rows, without_reason};

use super::{reads::RuleReads, subject::Subjects};
use crate::{Caller, Catalog, Error, Result, check, masks};

const MAX_ROWS: i32 = 100;

impl Catalog {
    /// A few rows that break a rule now, with sensitive columns masked. They are never stored.
    /// `None` for a rule that no particular row breaks.
    pub async fn failing_rows(
        &self,
        caller: &Caller,
        id: RuleId,
        first: i32,
    ) -> Result<Option<Rows>> {
        caller.authorize(Action::SampleRows)?;
        let limit = check::within("first", first, 1, MAX_ROWS)? as usize;
        let scope = self.store.read(caller.tenant);
        let stored = scope.rule("ruleId", id).await?;
        if stored.check.reported().is_some() {
            return Ok(None);
        }
        let subjects = Subjects::of(scope, slice::from_ref(&stored)).await?;
        let (table, rule) = (subjects.table("ruleId", stored.table_id)?, subjects.rule(&stored)?);
        let Some(sql) = veinway_quality::sample_sql(table, &rule, limit)? else { return Ok(None) };

        // Before the source is asked, so that no rows are shown without an entry.
        let mut tx = self.store.write(caller, Action::SampleRows).await?;
        tx.note(id, &stored.name);
        subjects.asset(stored.table_id).into_iter().for_each(|table| tx.note_asset(table));
        tx.commit_audit_entry().await?;

        let sample = self.reach(&subjects, limit).await.execute(table.source, &sql).await;
        // Masks follow lineage, which lags a change to a table.
        Box::pin(self.refresh_lineage(caller)).await?;
        let reads = RuleReads::of(scope, &subjects, slice::from_ref(&stored)).await?;
        match sample {
            Ok(mut sample) => {
                reads.masks(scope, id).await?.apply(&mut sample, table.engine, &rule);
                Ok(Some(sample))
            }
            Err(cause) => {
                let (quoted, cause) = (reads.quoted(id, true), cause.to_string());
                let is_masked = !masks::masked(scope, &quoted.assets).await?.is_empty()
                    || !masks::in_sources(scope, quoted.sources).await?.is_empty();
                Err(Error::unavailable(
                    without_reason(&cause).filter(|_| is_masked).unwrap_or(cause),
                ))
            }
        }
    }
}
