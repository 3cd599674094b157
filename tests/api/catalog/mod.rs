//! The dictionary, and crawls.

mod assets;
mod cache;
mod change_log;
mod crawls;
mod demo;
mod engines;
mod history;
mod hive;
pub(crate) mod labels;
mod lists;
mod model;
mod names;
mod renames;
mod routines;
mod scale;
mod shared_data;
mod sources;
mod support;
mod tasks;
