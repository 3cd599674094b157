//! What a pipeline's things are called in Kafka and in its source.

use veinway_model::{Path, PipelineEngine, PipelineId, PipelineMode, PipelineSpec};

use super::{engines, spell};

pub struct Names<'a> {
    id: PipelineId,
    spec: &'a PipelineSpec,
}

impl<'a> Names<'a> {
    pub fn new(id: PipelineId, spec: &'a PipelineSpec) -> Self {
        Self { id, spec }
    }

    pub fn namespace(prefix: &str, tenant: &str, id: PipelineId) -> String {
        format!("{}.{tenant}.{:x}", spell::topic(prefix, "_-", "-u"), id.0)
    }

    /// Each connector's role and name.
    pub fn connectors(&self) -> [(&'static str, String); 3] {
        ["source", "sink", "meter"].map(|role| (role, format!("{}.{role}", self.spec.namespace)))
    }

    pub fn topic(&self, table: &Path) -> String {
        format!("{}.{}", self.spec.namespace, spell::topic(&spell::table_id(table), "._-", "-u"))
    }

    /// Matches a table's topic as Debezium first names it, with `_` as its escape character.
    pub(super) fn first_topic(&self, table: &Path) -> String {
        let [namespace, table] = [&self.spec.namespace, &spell::table_id(table)]
            .map(|text| spell::pattern(&spell::topic(text, ".-", "_u")));
        // SQL Server's topics name the database too.
        format!("{namespace}[.](?:[^.]+[.])?{table}")
    }

    /// Debezium adds the namespace to this.
    pub(super) fn heartbeat_prefix(&self) -> String {
        format!("{}.heartbeat", self.spec.namespace)
    }

    pub fn heartbeat_topic(&self) -> String {
        format!("{}.{}", self.heartbeat_prefix(), self.spec.namespace)
    }

    pub(super) fn history_topic(&self) -> Option<String> {
        let keeps_one = engines::of(self.spec.source.engine).keeps_history;
        keeps_one.then(|| format!("{}.history", self.spec.namespace))
    }

    /// The name of its replication slot and of its publication, if it has them.
    pub fn slot(&self) -> Option<String> {
        let PipelineSpec { source, mode, .. } = self.spec;
        (source.engine == PipelineEngine::Postgres && *mode != PipelineMode::FullCopy)
            .then(|| format!("veinway_{:x}", self.id.0))
    }

    /// Its number among a MySQL server's replicas, above those that people choose.
    pub(super) fn server_id(&self) -> i64 {
        (1 << 30) + self.id.0 % (1 << 30)
    }
}
