//! The SQL of microbatch models. `dbt run` and `dbt build` compile one file for each batch, and
//! leave the manifest without any.

use std::path::{Component, Path, PathBuf};

use crate::{Artifacts, manifest::Node};

/// A microbatch model that has no SQL yet.
pub struct Microbatch<'a> {
    /// Within the target folder, that of its batches, which are named like `orders_2026-03-01.sql`.
    pub folder: PathBuf,
    node: &'a mut Node,
}

impl Microbatch<'_> {
    /// Batches differ only in the times by which they filter their inputs.
    pub fn set_sql(self, of_any_batch: String) {
        self.node.compiled_code = Some(of_any_batch);
    }
}

impl Artifacts {
    /// Leaves out those that the last command did not run, whose files may be of older code.
    pub fn microbatches(&mut self) -> Vec<Microbatch<'_>> {
        let invocation = &self.manifest.metadata.invocation_id;
        let results = self.run_results.as_ref();
        let has_run = |id: &str| {
            results.is_none_or(|all| {
                all.metadata.invocation_id == *invocation
                    && all.results.iter().any(|run| run.unique_id == id && run.status != "skipped")
            })
        };
        let mut models = Vec::new();
        for (id, node) in &mut self.manifest.nodes {
            let is_microbatch = node.config.incremental_strategy.as_deref() == Some("microbatch");
            if is_microbatch && node.is_sql() && node.sql().is_none() && has_run(id) {
                models.extend(folder_of(node).map(|folder| Microbatch { folder, node }));
            }
        }
        models
    }
}

/// `None` if the manifest points outside the target folder.
fn folder_of(node: &Node) -> Option<PathBuf> {
    let file = node.original_file_path.as_ref()?.replace('\\', "/");
    let folder = Path::new("compiled").join(&node.package_name).join(file).with_extension("");
    folder.components().all(|step| matches!(step, Component::Normal(_))).then_some(folder)
}
