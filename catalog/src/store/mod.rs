//! Access to the record's database: connections, reads, writes and the change log.

mod arrays;
mod backup;
mod cache;
mod connect;
mod lists;
mod log;
pub(crate) mod outcome;
mod scope;
mod write;

pub use cache::{CacheSettings, Shelf, poll_with_cache, with_cache};
pub(crate) use connect::Store;
pub use connect::{count_queries, queries_so_far};
pub(crate) use lists::Order;
pub use log::{Commit, Position};
pub use outcome::{CommitState, CommitWatch};
pub(crate) use scope::{Scope, grouped, keyed};
pub(crate) use write::WriteTx;
