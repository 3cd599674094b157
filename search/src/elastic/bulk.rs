//! Bulk writes, where a request that succeeds may hold items that failed.

use std::time::Duration;

use elasticsearch::BulkParts;
use itertools::Itertools;
use serde::Deserialize;

use super::{
    Elasticsearch, SUPERSEDED,
    body::Item,
    connection::{Fault, is_passing},
};
use crate::{Error, Result};

/// A request is closed once it is this large.
const REQUEST_BYTES: usize = 5 << 20;
/// The pauses before each attempt, in milliseconds.
const PAUSES: [u64; 5] = [0, 100, 300, 1_000, 3_000];

#[derive(Deserialize)]
struct Outcomes {
    items: Vec<Outcome>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Index { status: u16, error: Option<Fault> },
}

impl Elasticsearch {
    /// Writes every item that can be written, then reports those that can't.
    pub(super) async fn write_items(&self, alias: &str, items: &[Item]) -> Result<()> {
        let mut refused = Vec::new();
        let mut rest = items;
        while !rest.is_empty() {
            let mut bytes = 0;
            let fitting = rest.iter().take_while_inclusive(|item| {
                bytes += item.lines.len();
                bytes < REQUEST_BYTES
            });
            let (request, later) = rest.split_at(fitting.count());
            self.write_request(alias, request, &mut refused).await?;
            rest = later;
        }
        let Some((id, fault)) = refused.first() else { return Ok(()) };
        let (count, all) = (refused.len(), items.len());
        Err(Error::Refused(format!("{count} of {all} documents; the first, {id}, with {fault}")))
    }

    async fn write_request(
        &self,
        alias: &str,
        items: &[Item],
        refused: &mut Vec<(i64, Fault)>,
    ) -> Result<()> {
        let mut pending = items.iter().collect_vec();
        let mut last_fault = Fault::default();
        for pause in PAUSES {
            if pause > 0 {
                tokio::time::sleep(Duration::from_millis(pause)).await;
            }
            let request = self
                .client()
                .bulk(BulkParts::Index(alias))
                .require_alias(true)
                .filter_path(&["items.*.status", "items.*.error"])
                .request_timeout(self.write_timeout)
                .body(pending.iter().map(|item| item.lines.as_str()).collect());
            let reply = self.connection.send(request.send()).await?;
            if is_passing(reply.status) {
                last_fault = reply.fault();
                continue;
            }
            let outcomes = self.connection.read::<Outcomes>(&reply)?.items;
            if outcomes.len() != pending.len() {
                return Err(Error::Unavailable("a bulk reply left out some documents".into()));
            }
            for (item, Outcome::Index { status, error }) in
                std::mem::take(&mut pending).into_iter().zip(outcomes)
            {
                let Some(fault) = error else { continue };
                match fault.kind.as_str() {
                    "index_not_found_exception" => return Err(Error::Missing),
                    SUPERSEDED => {}
                    _ if is_passing(status) => {
                        pending.push(item);
                        last_fault = fault;
                    }
                    _ => refused.push((item.id, fault)),
                }
            }
            if pending.is_empty() {
                return Ok(());
            }
        }
        let (count, attempts) = (pending.len(), PAUSES.len());
        Err(Error::Unavailable(format!(
            "{count} documents failed {attempts} times, with {last_fault}"
        )))
    }
}
