//! Replication pipelines.

mod roots;
mod types;

pub use roots::{PipelineMutation, PipelineQuery};
pub(crate) use types::Pipeline;
